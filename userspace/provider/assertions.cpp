// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// With _GLIBCXX_ASSERTIONS the C++ headers call one function of the run-time library, which the
// provider does not link. This takes its place.
#include <cstdio>
#include <cstdlib>

// NOLINTBEGIN(cert-dcl58-cpp,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
namespace std {

[[noreturn]] void __glibcxx_assert_fail(const char* file, int line, const char* function,
                                        const char* condition) noexcept {
    if (file && function && condition)
        (void)fprintf(stderr, "swroce: %s:%d: %s: %s is false\n", file, line, function, condition);
    abort();
}

}  // namespace std
// NOLINTEND(cert-dcl58-cpp,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

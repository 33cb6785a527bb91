// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Steps that must work for a test to mean anything. A failure throws, and says which it was.
#pragma once

#include <cerrno>
#include <memory>
#include <string>
#include <system_error>

namespace verbs {

inline void check(int error, const char* what) {
    if (error) throw std::system_error(error > 0 ? error : errno, std::generic_category(), what);
}

template <class T>
T* check(T* object, const char* what) {
    check(object ? 0 : -1, what);
    return object;
}

// Fails the run if the object cannot be destroyed.
void destroyed(int error);

template <auto Destroy>
struct Destroyer {
    template <class T>
    void operator()(T* object) const {
        destroyed(Destroy(object));
    }
};

template <class T, auto Destroy>
using Owned = std::unique_ptr<T, Destroyer<Destroy>>;

// Sleeps until `fd` is readable. The limit only turns a hang into a failure.
void await_readable(int fd, const char* what, int seconds = 60);
bool readable(int fd);

void shell(const std::string& command);

}  // namespace verbs

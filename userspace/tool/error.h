// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <stdexcept>
#include <string>

namespace swroce {

// what() is a line for the user.
class Error : public std::runtime_error {
public:
    explicit Error(const std::string& message, int code = 0)
        : std::runtime_error(message), code_(code) {}

    // The errno behind it, or 0.
    int code() const { return code_; }

private:
    int code_;
};

// The command line is at fault.
class UsageError : public Error {
public:
    using Error::Error;
};

}  // namespace swroce

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <unistd.h>

#include <functional>
#include <string>

#include "support/system.h"

namespace verbs {

// A program, in the calling thread's namespace. It is killed if nobody waits for it.
class Process {
public:
    // The command is split at spaces; there is no shell.
    explicit Process(const std::string& command, const std::string& input = "");
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    bool succeeds();
    // Waits for it to succeed, and returns its output.
    std::string finish();
    std::string output() const;

private:
    std::string description_;
    Descriptor output_;
    pid_t pid_ = 0;
};

inline std::string run(const std::string& command, const std::string& input = "") {
    return Process(command, input).finish();
}

// The limit only turns a hang into a failure.
void await(const std::string& what, const std::function<bool()>& condition);

}  // namespace verbs

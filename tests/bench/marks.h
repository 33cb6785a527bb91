// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <fstream>
#include <string>

// Writes a word with one system call, so that strace or ftrace shows where a phase starts.
class Marks {
public:
    explicit Marks(const std::string& path) {
        file_.exceptions(std::ios::failbit | std::ios::badbit);
        file_.open(path);
    }

    void put(const char* word) { file_ << word << std::flush; }

private:
    std::ofstream file_;
};

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstdint>
#include <fstream>
#include <string>

// An x86 instruction that does nothing, and that no compiler makes.
constexpr uint64_t kMark = 0x52575321'00841f0f;

// Shows where a phase starts: to strace or ftrace by a word in one system call, and to
// native/counter.cpp by kMark.
class Marks {
public:
    explicit Marks(const std::string& path) {
        file_.exceptions(std::ios::failbit | std::ios::badbit);
        file_.open(path);
    }

    void put(const char* word) {
        file_ << word << std::flush;
#ifdef __x86_64__
        asm volatile(".long %c0, %c1" : : "i"(kMark & UINT32_MAX), "i"(kMark >> 32));
#endif
    }

private:
    std::ofstream file_;
};

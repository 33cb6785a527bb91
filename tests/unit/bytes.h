// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Test data.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "pure_code.h"

using Bytes = std::vector<u8>;

inline Bytes from_hex(std::string text) {
    Bytes result;

    std::erase(text, ' ');
    for (size_t at = 0; at < text.size(); at += 2)
        result.push_back(std::stoul(text.substr(at, 2), nullptr, 16));
    return result;
}

inline Bytes noise(size_t length, u32 seed) {
    Bytes result(length);

    for (u8& byte : result) byte = (seed = seed * 1664525 + 1013904223) >> 24;
    return result;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The stable name of each reason, and what it says in words.
#pragma once

#include <cstdint>

namespace swroce {

struct Reason {
    uint32_t number;
    const char* name;
    // {key} stands for what has that JSON key, and {key:style} for the same as a word.
    const char* sentence;
};

// Null for one that is newer than this tool.
const Reason* find_reason(uint64_t number);

}  // namespace swroce

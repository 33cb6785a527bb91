// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A fault as users type it, and as the module has it.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "json.h"

namespace swroce {

struct Fault {
    // By enum swroce_fault_attr.
    std::map<int, uint64_t> numbers;
    std::string owner;

    bool has(int id) const { return numbers.contains(id); }
    uint64_t get(int id) const { return has(id) ? numbers.at(id) : 0; }
};

// These throw a UsageError that names the bad word.
Fault parse_fault(std::span<const std::string> words);
uint32_t parse_whole(const std::string& what, const std::string& text, uint32_t least);

// What parse_fault() would take for the same again.
std::string fault_words(const Fault& fault);
Json fault_json(const Fault& fault);

}  // namespace swroce

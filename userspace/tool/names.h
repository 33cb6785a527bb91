// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The words that users read and type for the numbers of the verbs and the module.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace swroce {

struct Name {
    uint32_t number;
    const char* word;
};

using Names = std::span<const Name>;

extern const Names kVerbs, kStatuses, kRequests, kPackets, kStates, kServices, kRights,
    kQpAttributes;

// The number itself, if it has no word.
std::string word_for(Names names, uint64_t number);
// For a mask of bits: "a and b", or "none".
std::string words_for(Names names, uint64_t mask);
std::string errno_name(uint64_t number);

// Throws a UsageError that says what `what` can be.
uint32_t number_for(Names names, const std::string& word, const std::string& what);

}  // namespace swroce

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Random requests on every kind of QP, with every byte checked.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace verbs {

constexpr std::array kFlowNames = {"RC", "RC with an SRQ", "RC on one device", "UC",
                                   "UD", "XRC on demand",  "UD on demand"};

// Counts only what has arrived and been checked.
struct Tally {
    std::array<std::atomic<uint64_t>, kFlowNames.size()> messages;
    std::atomic<uint64_t> bytes;
    std::atomic<bool> stop;
};

// Runs until it is told to stop. Throws WrongData, or something else for an error from a verb.
void run_traffic(uint64_t seed, Tally& tally);

}  // namespace verbs

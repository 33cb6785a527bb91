// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The debug kernel's failslab. It fails slab allocations, and no page or per-CPU ones.
#pragma once

#include <set>

#include "system.h"

namespace verbs {

// Lets every cache fail but `spared`, and those that the kernel's checkers keep their notes in.
void choose_failing_caches(const std::set<std::string>& spared = {});

// Fails one chosen allocation of the calling thread.
class NthAllocation {
public:
    NthAllocation();

    // Counts from 1.
    void arm(unsigned nth) const;
    // How many allocations were still to come. With 0, the fault has struck.
    unsigned disarm() const;

private:
    Descriptor file_;
};

// While it lasts, allocations that cannot sleep fail at random, whoever makes them.
class ScarceMemory {
public:
    explicit ScarceMemory(int percent);
    ScarceMemory(const ScarceMemory&) = delete;
    ScarceMemory& operator=(const ScarceMemory&) = delete;
    ~ScarceMemory();

    int64_t failures() const;
};

}  // namespace verbs

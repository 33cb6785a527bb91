// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Two nodes, their applications and a bad network between them, in virtual time.
#pragma once

#include <array>

#include "basics.h"

namespace sim {

struct Kind {
    swr_qp_type type;
    bool xrc = false;
    bool on_demand = false;  // pages are absent, and go under traffic
};

using Counters = std::array<u64, SWR_NR_COUNTERS>;

// Runs the world of `seed` until it is idle, adds to `totals`, and throws any Violation.
void simulate(const Kind& kind, u64 seed, bool trace, Counters& totals);

}  // namespace sim

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Which seeds a test runs. See Documentation/simulator.md.
#pragma once

#include <cstdlib>
#include <numeric>

#include "basics.h"

namespace sim {

inline u64 setting(const char* name, u64 otherwise) {
    const char* text = getenv(name);
    return text ? std::stoull(text) : otherwise;
}

inline std::vector<u64> seeds(u64 usual_count) {
    std::vector<u64> all(setting("SWROCE_SIM_SEEDS", usual_count));

    require(!all.empty(), "SWROCE_SIM_SEEDS is 0");
    std::iota(all.begin(), all.end(), setting("SWROCE_SIM_FIRST", 1));
    return all;
}

}  // namespace sim

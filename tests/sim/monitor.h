// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Judges what an RC requester has in flight, from its packets alone.
#pragma once

#include <set>

#include "basics.h"

namespace sim {

class Monitor {
public:
    Monitor(const swr_attr& attr, u32 first_psn)
        : attr_(attr), answered_(first_psn), unsent_(first_psn) {}

    void sent(const swr_pkt& pkt, u32 window);
    void delivered(const swr_pkt& pkt);

private:
    swr_attr attr_;
    u32 answered_;  // no response has named this PSN or a later one
    u32 unsent_;
    // The last PSNs of READs and atomics.
    std::set<u32> outstanding_;
};

}  // namespace sim

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Packets, completions and events in words, for scripts and traces.
#pragma once

#include "basics.h"

namespace sim {

std::string describe(const swr_pkt& pkt, u32 first_psn);
std::string describe(const swroce_cqe& cqe);
std::string describe(swr_event event);

}  // namespace sim

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A packet on the simulated wire: the bytes from its BTH to its ICRC.
#pragma once

#include "basics.h"

namespace sim {

Bytes encode(const swr_pkt& pkt, const u8* payload);
swr_pkt decode(const Bytes& frame);
Bytes payload_of(const Bytes& frame);
bool icrc_holds(const Bytes& frame, const swr_pkt& pkt);

}  // namespace sim

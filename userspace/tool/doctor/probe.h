// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Packets to the peer, to see what comes back.
#pragma once

#include "address.h"

namespace swroce {

// The MTU of the route, with what the kernel has learnt from ICMP.
unsigned route_mtu(const Address& peer);

// Whether an echo request of this size, IP header included, is answered unfragmented.
// Throws an Error if we may not send one.
bool answers_ping(const Address& peer, unsigned size);

struct Knock {
    // From sending, or else from an ICMP error. Silence, which is what RoCE answers, is 0.
    int error;
    bool sent;
};

// Sends port 4791 an empty SEND for QP 0, which no RoCE device has.
Knock knock(const Address& source, const Address& peer, int wait_ms);
// The source port of this process's knock, or 0.
uint16_t knock_port();

}  // namespace swroce

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Many connections through one switch port, in virtual time: what congestion control achieves.
#pragma once

#include "port.h"

namespace sim {

// Each sender is a host of its own. With READ it is the other end that posts.
struct Fabric {
    u32 senders = 1;
    u32 opcode = SWROCE_WR_WRITE;
    u32 size = 65536;
    u32 max_rd_atomic = 16;
    u32 mtu_shift = 12;
    u64 mbps = 10'000;                            // of the switch port
    u64 host_mbps = std::max<u64>(mbps, 10'000);  // of a sender's own link
    u64 round_trip = 20 * kMicrosecond;
    u64 duration = 50 * kMillisecond;
    u64 stagger = 0;  // from one sender's start to the next
    Queue queue = {};

    u32 loss_ppm = 0;  // in each direction
    u64 jitter = 0;    // added to each packet's delay, which reorders
    // Receivers that keep nothing past a gap and send no CNP, like rxe.
    bool plain_receivers = false;
    // From then on, one of two paths drops everything, in both directions.
    u64 spine_fails_at = SWR_NEVER;
    // One TCP flow shares the port in between.
    u64 tcp_from = SWR_NEVER, tcp_until = SWR_NEVER;
    u64 qps_from = 0;
    bool one_device = false;  // the QPs share their start

    bool hollow = false;  // carry no bytes, which is ten times as fast
    u64 seed = 1;
};

struct Outcome {
    static constexpr u32 kBins = 40;

    // Of the second half of the run.
    double share = 0;  // payload delivered, as a part of the port's speed
    double tcp_share = 0;
    double fairness = 0;  // Jain's index
    double slowest_mbps = 0;
    u64 late_drops = 0;
    u64 late_packets = 0;
    u64 late_resent = 0;
    u64 mean_queue = 0;

    u64 drops = 0;
    u64 packets = 0, resent = 0, timeouts = 0;  // the first two of payload
    std::vector<std::vector<double>> mbps;      // by sender and by time
};

// Throws a Violation if a request fails or a byte arrives wrong.
Outcome run(const Fabric& fabric);

}  // namespace sim

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Many connections through one switch port, in virtual time: what congestion control achieves.
#pragma once

#include "basics.h"

namespace sim {

struct Fabric {
    u32 senders = 1;
    u32 opcode = SWROCE_WR_WRITE;
    u32 size = 65536;
    u64 mbps = 10'000;  // of the switch port; a sender's own link is as fast, or 10 Gb/s
    u64 round_trip = 20 * kMicrosecond;
    u64 duration = 50 * kMillisecond;
    u64 stagger = 0;  // from one sender's start to the next

    // The port's queue, in bytes. It marks with a chance that rises to `mark_percent` at
    // `mark_max`.
    u64 buffer = 16 << 20;
    u64 mark_min = 100 << 10;
    u64 mark_max = 400 << 10;
    u32 mark_percent = 20;

    u32 loss_ppm = 0;  // in each direction
    u64 jitter = 0;    // added to each packet's delay, which reorders
    // Receivers that keep nothing past a gap and send no CNP, like rxe.
    bool plain_receivers = false;
};

struct Outcome {
    static constexpr u32 kBins = 40;

    // Of the second half of the run.
    double share = 0;     // payload delivered, as a part of the port's speed
    double fairness = 0;  // Jain's index
    u64 late_drops = 0;
    u64 mean_queue = 0;

    u64 drops = 0;
    u64 packets = 0, resent = 0, timeouts = 0;
    std::vector<std::vector<double>> mbps;  // by sender and by time
};

// Throws a Violation if a request fails or a byte arrives wrong.
Outcome run(const Fabric& fabric);

}  // namespace sim

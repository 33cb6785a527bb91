// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The queue of a switch port.
#pragma once

#include <optional>

#include "basics.h"

namespace sim {

// In bytes. It marks with a chance that rises to `mark_percent` at `mark_max`.
struct Queue {
    u64 buffer = 16 << 20;
    u64 mark_min = 100 << 10;
    u64 mark_max = 400 << 10;
    u32 mark_percent = 20;

    static Queue tail_drop(u64 buffer) { return {buffer, buffer, buffer}; }
    static Queue marking(u64 buffer) { return {buffer}; }
    // The worst kind: what pause frames hold back waits where no sender can see it.
    static Queue lossless() { return tail_drop(u64{1} << 50); }
};

inline u64 time_of(u64 bytes, u64 mbps) {
    return bytes * 8000 / mbps;
}

class Port {
public:
    struct Departure {
        u64 at;
        bool marked;
    };

    Port(const Queue& queue, u64 mbps) : queue_(queue), mbps_(mbps) {}

    u64 queued(u64 now) const { return (std::max(free_at_, now) - now) * mbps_ / 8000; }
    // Nothing if the packet is dropped.
    std::optional<Departure> enqueue(u64 now, u64 bytes, Random& random);

private:
    Queue queue_;
    u64 mbps_;
    u64 free_at_ = 0;
};

}  // namespace sim

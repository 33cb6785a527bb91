// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Random fabrics, in which no QP may fail. See Documentation/simulator.md.
#include <gtest/gtest.h>

#include <algorithm>

#include "../sim/fabric.h"
#include "../sim/seeds.h"

namespace sim {
namespace {

Fabric random_fabric(u64 seed) {
    Random random(seed);
    Fabric fabric = {.hollow = true, .seed = seed};

    fabric.opcode = random.pick({SWROCE_WR_WRITE, SWROCE_WR_SEND, SWROCE_WR_READ});
    fabric.size = random.pick({1000, 4096, 65536, 1 << 20});
    fabric.max_rd_atomic = random.pick({1, 2, 16, 128});
    fabric.mtu_shift = random.pick({10, 12});
    fabric.mbps = random.pick({50, 100, 1000, 10'000});
    fabric.host_mbps = fabric.mbps * random.pick({1, 10});
    fabric.round_trip = random.pick({20, 200, 2000, 20'000}) * kMicrosecond;

    // A path is live if its port can carry every sender's first flight in a third of the 537 ms.
    const u64 most = std::min<u64>(180 * kMillisecond / time_of(16384, fabric.mbps), 2048);
    fabric.senders = std::min<u64>(random.between(1, random.pick({4, 64, 2048})), most);

    const u64 packet = time_of(1U << fabric.mtu_shift, fabric.mbps);
    const u64 buffer = std::min<u64>(random.pick({64, 512, 4096}) << 10, fabric.mbps << 14);
    const Queue queues[] = {Queue::tail_drop(buffer), Queue::marking(buffer), Queue::lossless()};
    const u32 kind = random.below(std::size(queues));
    fabric.queue = queues[kind];
    fabric.duration = std::clamp(100'000 * packet, 1000 * kMillisecond, 20'000 * kMillisecond);
    fabric.stagger = random.percent(40) ? random.below(fabric.duration / 4 / fabric.senders) : 0;

    fabric.loss_ppm = random.pick({0, 0, 1000, 20'000});
    fabric.jitter = random.percent(20) ? random.below(4 * packet) : 0;
    fabric.plain_receivers = random.percent(20);
    if (random.percent(20)) fabric.spine_fails_at = random.below(fabric.duration / 4);
    // TCP would fill a lossless port without end.
    if (random.percent(20) && kind != 2) fabric.tcp_from = random.below(fabric.duration / 4);
    // Looking for another path takes many tries, for which a long queue leaves no time.
    if (fabric.tcp_from != SWR_NEVER && time_of(buffer, fabric.mbps) > 67 * kMillisecond)
        fabric.spine_fails_at = SWR_NEVER;
    return fabric;
}

TEST(Seeds, NoQpWithALivePathFails) {
    for (const u64 seed : seeds(100)) {
        try {
            EXPECT_GT(run(random_fabric(seed)).share, 0) << "seed " << seed;
        } catch (const Violation& violation) {
            ADD_FAILURE() << "seed " << seed << ": " << violation.what();
        }
    }
}

}  // namespace
}  // namespace sim

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// How much QPs send before they know the path.
#include <gtest/gtest.h>

#include "script.h"

namespace sim {
namespace {

constexpr u32 kQps = 256;

// The packets that each of many QPs to one peer sends at once, and by the time of `later`.
std::pair<size_t, size_t> start_together(u32 length, u64 later) {
    swr_start start{};
    size_t at_once = 0, in_all = 0;

    for (u32 i = 0; i < kQps; i++) {
        Script script;

        script.node.attr.mtu_shift = 12;
        script.node.start = &start;
        script.post(SWROCE_WR_WRITE, length);
        script.turn();
        at_once += script.frames.size();
        script.wait(later);
        in_all += script.frames.size();
    }
    return {at_once, at_once + in_all};
}

TEST(Start, QpsToOnePeerShareAnAllowance) {
    const auto [at_once, in_all] = start_together(65536, 10 * kMillisecond);

    EXPECT_LE(at_once, 33U);
    EXPECT_GE(in_all, kQps);
    EXPECT_LE(in_all, kQps + 32);
}

TEST(Start, ShortMessagesNeverWait) {
    EXPECT_EQ(start_together(256, 0).first, kQps);
}

TEST(Start, IdleQpStartsAgainAndABusyOneDoesNot) {
    for (const u64 pause : {100 * kMillisecond, 1000 * kMillisecond}) {
        Script script;
        int psns = 0;

        script.post(SWROCE_WR_WRITE, 1000 * Script::kMtu);
        for (script.turn(); !script.frames.empty(); script.turn({ack(psns - 1)})) {
            psns += static_cast<int>(script.frames.size());
            script.now += kMillisecond;
        }
        ASSERT_EQ(psns, 1000);
        script.post(SWROCE_WR_WRITE, 100 * Script::kMtu);
        script.wait(pause);
        EXPECT_EQ(script.frames.size(), pause > 200 * kMillisecond ? 32U : 100U);
    }
}

}  // namespace
}  // namespace sim

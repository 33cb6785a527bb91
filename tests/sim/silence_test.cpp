// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A peer that does not answer: when retries go, by which path, and when the QP gives up.
#include <gtest/gtest.h>

#include <set>

#include "script.h"

namespace sim {
namespace {

struct Silent : Script {
    Silent(u64 seed, u32 min_probe_us) {
        node.jitters = true;
        node.random = Random(seed);
        node.tuning.min_probe_us = min_probe_us;
        node.attr.retry_cnt = 7;
    }
    u32 path_changes() const { return node.counters[SWR_CNT_PATH_CHANGES]; }
};

TEST(Silence, DeadPeerIsReportedExactlyOnTime) {
    for (u64 seed = 0; seed < 200; seed++) {
        Silent script(seed, seed % 2 ? 500 : 0);
        std::string story;

        script.node.attr.retry_cnt = seed / 2 % 8;
        script.post(seed % 3 ? SWROCE_WR_SEND : SWROCE_WR_READ, 5 * Script::kMtu);
        script.turn();
        while (script.deadline() != SWR_NEVER) story = script.wait(script.deadline() - script.now);
        EXPECT_EQ(story, "send 0 RETRY_EXC") << seed;
        EXPECT_EQ(script.now, (script.node.attr.retry_cnt + 1) * Script::kTimeout) << seed;
    }
}

TEST(Silence, RetriesOfManyQpsAreSinglePacketsAndOutOfStep) {
    std::set<u64> milliseconds;

    for (u64 seed = 0; seed < 200; seed++) {
        Silent script(seed, 0);

        script.post(SWROCE_WR_SEND, 5 * Script::kMtu);
        script.turn();
        EXPECT_EQ(script.wait(Script::kTimeout), "");
        EXPECT_EQ(script.wait(script.deadline() - script.now), "SEND_FIRST 0!");
        milliseconds.insert(script.now / kMillisecond);
    }
    EXPECT_GE(milliseconds.size(), 30U);
}

TEST(Silence, TimeoutThatIsLoweredBeforeARetryLeavesItTime) {
    Silent script(1, 0);

    script.node.attr.timeout = 20;
    script.node.attr.retry_cnt = 1;
    script.post(SWROCE_WR_SEND);
    script.turn();
    EXPECT_EQ(script.wait(script.deadline()), "");
    script.node.attr.timeout = 14;
    EXPECT_EQ(script.wait(script.deadline() - script.now), "SEND_ONLY 0!");
    EXPECT_GE(script.deadline(), script.now + Script::kTimeout / 2);
}

TEST(Silence, PacingHoldsAPacketNoLongerThanADeadPeerIsBorne) {
    constexpr u64 kLifetime = 8 * (u64{4096} << 11);
    Silent script(1, 0);

    script.node.attr.timeout = 11;
    script.post(SWROCE_WR_SEND);
    script.turn();
    script.now += 5 * kMillisecond;
    script.turn({ack(0)});
    script.node.window.exact = SWR_MIN_WINDOW;
    script.node.window.limits = SWR_PACED;
    script.post(SWROCE_WR_SEND, 2 * Script::kMtu);
    EXPECT_EQ(script.turn(), "SEND_FIRST 1!");
    EXPECT_EQ(script.turn({ack(1)}), "");
    EXPECT_EQ(script.deadline(), script.now + kLifetime);
}

TEST(Silence, RequesterTriesOtherPathsButNotForOneLoss) {
    Silent script(1, 500);

    script.post(SWROCE_WR_SEND);
    script.turn();
    EXPECT_EQ(script.wait(script.deadline()), "SEND_ONLY 0!");
    EXPECT_EQ(script.path_changes(), 0U);
    while (script.deadline() != SWR_NEVER) script.wait(script.deadline() - script.now);
    EXPECT_GE(script.path_changes(), 40U);
}

TEST(Silence, ResponderTriesOtherPathsWhenItsAnswersGoUnheard) {
    Silent script(1, 0);
    const swroce_sge word = script.node.memory.allocate(8);
    auto write = [&](int psn) { return Packet(SWR_OP_WRITE_ONLY, psn, 8).at(word).ack_req(); };

    // Duplicates that move on are a peer that hears us.
    script.turn({write(0), write(1), write(2)});
    for (const int psn : {0, 1, 2}) {
        script.now += Script::kTimeout;
        script.turn({write(psn)});
    }
    EXPECT_EQ(script.path_changes(), 0U);

    script.now += Script::kTimeout;
    script.turn({write(2), write(2)});
    EXPECT_EQ(script.path_changes(), 1U);
    script.now += kMillisecond;
    script.turn({write(2)});
    EXPECT_EQ(script.path_changes(), 2U);
}

}  // namespace
}  // namespace sim

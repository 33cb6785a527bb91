// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// DCQCN and the window: their rules by script, and what they achieve in a simulated fabric.
#include <gtest/gtest.h>

#include "fabric.h"
#include "script.h"

namespace sim {
namespace {

struct Dcqcn : testing::Test, Script {
    Packet write(int psn) const { return Packet(SWR_OP_WRITE_ONLY, psn, 8).at(word); }

    swroce_sge word = node.memory.allocate(8);
    Packet cnp{SWR_OP_CNP, 0, SWR_CNP_LEN};
};

TEST_F(Dcqcn, MarkIsAnsweredWithACnpAsHardwareSendsIt) {
    const Bytes bth = {0x81, 0, 0xff, 0xff, 0x40, 0, 0, 18, 0, 0, 0, 0};

    EXPECT_EQ(turn({write(0)}), "");
    EXPECT_EQ(turn({write(1).marked()}), "CNP");
    Bytes wanted = bth;
    wanted.resize(bth.size() + 16);
    EXPECT_EQ(Bytes(frames.at(0).begin(), frames.at(0).end() - SWR_ICRC_LEN), wanted);
}

TEST_F(Dcqcn, CnpsAreLimitedInRate) {
    EXPECT_EQ(turn({write(0).marked(), write(1).marked()}), "CNP");
    now += 49 * kMicrosecond;
    EXPECT_EQ(turn({write(2).marked()}), "");
    now += kMicrosecond;
    EXPECT_EQ(turn({write(3).marked()}), "CNP");
    EXPECT_EQ(node.counters[SWR_CNT_ECN_MARKED], 4U);
}

TEST_F(Dcqcn, NoCnpForACorruptPacketOrAnAckOrWithEcnOff) {
    EXPECT_EQ(turn({write(0).marked().corrupt(), ack(0).marked()}), "");
    node.tuning.ecn = 0;
    EXPECT_EQ(turn({write(0).marked()}), "");
}

TEST_F(Dcqcn, CnpPacesRequestsAndResponsesInTurn) {
    swroce_sge area = node.memory.allocate(3 * kMtu);

    EXPECT_EQ(turn({cnp, Packet(SWR_OP_READ, 0).at(area)}), "READ_RESP_FIRST 0");
    post(SWROCE_WR_SEND);
    EXPECT_EQ(turn(), "");
    EXPECT_EQ(wait(deadline() - now), "SEND_ONLY 0!");
    EXPECT_EQ(wait(deadline() - now), "READ_RESP_MIDDLE 1");
    EXPECT_EQ(wait(deadline() - now), "READ_RESP_LAST 2");
}

TEST_F(Dcqcn, CorruptCnpIsIgnored) {
    turn({cnp.corrupt()});
    EXPECT_EQ(node.rate.limit, 0U);
}

TEST_F(Dcqcn, PacingIsForgottenAfterAPause) {
    turn({cnp});
    now += 2000 * kMillisecond;
    post(SWROCE_WR_SEND, 2 * kMtu);
    EXPECT_EQ(turn(), "SEND_FIRST 0!, SEND_LAST 1!");
}

// With a coarse clock a round trip can measure as 1 ns, which is a divisor.
TEST(Congestion, ContestSurvivesARoundTripOfNothing) {
    Script script;
    Node& node = script.node;

    script.post(SWROCE_WR_WRITE, 100 * Script::kMtu);
    script.turn();
    script.now += 60 * kMillisecond;
    script.turn({ack(31)});
    node.window.exact = 30'000 * SWR_PACKET;
    node.congestion.contest_rtt = 100 * kMillisecond;
    node.congestion.loss.proof = 2;
    node.congestion.loss.overflow_until = SWR_NEVER;
    node.congestion.loss.lost_rtt = 60 * kMillisecond;
    node.attr.retry_cnt = 7;
    script.turn({ack(63)});
    EXPECT_EQ(node.rtt.latest, 1U);
    EXPECT_GT(node.congestion.contest_rtt, 0U);
}

TEST(Congestion, IncastOf256At100Gbps) {
    Outcome outcome = run({.senders = 256,
                           .mbps = 100'000,
                           .duration = 150 * kMillisecond,
                           .queue = Queue::marking(32 << 20),
                           .hollow = true});

    EXPECT_GE(outcome.share, 0.9);
    EXPECT_GE(outcome.fairness, 0.95);
    EXPECT_EQ(outcome.late_drops, 0U);
    EXPECT_LT(outcome.mean_queue, 1U << 20);
}

TEST(Congestion, LateSendersGetTheirShare) {
    for (u32 opcode : {SWROCE_WR_WRITE, SWROCE_WR_READ}) {
        Outcome outcome = run({.senders = 8,
                               .opcode = opcode,
                               .duration = 200 * kMillisecond,
                               .stagger = 3 * kMillisecond});

        EXPECT_GE(outcome.share, 0.9) << opcode;
        EXPECT_GE(outcome.fairness, 0.95) << opcode;
        EXPECT_EQ(outcome.drops, 0U) << opcode;
    }
}

TEST(Congestion, LastToStartDoesNotCaptureAPortThatMarksAtAThreshold) {
    Outcome outcome = run({.senders = 8,
                           .mbps = 200,
                           .round_trip = 100 * kMicrosecond,
                           .duration = 6000 * kMillisecond,
                           .stagger = 100 * kMillisecond,
                           .queue = {.mark_max = 100 << 10}});

    EXPECT_GE(outcome.share, 0.9);
    EXPECT_GE(outcome.fairness, 0.9);
}

TEST(Congestion, OneQpFillsALongPath) {
    EXPECT_GE(run({.round_trip = 10 * kMillisecond, .duration = 300 * kMillisecond}).share, 0.9);
}

TEST(Congestion, RisingRoundTripStandsInForCnps) {
    Outcome outcome =
        run({.senders = 8, .mbps = 1000, .duration = 500 * kMillisecond, .plain_receivers = true});

    EXPECT_GE(outcome.share, 0.9);
    EXPECT_EQ(outcome.drops, 0U);
    EXPECT_LT(outcome.mean_queue, 4U << 20);
}

TEST(Congestion, LossAloneSharesAPortThatDoesNotMark) {
    Outcome outcome = run({.senders = 8,
                           .mbps = 1000,
                           .duration = 500 * kMillisecond,
                           .queue = Queue::tail_drop(256 << 10)});

    EXPECT_GE(outcome.share, 0.9);
    EXPECT_GE(outcome.fairness, 0.95);
}

TEST(Congestion, RandomLossCostsLittleMoreThanTheLostPackets) {
    Outcome outcome = run({.duration = 1000 * kMillisecond, .loss_ppm = 10'000, .hollow = true});

    EXPECT_GE(outcome.share, 0.8);
    EXPECT_LT(outcome.resent, outcome.packets / 40);
    EXPECT_EQ(outcome.timeouts, 0U);
}

TEST(Congestion, ReorderingCostsNextToNothingOnceItIsKnown) {
    for (u32 opcode : {SWROCE_WR_WRITE, SWROCE_WR_READ}) {
        Outcome outcome = run({.opcode = opcode,
                               .duration = 400 * kMillisecond,
                               .jitter = 50 * kMicrosecond,
                               .hollow = true});

        EXPECT_GE(outcome.share, 0.9) << opcode;
        EXPECT_EQ(outcome.late_resent, 0U) << opcode;
    }
}

}  // namespace
}  // namespace sim

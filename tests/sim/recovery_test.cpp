// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Repairs, probes and packets held past a gap, one behaviour a test.
#include <gtest/gtest.h>

#include "frame.h"
#include "script.h"

namespace sim {
namespace {

constexpr u64 kProbe = 500 * kMicrosecond;

Packet nak(int psn) {
    return ack(psn, SWR_NAK_SEQUENCE);
}

Packet data(int psn, u8 byte = 1) {
    return Packet(SWR_OP_READ_RESP_MIDDLE, psn, Script::kMtu).fill(byte);
}

// The round trip has been measured, on PSN 0.
struct Recovery : testing::Test, Script {
    Recovery() {
        node.tuning.min_probe_us = kProbe / kMicrosecond;
        post(SWROCE_WR_SEND, 8, 0);
        turn();
        now += 10 * kMicrosecond;
        turn({ack(0)});
    }
};

TEST_F(Recovery, PeerThatKeptTheRestCostsOnePacket) {
    post(SWROCE_WR_SEND, 4 * kMtu);
    turn();
    EXPECT_EQ(turn({nak(2)}), "SEND_MIDDLE 2!");
    EXPECT_EQ(turn({nak(2)}), "");
    EXPECT_EQ(turn({ack(4)}), "send 1 ok");
    EXPECT_EQ(node.counters[SWR_CNT_RESENT_PACKETS], 1U);
}

TEST_F(Recovery, PeerThatKeptNothingGetsAllAgain) {
    post(SWROCE_WR_SEND, 4 * kMtu);
    turn();
    turn({nak(2)});
    EXPECT_EQ(turn({ack(2)}), "SEND_MIDDLE 3!, SEND_LAST 4!");
    EXPECT_EQ(turn({nak(3)}), "") << "that was for a packet from before we went back";
}

TEST_F(Recovery, LongGapIsCrossedInGrowingStrides) {
    post(SWROCE_WR_SEND, 14 * kMtu);
    turn();
    EXPECT_EQ(turn({nak(2)}), "SEND_MIDDLE 2!");
    EXPECT_EQ(turn({nak(3)}), "SEND_MIDDLE 3, SEND_MIDDLE 4!");
    EXPECT_EQ(turn({nak(5)}), "SEND_MIDDLE 5, SEND_MIDDLE 6, SEND_MIDDLE 7, SEND_MIDDLE 8!");
    EXPECT_EQ(turn({nak(13)}), "SEND_MIDDLE 13!");
}

TEST_F(Recovery, LossShrinksTheWindow) {
    u32 before = node.window.size;

    post(SWROCE_WR_SEND, 4 * kMtu);
    turn();
    turn({nak(2)});
    EXPECT_LT(node.window.size, before);
}

TEST_F(Recovery, LostTailOfEveryKindIsProbed) {
    const std::pair<u32, std::string> cases[] = {{SWROCE_WR_SEND, "SEND_ONLY 1!"},
                                                 {SWROCE_WR_WRITE, "WRITE_ONLY 1!"},
                                                 {SWROCE_WR_READ, "READ 1! for 8"},
                                                 {SWROCE_WR_FETCH_ADD, "FETCH_ADD 1!"}};
    struct Fresh : Recovery {
        void TestBody() override {}
    };

    for (const auto& [opcode, packet] : cases) {
        Fresh script;
        script.post(opcode);
        EXPECT_EQ(script.turn(), packet);
        EXPECT_EQ(script.wait(kProbe - 1), "");
        EXPECT_EQ(script.wait(1), packet);
    }
}

TEST_F(Recovery, LostRepairIsProbed) {
    post(SWROCE_WR_SEND, 4 * kMtu);
    turn();
    turn({nak(2)});
    EXPECT_EQ(wait(kProbe), "SEND_MIDDLE 2!");
}

TEST_F(Recovery, ProbeThatFindsALostTailGoesBack) {
    post(SWROCE_WR_SEND, 3 * kMtu);
    turn();
    EXPECT_EQ(wait(kProbe), "SEND_FIRST 1!");
    EXPECT_EQ(turn({ack(2)}), "") << "the rest may only be slow";
    EXPECT_EQ(wait(2 * kProbe), "SEND_LAST 3!");
}

TEST_F(Recovery, ProbesBackOffUntilHalfTheRetriesAreGone) {
    const u64 start = now;

    node.attr.retry_cnt = 7;
    post(SWROCE_WR_SEND);
    turn();
    while (deadline() < start + 4 * kTimeout) wait(deadline() - now);
    EXPECT_EQ(node.counters[SWR_CNT_PROBES], 8U) << "seven before the first timeout, one later";
    while (deadline() != SWR_NEVER) wait(deadline() - now);
    EXPECT_EQ(node.counters[SWR_CNT_PROBES], 8U + 4 * 15);
}

TEST_F(Recovery, NoProbeDuringAnRnrWait) {
    post(SWROCE_WR_SEND);
    turn();
    turn({ack(1, SWR_AETH_RNR | 20)});
    EXPECT_EQ(deadline() - now, 10240 * kMicrosecond);
}

TEST_F(Recovery, NothingIsResentWhileItWaitsInThisHost) {
    node.queued_until = SWR_NEVER;
    node.attr.retry_cnt = 0;
    post(SWROCE_WR_SEND);
    turn();
    EXPECT_EQ(wait(kProbe), "");
    for (int i = 0; i < 20; i++) ASSERT_EQ(wait(kTimeout), "");

    // The timeout counts from when the request left.
    node.tuning.min_probe_us = 0;
    node.queued_until = now + kTimeout / 2;
    wait(kTimeout);
    EXPECT_EQ(wait(kTimeout / 2 - 1), "");
    EXPECT_EQ(wait(1), "send 1 RETRY_EXC");
}

TEST_F(Recovery, ReplyThatWaitsInThisHostIsNotRepeated) {
    const Packet read = Packet(SWR_OP_READ, 0).at(node.memory.allocate(8));

    node.queued_until = SWR_NEVER;
    EXPECT_EQ(turn({read}), "READ_RESP_ONLY 0");
    EXPECT_EQ(turn({read}), "");
    node.queued_until = 0;
    EXPECT_EQ(turn({read}), "READ_RESP_ONLY 0");
}

TEST_F(Recovery, RepeatedResponsesRenewTheRetriesWhileTheyAdvance) {
    node.attr.retry_cnt = 1;
    node.tuning.min_probe_us = 0;
    post(SWROCE_WR_READ, 3 * kMtu);
    turn();
    turn({data(1), data(2)});
    for (const int psn : {1, 2, 2}) {
        EXPECT_EQ(wait(kTimeout), "READ 3! for 256");
        turn({data(psn)});
    }
    EXPECT_EQ(wait(kTimeout), "send 1 RETRY_EXC");
}

TEST_F(Recovery, OnlyTheHoleOfAReadIsAskedForAgain) {
    swroce_sge buffer = post(SWROCE_WR_READ, 4 * kMtu);

    turn();
    EXPECT_EQ(turn({data(1), data(3), data(4)}), "READ 2! for 256");
    EXPECT_EQ(turn({data(2)}), "send 1 ok");
    EXPECT_TRUE(holds(buffer, 1));
}

TEST_F(Recovery, LaterReadNeverSeesOlderBytesThanARepairedOne) {
    post(SWROCE_WR_READ, kMtu);
    swroce_sge second = post(SWROCE_WR_READ, kMtu);

    turn();
    EXPECT_EQ(turn({data(2, 1)}), "READ 1! for 256, READ 2! for 256");
    EXPECT_EQ(turn({data(1, 2)}), "send 1 ok");
    EXPECT_EQ(turn({data(2, 2)}), "send 2 ok");
    EXPECT_TRUE(holds(second, 2));
}

struct Holding : testing::Test, Script {
    Packet add(int psn) const { return Packet(SWR_OP_FETCH_ADD, psn).at(word).value(5); }
    Packet write(int psn) const {
        return Packet(SWR_OP_WRITE_ONLY, psn, 8).at(word).fill(psn + 1).ack_req();
    }

    swroce_sge word = node.memory.allocate(bytes_of(0));
};

TEST_F(Holding, HeldRequestsWaitAndThenRunInOrder) {
    EXPECT_EQ(turn({write(2), write(1)}), "NAK_SEQUENCE 0");
    EXPECT_TRUE(holds(word, 0));
    EXPECT_EQ(turn({write(0)}), "ACK 2");
    EXPECT_TRUE(holds(word, 3));
}

TEST_F(Holding, HeldAtomicRunsOnce) {
    turn({add(1), add(1)});
    EXPECT_EQ(turn({add(0)}), "ATOMIC_ACK 0 was 0, ATOMIC_ACK 1 was 5");
    EXPECT_EQ(node.memory.read({word}), bytes_of(10));
}

TEST_F(Holding, NextGapIsReportedInPlaceOfTheAck) {
    turn({write(1), write(3)});
    EXPECT_EQ(turn({write(0)}), "NAK_SEQUENCE 2");
}

TEST_F(Holding, CorruptPacketIsNotHeld) {
    turn({write(1).corrupt()});
    EXPECT_EQ(turn({write(0)}), "ACK 0");
}

TEST_F(Holding, PeerThatHasGoneHoldsNoMemory) {
    turn({write(1)});
    EXPECT_EQ(node.held[SWR_REQUESTS].size(), 1U);
    EXPECT_EQ(wait(deadline() - now), "");
    EXPECT_TRUE(node.held[SWR_REQUESTS].empty());
    EXPECT_EQ(deadline(), SWR_NEVER);
}

TEST_F(Holding, PathThatReordersEarnsPatience) {
    EXPECT_EQ(turn({write(1)}), "NAK_SEQUENCE 0");
    EXPECT_EQ(turn({write(0), write(0)}), "ACK 1");
    EXPECT_EQ(turn({write(3)}), "");
    now = deadline() - 1;
    EXPECT_EQ(turn({write(2)}), "ACK 3");
    turn({write(5)});
    EXPECT_EQ(wait(deadline() - now), "NAK_SEQUENCE 4");
}

TEST_F(Holding, PatchLeavesTheRestOfAReplyOnItsWay) {
    swroce_sge area = node.memory.allocate(4 * kMtu);

    budget = 2;
    EXPECT_EQ(turn({Packet(SWR_OP_READ, 0).at(area)}), "READ_RESP_FIRST 0, READ_RESP_MIDDLE 1");
    budget = 9;
    EXPECT_EQ(turn({Packet(SWR_OP_READ, 0).at({area.addr, kMtu, area.lkey})}),
              "READ_RESP_ONLY 0, READ_RESP_MIDDLE 2, READ_RESP_LAST 3");
}

}  // namespace
}  // namespace sim

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The sending side of RC, one behaviour a test.
#include <gtest/gtest.h>

#include "frame.h"
#include "script.h"

namespace sim {
namespace {

constexpr u32 kFenced = SWROCE_SEND_SIGNALED | SWROCE_SEND_FENCE;

struct Requester : testing::Test, Script {};

TEST_F(Requester, OneAckCompletesAllBeforeIt) {
    post(SWROCE_WR_WRITE_IMM, 2 * kMtu + 1);
    post(SWROCE_WR_SEND, 0, 0);
    post(SWROCE_WR_SEND_INV, kMtu);
    EXPECT_EQ(turn(),
              "WRITE_FIRST 0, WRITE_MIDDLE 1!, WRITE_LAST_IMM 2, SEND_ONLY 3, SEND_ONLY_INV 4!");
    EXPECT_EQ(turn({ack(1)}), "");
    EXPECT_EQ(turn({ack(4)}), "send 0 ok, send 2 ok");
    EXPECT_EQ(deadline(), SWR_NEVER);
}

TEST_F(Requester, IgnoresResponsesOutsideWhatIsInFlight) {
    post(SWROCE_WR_SEND);
    turn();
    EXPECT_EQ(turn({ack(1), ack(-1), ack(-1, SWR_NAK_ACCESS), ack(1 << 23)}), "");
    EXPECT_EQ(node.counters[SWR_CNT_STALE_RESPONSE], 4U);
}

TEST_F(Requester, FatalNakCompletesEarlierFailsItsOwnAndFlushesLater) {
    const std::map<u8, std::string> statuses = {
        {0x61, "REM_INV_REQ"}, {0x62, "REM_ACCESS"}, {0x63, "REM_OP"}, {0x64, "BAD_RESP"}};

    for (const auto& [syndrome, status] : statuses) {
        Script script;
        script.post(SWROCE_WR_WRITE);
        script.post(SWROCE_WR_WRITE, 8, 0);
        script.post(SWROCE_WR_WRITE, 8, 0);
        script.post_recv(8);
        script.turn();
        EXPECT_EQ(script.turn({ack(1, syndrome)}),
                  "send 0 ok, send 1 " + status + ", send 2 flushed, recv 0 flushed");
        EXPECT_EQ(script.deadline(), SWR_NEVER);
    }
}

// Too slow to reach the next regular AckReq within a timeout, but losing nothing.
TEST_F(Requester, SlowLinkDoesNotExhaustRetries) {
    std::vector<Packet> answers;
    int highest = -1;
    std::string story;

    post(SWROCE_WR_WRITE, 100 * kMtu);
    for (int i = 0; i < 1000 && !node.send_queue.empty(); i++, now += kTimeout / 10) {
        node.room = 1;
        story = turn(answers);
        answers.clear();
        for (const Bytes& frame : frames) {
            highest = std::max(highest, swr_psn_diff(decode(frame).psn, kFirstPsn));
            if (decode(frame).ack_req) answers.push_back(ack(highest));
        }
    }
    EXPECT_EQ(story, "send 0 ok");
}

TEST_F(Requester, AckBeyondAnUnansweredReadIsAnImpliedNak) {
    post(SWROCE_WR_READ);
    post(SWROCE_WR_WRITE);
    EXPECT_EQ(turn(), "READ 0! for 8, WRITE_ONLY 1!");
    EXPECT_EQ(turn({ack(1)}), "READ 0! for 8") << "the first loss leaves a window of one";
    EXPECT_EQ(node.counters[SWR_CNT_IMPLIED_NAK], 1U);
    EXPECT_EQ(turn({{SWR_OP_READ_RESP_ONLY, 0, 8}, ack(1)}), "send 0 ok, send 1 ok");
}

TEST_F(Requester, ResumedReadMayBeAnsweredWithFirstOrMiddle) {
    for (u32 opcode : {SWR_OP_READ_RESP_FIRST, SWR_OP_READ_RESP_MIDDLE}) {
        Script script;
        script.node.hold_room = 0;
        swroce_sge buffer = script.post(SWROCE_WR_READ, 2 * kMtu + 5);
        script.turn();
        EXPECT_EQ(script.turn({{SWR_OP_READ_RESP_FIRST, 0, kMtu}, {SWR_OP_READ_RESP_LAST, 2, 5}}),
                  "READ 1! for 261");
        EXPECT_EQ(decode(script.frames.at(0)).va, kMtu);
        EXPECT_EQ(script.turn({{opcode, 1, kMtu}, {SWR_OP_READ_RESP_LAST, 2, 5}}), "send 0 ok");
        EXPECT_TRUE(script.holds(buffer, 1));
    }
}

TEST_F(Requester, LongReadGoesInPiecesThatFitTheWindow) {
    post(SWROCE_WR_READ, 130 * kMtu);
    EXPECT_EQ(turn(), "READ 0! for 8192");
    for (int psn = 0; psn < 7; psn++) EXPECT_EQ(turn({{SWR_OP_READ_RESP_MIDDLE, psn, kMtu}}), "");
    EXPECT_EQ(turn({{SWR_OP_READ_RESP_MIDDLE, 7, kMtu}}), "READ 32! for 2048");
    // A resend may not cross the border of a request that the responder knows.
    EXPECT_EQ(turn({{SWR_OP_READ_RESP_FIRST, 32, kMtu}}), "READ 8! for 6144");
}

// rxe ignores an earlier part of a READ once it has been asked for a later one.
TEST_F(Requester, RestOfASplitReadWaitsForItsFirstPart) {
    post(SWROCE_WR_READ, 8 * kMtu);
    turn();
    EXPECT_EQ(wait(kTimeout), "READ 0! for 256");
    EXPECT_EQ(wait(kTimeout), "READ 0! for 256");
    EXPECT_EQ(turn({{SWR_OP_READ_RESP_ONLY, 0, kMtu}}), "READ 1! for 256");
}

TEST_F(Requester, WrongKindOrLengthOfResponseIsAnError) {
    const std::pair<u32, Packet> cases[] = {
        {SWROCE_WR_READ, {SWR_OP_READ_RESP_ONLY, 0, 12}},
        {SWROCE_WR_READ, {SWR_OP_READ_RESP_ONLY, 0, 4}},
        {SWROCE_WR_READ, {SWR_OP_ATOMIC_ACK, 0}},
        {SWROCE_WR_FETCH_ADD, {SWR_OP_READ_RESP_ONLY, 0, 8}},
        {SWROCE_WR_WRITE, {SWR_OP_READ_RESP_ONLY, 0, 8}},
        {SWROCE_WR_ATOMIC_WRITE, {SWR_OP_READ_RESP_ONLY, 0, 8}},
    };
    for (const auto& [opcode, response] : cases) {
        Script script;
        swroce_sge buffer = script.post(opcode);
        script.turn();
        EXPECT_EQ(script.turn({response}), "send 0 BAD_RESP");
        EXPECT_TRUE(script.holds(buffer, Memory::kGuard));
    }
}

TEST_F(Requester, ReadIntoMemoryThatIsNotWritableFails) {
    Request read = request(SWROCE_WR_READ);
    read.list[0].lkey = node.memory.grant(read.list[0], 0);
    node.post(read);
    turn();
    EXPECT_EQ(turn({{SWR_OP_READ_RESP_ONLY, 0, 8}}), "send 0 LOC_PROT");
    EXPECT_TRUE(holds(read.list[0], Memory::kGuard));
}

TEST_F(Requester, CorruptResponsesChangeNothing) {
    swroce_sge buffer = post(SWROCE_WR_READ);
    turn();
    EXPECT_EQ(turn({Packet(SWR_OP_READ_RESP_ONLY, 0, 8).fill(9).corrupt(),
                    ack(0, SWR_NAK_ACCESS).corrupt()}),
              "");
    EXPECT_EQ(node.counters[SWR_CNT_RX_ICRC], 2U);
    EXPECT_EQ(turn({{SWR_OP_READ_RESP_ONLY, 0, 8}}), "send 0 ok");
    EXPECT_TRUE(holds(buffer, 1));
}

TEST_F(Requester, RepairOfASplitReadTakesOneSlot) {
    node.attr.max_rd_atomic = 1;
    node.attr.retry_cnt = 7;
    post(SWROCE_WR_WRITE);
    turn();
    now += 50 * kMicrosecond;
    turn({ack(0)});
    post(SWROCE_WR_WRITE);
    post(SWROCE_WR_READ, 8 * kMtu);
    turn();
    for (int i = 0; i < 5; i++) wait(deadline() - now);
    node.window.exact = SWR_PACKET + SWR_PACKET / 10;
    EXPECT_EQ(turn({ack(2, SWR_NAK_SEQUENCE)}), "READ 2! for 256, send 1 ok");
}

TEST_F(Requester, RnrWaitsFollowTheSpecificationsTable) {
    const u64 microseconds[32] = {655360, 10,    20,    30,     40,     60,     80,     120,
                                  160,    240,   320,   480,    640,    960,    1280,   1920,
                                  2560,   3840,  5120,  7680,   10240,  15360,  20480,  30720,
                                  40960,  61440, 81920, 122880, 163840, 245760, 327680, 491520};

    for (u8 code = 0; code < 32; code++) {
        Script script;

        script.post(SWROCE_WR_SEND);
        script.turn();
        EXPECT_EQ(script.turn({ack(0, SWR_AETH_RNR | code)}), "");
        EXPECT_EQ(script.wait(microseconds[code] * kMicrosecond - 1), "") << +code;
        EXPECT_EQ(script.wait(1), "SEND_ONLY 0!") << +code;
    }
}

TEST_F(Requester, OnePacketAsksWhetherThePeerIsReady) {
    post(SWROCE_WR_SEND, 3 * kMtu);
    turn();
    turn({ack(0, SWR_AETH_RNR | 1)});
    EXPECT_EQ(wait(kMillisecond), "SEND_FIRST 0!");
    EXPECT_EQ(turn({ack(0)}), "SEND_MIDDLE 1!, SEND_LAST 2!");
}

TEST_F(Requester, EndlessRnrWaitGrowsWithItsAgeAndEndsWithProgress) {
    const Packet rnr = ack(0, SWR_AETH_RNR | 1);

    node.attr.rnr_retry = SWR_RNR_FOREVER;
    post(SWROCE_WR_SEND);
    post(SWROCE_WR_SEND);
    turn();
    while (now < 2000 * kMillisecond) {
        turn({rnr});
        ASSERT_LE(deadline() - now, std::min(now / 16 + 10 * kMicrosecond, 64 * kMillisecond));
        ASSERT_EQ(wait(deadline() - now), "SEND_ONLY 0!");
    }
    EXPECT_LT(node.counters[SWR_CNT_RNR_NAK], 200U);
    turn({ack(0)});
    turn({ack(1, SWR_AETH_RNR | 1)});
    EXPECT_EQ(deadline() - now, 10 * kMicrosecond);
}

TEST_F(Requester, RnrRetriesRunOut) {
    Packet rnr = ack(0, SWR_AETH_RNR | 1);

    post(SWROCE_WR_SEND);
    turn();
    for (int i = 0; i < node.attr.rnr_retry; i++) {
        EXPECT_EQ(turn({rnr, rnr}), "");
        EXPECT_EQ(wait(kMillisecond), "SEND_ONLY 0!");
    }
    EXPECT_EQ(turn({rnr}), "send 0 RNR_RETRY_EXC");
}

TEST_F(Requester, RetriesRunOutAndProgressRestoresThem) {
    post(SWROCE_WR_SEND);
    post(SWROCE_WR_SEND);
    turn();
    EXPECT_EQ(wait(kTimeout - 1), "");
    EXPECT_EQ(wait(1), "SEND_ONLY 0!");
    EXPECT_EQ(turn({ack(0)}), "send 0 ok");
    EXPECT_EQ(wait(kTimeout), "SEND_ONLY 1!");
    EXPECT_EQ(wait(kTimeout), "SEND_ONLY 1!");
    EXPECT_EQ(wait(kTimeout), "send 1 RETRY_EXC");
}

TEST_F(Requester, TimeoutZeroWaitsForEver) {
    node.attr.timeout = 0;
    post(SWROCE_WR_SEND);
    EXPECT_EQ(turn(), "SEND_ONLY 0!");
    EXPECT_EQ(deadline(), SWR_NEVER);
}

TEST_F(Requester, LinkThatNeverHasRoomTimesOut) {
    node.room = 0;
    node.attr.retry_cnt = 0;
    post(SWROCE_WR_SEND);
    EXPECT_EQ(turn(), "");
    node.queue_stopped = true;
    EXPECT_EQ(wait(kTimeout), "send 0 RETRY_EXC");
}

TEST_F(Requester, WaitingForRoomUsesNoRetry) {
    node.room = 0;
    node.attr.retry_cnt = 0;
    post(SWROCE_WR_SEND);
    EXPECT_EQ(turn(), "");
    for (int i = 0; i < 20; i++) ASSERT_EQ(wait(kTimeout), "");
    EXPECT_EQ(wait(kTimeout - 1), "");

    node.room = kUnlimited;
    EXPECT_EQ(turn(), "SEND_ONLY 0!");
    EXPECT_EQ(wait(kTimeout - 1), "");
    EXPECT_EQ(wait(1), "send 0 RETRY_EXC");
}

TEST_F(Requester, CutBurstAsksForAnAckAndIsTimed) {
    node.cuts = true;
    node.room = 2;
    node.attr.retry_cnt = 0;
    post(SWROCE_WR_SEND, 4 * kMtu);
    EXPECT_EQ(turn(), "SEND_FIRST 0, SEND_MIDDLE 1!");
    EXPECT_EQ(turn(), "");
    EXPECT_EQ(wait(kTimeout), "send 0 RETRY_EXC");
}

TEST_F(Requester, LowerMaxWindowAppliesAtOnce) {
    int psns = 0;

    post(SWROCE_WR_WRITE, 10'000 * kMtu);
    for (turn(); frames.size() <= 100; turn({ack(psns - 1)})) {
        psns += static_cast<int>(frames.size());
        ASSERT_LT(now += kMillisecond, 20 * kMillisecond);
    }
    node.tuning.max_window = 64;
    now += kMillisecond;
    turn({ack(psns + static_cast<int>(frames.size()) - 1)});
    EXPECT_EQ(frames.size(), 64U);
}

TEST_F(Requester, RepliesDoNotKeepRequestsOffAFullLink) {
    node.room = 1;
    EXPECT_EQ(turn({Packet(SWR_OP_READ, 0).at(node.memory.allocate(9 * kMtu))}),
              "READ_RESP_FIRST 0");
    post(SWROCE_WR_SEND);
    post(SWROCE_WR_READ);
    for (const char* next :
         {"SEND_ONLY 0!", "READ_RESP_MIDDLE 1", "READ 1! for 8", "READ_RESP_MIDDLE 2"}) {
        node.room = 1;
        EXPECT_EQ(turn(), next);
    }
}

TEST_F(Requester, LocalErrorWaitsForEarlierRequests) {
    post(SWROCE_WR_SEND);
    Request bad = request(SWROCE_WR_SEND);
    bad.list[0].lkey++;
    node.post(bad);
    post(SWROCE_WR_SEND);
    EXPECT_EQ(turn(), "SEND_ONLY 0, SEND_ONLY 0!") << "it counted on the next to ask for an ACK";
    EXPECT_EQ(turn({ack(0)}), "send 0 ok, send 1 LOC_PROT, send 2 flushed");
    post(SWROCE_WR_SEND, 8, 0);
    EXPECT_EQ(turn(), "send 3 flushed");
}

TEST_F(Requester, InvalidRequestFailsWithoutAPacket) {
    post(200);
    post(SWROCE_WR_SEND);
    EXPECT_EQ(turn(), "send 0 LOC_QP_OP, send 1 flushed");
}

TEST_F(Requester, FlushKeepsToTheBudget) {
    for (int i = 0; i < 3; i++) post(SWROCE_WR_SEND);
    swr_conn_set_state(&node, SWR_STATE_ERR);
    budget = 2;
    EXPECT_EQ(turn(), "send 0 flushed, send 1 flushed");
    EXPECT_TRUE(unfinished);
    EXPECT_EQ(turn(), "send 2 flushed");
    EXPECT_FALSE(unfinished);
}

TEST_F(Requester, SqdFinishesWhatHasStartedAndNoMore) {
    post(SWROCE_WR_SEND, 2 * kMtu);
    post(SWROCE_WR_SEND);
    budget = 1;
    EXPECT_EQ(turn(), "SEND_FIRST 0!");
    swr_conn_set_state(&node, SWR_STATE_SQD);
    budget = 9;
    EXPECT_EQ(turn(), "SEND_LAST 1!");
    EXPECT_EQ(turn({ack(1)}), "send 0 ok, DRAINED");
    EXPECT_EQ(turn(), "");
    swr_conn_set_state(&node, SWR_STATE_RTS);
    EXPECT_EQ(turn(), "SEND_ONLY 2!");
}

TEST_F(Requester, FenceWaitsForReadsButNotForWrites) {
    post(SWROCE_WR_READ);
    post(SWROCE_WR_WRITE);
    post(SWROCE_WR_SEND, 8, kFenced);
    EXPECT_EQ(turn(), "READ 0! for 8, WRITE_ONLY 1!");
    EXPECT_EQ(turn({{SWR_OP_READ_RESP_ONLY, 0, 8}}), "SEND_ONLY 2!, send 0 ok");
}

TEST_F(Requester, MaxRdAtomicHoldsBackTheQueue) {
    node.attr.max_rd_atomic = 2;
    swroce_sge result = post(SWROCE_WR_FETCH_ADD);
    post(SWROCE_WR_CMP_SWAP);
    post(SWROCE_WR_READ);
    EXPECT_EQ(turn(), "FETCH_ADD 0!, CMP_SWAP 1!");
    EXPECT_EQ(turn({Packet(SWR_OP_ATOMIC_ACK, 0).value(77)}), "READ 2! for 8, send 0 ok");
    EXPECT_EQ(node.memory.read({result}), bytes_of(77));
}

// The largest message at the smallest MTU takes half of all PSNs. This skips to its end.
struct LargestMessage : Requester {
    static constexpr int kPackets = 1 << 23;

    void start_and_skip(u32 opcode) {
        Request large = request(opcode, 1);
        swroce_sge tail = node.memory.allocate(Bytes(2 * kMtu, 7));
        large.list = {{Memory::kBase, SWROCE_MAX_MSG_SIZE - tail.length, Memory::kKey}, tail};
        node.post(large);
        node.room = 0;
        turn();
        node.room = kUnlimited;
        swr_conn_set_send_psn(&node, kFirstPsn + kPackets - 2);
    }
};

TEST_F(LargestMessage, WriteEndsOnTheRightPacket) {
    start_and_skip(SWROCE_WR_WRITE);
    EXPECT_EQ(turn(), "WRITE_MIDDLE 8388606, WRITE_LAST 8388607!");
    EXPECT_EQ(payload_of(frames.at(1)), Bytes(kMtu, 7));
    EXPECT_EQ(turn({ack(kPackets - 1)}), "send 0 ok");
}

TEST_F(LargestMessage, ReadEndsOnTheRightPacket) {
    start_and_skip(SWROCE_WR_READ);
    EXPECT_EQ(turn(), "READ 8388606! for 512");
    EXPECT_EQ(decode(frames.at(0)).va, SWROCE_MAX_MSG_SIZE - 512);
    EXPECT_EQ(turn({{SWR_OP_READ_RESP_FIRST, kPackets - 2, kMtu},
                    {SWR_OP_READ_RESP_LAST, kPackets - 1, kMtu}}),
              "send 0 ok");
}

}  // namespace
}  // namespace sim

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The receiving side of RC, one behaviour a test.
#include <gtest/gtest.h>

#include "frame.h"
#include "script.h"

namespace sim {
namespace {

struct Responder : testing::Test, Script {
    Packet write(int psn) const { return Packet(SWR_OP_WRITE_ONLY, psn, 8).at(word).ack_req(); }
    Packet add(int psn) const { return Packet(SWR_OP_FETCH_ADD, psn).at(word).value(5); }

    swroce_sge word = node.memory.allocate(bytes_of(0));
    swroce_sge area = node.memory.allocate(Bytes(3 * kMtu, 0));
};

TEST_F(Responder, SendsOneAckATurnAndOnlyIfAsked) {
    EXPECT_EQ(turn({write(0), write(1), write(2)}), "ACK 2");
    EXPECT_EQ(decode(frames.at(0)).msn, 3U);
    EXPECT_EQ(turn({Packet(SWR_OP_WRITE_ONLY, 3, 8).at(word)}), "");
}

TEST_F(Responder, NaksEachGapOnce) {
    node.hold_room = 0;
    EXPECT_EQ(turn({write(1), write(2)}), "NAK_SEQUENCE 0");
    EXPECT_EQ(turn({write(3)}), "");
    EXPECT_TRUE(holds(word, 0));
    EXPECT_EQ(turn({write(0), write(2)}), "NAK_SEQUENCE 1");
}

TEST_F(Responder, NakThatIsOvertakenBecomesAnAck) {
    node.room = 0;
    turn({write(1)});
    node.room = kUnlimited;
    EXPECT_EQ(turn({Packet(SWR_OP_WRITE_ONLY, 0, 8).at(word)}), "ACK 1");
}

TEST_F(Responder, AckWaitsForRoom) {
    node.room = 0;
    EXPECT_EQ(turn({write(0)}), "");
    node.room = 1;
    EXPECT_EQ(turn(), "ACK 0");
}

TEST_F(Responder, DuplicateMessageIsAcknowledgedButNotExecuted) {
    Packet send = Packet(SWR_OP_SEND_ONLY, 1, 8).ack_req();

    post_recv(8);
    post_recv(8);
    EXPECT_EQ(turn({write(0), send}), "ACK 1, recv 0 ok");
    EXPECT_EQ(turn({write(0).fill(2), send}), "ACK 1");
    EXPECT_TRUE(holds(word, 1));
}

TEST_F(Responder, AckOfADuplicateNeverNamesAnAtomicOrARead) {
    turn({write(0), add(1)});
    EXPECT_EQ(turn({write(0)}), "ACK 0");
    turn({write(2), Packet(SWR_OP_READ, 3).at(word)});
    EXPECT_EQ(turn({write(2)}), "ACK 2");
    turn({write(4)});
    EXPECT_EQ(turn({write(0)}), "ACK 4");
}

TEST_F(Responder, DuplicateAtomicGetsTheSameAnswer) {
    EXPECT_EQ(turn({add(0), add(1)}), "ATOMIC_ACK 0 was 0, ATOMIC_ACK 1 was 5");
    EXPECT_EQ(turn({add(0), add(1)}), "ATOMIC_ACK 0 was 0, ATOMIC_ACK 1 was 5");
    EXPECT_EQ(node.memory.read({word}), bytes_of(10));
}

TEST_F(Responder, DuplicateThatIsForgottenOrOfAnotherKindIsDropped) {
    for (int psn = 0; psn <= SWR_MAX_RD_ATOMIC; psn++) turn({add(psn)});
    EXPECT_EQ(turn({add(0), Packet(SWR_OP_READ, 2).at(word)}), "");
    EXPECT_EQ(turn({add(1)}), "ATOMIC_ACK 1 was 5");
}

TEST_F(Responder, DuplicateReadIsExecutedAgainFromWhereItAsks) {
    swroce_sge rest{area.addr + kMtu, 2 * kMtu, area.lkey};

    EXPECT_EQ(turn({Packet(SWR_OP_READ, 0).at(area)}),
              "READ_RESP_FIRST 0, READ_RESP_MIDDLE 1, READ_RESP_LAST 2");
    node.memory.write({rest}, Bytes(rest.length, 4));
    EXPECT_EQ(turn({Packet(SWR_OP_READ, 1).at(rest)}), "READ_RESP_FIRST 1, READ_RESP_LAST 2");
    EXPECT_EQ(payload_of(frames.at(0)), Bytes(kMtu, 4));
    EXPECT_EQ(turn({Packet(SWR_OP_READ, 1).at(area)}), "") << "it reaches past the original";
}

TEST_F(Responder, ReplayChecksTheKeyAgainAndSparesTheQp) {
    word.lkey = node.memory.grant(word);
    EXPECT_EQ(turn({Packet(SWR_OP_READ, 0).at(word)}), "READ_RESP_ONLY 0");
    node.memory.revoke(word.lkey);
    EXPECT_EQ(turn({Packet(SWR_OP_READ, 0).at(word)}), "NAK_ACCESS 0");
    EXPECT_EQ(node.state, SWR_STATE_RTS);
}

TEST_F(Responder, KeyThatGoesDuringAReadEndsIt) {
    area.lkey = node.memory.grant(area);
    budget = 1;
    EXPECT_EQ(turn({Packet(SWR_OP_READ, 0).at(area)}), "READ_RESP_FIRST 0");
    node.memory.revoke(area.lkey);
    EXPECT_EQ(turn(), "NAK_ACCESS 1, ACCESS_ERROR");
}

TEST_F(Responder, ReadIsAnsweredBeforeALaterWriteLands) {
    EXPECT_EQ(turn({Packet(SWR_OP_READ, 0).at(word), write(1)}), "READ_RESP_ONLY 0, ACK 1");
    EXPECT_EQ(payload_of(frames.at(0)), bytes_of(0));
}

TEST_F(Responder, NakWaitsForEarlierReplies) {
    budget = 2;
    EXPECT_EQ(turn({Packet(SWR_OP_READ, 0).at(area), write(3).at({word.addr, 8, 0})}),
              "READ_RESP_FIRST 0, READ_RESP_MIDDLE 1");
    EXPECT_EQ(turn({write(3)}), "READ_RESP_LAST 2, NAK_ACCESS 3, ACCESS_ERROR");
    EXPECT_TRUE(holds(word, 0));
}

TEST_F(Responder, MoreRequestsThanRepliesIsInvalid) {
    node.room = 0;
    for (int psn = 0; psn <= SWR_MAX_RD_ATOMIC; psn++) turn({add(psn)});
    node.room = kUnlimited;
    EXPECT_TRUE(turn().ends_with("ATOMIC_ACK 127 was 635, NAK_INVALID 128, REQUEST_ERROR"));
}

TEST_F(Responder, RnrSilencesWhatFollows) {
    EXPECT_EQ(turn({{SWR_OP_SEND_ONLY, 0, 8}, write(1)}), "RNR(12) 0");
    EXPECT_EQ(turn({write(2)}), "");
    post_recv(8);
    EXPECT_EQ(turn({{SWR_OP_SEND_ONLY, 0, 8}, write(1)}), "ACK 1, recv 0 ok");
}

TEST_F(Responder, WriteWithImmediateResumesAtItsLastPacket) {
    Packet last = Packet(SWR_OP_WRITE_LAST_IMM, 2, kMtu).ack_req();

    EXPECT_EQ(
        turn({Packet(SWR_OP_WRITE_FIRST, 0, kMtu).at(area), {SWR_OP_WRITE_MIDDLE, 1, kMtu}, last}),
        "RNR(12) 2");
    post_recv(0);
    EXPECT_EQ(turn({last}), "ACK 2, recv 0 ok");
    EXPECT_TRUE(holds(area, 1));
}

TEST_F(Responder, EachRequestNeedsItsOwnRightInKeyAndQp) {
    const std::pair<Packet, u32> cases[] = {
        {{SWR_OP_WRITE_ONLY, 0, 8}, SWR_ACCESS_REMOTE_WRITE},
        {{SWR_OP_ATOMIC_WRITE, 0}, SWR_ACCESS_REMOTE_WRITE},
        {{SWR_OP_READ, 0}, SWR_ACCESS_REMOTE_READ},
        {{SWR_OP_FETCH_ADD, 0}, SWR_ACCESS_REMOTE_ATOMIC},
        {{SWR_OP_CMP_SWAP, 0}, SWR_ACCESS_REMOTE_ATOMIC},
        {{SWR_OP_FLUSH, 0}, SWR_ACCESS_FLUSH_GLOBAL},
    };
    for (auto [packet, right] : cases) {
        Script by_key, by_qp;
        swroce_sge range = by_key.node.memory.allocate(8);
        by_qp.node.memory.allocate(8);
        by_qp.node.attr.access &= ~right;
        EXPECT_EQ(by_qp.turn({packet.at(range)}), "NAK_INVALID 0, REQUEST_ERROR");
        range.lkey = by_key.node.memory.grant(range, kAllRights & ~right);
        EXPECT_EQ(by_key.turn({packet.at(range)}), "NAK_ACCESS 0, ACCESS_ERROR");
        EXPECT_EQ(by_key.node.state, SWR_STATE_ERR);
    }
}

TEST_F(Responder, WriteThatIsNotGrantedWholeDoesNotBegin) {
    area.lkey = node.memory.grant({area.addr, area.length - 1, 0});
    EXPECT_EQ(turn({Packet(SWR_OP_WRITE_FIRST, 0, kMtu).at(area)}), "NAK_ACCESS 0, ACCESS_ERROR");
    EXPECT_TRUE(holds(area, 0));
}

TEST_F(Responder, EmptyAccessNeedsNoKey) {
    EXPECT_EQ(turn({{SWR_OP_WRITE_ONLY, 0}, {SWR_OP_READ, 1}}), "READ_RESP_ONLY 1");
}

TEST_F(Responder, BadSequencesAndLengthsAreInvalid) {
    Packet send_first(SWR_OP_SEND_FIRST, 0, kMtu);
    Packet write_first = Packet(SWR_OP_WRITE_FIRST, 0, kMtu).at({area.addr, 300, area.lkey});
    const std::vector<Packet> cases[] = {
        {{SWR_OP_SEND_MIDDLE, 0, kMtu}},
        {{SWR_OP_WRITE_LAST, 0, 8}},
        {{SWR_OP_SEND_FIRST, 0, kMtu - 4}},
        {{SWR_OP_SEND_ONLY, 0, kMtu + 1}},
        {send_first, {SWR_OP_SEND_ONLY, 1, 8}},
        {send_first, {SWR_OP_WRITE_LAST, 1, 8}},
        {send_first, {SWR_OP_SEND_MIDDLE, 1, 8}},
        {send_first, {SWR_OP_SEND_LAST, 1, 0}},
        {send_first, add(1)},
        {write_first, {SWR_OP_WRITE_MIDDLE, 1, kMtu}},
        {write_first, {SWR_OP_WRITE_LAST, 1, 43}},
        {write_first, {SWR_OP_WRITE_LAST, 1, 45}},
        {Packet(SWR_OP_WRITE_ONLY, 0, 9).at(word)},
        {Packet(write_first).at({area.addr, kMtu, area.lkey})},
        {Packet(write_first).at({area.addr, SWROCE_MAX_MSG_SIZE + 1, area.lkey})},
        {Packet(SWR_OP_READ, 0).at({area.addr, SWROCE_MAX_MSG_SIZE + 1, area.lkey})},
        {add(0).at({area.addr + 4, 8, area.lkey})},
        {Packet(SWR_OP_ATOMIC_WRITE, 0).at(area)},
    };
    for (const auto& packets : cases) {
        Script script;
        script.node.memory = node.memory;
        script.post_recv(4 * kMtu);
        EXPECT_EQ(script.turn(packets), "NAK_INVALID " + std::to_string(packets.size() - 1) +
                                            ", recv 0 flushed, REQUEST_ERROR")
            << "case " << &packets - cases;
    }
}

TEST_F(Responder, FlushForPersistenceIsARightThatTheRegionLacks) {
    Packet flush = Packet(SWR_OP_FLUSH, 0).at(word);

    flush.pkt.flush = SWR_FLUSH_PERSISTENT;
    EXPECT_EQ(turn({flush}), "NAK_ACCESS 0, ACCESS_ERROR");
}

TEST_F(Responder, ReadOfAnAbsentPageGetsRnrOnlyIfThatIsSlow) {
    const Packet read = Packet(SWR_OP_READ, 0).at(word);

    node.memory.evict(0, node.memory.size());
    now = kMillisecond;
    EXPECT_EQ(turn({read}), "");
    now += kMillisecond;
    EXPECT_EQ(turn({read}), "") << "a probe";
    now += 8 * kMillisecond;
    EXPECT_EQ(turn({read}), "RNR(12) 0");
    node.bring_pages();
    EXPECT_EQ(wait(1), "READ_RESP_ONLY 0");
}

TEST_F(Responder, SendTooLongForItsReceive) {
    post_recv(7);
    post_recv(8);
    EXPECT_EQ(turn({{SWR_OP_SEND_ONLY, 0, 8}}), "NAK_INVALID 0, recv 0 LOC_LEN, recv 1 flushed");
}

TEST_F(Responder, ReceiveWithABadKeyIsAnOperationalError) {
    node.post_recv(0, {{word.addr, 8, 0}});
    EXPECT_EQ(turn({{SWR_OP_SEND_ONLY, 0, 8}}), "NAK_OPERATION 0, recv 0 LOC_PROT");
}

TEST_F(Responder, InvalidatingAnUnknownKeyFails) {
    post_recv(8);
    EXPECT_EQ(turn({Packet(SWR_OP_SEND_ONLY_INV, 0, 8).imm(7)}),
              "NAK_ACCESS 0, recv 0 flushed, ACCESS_ERROR");
}

TEST_F(Responder, CorruptRequestsChangeNothing) {
    swroce_sge buffer = post_recv(8);

    EXPECT_EQ(turn({write(0).corrupt(), add(0).corrupt(), write(5).corrupt(), write(-1).corrupt(),
                    Packet(SWR_OP_SEND_MIDDLE, 0, 4).corrupt(),
                    Packet(SWR_OP_SEND_FIRST, 0, kMtu).corrupt(),
                    Packet(SWR_OP_SEND_ONLY, 0, 8).fill(9).corrupt()}),
              "");
    EXPECT_EQ(node.counters[SWR_CNT_RX_ICRC], 7U);
    EXPECT_TRUE(holds(word, 0));
    EXPECT_EQ(turn({Packet(SWR_OP_SEND_ONLY, 0, 8).ack_req()}), "ACK 0, recv 0 ok");
    EXPECT_TRUE(holds(buffer, 1));
}

TEST_F(Responder, CorruptSendTakesNothingFromAnSrq) {
    node.attr.shared_rq = true;
    post_recv(8);
    turn({Packet(SWR_OP_SEND_ONLY, 0, 8).corrupt()});
    EXPECT_EQ(node.recv_queue.size(), 1U);
}

TEST_F(Responder, ErrorFlushesOnlyTheHeldReceiveOfAnSrq) {
    node.attr.shared_rq = true;
    post_recv(2 * kMtu);
    post_recv(2 * kMtu);
    turn({{SWR_OP_SEND_FIRST, 0, kMtu}});
    swr_conn_set_state(&node, SWR_STATE_ERR);
    EXPECT_EQ(turn(), "recv 0 flushed, LAST_WQE");
}

TEST_F(Responder, FirstRequestInRtrIsAnEvent) {
    swr_conn_set_state(&node, SWR_STATE_RTR);
    EXPECT_EQ(turn({write(0), write(1)}), "ACK 1, ESTABLISHED");
}

TEST_F(Responder, ForeignPacketsAreDroppedAndCounted) {
    Packet other_partition = write(0);

    other_partition.pkt.pkey = 0x8001;
    node.tuning.ecn = 0;
    EXPECT_EQ(turn({other_partition, {0x24, 0, 8}, {SWR_OP_CNP, 0, 16}}), "");
    swr_conn_set_state(&node, SWR_STATE_INIT);
    EXPECT_EQ(turn({write(0)}), "");
    for (swr_counter counter :
         {SWR_CNT_RX_BAD_PKEY, SWR_CNT_RX_BAD_TRANSPORT, SWR_CNT_CNP_IGNORED, SWR_CNT_RX_BAD_STATE})
        EXPECT_EQ(node.counters[counter], 1U) << counter;
}

TEST_F(Responder, LargestReadTakesHalfOfAllPsns) {
    constexpr int kPackets = 1 << 23;

    budget = 2;
    EXPECT_EQ(turn({Packet(SWR_OP_READ, 0).at({area.addr, SWROCE_MAX_MSG_SIZE, area.lkey})}),
              "READ_RESP_FIRST 0, READ_RESP_MIDDLE 1");
    EXPECT_TRUE(unfinished);
    EXPECT_EQ(turn({Packet(SWR_OP_READ, kPackets - 1).at(word), write(kPackets)}),
              "READ_RESP_ONLY 8388607, ACK -8388608");
}

}  // namespace
}  // namespace sim

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// UC and UD, one behaviour a test.
#include <gtest/gtest.h>

#include "frame.h"
#include "script.h"

namespace sim {
namespace {

struct Uc : testing::Test, Script {
    Uc() : Script(SWR_QP_UC) {}
    static Packet packet(u32 operation, int psn, u32 len) {
        return {SWR_SERVICE_UC | operation, psn, len};
    }
};

struct Ud : testing::Test, Script {
    Ud() : Script(SWR_QP_UD) {}
    static Packet datagram(u32 len) { return {0x64, 0, len}; }
};

TEST_F(Uc, SendCompletesWithoutAnAck) {
    post(SWROCE_WR_SEND, kMtu + 1);
    EXPECT_EQ(turn(), "SEND_FIRST 0, SEND_LAST 1, send 0 ok");
    EXPECT_EQ(deadline(), SWR_NEVER);
}

TEST_F(Uc, GapDropsTheMessageAndKeepsTheReceive) {
    swroce_sge buffer = post_recv(3 * kMtu);

    EXPECT_EQ(turn({packet(SWR_OP_SEND_FIRST, 0, kMtu), packet(SWR_OP_SEND_LAST, 2, 8)}), "");
    EXPECT_EQ(turn({packet(SWR_OP_SEND_ONLY, 9, 8).fill(3)}), "recv 0 ok");
    EXPECT_TRUE(holds({buffer.addr, 8, 0}, 3));
}

TEST_F(Uc, RefusedWriteIsOnlyCounted) {
    EXPECT_EQ(turn({packet(SWR_OP_WRITE_ONLY, 0, 8).at({Memory::kBase, 8, 0})}), "");
    EXPECT_EQ(node.counters[SWR_CNT_RX_UC_REFUSED], 1U);
    EXPECT_EQ(node.state, SWR_STATE_RTS);
}

TEST_F(Ud, SendErrorStopsOnlyTheSendQueue) {
    post_recv(SWR_GRH_LEN + 8);
    post(SWROCE_WR_SEND, kMtu + 1);
    post(SWROCE_WR_SEND);
    EXPECT_EQ(turn(), "send 0 LOC_LEN, send 1 flushed");
    EXPECT_EQ(node.state, SWR_STATE_SQE);
    EXPECT_EQ(turn({datagram(8)}), "recv 0 ok");
    swr_conn_set_state(&node, SWR_STATE_RTS);
    post(SWROCE_WR_SEND);
    EXPECT_EQ(turn(), "SEND_ONLY 0, send 2 ok");
}

TEST_F(Ud, QkeyWithItsTopBitSetMeansOurOwn) {
    for (u32 qkey : {7U, 0x80000007U}) {
        Request send = request(SWROCE_WR_SEND);
        send.wr.ud = {0, 99, qkey};
        node.post(send);
    }
    turn();
    EXPECT_EQ(decode(frames.at(0)).qkey, 7U);
    EXPECT_EQ(decode(frames.at(1)).qkey, kQkey);
}

TEST_F(Ud, WrongQkeyOrMoreThanTheMtuTakesNoReceive) {
    Packet stranger = datagram(8);

    stranger.pkt.qkey++;
    post_recv(4 * kMtu);
    EXPECT_EQ(turn({stranger, datagram(kMtu + 1)}), "");
    EXPECT_EQ(node.counters[SWR_CNT_RX_BAD_QKEY], 1U);
    EXPECT_EQ(node.counters[SWR_CNT_RX_MALFORMED], 1U);
}

TEST_F(Ud, DatagramTooLongForItsReceiveSparesTheQp) {
    post_recv(SWR_GRH_LEN + 7);
    post_recv(SWR_GRH_LEN + 8);
    EXPECT_EQ(turn({datagram(8), datagram(8)}), "recv 0 LOC_LEN, recv 1 ok");
}

}  // namespace
}  // namespace sim

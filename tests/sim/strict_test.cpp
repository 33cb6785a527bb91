// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What a strict connection refuses, and the causes that only the transport can see.
#include <gtest/gtest.h>

#include "script.h"

namespace sim {
namespace {

using Causes = std::vector<Cause>;

constexpr u32 kWirePsn = Script::kFirstPsn & SWR_PSN_MASK;

struct Strict : testing::Test, Script {
    Strict() { node.attr.strict = true; }

    Packet read(int psn) const { return Packet(SWR_OP_READ, psn).at(word); }

    swroce_sge word = node.memory.allocate(8);
};

TEST_F(Strict, WriteOvertakesTheReadBeforeIt) {
    EXPECT_EQ(turn({read(0)}), "");
    EXPECT_EQ(turn({Packet(SWR_OP_WRITE_ONLY, 1, 8).at(word).fill(9).ack_req()}), "");
    EXPECT_EQ(wait(deadline() - now), "READ_RESP_ONLY 0, ACK 1");
    EXPECT_EQ(frames.at(0).at(SWR_ACK_LEN), 9);
    EXPECT_EQ(deadline(), SWR_NEVER);
}

TEST_F(Strict, OneReadTooManyIsRefusedAfterTheOthers) {
    node.attr.max_dest_rd_atomic = 2;
    EXPECT_EQ(turn({read(0), read(1), read(2)}), "");
    EXPECT_EQ(wait(deadline() - now),
              "READ_RESP_ONLY 0, READ_RESP_ONLY 1, NAK_INVALID 2, REQUEST_ERROR");
    EXPECT_EQ(node.reports, (Causes{{SWROCE_REASON_TOO_MANY_READS, 3, 2}}));
}

TEST_F(Strict, FailureEndsTheWaitForReplies) {
    turn({read(0)});
    swr_conn_set_state(&node, SWR_STATE_ERR);
    EXPECT_EQ(turn(), "");
    EXPECT_EQ(deadline(), SWR_NEVER);
}

struct Causing : testing::Test, Script {
    void time_out() {
        while (node.state == SWR_STATE_RTS) wait(deadline() - now);
    }
};

TEST_F(Causing, SilenceAfterANakForAPsnThatWasNeverSent) {
    post(SWROCE_WR_SEND);
    turn();
    turn({ack(-100, SWR_NAK_SEQUENCE)});
    time_out();
    EXPECT_EQ(node.reports, (Causes{{SWROCE_REASON_PSN_AHEAD, kWirePsn, kWirePsn - 100}}));
}

TEST_F(Causing, LateNakIsNotBlamedOnceThePeerHasAnswered) {
    post(SWROCE_WR_SEND);
    post(SWROCE_WR_SEND);
    turn();
    turn({ack(0), ack(0, SWR_NAK_SEQUENCE)});
    time_out();
    EXPECT_EQ(node.reports.at(0).reason, SWROCE_REASON_NO_ANSWER);
}

TEST_F(Causing, LostFirstPacketIsNotTakenForAWrongPsn) {
    const swroce_sge word = node.memory.allocate(8);

    for (int psn = 1; psn < 9; psn++) turn({Packet(SWR_OP_WRITE_ONLY, psn, 8).at(word)});
    EXPECT_EQ(node.reports, Causes{});
    for (int i = 0; i < 2; i++) turn({Packet(SWR_OP_WRITE_ONLY, 1, 8).at(word)});
    EXPECT_EQ(node.reports, (Causes{{SWROCE_REASON_PSN_AHEAD, kWirePsn + 1, kWirePsn}}));
}

}  // namespace
}  // namespace sim

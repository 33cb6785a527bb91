// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// kernel/queue/: what user space writes into a ring is hostile.
#include <gtest/gtest.h>

#include <set>

#include "bytes.h"

namespace {

// Slots and copies have their exact sizes, so that ASan sees any step outside.
struct Snapshot : testing::Test {
    const swr_wqe& take(const Bytes& slot) {
        copy.assign(sizeof(swr_wqe) + swr_send_tail_size(&limits), 0xee);
        auto* wqe = reinterpret_cast<swr_wqe*>(copy.data());
        swr_snapshot_send(wqe, slot.data(), &limits);
        return *wqe;
    }

    const swr_wqe& send(u32 opcode, u32 flags, u32 count, u32 each = 4) {
        Bytes slot(sizeof(wr) + swr_send_tail_size(&limits));

        wr.opcode = opcode;
        wr.flags = flags;
        wr.count = count;
        fill(slot, wr, each);
        return take(slot);
    }

    const swr_rqe& recv(u32 count, u32 reserved, u32 each) {
        Bytes slot(sizeof(swroce_recv_wqe) + limits.max_sge * sizeof(swroce_sge));

        fill(slot, swroce_recv_wqe{42, count, reserved}, each);
        copy.assign(sizeof(swr_rqe) + limits.max_sge * sizeof(swroce_sge), 0xee);
        auto* rqe = reinterpret_cast<swr_rqe*>(copy.data());
        swr_snapshot_recv(rqe, slot.data(), limits.max_sge);
        return *rqe;
    }

    template <typename Head>
    static void fill(Bytes& slot, const Head& head, u32 each) {
        swroce_sge sge{0x1000, each, 7};

        memcpy(slot.data(), &head, sizeof(head));
        for (size_t at = sizeof(head); at < slot.size(); at += sizeof(sge))
            memcpy(&slot[at], &sge, sizeof(sge));
    }

    std::set<u32> accepted_opcodes(swr_qp_type type, bool xrc = false, bool kernel = false) {
        std::set<u32> accepted;

        limits.opcodes = swr_send_opcodes(type, xrc, kernel);
        wr.flush.type = 1;
        for (u32 opcode = 0; opcode < 256; opcode++)
            if (!send(opcode, 0, 2).status) accepted.insert(opcode);
        return accepted;
    }

    swr_send_limits limits{2, 60, swr_send_opcodes(SWR_QP_RC, false, false), false, false};
    swroce_send_wqe wr{};
    Bytes copy;
};

TEST_F(Snapshot, EachTransportHasItsOpcodes) {
    EXPECT_EQ(accepted_opcodes(SWR_QP_RC), (std::set<u32>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 14, 15}));
    EXPECT_EQ(accepted_opcodes(SWR_QP_UC), (std::set<u32>{0, 1, 2, 3, 7, 8}));
    EXPECT_EQ(accepted_opcodes(SWR_QP_UD), (std::set<u32>{2, 3}));
    EXPECT_EQ(accepted_opcodes(SWR_QP_RC, true), (std::set<u32>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}));
    EXPECT_TRUE(accepted_opcodes(SWR_QP_RC, false, true).contains(SWR_WR_REG_MR));
}

TEST_F(Snapshot, CountsAndFlagsAreBounded) {
    EXPECT_EQ(send(SWROCE_WR_SEND, 0, 2).length, 8U);
    EXPECT_EQ(send(SWROCE_WR_SEND, SWROCE_SEND_INLINE, 60).length, 60U);
    EXPECT_EQ(send(SWROCE_WR_LOCAL_INV, 0, 0xffff).wr.count, 0);

    const u32 refused[][3] = {
        {SWROCE_WR_SEND, 0, 3},
        {SWROCE_WR_SEND, 0, 0xffff},
        {SWROCE_WR_SEND, SWROCE_SEND_INLINE, 61},
        {SWROCE_WR_SEND, 0x10, 1},
        {SWROCE_WR_READ, SWROCE_SEND_INLINE, 8},
        {SWROCE_WR_FETCH_ADD, SWROCE_SEND_INLINE, 8},
    };
    wr.wr_id = 42;
    for (const auto& [opcode, flags, count] : refused) {
        const swr_wqe& wqe = send(opcode, flags, count);
        EXPECT_EQ(wqe.status, SWROCE_WC_LOC_QP_OP_ERR);
        EXPECT_EQ(wqe.wr.wr_id, 42U);
    }
}

TEST_F(Snapshot, LengthsAddUpWithoutOverflow) {
    EXPECT_EQ(send(SWROCE_WR_WRITE, 0, 2, 0x40000000).length, 0x80000000U);
    for (u32 each : {0x40000001U, 0x80000000U, 0xffffffffU})
        EXPECT_EQ(send(SWROCE_WR_WRITE, 0, 2, each).status, SWROCE_WC_LOC_LEN_ERR);
    EXPECT_EQ(send(SWROCE_WR_CMP_SWAP, 0, 1, 7).status, SWROCE_WC_LOC_LEN_ERR);
    EXPECT_EQ(send(SWROCE_WR_CMP_SWAP, 0, 1, 100).length, 8U);
}

TEST_F(Snapshot, FlushNeedsAKnownTypeAndLevel) {
    for (wr.flush.type = 0; wr.flush.type < 6; wr.flush.type++)
        for (wr.flush.level = 0; wr.flush.level < 3; wr.flush.level++)
            EXPECT_EQ(!send(SWROCE_WR_FLUSH, 0, 0).status,
                      wr.flush.type >= 1 && wr.flush.type <= 3 && wr.flush.level < 2);
}

TEST_F(Snapshot, SignalAllSignalsAll) {
    EXPECT_EQ(send(SWROCE_WR_SEND, 0, 1).wr.flags, 0);
    limits.signal_all = true;
    EXPECT_EQ(send(SWROCE_WR_SEND, 0, 1).wr.flags, SWROCE_SEND_SIGNALED);
}

TEST_F(Snapshot, NoiseLeavesACopyThatIsSafeToUse) {
    for (u32 seed = 0; seed < 20000; seed++) {
        Bytes slot = noise(sizeof(wr) + swr_send_tail_size(&limits), seed * 7919);
        auto* raw = reinterpret_cast<swroce_send_wqe*>(slot.data());
        raw->opcode %= 20;
        raw->flags %= 20;
        raw->count %= seed % 2 ? 4 : 80;

        const swr_wqe& wqe = take(slot);
        ASSERT_LT(wqe.wr.opcode, SWR_NR_WR_OPCODES);
        ASSERT_LE(wqe.wr.count, wqe.wr.flags & SWROCE_SEND_INLINE ? 60 : 2);
        ASSERT_LE(wqe.length, SWROCE_MAX_MSG_SIZE);
    }
}

TEST_F(Snapshot, ReceiveIsBoundedToo) {
    EXPECT_EQ(recv(2, 0, 5).length, 10U);
    EXPECT_EQ(recv(2, 0, 0x80000001).length, SWROCE_MAX_MSG_SIZE);
    for (auto [count, reserved] : {std::pair{3U, 0U}, {0x10001U, 0U}, {~0U, 0U}, {1U, 1U}}) {
        const swr_rqe& rqe = recv(count, reserved, 5);
        EXPECT_EQ(rqe.status, SWROCE_WC_LOC_QP_OP_ERR);
        EXPECT_EQ(rqe.count, 0);
        EXPECT_EQ(rqe.wr_id, 42U);
    }
}

struct Ring : testing::Test {
    static constexpr u32 kStart = ~2U;

    Bytes memory = Bytes(swr_ring_size(8, 64));
    swr_ring ring{reinterpret_cast<swroce_ring*>(memory.data()), 8, 64, kStart, 0};
};

TEST_F(Ring, ImpossibleTailCountsAsEmpty) {
    for (u32 ahead : {0U, 1U, 8U, 9U, 0x80000000U, ~0U}) {
        ring.shared->tail = kStart + ahead;
        EXPECT_EQ(swr_ring_posted(&ring), ahead > 8 ? 0 : ahead);
    }
}

TEST_F(Ring, ImpossibleHeadCountsAsFull) {
    for (u32 behind : {0U, 1U, 8U, 9U, 0x80000000U, ~0U}) {
        ring.shared->head = kStart - behind;
        EXPECT_EQ(swr_ring_used(&ring), std::min(behind, 8U));
    }
}

TEST_F(Ring, OurIndexIsNeverReadBack) {
    ring.shared->head = ring.shared->tail = 1000;
    swr_ring_release(&ring, 4);
    EXPECT_EQ(ring.shared->head, 1U);
    swr_ring_publish(&ring, 2);
    EXPECT_EQ(ring.shared->tail, 3U);
}

TEST_F(Ring, EveryIndexNamesASlotInside) {
    EXPECT_EQ(swr_ring_slot(&ring, 8), &memory[256]);
    EXPECT_EQ(swr_ring_slot(&ring, ~0U), &memory[memory.size() - 64]);
}

}  // namespace

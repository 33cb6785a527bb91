// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <cstring>
#include <vector>

#include "qp.h"
#include "rings.h"
#include "send.h"
#include "wqe.h"

namespace {

int doorbells;
int doorbell_error;
std::vector<swroce_refusal> refusals;

}  // namespace

// The linker sends the provider's ioctl() here.
extern "C" int __wrap_ioctl(int /*fd*/, unsigned long /*request*/,
                            const ib_uverbs_ioctl_hdr* call) {
    if (call->object_id == UVERBS_OBJECT_DEVICE && call->method_id == SWROCE_METHOD_DEVICE_REPORT) {
        refusals.push_back(*reinterpret_cast<const swroce_refusal*>(call->attrs[0].data));
        // As a module does that is older than the provider.
        errno = EPROTONOSUPPORT;
        return -1;
    }
    doorbells++;
    errno = doorbell_error;
    return doorbell_error ? -1 : 0;
}

namespace swroce {
namespace {

class PostTest : public RingTest {
protected:
    PostTest() {
        doorbells = doorbell_error = 0;
        qp.ibv() = {.context = &context, .qp_type = IBV_QPT_RC};
        refusals.clear();
        qp.sq.poster = {&context, &qp.ibv(), SWROCE_VERB_POST_SEND};
        qp.rq.poster = {&context, &qp.ibv(), SWROCE_VERB_POST_RECV};
        qp.sq.opcodes = kRcOpcodes;
        qp.sq.max_sge = qp.rq.max_sge = 2;
        qp.sq.max_inline = 16;
        install_wr_calls(qp.base);
        for (size_t i = 0; i < std::size(chain); i++)
            chain[i] = {.wr_id = i,
                        .next = i + 1 < std::size(chain) ? &chain[i + 1] : nullptr,
                        .sg_list = sges,
                        .num_sge = 1};
    }

    int post(ibv_send_wr& first) { return post_send(&qp.ibv(), &first, &bad); }
    uint32_t posted() const { return sq.tail - kStart; }
    swroce_send_wqe& entry(uint32_t n) const { return qp.sq.ring.at<swroce_send_wqe>(kStart + n); }

    ibv_context context = {};
    Qp qp{};
    ibv_qp_ex* ex = &qp.base.ex;
    swroce_ring& sq = make_ring(qp.sq.ring, 4, 128);
    swroce_ring& rq = make_ring(qp.rq.ring, 2, 64);
    char text[32] = "0123456789abcdefghij";
    ibv_sge sges[3] = {{address_of(text), 10, 1}, {address_of(text + 10), 6, 2}};
    ibv_send_wr chain[3] = {};
    ibv_send_wr& single = chain[2];
    ibv_send_wr* bad = nullptr;
};

TEST_F(PostTest, OneDoorbellForAChainAndOnlyOnRequest) {
    ASSERT_EQ(post(single), 0);
    EXPECT_EQ(doorbells, 0);
    sq.flags = SWROCE_RING_DOORBELL;
    ASSERT_EQ(post(chain[0]), 0);
    EXPECT_EQ(doorbells, 1);
    EXPECT_EQ(posted(), 4U);
}

TEST_F(PostTest, EncodesAnAtomic) {
    single.opcode = IBV_WR_ATOMIC_CMP_AND_SWP;
    single.send_flags = IBV_SEND_SIGNALED | IBV_SEND_FENCE;
    single.wr.atomic = {.remote_addr = 11, .compare_add = 12, .swap = 13, .rkey = 14};
    ASSERT_EQ(post(single), 0);

    const swroce_send_wqe& wqe = entry(0);
    EXPECT_EQ(wqe.opcode, SWROCE_WR_CMP_SWAP);
    EXPECT_EQ(wqe.flags, SWROCE_SEND_SIGNALED | SWROCE_SEND_FENCE);
    EXPECT_EQ(std::tuple(wqe.wr_id, wqe.count, wqe.rdma.addr, wqe.rdma.compare_add, wqe.rdma.swap,
                         wqe.rdma.rkey),
              std::tuple(2U, 1U, 11U, 12U, 13U, 14U));
    EXPECT_EQ(memcmp(&wqe + 1, sges, sizeof(ibv_sge)), 0);
}

TEST_F(PostTest, InlineJoinsItsPiecesUpToTheLimit) {
    single.send_flags = IBV_SEND_INLINE;
    single.num_sge = 2;
    ASSERT_EQ(post(single), 0);
    EXPECT_EQ(entry(0).flags, SWROCE_SEND_INLINE);
    EXPECT_EQ(entry(0).count, 16);
    EXPECT_EQ(memcmp(&entry(0) + 1, text, 16), 0);

    for (const uint32_t length : {7U, UINT32_MAX - 9, UINT32_MAX}) {
        sges[1].length = length;
        EXPECT_EQ(post(single), EINVAL);
    }
    EXPECT_EQ(posted(), 1U);
}

TEST_F(PostTest, RequestsBeforeABadOneAreRung) {
    sq.flags = SWROCE_RING_DOORBELL;
    chain[1].num_sge = 3;
    EXPECT_EQ(post(chain[0]), EINVAL);
    EXPECT_EQ(bad, &chain[1]);
    EXPECT_EQ(post(chain[1]), EINVAL);
    EXPECT_EQ(posted(), 1U);
    EXPECT_EQ(doorbells, 1);
}

TEST_F(PostTest, FullUntilTheKernelConsumes) {
    ASSERT_EQ(post(chain[0]), 0);
    EXPECT_EQ(post(chain[0]), ENOMEM);
    EXPECT_EQ(bad, &chain[1]);
    sq.head++;
    EXPECT_EQ(post(single), 0);
    EXPECT_EQ(posted(), 5U);
}

TEST_F(PostTest, FullQueueIsReportedOnceAndABadRequestEachTime) {
    chain[1].num_sge = 3;
    for (int i = 0; i < 2; i++) {
        EXPECT_EQ(post(chain[1]), EINVAL);
        EXPECT_EQ(errno, EINVAL);
    }
    for (int i = 0; i < 9; i++) post(single);

    ASSERT_EQ(refusals.size(), 3U);
    EXPECT_EQ(std::tuple(refusals[1].reason, refusals[1].value, refusals[1].limit),
              std::tuple(SWROCE_REASON_TOO_MANY_SGES, 3U, 2U));
    EXPECT_EQ(refusals[2].reason, SWROCE_REASON_SEND_QUEUE_FULL);
}

TEST_F(PostTest, ClosedAndDeadRingsTakeNothing) {
    sq.flags = SWROCE_RING_CLOSED;
    EXPECT_EQ(post(chain[0]), EINVAL);
    sq.flags |= SWROCE_RING_DEAD;
    EXPECT_EQ(post(chain[0]), EIO);
    EXPECT_EQ(bad, &chain[0]);
    ibv_wr_start(ex);
    ibv_wr_send(ex);
    EXPECT_EQ(ibv_wr_complete(ex), EIO);
    EXPECT_EQ(posted(), 0U);
}

TEST_F(PostTest, FailedDoorbellFailsTheChain) {
    sq.flags = SWROCE_RING_DOORBELL;
    doorbell_error = EIO;
    EXPECT_EQ(post(chain[0]), EIO);
    EXPECT_EQ(bad, &chain[0]);
}

TEST_F(PostTest, ReceivesRingOnlyOnRequest) {
    ibv_recv_wr request = {.wr_id = 5, .sg_list = sges, .num_sge = 2};
    ibv_recv_wr* refused = nullptr;

    ASSERT_EQ(post_recv(&qp.ibv(), &request, &refused), 0);
    EXPECT_EQ(doorbells, 0);
    const auto& wqe = qp.rq.ring.at<swroce_recv_wqe>(kStart);
    EXPECT_EQ(std::tuple(wqe.wr_id, wqe.count), std::tuple(5U, 2U));
    EXPECT_EQ(memcmp(&wqe + 1, sges, 2 * sizeof(ibv_sge)), 0);

    rq.flags = SWROCE_RING_DOORBELL;
    ASSERT_EQ(post_recv(&qp.ibv(), &request, &refused), 0);
    EXPECT_EQ(post_recv(&qp.ibv(), &request, &refused), ENOMEM);
    EXPECT_EQ(refused, &request);
    EXPECT_EQ(doorbells, 1);
}

TEST_F(PostTest, BatchAppearsWholeAtItsEnd) {
    sq.flags = SWROCE_RING_DOORBELL;
    ibv_wr_start(ex);
    ibv_wr_rdma_write_imm(ex, 1, 2, 3);
    ibv_wr_set_sge_list(ex, 2, sges);
    ibv_wr_send(ex);
    ibv_wr_set_inline_data(ex, text, 5);
    EXPECT_EQ(posted(), 0U);
    ASSERT_EQ(ibv_wr_complete(ex), 0);

    EXPECT_EQ(posted(), 2U);
    EXPECT_EQ(doorbells, 1);
    EXPECT_EQ(std::tuple(entry(0).rdma.rkey, entry(0).rdma.addr, entry(0).imm_data, entry(0).count),
              std::tuple(1U, 2U, 3U, 2U));
    EXPECT_EQ(std::tuple(entry(1).flags, entry(1).count), std::tuple(SWROCE_SEND_INLINE, 5U));
}

TEST_F(PostTest, OneBadCallSpoilsTheBatch) {
    const std::function<void()> mistakes[] = {
        [&] { ibv_wr_set_sge_list(ex, 3, sges); },
        [&] { ibv_wr_set_inline_data(ex, text, 1); },
        [&] { ibv_wr_set_ud_addr(ex, nullptr, 0, 0); },
    };

    for (const auto& mistake : mistakes) {
        ibv_wr_start(ex);
        ibv_wr_rdma_read(ex, 1, 2);
        mistake();
        ibv_wr_send(ex);
        EXPECT_EQ(ibv_wr_complete(ex), EINVAL);
    }
    EXPECT_EQ(posted(), 0U);
}

}  // namespace
}  // namespace swroce

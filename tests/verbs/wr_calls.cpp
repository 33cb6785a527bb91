// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Posting through ibv_wr_*().
#include "fixture.h"

namespace verbs {
namespace {

class WrCalls : public VerbsTest {
protected:
    static constexpr uint64_t kUsual =
        IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM | IBV_QP_EX_WITH_RDMA_WRITE |
        IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM | IBV_QP_EX_WITH_RDMA_READ |
        IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD | IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP |
        IBV_QP_EX_WITH_BIND_MW | IBV_QP_EX_WITH_LOCAL_INV | IBV_QP_EX_WITH_SEND_WITH_INV;

    static ibv_qp_ex* start(const Endpoint& end) {
        ibv_qp_ex* qp = check(ibv_qp_to_qp_ex(end.qp()), "ibv_qp_to_qp_ex");

        ibv_wr_start(qp);
        qp->wr_id = 0;
        qp->wr_flags = IBV_SEND_SIGNALED;
        return qp;
    }

    void set_local(ibv_qp_ex* qp, size_t offset, uint32_t length) const {
        ibv_wr_set_sge(qp, local.mr->lkey, local.address(offset), length);
    }

    void add_write(ibv_qp_ex* qp, size_t offset) const {
        ibv_wr_rdma_write(qp, remote.mr->rkey, remote.address(offset));
        set_local(qp, offset, 64);
    }

    Link link{near, far, {.wr_calls = kUsual}};
};

TEST_F(WrCalls, OneBatchOfEveryKind) {
    const ibv_wc_opcode results[] = {IBV_WC_SEND,       IBV_WC_SEND,      IBV_WC_RDMA_WRITE,
                                     IBV_WC_RDMA_WRITE, IBV_WC_RDMA_READ, IBV_WC_FETCH_ADD,
                                     IBV_WC_COMP_SWAP};

    fill(local.part(0, 8000));
    fill(remote.part(8000, 2000));
    link.b.receive({remote.sge(0, 2000)});
    link.b.receive({remote.sge(2000, 2000)});
    link.b.receive({});

    ibv_qp_ex* qp = start(link.a);
    const auto data = [&](uint32_t length) {
        set_local(qp, qp->wr_id * 2000, length);
        qp->wr_id++;
    };
    ibv_wr_send(qp);
    data(2000);
    ibv_wr_send_imm(qp, 11);
    data(2000);
    ibv_wr_rdma_write(qp, remote.mr->rkey, remote.address(4000));
    data(2000);
    ibv_wr_rdma_write_imm(qp, remote.mr->rkey, remote.address(6000), 12);
    data(2000);
    ibv_wr_rdma_read(qp, remote.mr->rkey, remote.address(8000));
    data(2000);
    remote.word(2000) = 30;
    ibv_wr_atomic_fetch_add(qp, remote.mr->rkey, remote.address(16'000), 5);
    data(8);
    ibv_wr_atomic_cmp_swp(qp, remote.mr->rkey, remote.address(16'000), 35, 99);
    data(8);
    ASSERT_EQ(ibv_wr_complete(qp), 0);

    for (uint64_t id = 0; id < std::size(results); id++)
        ASSERT_TRUE(succeeded(link.a.next(), results[id], id));
    EXPECT_TRUE(succeeded(link.b.next(), IBV_WC_RECV));
    EXPECT_EQ(link.b.next().imm_data, 11U);
    EXPECT_EQ(link.b.next().imm_data, 12U);
    EXPECT_TRUE(same(local.part(0, 10'000), remote.part(0, 10'000)));
    EXPECT_EQ(local.word(10'000 / 8), 30U);
    EXPECT_EQ(local.word(12'000 / 8), 35U);
    EXPECT_EQ(remote.word(2000), 99U);
}

TEST_F(WrCalls, ScatterList) {
    const ibv_sge pieces[] = {local.sge(9000, 1), local.sge(3, 4095), local.sge(8190, 17)};

    fill(local.all());
    ibv_qp_ex* qp = start(link.a);
    ibv_wr_rdma_write(qp, remote.mr->rkey, remote.address());
    ibv_wr_set_sge_list(qp, 3, pieces);
    ASSERT_EQ(ibv_wr_complete(qp), 0);
    ASSERT_TRUE(succeeded(link.a.next(), IBV_WC_RDMA_WRITE));
    EXPECT_TRUE(same(local.part(9000, 1), remote.part(0, 1)));
    EXPECT_TRUE(same(local.part(3, 4095), remote.part(1, 4095)));
    EXPECT_TRUE(same(local.part(8190, 17), remote.part(4096, 17)));
}

TEST_F(WrCalls, InlineUpToTheLimitAndNoFurther) {
    const size_t limit = link.a.granted().max_inline_data;
    uint8_t* data = local.all().data();

    fill(local.all());
    for (const size_t excess : {1, 0}) {
        const ibv_data_buf pieces[] = {{data, 1}, {data + 1, 30}, {data + 31, limit - 31 + excess}};
        ibv_qp_ex* qp = start(link.a);

        ibv_wr_rdma_write(qp, remote.mr->rkey, remote.address());
        ibv_wr_set_inline_data_list(qp, 3, pieces);
        ASSERT_EQ(ibv_wr_complete(qp), excess ? EINVAL : 0);
    }
    ASSERT_TRUE(succeeded(link.a.next(), IBV_WC_RDMA_WRITE));
    EXPECT_TRUE(same(local.part(0, limit), remote.part(0, limit)));
    EXPECT_TRUE(blank(remote.part(limit, 8)));
}

TEST_F(WrCalls, AbortedOrOverlongBatchPostsNothing) {
    fill(local.all());
    ibv_qp_ex* qp = start(link.a);
    add_write(qp, 0);
    ibv_wr_abort(qp);

    start(link.a);
    for (uint32_t i = 0; i <= link.a.granted().max_send_wr; i++) add_write(qp, 0);
    EXPECT_EQ(ibv_wr_complete(qp), ENOMEM);

    transfer(link, IBV_WR_RDMA_WRITE, 64);
    EXPECT_TRUE(blank(remote.part(0, 64)));
}

TEST_F(WrCalls, BindsAndInvalidatesWindows) {
    const Owned<ibv_mw, ibv_dealloc_mw> mw(check(ibv_alloc_mw(far.pd(), IBV_MW_TYPE_2), "alloc"));
    const ibv_mw_bind_info range = {remote.mr.get(), remote.address(), 64, IBV_ACCESS_REMOTE_WRITE};
    const uint32_t first = ibv_inc_rkey(mw->rkey);
    const uint32_t second = ibv_inc_rkey(first);

    ibv_qp_ex* qp = start(link.b);
    ibv_wr_bind_mw(qp, mw.get(), first, &range);
    ibv_wr_local_inv(qp, first);
    ibv_wr_bind_mw(qp, mw.get(), second, &range);
    ASSERT_EQ(ibv_wr_complete(qp), 0);
    for (const ibv_wc_opcode opcode : {IBV_WC_BIND_MW, IBV_WC_LOCAL_INV, IBV_WC_BIND_MW})
        ASSERT_TRUE(succeeded(link.b.next(), opcode));

    fill(local.all());
    link.b.receive({});
    qp = start(link.a);
    ibv_wr_rdma_write(qp, second, remote.address());
    set_local(qp, 0, 64);
    ibv_wr_send_inv(qp, second);
    ibv_wr_set_sge_list(qp, 0, nullptr);
    ASSERT_EQ(ibv_wr_complete(qp), 0);
    EXPECT_EQ(link.b.next().invalidated_rkey, second);
    EXPECT_TRUE(same(local.part(0, 64), remote.part(0, 64)));
}

TEST_F(WrCalls, Datagrams) {
    const Link ud(near, far, {.type = IBV_QPT_UD, .wr_calls = IBV_QP_EX_WITH_SEND});
    const Ah ah = near.address_of(far.gid(Family::kIpv6));

    fill(local.all());
    ud.b.receive({remote.sge()});
    ibv_qp_ex* qp = start(ud.a);
    ibv_wr_send(qp);
    ibv_wr_set_inline_data(qp, local.all().data(), 50);
    ibv_wr_set_ud_addr(qp, ah.get(), ud.b.number(), kQkey);
    ASSERT_EQ(ibv_wr_complete(qp), 0);
    ASSERT_TRUE(succeeded(ud.b.next(), IBV_WC_RECV));
    EXPECT_TRUE(same(local.part(0, 50), remote.part(kGrhSize, 50)));
}

TEST_F(WrCalls, OnlyWhereAskedForAndPossible) {
    EXPECT_EQ(ibv_qp_to_qp_ex(Endpoint(near).qp()), nullptr);
    EXPECT_THROW(Endpoint(near, {.type = IBV_QPT_UD, .wr_calls = IBV_QP_EX_WITH_RDMA_WRITE}),
                 std::system_error);
    EXPECT_THROW(Endpoint(near, {.wr_calls = IBV_QP_EX_WITH_TSO}), std::system_error);
}

TEST_F(WrCalls, AtomicWrite) {
#ifdef HAVE_IBV_WR_ATOMIC_WRITE
    constexpr uint64_t kDeviceHasAtomicWrite = uint64_t{1} << 40;
    if (!(far.attributes().device_cap_flags_ex & kDeviceHasAtomicWrite))
        GTEST_SKIP() << "this kernel has no ATOMIC WRITE";

    const Link capable(near, far, {.wr_calls = IBV_QP_EX_WITH_ATOMIC_WRITE});
    const uint64_t value = 0x0102030405060708;
    ibv_qp_ex* qp = start(capable.a);
    ibv_wr_atomic_write(qp, remote.mr->rkey, remote.address(8), &value);
    ASSERT_EQ(ibv_wr_complete(qp), 0);
    ASSERT_TRUE(succeeded(capable.a.next(), IBV_WC_ATOMIC_WRITE));
    EXPECT_EQ(remote.word(1), value);
    EXPECT_EQ(remote.word(0) | remote.word(2), 0U);
#else
    GTEST_SKIP() << "this libibverbs has no ibv_wr_atomic_write()";
#endif
}

TEST_F(WrCalls, Flush) {
#ifdef HAVE_IBV_WR_FLUSH
    constexpr uint64_t kDeviceHasGlobalFlush = uint64_t{1} << 38;
    if (!(far.attributes().device_cap_flags_ex & kDeviceHasGlobalFlush))
        GTEST_SKIP() << "this kernel has no FLUSH";

    const Link capable(near, far,
                       {.access = kRemoteAccess | IBV_ACCESS_FLUSH_GLOBAL,
                        .wr_calls = kUsual | IBV_QP_EX_WITH_FLUSH});
    const Region flushable(far.pd(), 64, kFullAccess | IBV_ACCESS_FLUSH_GLOBAL);
    fill(local.all());
    ibv_qp_ex* qp = start(capable.a);
    ibv_wr_rdma_write(qp, flushable.mr->rkey, flushable.address());
    set_local(qp, 0, 64);
    ibv_wr_flush(qp, flushable.mr->rkey, flushable.address(), 64, IBV_FLUSH_GLOBAL,
                 IBV_FLUSH_RANGE);
    ibv_wr_flush(qp, remote.mr->rkey, remote.address(), 64, IBV_FLUSH_GLOBAL, IBV_FLUSH_RANGE);
    ASSERT_EQ(ibv_wr_complete(qp), 0);
    ASSERT_TRUE(succeeded(capable.a.next(), IBV_WC_RDMA_WRITE));
    ASSERT_TRUE(succeeded(capable.a.next(), IBV_WC_FLUSH));
    EXPECT_TRUE(same(local.part(0, 64), flushable.all()));
    EXPECT_TRUE(failed(capable.a.next(), IBV_WC_REM_ACCESS_ERR));

    const Link other(near, far,
                     {.access = IBV_ACCESS_FLUSH_GLOBAL, .wr_calls = IBV_QP_EX_WITH_FLUSH});
    qp = start(other.a);
    ibv_wr_flush(qp, flushable.mr->rkey, flushable.address(), 64, IBV_FLUSH_PERSISTENT,
                 IBV_FLUSH_RANGE);
    ASSERT_EQ(ibv_wr_complete(qp), 0);
    EXPECT_TRUE(failed(other.a.next(), IBV_WC_REM_ACCESS_ERR));
#else
    GTEST_SKIP() << "this libibverbs has no ibv_wr_flush()";
#endif
}

}  // namespace
}  // namespace verbs

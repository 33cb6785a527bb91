// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The states of a QP, and what each allows.
#include <cstring>

#include "fixture.h"

namespace verbs {
namespace {

using QpState = VerbsTest;

TEST_F(QpState, EachStepOpensMore) {
    const Endpoint a(near);
    const Endpoint b(far);
    const Request send = {.sges = {local.sge(0, 64)}};

    EXPECT_EQ(b.state(), IBV_QPS_RESET);
    EXPECT_EQ(b.try_receive({remote.sge()}), EINVAL);
    EXPECT_EQ(a.try_post(send), EINVAL);

    a.to_init();
    b.to_init();
    EXPECT_EQ(b.try_receive({remote.sge()}), 0);
    EXPECT_EQ(a.try_post(send), EINVAL);

    a.to_rtr(b);
    b.to_rtr(a);
    EXPECT_EQ(a.try_post(send), EINVAL);

    a.to_rts();
    fill(local.all());
    ASSERT_TRUE(succeeded(a.run(send), IBV_WC_SEND));
    ASSERT_TRUE(succeeded(b.next(), IBV_WC_RECV));
    EXPECT_TRUE(same(local.part(0, 64), remote.part(0, 64)));
    expect_event(far, IBV_EVENT_COMM_EST, b.qp());
}

TEST_F(QpState, IllegalStepsChangeNothing) {
    const Endpoint a(near);

    EXPECT_EQ(a.try_move(IBV_QPS_RTS), EINVAL);
    EXPECT_EQ(a.try_move(IBV_QPS_INIT), EINVAL) << "the required attributes are missing";
    EXPECT_EQ(a.state(), IBV_QPS_RESET);
    a.to_init();
    EXPECT_THROW(a.to_rts(), std::system_error);
    EXPECT_EQ(a.try_move(static_cast<ibv_qp_state>(7)), EINVAL);
    EXPECT_EQ(a.state(), IBV_QPS_INIT);
}

TEST_F(QpState, QueryReturnsWhatWasSet) {
    const Link link(near, far,
                    {.family = Family::kIpv6,
                     .mtu = IBV_MTU_2048,
                     .psn = 77,
                     .timeout = 13,
                     .retries = 5,
                     .rnr_retries = 4,
                     .rnr_timer = 9,
                     .reads = 8});
    const ibv_qp_attr attr = link.a.query();
    const ibv_gid peer = far.gid(Family::kIpv6);

    EXPECT_EQ(attr.qp_state, IBV_QPS_RTS);
    EXPECT_EQ(attr.path_mtu, IBV_MTU_2048);
    EXPECT_EQ(attr.dest_qp_num, link.b.number());
    EXPECT_EQ(attr.sq_psn, 77U);
    EXPECT_EQ(attr.rq_psn, 77U);
    EXPECT_EQ(attr.timeout, 13);
    EXPECT_EQ(attr.retry_cnt, 5);
    EXPECT_EQ(attr.rnr_retry, 4);
    EXPECT_EQ(attr.min_rnr_timer, 9);
    EXPECT_EQ(attr.max_rd_atomic, 8);
    EXPECT_EQ(attr.max_dest_rd_atomic, 8);
    EXPECT_EQ(attr.qp_access_flags, unsigned{kRemoteAccess});
    EXPECT_EQ(attr.ah_attr.grh.hop_limit, 64);
    EXPECT_EQ(memcmp(attr.ah_attr.grh.dgid.raw, peer.raw, sizeof(peer.raw)), 0);
    EXPECT_EQ(memcmp(&attr.cap, &link.a.granted(), sizeof(attr.cap)), 0);
}

TEST_F(QpState, ErrorFlushesBothQueuesInOrder) {
    const Link link(near, far);
    uint64_t next_send = 0;
    uint64_t next_receive = 100;

    // The peer has no receives, so the sends stay in the queue.
    for (uint64_t i = 0; i < 5; i++) {
        link.a.post({.sges = {local.sge(0, 64)}, .id = i});
        link.a.receive({local.sge()}, 100 + i);
    }
    link.a.move(IBV_QPS_ERR);
    for (int i = 0; i < 10; i++) {
        const ibv_wc wc = link.a.next();

        EXPECT_TRUE(failed(wc, IBV_WC_WR_FLUSH_ERR, wc.wr_id < 100 ? next_send++ : next_receive++));
        EXPECT_EQ(wc.qp_num, link.a.number());
    }
    EXPECT_FALSE(link.a.completions().poll());
}

TEST_F(QpState, PostsInErrorAreFlushed) {
    const Link link(near, far);

    link.a.move(IBV_QPS_ERR);
    for (uint64_t id = 0; id < 3; id++) {
        EXPECT_TRUE(failed(link.a.run(write_to(remote.at(0), 64, id)), IBV_WC_WR_FLUSH_ERR, id));
        link.a.receive({local.sge()}, id);
        EXPECT_TRUE(failed(link.a.next(), IBV_WC_WR_FLUSH_ERR, id));
    }
}

TEST_F(QpState, ResetForgetsEverythingAndConnectsAgain) {
    const Link link(near, far);

    transfer(link, IBV_WR_SEND, 3000);
    link.a.post({.sges = {local.sge(0, 64)}, .id = 1});
    link.a.receive({local.sge()}, 2);
    link.a.move(IBV_QPS_ERR);
    link.a.move(IBV_QPS_RESET);
    link.b.move(IBV_QPS_RESET);
    EXPECT_FALSE(link.a.completions().poll());

    link.a.connect_to(link.b);
    link.b.connect_to(link.a);
    for (const ibv_wr_opcode opcode : kDataOpcodes) transfer(link, opcode, 3000);
}

TEST_F(QpState, DestroyTakesItsCompletionsAlong) {
    const Completions shared(near.context(), 16);
    Link doomed(near, {.completions = &shared}, far, {});
    const Link kept(near, {.completions = &shared}, far, {});

    for (uint64_t id = 0; id < 4; id++) {
        shared.arm();
        (id % 2 ? kept : doomed).a.post(write_to(remote.at(0), 64, id));
        shared.take_event();
    }
    doomed.a.destroy_qp();
    EXPECT_TRUE(succeeded(shared.next(), IBV_WC_RDMA_WRITE, 1));
    EXPECT_TRUE(succeeded(shared.next(), IBV_WC_RDMA_WRITE, 3));
    EXPECT_FALSE(shared.poll());
}

TEST_F(QpState, ObjectsInUseCannotBeDestroyed) {
    const Link link(near, far);

    ASSERT_EQ(ibv_destroy_cq(link.a.completions().cq()), EBUSY);
    ASSERT_EQ(ibv_dealloc_pd(near.pd()), EBUSY);
    transfer(link, IBV_WR_SEND, 64);
}

}  // namespace
}  // namespace verbs

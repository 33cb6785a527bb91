// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Work requests that are refused at the post. The QP carries on afterwards.
#include "fixture.h"

namespace verbs {
namespace {

using BadRequests = VerbsTest;

TEST_F(BadRequests, AreRefusedAndLeaveNoTrace) {
    const Link link(near, far);
    const Sges one = {local.sge(0, 8)};
    const unsigned as_inline = IBV_SEND_SIGNALED | IBV_SEND_INLINE;

    EXPECT_EQ(link.a.try_post({.sges = Sges(link.a.granted().max_send_sge + 1, one[0])}), EINVAL);
    EXPECT_EQ(link.b.try_receive(Sges(link.b.granted().max_recv_sge + 1, remote.sge())), EINVAL);
    EXPECT_EQ(link.a.try_post({.opcode = IBV_WR_TSO, .sges = one}), EINVAL);
    EXPECT_EQ(link.a.try_post({.sges = one, .flags = 1U << 20}), EINVAL);
    for (const ibv_wr_opcode opcode :
         {IBV_WR_RDMA_READ, IBV_WR_ATOMIC_CMP_AND_SWP, IBV_WR_ATOMIC_FETCH_AND_ADD})
        EXPECT_EQ(link.a.try_post(
                      {.opcode = opcode, .sges = one, .remote = remote.at(0), .flags = as_inline}),
                  EINVAL);
    transfer(link, IBV_WR_SEND, 64);
    EXPECT_FALSE(link.a.completions().poll());
}

TEST_F(BadRequests, OpcodeMustSuitTheQp) {
    const Link link(near, far, {.type = IBV_QPT_UD});

    EXPECT_EQ(link.a.try_post(write_to(remote.at(0))), EINVAL);
    EXPECT_EQ(link.a.try_post({.sges = {local.sge(0, 8)}}), EINVAL) << "it has no address";
}

TEST_F(BadRequests, ChainIsPostedUpToTheBadOne) {
    const Link link(near, far);
    const Request requests[] = {write_to(remote.at(0), 64, 1), write_to(remote.at(64), 64, 2),
                                write_to(remote.at(128), 64, 3)};
    ibv_send_wr chain[] = {requests[0].work(), requests[1].work(), requests[2].work()};
    ibv_send_wr* bad = nullptr;

    fill(local.all());
    chain[0].next = &chain[1];
    chain[1].next = &chain[2];
    chain[1].num_sge = -1;
    ASSERT_EQ(ibv_post_send(link.a.qp(), chain, &bad), EINVAL);
    EXPECT_EQ(bad, &chain[1]);
    EXPECT_TRUE(succeeded(link.a.next(), IBV_WC_RDMA_WRITE, 1));
    EXPECT_TRUE(succeeded(link.a.run(write_to(remote.at(192), 64, 4)), IBV_WC_RDMA_WRITE, 4));
    EXPECT_TRUE(same(local.part(0, 64), remote.part(0, 64)));
    EXPECT_TRUE(blank(remote.part(64, 128)));
}

TEST_F(BadRequests, QueuesHoldWhatWasGrantedAndNoMore) {
    const Link link(near, far, {.depth = 5});
    const ibv_qp_cap& granted = link.a.granted();

    ASSERT_GE(granted.max_send_wr, 5U);
    ASSERT_GE(granted.max_recv_wr, 5U);
    for (uint32_t i = 0; i < granted.max_recv_wr; i++)
        ASSERT_EQ(link.a.try_receive({local.sge()}), 0);
    EXPECT_EQ(link.a.try_receive({local.sge()}), ENOMEM);

    // The peer has no receives, so none of these can finish.
    for (uint32_t i = 0; i < granted.max_send_wr; i++) ASSERT_EQ(link.a.try_post({.id = i}), 0);
    EXPECT_EQ(link.a.try_post({}), ENOMEM);

    link.b.receive({});
    ASSERT_TRUE(succeeded(link.a.next(), IBV_WC_SEND, 0));
    EXPECT_EQ(link.a.try_post({}), 0);
}

TEST_F(BadRequests, MessageOverTwoGibibytesFails) {
    const Link link(near, far);
    const ibv_sge gibibyte = {local.address(), 1U << 30, local.mr->lkey};

    EXPECT_TRUE(failed(link.a.run({.opcode = IBV_WR_RDMA_WRITE,
                                   .sges = {gibibyte, gibibyte, local.sge(0, 1)},
                                   .remote = remote.at(0)}),
                       IBV_WC_LOC_LEN_ERR));
}

}  // namespace
}  // namespace verbs

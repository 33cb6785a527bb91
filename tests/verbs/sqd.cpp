// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Draining a send queue.
#include "fixture.h"

namespace verbs {
namespace {

class Drain : public VerbsTest {
protected:
    void start_draining() const {
        ibv_qp_attr attr = {.qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1};

        check(ibv_modify_qp(link.a.qp(), &attr, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY),
              "moving to SQD");
    }

    Link link{near, far};
};

TEST_F(Drain, NewRequestsWaitForRts) {
    start_draining();
    expect_event(near, IBV_EVENT_SQ_DRAINED, link.a.qp());
    fill(local.all());
    link.a.post(write_to(remote.at(0), 64, 1));

    // The QP still answers. Had the WRITE gone out, it would have arrived before this answer.
    ASSERT_TRUE(succeeded(
        link.b.run(
            {.opcode = IBV_WR_RDMA_READ, .sges = {remote.sge(kKiB, 64)}, .remote = local.at(0)}),
        IBV_WC_RDMA_READ));
    EXPECT_TRUE(blank(remote.part(0, 64)));
    EXPECT_EQ(link.a.state(), IBV_QPS_SQD);

    link.a.move(IBV_QPS_RTS);
    ASSERT_TRUE(succeeded(link.a.next(), IBV_WC_RDMA_WRITE, 1));
    EXPECT_TRUE(same(local.part(0, 64), remote.part(0, 64)));
}

TEST_F(Drain, StartedRequestsFinishFirst) {
    fill(local.all());
    link.a.post({.sges = {local.sge(0, 3000)}});
    start_draining();
    EXPECT_TRUE(link.a.query().sq_draining);
    EXPECT_FALSE(near.has_event());

    link.b.receive({remote.sge()});
    expect_event(near, IBV_EVENT_SQ_DRAINED, link.a.qp());
    EXPECT_FALSE(link.a.query().sq_draining);
    ASSERT_TRUE(succeeded(link.a.next(), IBV_WC_SEND));
    EXPECT_TRUE(same(local.part(0, 3000), remote.part(0, 3000)));
}

}  // namespace
}  // namespace verbs

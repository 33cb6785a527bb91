// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Shared receive queues.
#include "fixture.h"

namespace verbs {
namespace {

class SharedQueue : public VerbsTest {
protected:
    ibv_srq_attr query() const {
        ibv_srq_attr attr = {};

        check(ibv_query_srq(srq.get(), &attr), "ibv_query_srq");
        return attr;
    }

    int modify(ibv_srq_attr attr, int mask) const { return ibv_modify_srq(srq.get(), &attr, mask); }

    void post(uint64_t first, uint64_t end) const {
        for (uint64_t id = first; id < end; id++)
            link.b.receive({remote.sge(id * 2 * kKiB, 2 * kKiB)}, id);
    }

    // The message must land in the receive `id`.
    void deliver(const Link& over, uint64_t id) const {
        fill(local.part(0, 1500));
        ASSERT_TRUE(succeeded(over.a.run({.sges = {local.sge(0, 1500)}}), IBV_WC_SEND));
        const ibv_wc wc = over.b.next();
        ASSERT_TRUE(succeeded(wc, IBV_WC_RECV, id));
        EXPECT_EQ(wc.qp_num, over.b.number());
        EXPECT_TRUE(same(local.part(0, 1500), remote.part(id * 2 * kKiB, 1500)));
    }

    ibv_srq_init_attr init = {.attr = {.max_wr = 8, .max_sge = 2}};
    Srq srq{check(ibv_create_srq(far.pd(), &init), "ibv_create_srq")};
    Link link{near, {}, far, {.srq = srq.get()}};
};

TEST_F(SharedQueue, QpsTakeReceivesInTurn) {
    const Link other(near, {}, far, {.srq = srq.get()});

    post(0, 8);
    for (uint64_t id = 0; id < 8; id++) deliver(id % 3 ? link : other, id);
}

TEST_F(SharedQueue, ServesDatagramsToo) {
    const Link ud(near, {.type = IBV_QPT_UD}, far, {.type = IBV_QPT_UD, .srq = srq.get()});
    const Ah ah = near.address_of(far.gid(Family::kIpv4));

    fill(local.all());
    post(0, 1);
    ud.a.post({.sges = {local.sge(0, 100)}, .ah = ah.get(), .qpn = ud.b.number()});
    ASSERT_TRUE(succeeded(ud.b.next(), IBV_WC_RECV));
    EXPECT_TRUE(same(local.part(0, 100), remote.part(kGrhSize, 100)));
}

TEST_F(SharedQueue, RefusesWhatDoesNotFit) {
    ibv_recv_wr wr = {};
    ibv_recv_wr* bad = nullptr;

    EXPECT_EQ(ibv_post_recv(link.b.qp(), &wr, &bad), EINVAL) << "the QP has no queue of its own";
    EXPECT_EQ(link.b.try_receive(Sges(init.attr.max_sge + 1, remote.sge())), EINVAL);
    post(0, init.attr.max_wr);
    EXPECT_EQ(link.b.try_receive({}), ENOMEM);
    EXPECT_EQ(query().max_wr, init.attr.max_wr);
    EXPECT_EQ(modify({.srq_limit = init.attr.max_wr + 1}, IBV_SRQ_LIMIT), EINVAL);
    ASSERT_EQ(ibv_destroy_srq(srq.get()), EBUSY);
}

TEST_F(SharedQueue, LimitFiresOnceWhenFewerRemain) {
    post(0, 6);
    ASSERT_EQ(modify({.srq_limit = 4}, IBV_SRQ_LIMIT), 0);
    EXPECT_EQ(query().srq_limit, 4U);
    deliver(link, 0);
    deliver(link, 1);
    EXPECT_FALSE(far.has_event());
    deliver(link, 2);
    expect_event(far, IBV_EVENT_SRQ_LIMIT_REACHED, srq.get());
    EXPECT_EQ(query().srq_limit, 0U);
    deliver(link, 3);
    EXPECT_FALSE(far.has_event());
}

TEST_F(SharedQueue, ResizeKeepsWhatWasPosted) {
    post(0, 6);
    for (uint64_t id = 0; id < 4; id++) deliver(link, id);
    post(6, 12);
    EXPECT_EQ(modify({.max_wr = 2}, IBV_SRQ_MAX_WR), EINVAL);
    ASSERT_EQ(modify({.max_wr = 50}, IBV_SRQ_MAX_WR), 0);
    EXPECT_GE(query().max_wr, 50U);
    post(12, 54);
    for (uint64_t id = 4; id < 54; id++) ASSERT_NO_FATAL_FAILURE(deliver(link, id));
}

TEST_F(SharedQueue, QpInErrorLeavesTheReceivesToOthers) {
    const Link other(near, {}, far, {.srq = srq.get()});

    post(0, 2);
    link.b.move(IBV_QPS_ERR);
    expect_event(far, IBV_EVENT_QP_LAST_WQE_REACHED, link.b.qp());
    EXPECT_FALSE(link.b.completions().poll());
    deliver(other, 0);
}

}  // namespace
}  // namespace verbs

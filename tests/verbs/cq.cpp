// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Completion queues: resize, overflow, and the extended interface.
#include <ctime>

#include "fixture.h"

namespace verbs {
namespace {

class Queues : public VerbsTest {
protected:
    // Returns once the completion is in the CQ.
    void complete_write(const Link& link, uint64_t id) const {
        link.a.completions().arm();
        link.a.post(write_to(remote.at(0), 64, id));
        link.a.completions().take_event();
    }

    uint64_t device_clock() const {
        ibv_values_ex values = {.comp_mask = IBV_VALUES_MASK_RAW_CLOCK};

        check(ibv_query_rt_values_ex(near.context(), &values), "ibv_query_rt_values_ex");
        return values.raw_clock.tv_sec * 1'000'000'000 + values.raw_clock.tv_nsec;
    }

    ibv_poll_cq_attr no_options = {};
};

TEST_F(Queues, ResizeKeepsCompletionsAndTheArming) {
    const Completions queue(near.context(), 8);
    const Link link(near, {.completions = &queue}, far, {});

    for (uint64_t id = 0; id < 5; id++)
        ASSERT_TRUE(succeeded(link.a.run(write_to(remote.at(0))), IBV_WC_RDMA_WRITE));
    for (uint64_t id = 0; id < 6; id++) complete_write(link, id);
    EXPECT_EQ(ibv_resize_cq(queue.cq(), 1), EINVAL);

    queue.arm();
    ASSERT_EQ(ibv_resize_cq(queue.cq(), 5000), 0);
    EXPECT_GE(queue.cq()->cqe, 5000);
    link.a.post(write_to(remote.at(0), 64, 6));
    queue.take_event();
    for (uint64_t id = 7; id < 30; id++) complete_write(link, id);

    ASSERT_EQ(ibv_resize_cq(queue.cq(), 30), 0);
    for (uint64_t id = 0; id < 30; id++)
        ASSERT_TRUE(succeeded(queue.next(), IBV_WC_RDMA_WRITE, id));
    EXPECT_FALSE(queue.poll());
}

TEST_F(Queues, OverflowIsAnEventAndThenAnError) {
    const Completions queue(near.context(), 4);
    const Link link(near, {.completions = &queue}, far, {});
    const int capacity = queue.cq()->cqe;
    ibv_async_event event = {};
    ibv_wc wc = {};
    int polled = 0;
    int count = 0;

    for (int id = 0; id < 2 * capacity + 2; id++) link.a.post(write_to(remote.at(0), 64, id));
    do event = near.next_event();
    while (event.event_type == IBV_EVENT_QP_FATAL);
    ASSERT_EQ(event.event_type, IBV_EVENT_CQ_ERR);
    EXPECT_EQ(event.element.cq, queue.cq());

    while ((count = ibv_poll_cq(queue.cq(), 1, &wc)) == 1)
        EXPECT_TRUE(succeeded(wc, IBV_WC_RDMA_WRITE, polled++));
    EXPECT_GE(polled, capacity);
    EXPECT_EQ(count, -EOVERFLOW);
}

TEST_F(Queues, ExtendedPollSeesOneCompletionOnce) {
    const Completions queue(far.context(), {.cqe = 8, .wc_flags = IBV_WC_STANDARD_FLAGS});
    const Link link(near, {}, far, {.completions = &queue});
    ibv_cq_ex* cq = queue.extended();

    fill(local.all());
    queue.arm();
    link.b.receive({remote.sge()}, 9);
    link.a.post({.opcode = IBV_WR_SEND_WITH_IMM, .sges = {local.sge(0, 77)}, .immediate = 5});
    queue.take_event();

    ASSERT_EQ(ibv_start_poll(cq, &no_options), 0);
    EXPECT_EQ(cq->status, IBV_WC_SUCCESS);
    EXPECT_EQ(cq->wr_id, 9U);
    EXPECT_EQ(ibv_wc_read_opcode(cq), IBV_WC_RECV);
    EXPECT_EQ(ibv_wc_read_byte_len(cq), 77U);
    EXPECT_EQ(ibv_wc_read_imm_data(cq), 5U);
    EXPECT_EQ(ibv_wc_read_qp_num(cq), link.b.number());
    EXPECT_TRUE(ibv_wc_read_wc_flags(cq) & IBV_WC_WITH_IMM);
    EXPECT_EQ(ibv_next_poll(cq), ENOENT);
    ibv_end_poll(cq);
    EXPECT_EQ(ibv_start_poll(cq, &no_options), ENOENT);
    EXPECT_TRUE(same(local.part(0, 77), remote.part(0, 77)));
}

TEST_F(Queues, TimestampLiesBetweenPostAndPoll) {
    const Completions queue(near.context(),
                            {.cqe = 8, .wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP});
    const Link link(near, {.completions = &queue}, far, {});
    const uint64_t before = device_clock();

    complete_write(link, 1);
    const uint64_t after = device_clock();
    ASSERT_EQ(ibv_start_poll(queue.extended(), &no_options), 0);
    const uint64_t stamp = ibv_wc_read_completion_ts(queue.extended());
    ibv_end_poll(queue.extended());

    EXPECT_GT(stamp, before);
    EXPECT_LT(stamp, after);
    EXPECT_EQ(near.attributes().hca_core_clock, 1'000'000U);
    EXPECT_EQ(near.attributes().completion_timestamp_mask, UINT64_MAX);
}

TEST_F(Queues, WhatTheDeviceLacksIsRefused) {
    ibv_cq_init_attr_ex attr = {.cqe = 8, .wc_flags = IBV_WC_EX_WITH_FLOW_TAG};

    EXPECT_EQ(error_of(ibv_create_cq_ex(near.context(), &attr)), EOPNOTSUPP);
    attr = {.cqe = 8,
            .comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
            .flags = IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN};
    EXPECT_EQ(error_of(ibv_create_cq_ex(near.context(), &attr)), EOPNOTSUPP);
}

}  // namespace
}  // namespace verbs

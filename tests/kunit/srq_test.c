// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "ulp.h"

KUNIT_DEFINE_ACTION_WRAPPER(free_srq, ib_destroy_srq, struct ib_srq *);

/* Returns how many receives it holds. */
static u32 use_srq(struct end *end)
{
	struct ib_srq_init_attr init = {
		.event_handler = ulp_event,
		.srq_context = end,
		.attr = { .max_wr = 16, .max_sge = 1 },
	};

	end->srq = ib_create_srq(end->pd, &init);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(end->test, end->srq);
	at_end(end->test, free_srq, end->srq);
	return init.attr.max_wr;
}

/* Receive @id is the one for page @id of the buffer. */
static void deliver(struct end *a, struct end *b, u32 id)
{
	struct ib_wc wc;

	ulp_send(a, id, 2001 + id);
	wc = ulp_wait(b, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(a->test, wc.wr_id, id);
	KUNIT_EXPECT_EQ(a->test, wc.byte_len, 2001 + id);
	ulp_copied(b, id * SZ_4K, a, id, 2001 + id);
}

static void post_pages(struct end *end, u32 count)
{
	for (u32 id = 0; id < count; id++)
		ulp_post_recv(end, id, id * SZ_4K, SZ_4K);
}

static void qps_take_receives_in_order(struct kunit *test)
{
	struct end *a = end_a(test), *b = end_b(test);
	struct ib_qp *senders[3], *receivers[3];
	u32 room = use_srq(b);
	struct ib_recv_wr extra = {};

	for (int i = 0; i < 3; i++) {
		ulp_connect(a, b, IB_QPT_RC);
		senders[i] = a->qp;
		receivers[i] = b->qp;
	}
	KUNIT_ASSERT_GE(test, room, 16);
	KUNIT_EXPECT_EQ(test, ib_post_recv(b->qp, &extra, NULL), -EINVAL);
	post_pages(b, room);
	KUNIT_EXPECT_EQ(test, ib_post_srq_recv(b->srq, &extra, NULL), -ENOMEM);

	for (u32 id = 0; id < room; id++) {
		a->qp = senders[id % 3];
		b->qp = receivers[id % 3];
		deliver(a, b, id);
	}
	ulp_check_buffer(b);
}

static void sender_waits_for_a_receive_posted_with_interrupts_off(struct kunit *test)
{
	struct end *a = end_a(test), *b = end_b(test);
	struct ib_sge from = ulp_sge(a, 1, 3000), to = ulp_sge(b, 5, 3000);
	struct ib_send_wr send = { .opcode = IB_WR_SEND, .sg_list = &from, .num_sge = 1 };
	struct ib_recv_wr recv = { .sg_list = &to, .num_sge = 1 };
	int err;

	use_srq(b);
	ulp_connect(a, b, IB_QPT_RC);
	ASSERT_OK(test, ib_post_send(a->qp, &send, NULL));
	scoped_guard(irq)
		err = ib_post_srq_recv(b->srq, &recv, NULL);
	ASSERT_OK(test, err);
	ulp_wait(b, IB_WC_SUCCESS);
	ulp_wait(a, IB_WC_SUCCESS);
	ulp_copied(b, 5, a, 1, 3000);
	ulp_check_buffer(b);
}

static void limit_fires_below_it_and_disarms(struct kunit *test)
{
	struct end *a = end_a(test), *b = end_b(test);
	struct ib_srq_attr attr = { .srq_limit = 3 };

	use_srq(b);
	ulp_connect(a, b, IB_QPT_RC);
	post_pages(b, 4);
	ASSERT_OK(test, ib_modify_srq(b->srq, &attr, IB_SRQ_LIMIT));

	deliver(a, b, 0);
	ASSERT_OK(test, ib_query_srq(b->srq, &attr));
	KUNIT_EXPECT_EQ(test, attr.srq_limit, 3);
	KUNIT_EXPECT_FALSE(test, test_bit(IB_EVENT_SRQ_LIMIT_REACHED, &b->events));

	deliver(a, b, 1);
	EVENTUALLY(test, test_bit(IB_EVENT_SRQ_LIMIT_REACHED, &b->events));
	ASSERT_OK(test, ib_query_srq(b->srq, &attr));
	KUNIT_EXPECT_EQ(test, attr.srq_limit, 0);
}

KUNIT_DEFINE_ACTION_WRAPPER(free_cq, ib_free_cq, struct ib_cq *);

static void drained_qp_leaves_the_receives_to_the_others(struct kunit *test)
{
	struct end *a = end_a(test), *b = end_b(test);
	struct ib_cq *polled = b->cq;

	use_srq(b);
	post_pages(b, 2);
	b->cq = ib_alloc_cq(b->device, NULL, DEPTH, 0, IB_POLL_WORKQUEUE);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, b->cq);
	at_end(test, free_cq, b->cq);
	ulp_connect(a, b, IB_QPT_RC);
	ib_drain_qp(b->qp);
	EVENTUALLY(test, test_bit(IB_EVENT_QP_LAST_WQE_REACHED, &b->events));

	b->cq = polled;
	ulp_connect(a, b, IB_QPT_RC);
	deliver(a, b, 0);
	deliver(a, b, 1);
	ulp_check_buffer(b);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(qps_take_receives_in_order),
	KUNIT_CASE(sender_waits_for_a_receive_posted_with_interrupts_off),
	KUNIT_CASE(limit_fires_below_it_and_disarms),
	KUNIT_CASE(drained_qp_leaves_the_receives_to_the_others),
	{}
};

static struct kunit_suite suite = {
	.name = "swroce_srq",
	.init = ulp_init,
	.test_cases = cases,
};

kunit_test_suite(suite);

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "ulp.h"

#define PENDING 10

static const enum ib_poll_context contexts[] = { IB_POLL_DIRECT, IB_POLL_SOFTIRQ,
						 IB_POLL_WORKQUEUE };

struct tally {
	struct ib_cqe cqe;
	atomic_t succeeded;
	atomic_t flushed;
};

static void count(struct ib_cq *cq, struct ib_wc *wc)
{
	struct tally *tally = container_of(wc->wr_cqe, struct tally, cqe);

	if (wc->status == IB_WC_SUCCESS)
		atomic_inc(&tally->succeeded);
	else if (wc->status == IB_WC_WR_FLUSH_ERR)
		atomic_inc(&tally->flushed);
}

static struct tally *new_tally(struct kunit *test)
{
	struct tally *tally = alloc_zeroed(test, sizeof(*tally));

	tally->cqe.done = count;
	return tally;
}

KUNIT_DEFINE_ACTION_WRAPPER(free_cq, ib_free_cq, struct ib_cq *);

static void use_core_cq(struct end *end, enum ib_poll_context context)
{
	end->cq = ib_alloc_cq(end->device, NULL, 4 * DEPTH, 0, context);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(end->test, end->cq);
	at_end(end->test, free_cq, end->cq);
}

/* The peer posts no receive, so on RC the sends are stuck in RNR retries. */
static void drain(struct kunit *test, enum ib_qp_type type, enum ib_poll_context context)
{
	struct tally *sends = new_tally(test), *receives = new_tally(test);
	struct end *a = end_a(test), *b = end_b(test);
	struct ib_recv_wr recv = { .wr_cqe = &receives->cqe };
	struct ib_ud_wr send = {
		.wr = { .wr_cqe = &sends->cqe, .opcode = IB_WR_SEND },
		.ah = ulp_ah(a, b),
		.remote_qkey = QKEY,
	};

	use_core_cq(a, context);
	ulp_connect(a, b, type);
	send.remote_qpn = b->qp->qp_num;
	for (int i = 0; i < PENDING; i++) {
		ASSERT_OK(test, ib_post_recv(a->qp, &recv, NULL));
		ASSERT_OK(test, ib_post_send(a->qp, &send.wr, NULL));
	}

	ib_drain_qp(a->qp);
	KUNIT_EXPECT_EQ(test, atomic_read(&receives->flushed), PENDING);
	KUNIT_EXPECT_EQ(test, atomic_read(&sends->flushed) + atomic_read(&sends->succeeded),
			PENDING);
	if (type == IB_QPT_RC)
		KUNIT_EXPECT_EQ(test, atomic_read(&sends->succeeded), 0);
}

static void drain_rc(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(contexts); i++)
		drain(test, IB_QPT_RC, contexts[i]);
}

static void drain_ud(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(contexts); i++)
		drain(test, IB_QPT_UD, contexts[i]);
}

/* NVMe and NFS post receives, fail to connect, and drain. */
static void drain_before_connecting(struct kunit *test)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT, .port_num = 1 };
	struct tally *receives = new_tally(test);
	struct ib_recv_wr recv = { .wr_cqe = &receives->cqe };
	struct end *a = end_a(test);

	use_core_cq(a, IB_POLL_SOFTIRQ);
	ulp_make_qp(a, IB_QPT_RC);
	ASSERT_OK(test, ib_modify_qp(a->qp, &attr, IB_QP_STATE | IB_QP_PORT | IB_QP_PKEY_INDEX |
						   IB_QP_ACCESS_FLAGS));
	for (int i = 0; i < PENDING; i++)
		ASSERT_OK(test, ib_post_recv(a->qp, &recv, NULL));
	ib_drain_qp(a->qp);
	KUNIT_EXPECT_EQ(test, atomic_read(&receives->flushed), PENDING);
}

static void destroyed_qp_leaves_no_completions(struct kunit *test)
{
	struct end *doomed = alloc_zeroed(test, 2 * sizeof(*doomed));
	struct end *a = end_a(test), *b = end_b(test);
	struct ib_wc wc;

	doomed[0] = *a;
	doomed[1] = *b;
	ulp_connect(a, b, IB_QPT_RC);
	ulp_connect(&doomed[0], &doomed[1], IB_QPT_RC);
	for (int i = 0; i < PENDING; i++) {
		ulp_post_recv(&doomed[1], 100 + i, 0, 8);
		ulp_send(&doomed[0], 0, 8);
		ulp_post_recv(b, i, 0, 8);
		ulp_send(a, 0, 8);
	}
	ulp_post_recv(&doomed[1], 200, 0, 8);
	KUNIT_EXPECT_EQ(test, ulp_wait(&doomed[1], IB_WC_SUCCESS).wr_id, 100);
	ulp_destroy_qp(&doomed[0]);
	ulp_destroy_qp(&doomed[1]);

	for (int i = 0; i < PENDING; i++)
		KUNIT_EXPECT_EQ(test, ulp_wait(b, IB_WC_SUCCESS).wr_id, i);
	KUNIT_EXPECT_EQ(test, ib_poll_cq(b->cq, 1, &wc), 0);
}

static void destroyed_qp_leaves_no_flushed_sends(struct kunit *test)
{
	const int flags = IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS;
	struct ib_qp_attr error = { .qp_state = IB_QPS_ERR };
	struct ib_send_wr send = { .opcode = IB_WR_SEND };
	struct end *a = end_a(test);
	struct ib_wc wc;

	ulp_connect(a, end_b(test), IB_QPT_RC);
	for (int i = 0; i < PENDING; i++)
		ASSERT_OK(test, ib_post_send(a->qp, &send, NULL));
	ASSERT_OK(test, ib_modify_qp(a->qp, &error, IB_QP_STATE));
	EVENTUALLY(test, ib_req_notify_cq(a->cq, flags) > 0);
	ulp_destroy_qp(a);
	KUNIT_EXPECT_EQ(test, ib_poll_cq(a->cq, 1, &wc), 0);
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(a->cq, flags), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(drain_rc),
	KUNIT_CASE(drain_ud),
	KUNIT_CASE(drain_before_connecting),
	KUNIT_CASE(destroyed_qp_leaves_no_completions),
	KUNIT_CASE(destroyed_qp_leaves_no_flushed_sends),
	{}
};

static struct kunit_suite suite = {
	.name = "swroce_teardown",
	.init = ulp_init,
	.test_cases = cases,
};

kunit_test_suite(suite);

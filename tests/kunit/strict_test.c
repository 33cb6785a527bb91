// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A kernel user's QP in strict mode, and the reasons that its completions carry. */
#include "ulp.h"
#include "verbs/device.h"

static void connect_strictly(struct kunit *test)
{
	u32 *strict = &swr_engine(end_a(test)->device)->port.settings.strict;

	WRITE_ONCE(*strict, 1);
	ulp_make_qp(end_a(test), IB_QPT_RC);
	WRITE_ONCE(*strict, 0);
	ulp_make_qp(end_b(test), IB_QPT_RC);
	ulp_start_qp(end_a(test), end_b(test), end_b(test)->qp->qp_num);
	ulp_start_qp(end_b(test), end_a(test), end_a(test)->qp->qp_num);
}

/* Posts empty WRITEs, which need no key, until the queue is full. */
static u32 room(struct end *end)
{
	struct ib_rdma_wr write = { .wr.opcode = IB_WR_RDMA_WRITE };
	u32 count = 0;

	while (count <= DEPTH && !ib_post_send(end->qp, &write.wr, NULL))
		count++;
	return count;
}

static u32 next_psn(struct end *end)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	ASSERT_OK(end->test, ib_query_qp(end->qp, &attr, IB_QP_RQ_PSN, &init));
	return attr.rq_psn;
}

static void slots_are_held_until_polled_or_reset(struct kunit *test)
{
	struct ib_qp_attr reset = { .qp_state = IB_QPS_RESET };
	struct end *a = end_a(test), *b = end_b(test);

	connect_strictly(test);
	KUNIT_EXPECT_EQ(test, room(a), DEPTH);
	EVENTUALLY(test, next_psn(b) == ((FIRST_PSN + DEPTH) & 0xffffff));
	for (int i = 0; i < 3; i++)
		ulp_wait(a, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, room(a), 3);

	ASSERT_OK(test, ib_modify_qp(a->qp, &reset, IB_QP_STATE));
	ulp_start_qp(a, b, b->qp->qp_num);
	KUNIT_EXPECT_EQ(test, room(a), DEPTH);
}

static void error_has_its_reason_and_no_other_field(struct kunit *test)
{
	struct end *a = end_a(test), *b = end_b(test);
	struct ib_mr *mr;
	struct ib_wc wc;

	connect_strictly(test);
	mr = ulp_expose(b, 0, 100, READ_WRITE);
	wc = ulp_rdma(a, IB_WR_RDMA_WRITE, ulp_sge(a, 0, 101), mr->iova, mr->rkey,
		      IB_WC_REM_ACCESS_ERR);
	KUNIT_EXPECT_EQ(test, wc.vendor_err, SWROCE_REASON_OUT_OF_BOUNDS);
	KUNIT_EXPECT_NE(test, wc.opcode, IB_WC_RDMA_WRITE);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(slots_are_held_until_polled_or_reset),
	KUNIT_CASE(error_has_its_reason_and_no_other_field),
	{}
};

static struct kunit_suite suite = {
	.name = "swroce_strict",
	.init = ulp_init,
	.test_cases = cases,
};

kunit_test_suite(suite);

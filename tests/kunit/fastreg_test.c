// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "ulp.h"

/* The pages of the buffer that make up a region, no two of them neighbours in it. */
static const u8 order[] = { 6, 1, 4, 0, 3 };
#define PAGES ARRAY_SIZE(order)

/* A region that starts @head bytes into its first page and lacks @tail bytes of its last. */
struct layout {
	u32 page;
	u32 head;
	u32 tail;
};

static u32 map_pages(struct end *end, struct ib_mr *mr, const struct layout *l)
{
	struct scatterlist sg[PAGES];

	sg_init_table(sg, PAGES);
	for (int i = 0; i < PAGES; i++) {
		u32 from = i ? 0 : l->head, to = l->page - (i == PAGES - 1 ? l->tail : 0);

		sg_set_buf(&sg[i], end->buffer + order[i] * l->page + from, to - from);
	}
	KUNIT_ASSERT_EQ(end->test, ib_dma_map_sg(end->device, sg, PAGES, DMA_BIDIRECTIONAL), PAGES);
	KUNIT_ASSERT_EQ(end->test, ib_map_mr_sg(mr, sg, PAGES, NULL, l->page), PAGES);
	KUNIT_ASSERT_EQ(end->test, mr->length, PAGES * l->page - l->head - l->tail);
	return mr->length;
}

/* Between @flat and the model of the region's bytes from @at on. */
static void model_copy(struct end *end, const struct layout *l, u32 at, u8 *flat, u32 length,
		       bool into_region)
{
	for (u32 n; length; length -= n, at += n, flat += n) {
		u32 index = (l->head + at) / l->page, within = (l->head + at) % l->page;
		u8 *place = end->model + order[index] * l->page + within;

		n = min(length, l->page - within);
		memcpy(into_region ? place : flat, into_region ? flat : place, n);
	}
}

static void invalidate(struct end *end, u32 key)
{
	struct ib_send_wr wr = { .opcode = IB_WR_LOCAL_INV, .ex.invalidate_rkey = key };

	KUNIT_ASSERT_EQ(end->test, ulp_run(end, &wr, IB_WC_SUCCESS).opcode, IB_WC_LOCAL_INV);
}

/* The region is b's. It is read and written by its rkey, and then by its lkey. */
static void move_through(struct end *a, struct end *b, struct ib_mr *mr, struct ib_mr *flat,
			 const struct layout *l)
{
	u32 length = map_pages(b, mr, l);

	/* As NFS does, which puts the request's number there. */
	mr->iova = (u32)mr->iova | (u64)l->head << 32;
	ulp_register(b, mr, READ_WRITE);

	for (u32 step = 0; step < 4; step++) {
		u32 at = step * 5, n = length - at, other = 1 + step * 100;
		bool inward = step % 2;

		if (step < 2)
			ulp_rdma(a, inward ? IB_WR_RDMA_WRITE : IB_WR_RDMA_READ,
				 ulp_sge(a, other, n), mr->iova + at, mr->rkey, IB_WC_SUCCESS);
		else
			ulp_rdma(b, inward ? IB_WR_RDMA_READ : IB_WR_RDMA_WRITE,
				 (struct ib_sge){ mr->iova + at, n, mr->lkey }, flat->iova + other,
				 flat->rkey, IB_WC_SUCCESS);
		model_copy(b, l, at, a->model + other, n, inward);
		ulp_check_buffer(inward ? b : a);
	}
	invalidate(b, mr->rkey);
}

static void use_page_size(struct kunit *test, u32 page)
{
	const struct layout layouts[] = { { page, 0, 0 }, { page, page / 2 + 1, 77 },
					  { page, page - 1, page - 1 } };
	struct end *a = end_a(test), *b = end_b(test);
	struct ib_mr *mr = ulp_mr(b, PAGES), *flat;

	ulp_connect(a, b, IB_QPT_RC);
	flat = ulp_expose(a, 0, BUFFER_SIZE, READ_WRITE);
	for (int i = 0; i < ARRAY_SIZE(layouts); i++)
		move_through(a, b, mr, flat, &layouts[i]);
}

static void pages_of_512_bytes(struct kunit *test)
{
	use_page_size(test, 512);
}

static void pages_of_2_kib(struct kunit *test)
{
	use_page_size(test, SZ_2K);
}

static void pages_of_4_kib(struct kunit *test)
{
	use_page_size(test, SZ_4K);
}

static void pages_of_16_kib(struct kunit *test)
{
	use_page_size(test, SZ_16K);
}

static void pages_of_64_kib(struct kunit *test)
{
	use_page_size(test, SZ_64K);
}

static void mapping_stops_when_the_region_is_full(struct kunit *test)
{
	struct end *a = end_a(test), *b = end_b(test);
	struct ib_mr *mr = ulp_mr(b, 2);
	unsigned int offset = 100;
	struct scatterlist sg;

	ulp_connect(a, b, IB_QPT_RC);
	sg_init_one(&sg, b->buffer, 5 * SZ_4K);
	KUNIT_ASSERT_EQ(test, ib_dma_map_sg(b->device, &sg, 1, DMA_BIDIRECTIONAL), 1);
	KUNIT_ASSERT_EQ(test, ib_map_mr_sg(mr, &sg, 1, &offset, SZ_4K), 0);
	KUNIT_ASSERT_GT(test, offset, 100);
	KUNIT_ASSERT_LE(test, offset, SZ_8K);
	KUNIT_ASSERT_EQ(test, mr->length, offset - 100);

	ulp_register(b, mr, READ_WRITE);
	ulp_rdma(a, IB_WR_RDMA_WRITE, ulp_sge(a, 0, mr->length), mr->iova, mr->rkey, IB_WC_SUCCESS);
	ulp_copied(b, 100, a, 0, mr->length);
	ulp_rdma(a, IB_WR_RDMA_WRITE, ulp_sge(a, 9, mr->length + 1), mr->iova, mr->rkey,
		 IB_WC_REM_ACCESS_ERR);
	ulp_check_buffer(b);
}

static struct ib_mr *working_region(struct end *a, struct end *b)
{
	struct ib_mr *mr;

	ulp_connect(a, b, IB_QPT_RC);
	mr = ulp_expose(b, 1001, 5000, READ_WRITE);
	ulp_rdma(a, IB_WR_RDMA_WRITE, ulp_sge(a, 0, 5000), mr->iova, mr->rkey, IB_WC_SUCCESS);
	ulp_copied(b, 1001, a, 0, 5000);
	return mr;
}

/* Each refusal costs a connection. */
static void expect_dead_key(struct end *a, struct end *b, u64 iova, u32 key)
{
	struct ib_sge sge = { iova, 5000, key };
	struct ib_send_wr send = { .opcode = IB_WR_SEND, .sg_list = &sge, .num_sge = 1 };

	ulp_rdma(a, IB_WR_RDMA_WRITE, ulp_sge(a, 7000, 5000), iova, key, IB_WC_REM_ACCESS_ERR);
	EVENTUALLY(b->test, test_bit(IB_EVENT_QP_ACCESS_ERR, &b->events));
	ulp_connect(a, b, IB_QPT_RC);
	ulp_rdma(a, IB_WR_RDMA_READ, ulp_sge(a, 7000, 5000), iova, key, IB_WC_REM_ACCESS_ERR);
	ulp_connect(a, b, IB_QPT_RC);
	ulp_post_recv(a, 0, 7000, 5000);
	ulp_run(b, &send, IB_WC_LOC_PROT_ERR);
	ulp_check_buffer(a);
	ulp_check_buffer(b);
}

static void local_invalidate_ends_all_access(struct kunit *test)
{
	struct end *a = end_a(test), *b = end_b(test);
	struct ib_mr *mr = working_region(a, b);

	invalidate(b, mr->rkey);
	expect_dead_key(a, b, mr->iova, mr->rkey);
}

static void remote_invalidate_ends_all_access(struct kunit *test)
{
	struct end *a = end_a(test), *b = end_b(test);
	struct ib_mr *mr = working_region(a, b);
	struct ib_sge sge = ulp_sge(a, 20001, 3000);
	struct ib_send_wr wr = {
		.opcode = IB_WR_SEND_WITH_INV,
		.sg_list = &sge,
		.num_sge = 1,
		.ex.invalidate_rkey = mr->rkey,
	};
	struct ib_wc wc;

	ulp_post_recv(b, 0, 30000, 3000);
	KUNIT_EXPECT_EQ(test, ulp_run(a, &wr, IB_WC_SUCCESS).opcode, IB_WC_SEND);
	wc = ulp_wait(b, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc.wc_flags, IB_WC_WITH_INVALIDATE);
	KUNIT_EXPECT_EQ(test, wc.ex.invalidate_rkey, mr->rkey);
	ulp_copied(b, 30000, a, 20001, 3000);
	expect_dead_key(a, b, mr->iova, mr->rkey);
}

static void old_key_stays_dead_after_registering_again(struct kunit *test)
{
	struct end *a = end_a(test), *b = end_b(test);
	struct ib_mr *mr = working_region(a, b);
	u32 old = mr->rkey;

	invalidate(b, old);
	ulp_register(b, mr, READ_WRITE);
	ulp_rdma(a, IB_WR_RDMA_WRITE, ulp_sge(a, 77, 5000), mr->iova, mr->rkey, IB_WC_SUCCESS);
	ulp_copied(b, 1001, a, 77, 5000);
	expect_dead_key(a, b, mr->iova, old);
}

static void peer_cannot_invalidate_the_dma_key(struct kunit *test)
{
	struct ib_send_wr wr = { .opcode = IB_WR_SEND_WITH_INV };
	struct end *a = end_a(test), *b = end_b(test);

	ulp_connect(a, b, IB_QPT_RC);
	ulp_post_recv(b, 0, 0, 100);
	wr.ex.invalidate_rkey = b->pd->local_dma_lkey;
	ulp_run(a, &wr, IB_WC_REM_ACCESS_ERR);
	ulp_destroy_qp(b);

	ulp_connect(a, b, IB_QPT_RC);
	ulp_post_recv(b, 0, 0, 100);
	ulp_send(a, 0, 100);
	ulp_copied(b, 0, a, 0, 100);
	ulp_check_buffer(b);
}

/* The invalidation must wait for the data, which takes many turns to arrive. */
static void register_read_and_fenced_invalidate_in_one_post(struct kunit *test)
{
	struct end *a = end_a(test), *b = end_b(test);
	struct ib_send_wr inv = { .wr_id = 2, .opcode = IB_WR_LOCAL_INV };
	struct ib_rdma_wr read = { .wr = { &inv, { 1 }, .opcode = IB_WR_RDMA_READ, .num_sge = 1 } };
	struct ib_reg_wr reg = { .wr = { &read.wr, .opcode = IB_WR_REG_MR }, .access = READ_WRITE };
	const struct layout layout = { SZ_64K, 4099, 1 };
	struct ib_mr *source;
	struct ib_sge sge;

	ulp_connect(a, b, IB_QPT_RC);
	source = ulp_expose(b, 0, BUFFER_SIZE, IB_ACCESS_REMOTE_READ);
	reg.mr = ulp_mr(a, PAGES);
	reg.key = reg.mr->rkey;
	sge.length = map_pages(a, reg.mr, &layout);
	sge.addr = reg.mr->iova;
	sge.lkey = reg.key;
	read.wr.sg_list = &sge;
	read.remote_addr = source->iova;
	read.rkey = source->rkey;
	inv.ex.invalidate_rkey = reg.key;
	inv.send_flags = IB_SEND_FENCE;

	ASSERT_OK(test, ib_post_send(a->qp, &reg.wr, NULL));
	for (int id = 0; id < 3; id++)
		KUNIT_EXPECT_EQ(test, ulp_wait(a, IB_WC_SUCCESS).wr_id, id);
	model_copy(a, &layout, 0, b->model, sge.length, true);
	ulp_check_buffer(a);
	ulp_rdma(b, IB_WR_RDMA_READ, ulp_sge(b, 0, 1), sge.addr, reg.key, IB_WC_REM_ACCESS_ERR);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(pages_of_512_bytes),
	KUNIT_CASE(pages_of_2_kib),
	KUNIT_CASE(pages_of_4_kib),
	KUNIT_CASE(pages_of_16_kib),
	KUNIT_CASE(pages_of_64_kib),
	KUNIT_CASE(mapping_stops_when_the_region_is_full),
	KUNIT_CASE(local_invalidate_ends_all_access),
	KUNIT_CASE(remote_invalidate_ends_all_access),
	KUNIT_CASE(old_key_stays_dead_after_registering_again),
	KUNIT_CASE(peer_cannot_invalidate_the_dma_key),
	KUNIT_CASE(register_read_and_fenced_invalidate_in_one_post),
	{}
};

static struct kunit_suite suite = {
	.name = "swroce_fastreg",
	.init = ulp_init,
	.test_cases = cases,
};

kunit_test_suite(suite);

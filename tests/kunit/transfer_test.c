// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/netdevice.h>

#include "ulp.h"

static const u32 sizes[] = { 0, 1, 7, 1023, 1024, 1025, 2049, 200001 };

static u64 bytes_on_link(struct kunit *test, const char *name)
{
	struct net_device *netdev = dev_get_by_name(&init_net, name);
	struct rtnl_link_stats64 stats;

	KUNIT_ASSERT_NOT_NULL(test, netdev);
	dev_get_stats(netdev, &stats);
	dev_put(netdev);
	return stats.tx_bytes;
}

/* Each size lands in a place of its own, at an odd address. */
static void move_each_size(struct end *a, struct end *b, enum ib_wr_opcode opcode)
{
	const char *sender = opcode == IB_WR_RDMA_READ ? "veth1" : "veth0";
	struct kunit *test = a->test;
	u32 at = 0;

	if (opcode != IB_WR_SEND)
		b->pd = ulp_pd(b, IB_PD_UNSAFE_GLOBAL_RKEY);
	for (int i = 0; i < 2 * ARRAY_SIZE(sizes); i++) {
		u32 size = sizes[i % ARRAY_SIZE(sizes)];
		u64 before = bytes_on_link(test, sender);
		struct ib_wc wc;

		if (i % ARRAY_SIZE(sizes) == 0) {
			ulp_use_address(a, i);
			ulp_use_address(b, i);
			ulp_connect(a, b, IB_QPT_RC);
		}
		if (opcode == IB_WR_SEND) {
			ulp_post_recv(b, i, at + 3, size + 5);
			ulp_send(a, at + 1, size);
			wc = ulp_wait(b, IB_WC_SUCCESS);
			KUNIT_EXPECT_EQ(test, wc.wr_id, i);
			KUNIT_EXPECT_EQ(test, wc.opcode, IB_WC_RECV);
		} else {
			wc = ulp_rdma(a, opcode, ulp_sge(a, at + 1, size), ulp_address(b, at + 3),
				      b->pd->unsafe_global_rkey, IB_WC_SUCCESS);
			KUNIT_EXPECT_EQ(test, wc.opcode, opcode == IB_WR_RDMA_READ ?
					IB_WC_RDMA_READ : IB_WC_RDMA_WRITE);
		}
		if (opcode != IB_WR_RDMA_WRITE)
			KUNIT_EXPECT_EQ(test, wc.byte_len, size);
		if (opcode == IB_WR_RDMA_READ)
			ulp_copied(a, at + 1, b, at + 3, size);
		else
			ulp_copied(b, at + 3, a, at + 1, size);
		KUNIT_EXPECT_GT(test, bytes_on_link(test, sender), before + size);
		at += round_up(size + 16, 2);
	}
	ulp_check_buffer(a);
	ulp_check_buffer(b);
}

static void send_with_dma_key(struct kunit *test)
{
	move_each_size(end_a(test), end_b(test), IB_WR_SEND);
}

static void write_with_dma_key(struct kunit *test)
{
	move_each_size(end_a(test), end_b(test), IB_WR_RDMA_WRITE);
}

static void read_with_dma_key(struct kunit *test)
{
	move_each_size(end_a(test), end_b(test), IB_WR_RDMA_READ);
}

static void local_dma_key_is_no_rkey(struct kunit *test)
{
	struct end *a = end_a(test), *b = end_b(test);

	for (int read = 0; read < 2; read++) {
		ulp_connect(a, b, IB_QPT_RC);
		ulp_rdma(a, read ? IB_WR_RDMA_READ : IB_WR_RDMA_WRITE, ulp_sge(a, 0, 100),
			 ulp_address(b, 0), b->pd->local_dma_lkey, IB_WC_REM_ACCESS_ERR);
	}
	ulp_check_buffer(a);
	ulp_check_buffer(b);
}

static void scatter_lists_and_immediate(struct kunit *test)
{
	struct end *a = end_a(test), *b = end_b(test);
	struct ib_sge from[] = { ulp_sge(a, 9000, 1), ulp_sge(a, 1, 4095), ulp_sge(a, 5001, 17) };
	struct ib_sge to[] = { ulp_sge(b, 7001, 17), ulp_sge(b, 3, 5000) };
	struct ib_recv_wr recv = { .sg_list = to, .num_sge = 2 };
	struct ib_send_wr send = {
		.opcode = IB_WR_SEND_WITH_IMM,
		.sg_list = from,
		.num_sge = 3,
		.ex.imm_data = cpu_to_be32(0x01020304),
	};
	struct ib_wc wc;

	ulp_connect(a, b, IB_QPT_RC);
	ASSERT_OK(test, ib_post_recv(b->qp, &recv, NULL));
	ulp_run(a, &send, IB_WC_SUCCESS);
	wc = ulp_wait(b, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc.byte_len, 4113);
	KUNIT_EXPECT_EQ(test, wc.wc_flags, IB_WC_WITH_IMM);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(wc.ex.imm_data), 0x01020304);
	ulp_copied(b, 7001, a, 9000, 1);
	ulp_copied(b, 7002, a, 1, 16);
	ulp_copied(b, 3, a, 17, 4079);
	ulp_copied(b, 4082, a, 5001, 17);
	ulp_check_buffer(b);
}

static void inline_data_is_taken_at_the_post(struct kunit *test)
{
	struct end *a = end_a(test), *b = end_b(test);
	struct ib_sge list[3] = {};
	struct ib_send_wr wr = {
		.opcode = IB_WR_SEND,
		.send_flags = IB_SEND_INLINE,
		.sg_list = list,
		.num_sge = 3,
	};
	const struct ib_send_wr *bad = NULL;
	u32 limit;

	ulp_connect(a, b, IB_QPT_RC);
	limit = a->cap.max_inline_data;
	KUNIT_ASSERT_GE(test, limit, 220);
	list[0] = (struct ib_sge){ (uintptr_t)a->buffer + 1001, 1 };
	list[1] = (struct ib_sge){ (uintptr_t)a->buffer + 3, 17 };
	list[2] = (struct ib_sge){ (uintptr_t)a->buffer + 2000, limit - 17 };
	KUNIT_EXPECT_EQ(test, ib_post_send(a->qp, &wr, &bad), -EINVAL);
	KUNIT_EXPECT_PTR_EQ(test, bad, &wr);

	/* With no receive yet, what arrives is a retry from after the buffer was wiped. */
	list[2].length--;
	ASSERT_OK(test, ib_post_send(a->qp, &wr, NULL));
	memset(a->buffer, 0, SZ_4K);
	ulp_post_recv(b, 0, 5, SZ_4K);
	KUNIT_EXPECT_EQ(test, ulp_wait(b, IB_WC_SUCCESS).byte_len, limit);
	ulp_wait(a, IB_WC_SUCCESS);
	ulp_copied(b, 5, a, 1001, 1);
	ulp_copied(b, 6, a, 3, 17);
	ulp_copied(b, 23, a, 2000, limit - 18);
	ulp_check_buffer(b);
}

static void atomics_return_the_old_value(struct kunit *test)
{
	struct end *a = end_a(test), *b = end_b(test);
	u64 *word = (u64 *)b->buffer, *result = (u64 *)a->buffer, first = *word;
	struct ib_sge sge = ulp_sge(a, 0, 8);
	struct ib_atomic_wr wr = {
		.wr = { .opcode = IB_WR_ATOMIC_FETCH_AND_ADD, .sg_list = &sge, .num_sge = 1 },
		.compare_add = 5,
	};
	struct ib_mr *mr;

	ulp_connect(a, b, IB_QPT_RC);
	mr = ulp_expose(b, 0, 8, IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_ATOMIC);
	wr.remote_addr = mr->iova;
	wr.rkey = mr->rkey;
	KUNIT_EXPECT_EQ(test, ulp_run(a, &wr.wr, IB_WC_SUCCESS).opcode, IB_WC_FETCH_ADD);
	KUNIT_EXPECT_EQ(test, *result, first);

	wr.wr.opcode = IB_WR_ATOMIC_CMP_AND_SWP;
	wr.compare_add = first + 5;
	wr.swap = 42;
	KUNIT_EXPECT_EQ(test, ulp_run(a, &wr.wr, IB_WC_SUCCESS).opcode, IB_WC_COMP_SWAP);
	KUNIT_EXPECT_EQ(test, *result, first + 5);
	KUNIT_EXPECT_EQ(test, *word, 42);
}

static void datagram_names_its_sender(struct kunit *test)
{
	struct end *a = end_a(test), *b = end_b(test);
	struct ib_sge sge = ulp_sge(a, 1, 1001);
	struct ib_ud_wr wr = {
		.wr = { .opcode = IB_WR_SEND, .sg_list = &sge, .num_sge = 1 },
		.remote_qkey = QKEY,
	};

	ulp_connect(a, b, IB_QPT_UD);
	wr.remote_qpn = b->qp->qp_num;
	for (int ipv6 = 0; ipv6 < 2; ipv6++) {
		u32 at = ipv6 * SZ_4K;
		struct rdma_ah_attr back;
		struct ib_wc wc;

		ulp_use_address(a, ipv6);
		ulp_use_address(b, ipv6);
		wr.ah = ulp_ah(a, b);
		ulp_post_recv(b, 0, at, SZ_4K);
		ulp_run(a, &wr.wr, IB_WC_SUCCESS);
		wc = ulp_wait(b, IB_WC_SUCCESS);
		KUNIT_EXPECT_EQ(test, wc.byte_len, GRH_SIZE + 1001);
		KUNIT_EXPECT_EQ(test, wc.src_qp, a->qp->qp_num);
		ASSERT_SAME_BYTES(test, b->buffer + at + GRH_SIZE, a->buffer + 1, 1001, "payload");

		ASSERT_OK(test, ib_init_ah_attr_from_wc(b->device, 1, &wc,
							(struct ib_grh *)(b->buffer + at), &back));
		KUNIT_EXPECT_MEMEQ(test, &back.grh.dgid, &a->gid, sizeof(a->gid));
		KUNIT_EXPECT_EQ(test, back.grh.sgid_index, b->gid_index);
		rdma_destroy_ah_attr(&back);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(send_with_dma_key),
	KUNIT_CASE(write_with_dma_key),
	KUNIT_CASE(read_with_dma_key),
	KUNIT_CASE(local_dma_key_is_no_rkey),
	KUNIT_CASE(scatter_lists_and_immediate),
	KUNIT_CASE(inline_data_is_taken_at_the_post),
	KUNIT_CASE(atomics_return_the_old_value),
	KUNIT_CASE(datagram_names_its_sender),
	{}
};

static struct kunit_suite suite = {
	.name = "swroce_transfer",
	.init = ulp_init,
	.test_cases = cases,
};

kunit_test_suite(suite);

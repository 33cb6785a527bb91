// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/inet.h>
#include <rdma/ib_cache.h>

#include "ulp.h"

KUNIT_DEFINE_ACTION_WRAPPER(put_device_action, ib_device_put, struct ib_device *);
KUNIT_DEFINE_ACTION_WRAPPER(free_pd, ib_dealloc_pd, struct ib_pd *);
KUNIT_DEFINE_ACTION_WRAPPER(free_cq, ib_destroy_cq, struct ib_cq *);
KUNIT_DEFINE_ACTION_WRAPPER(free_mr, ib_dereg_mr, struct ib_mr *);
KUNIT_DEFINE_ACTION_WRAPPER(free_qp, ib_destroy_qp, struct ib_qp *);

static void free_ah(void *ah)
{
	rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
}

static void *keep(struct end *end, kunit_action_t *release, void *object)
{
	KUNIT_ASSERT_NOT_ERR_OR_NULL(end->test, object);
	at_end(end->test, release, object);
	return object;
}

struct ib_pd *ulp_pd(struct end *end, u32 flags)
{
	return keep(end, free_pd, ib_alloc_pd(end->device, flags));
}

struct ib_cq *ulp_cq(struct end *end, ib_comp_handler handler, void *context, u32 vector)
{
	struct ib_cq_init_attr attr = { .cqe = 4 * DEPTH, .comp_vector = vector };

	return keep(end, free_cq, ib_create_cq(end->device, handler, NULL, context, &attr));
}

struct ib_mr *ulp_mr(struct end *end, u32 max_pages)
{
	return keep(end, free_mr, ib_alloc_mr(end->pd, IB_MR_TYPE_MEM_REG, max_pages));
}

static struct rdma_ah_attr path(const struct end *from, const struct end *to)
{
	struct rdma_ah_attr attr = { .type = RDMA_AH_ATTR_TYPE_ROCE, .port_num = 1 };
	union ib_gid gid = to->gid;

	rdma_ah_set_grh(&attr, &gid, 0, from->gid_index, 64, 0);
	return attr;
}

struct ib_ah *ulp_ah(struct end *end, const struct end *to)
{
	struct rdma_ah_attr attr = path(end, to);

	return keep(end, free_ah, rdma_create_ah(end->pd, &attr, RDMA_CREATE_AH_SLEEPABLE));
}

void ulp_use_address(struct end *end, bool ipv6)
{
	const struct ib_gid_attr *attr;
	char text[INET6_ADDRSTRLEN];

	snprintf(text, sizeof(text), ipv6 ? "2001:db8::%u" : "::ffff:192.0.2.%u", end->number);
	KUNIT_ASSERT_TRUE(end->test, in6_pton(text, -1, end->gid.raw, -1, NULL));
	attr = rdma_find_gid_by_port(end->device, &end->gid, IB_GID_TYPE_ROCE_UDP_ENCAP, 1, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(end->test, attr);
	end->gid_index = attr->index;
	rdma_put_gid_attr(attr);
}

static void open_end(struct kunit *test, struct end *end, const char *name, u8 number)
{
	end->test = test;
	end->number = number;
	end->device = keep(end, put_device_action,
			   ib_device_get_by_name(name, RDMA_DRIVER_UNKNOWN));
	end->buffer = alloc_filled(test, BUFFER_SIZE, number);
	end->model = alloc_zeroed(test, BUFFER_SIZE);
	memcpy(end->model, end->buffer, BUFFER_SIZE);
	end->pd = ulp_pd(end, 0);
	end->cq = ulp_cq(end, NULL, NULL, 0);
	ulp_use_address(end, false);
}

int ulp_init(struct kunit *test)
{
	test->priv = alloc_zeroed(test, sizeof(struct ends));
	open_end(test, end_a(test), "swr0", 1);
	open_end(test, end_b(test), "swr1", 2);
	return 0;
}

void ulp_event(struct ib_event *event, void *end)
{
	set_bit(event->event, &((struct end *)end)->events);
}

void ulp_make_qp(struct end *end, enum ib_qp_type type)
{
	struct ib_qp_init_attr init = {
		.event_handler = ulp_event,
		.qp_context = end,
		.send_cq = end->cq,
		.recv_cq = end->cq,
		.srq = end->srq,
		.cap = { DEPTH, DEPTH, 4, 4, .max_inline_data = 220 },
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.qp_type = type,
		.port_num = 1,
	};

	end->qp = keep(end, free_qp, ib_create_qp(end->pd, &init));
	end->cap = init.cap;
}

void ulp_destroy_qp(struct end *end)
{
	kunit_release_action(end->test, free_qp, end->qp);
	end->qp = NULL;
}

static void modify(struct end *end, struct ib_qp_attr *attr, enum ib_qp_state state, int mask)
{
	attr->qp_state = state;
	ASSERT_OK(end->test, ib_modify_qp(end->qp, attr, IB_QP_STATE | mask));
}

void ulp_start_qp(struct end *end, const struct end *peer, u32 peer_qpn)
{
	const int port = IB_QP_PORT | IB_QP_PKEY_INDEX;
	struct ib_qp_attr attr = {
		.port_num = 1,
		.qkey = QKEY,
		.qp_access_flags = READ_WRITE | IB_ACCESS_REMOTE_ATOMIC | IB_ACCESS_FLUSH_GLOBAL,
		.ah_attr = path(end, peer),
		.path_mtu = IB_MTU_1024,
		.dest_qp_num = peer_qpn,
		.rq_psn = FIRST_PSN,
		.sq_psn = FIRST_PSN,
		.max_rd_atomic = 4,
		.max_dest_rd_atomic = 4,
		.min_rnr_timer = 20,
		.timeout = 18,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};

	if (end->qp->qp_type == IB_QPT_UD) {
		modify(end, &attr, IB_QPS_INIT, port | IB_QP_QKEY);
		modify(end, &attr, IB_QPS_RTR, 0);
		modify(end, &attr, IB_QPS_RTS, IB_QP_SQ_PSN);
		return;
	}
	modify(end, &attr, IB_QPS_INIT, port | IB_QP_ACCESS_FLAGS);
	modify(end, &attr, IB_QPS_RTR, IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
				       IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER);
	modify(end, &attr, IB_QPS_RTS, IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT |
				       IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC);
}

/* Each call makes a new pair. Earlier ones live on. */
void ulp_connect(struct end *a, struct end *b, enum ib_qp_type type)
{
	ulp_make_qp(a, type);
	ulp_make_qp(b, type);
	ulp_start_qp(a, b, b->qp->qp_num);
	ulp_start_qp(b, a, a->qp->qp_num);
}

void ulp_post_recv(struct end *end, u64 id, u32 offset, u32 length)
{
	struct ib_sge sge = ulp_sge(end, offset, length);
	struct ib_recv_wr wr = { .wr_id = id, .sg_list = &sge, .num_sge = 1 };

	ASSERT_OK(end->test, end->srq ? ib_post_srq_recv(end->srq, &wr, NULL) :
					ib_post_recv(end->qp, &wr, NULL));
}

/* The next completion must be of the current QP, and have @status. */
struct ib_wc ulp_wait(struct end *end, enum ib_wc_status status)
{
	struct ib_wc wc;

	EVENTUALLY(end->test, ib_poll_cq(end->cq, 1, &wc) == 1);
	KUNIT_ASSERT_EQ(end->test, wc.status, status);
	KUNIT_ASSERT_PTR_EQ(end->test, wc.qp, end->qp);
	return wc;
}

struct ib_wc ulp_run(struct end *end, struct ib_send_wr *wr, enum ib_wc_status status)
{
	struct ib_wc wc;

	wr->wr_id = get_random_u64();
	ASSERT_OK(end->test, ib_post_send(end->qp, wr, NULL));
	wc = ulp_wait(end, status);
	KUNIT_ASSERT_EQ(end->test, wc.wr_id, wr->wr_id);
	return wc;
}

void ulp_send(struct end *end, u32 offset, u32 length)
{
	struct ib_sge sge = ulp_sge(end, offset, length);
	struct ib_send_wr wr = { .opcode = IB_WR_SEND, .sg_list = &sge, .num_sge = 1 };

	KUNIT_ASSERT_EQ(end->test, ulp_run(end, &wr, IB_WC_SUCCESS).opcode, IB_WC_SEND);
}

struct ib_wc ulp_rdma(struct end *end, enum ib_wr_opcode opcode, struct ib_sge local, u64 addr,
		      u32 rkey, enum ib_wc_status status)
{
	struct ib_rdma_wr wr = {
		.wr = { .opcode = opcode, .sg_list = &local, .num_sge = 1 },
		.remote_addr = addr,
		.rkey = rkey,
	};

	return ulp_run(end, &wr.wr, status);
}

/* Makes the pages that were mapped current, under a new key. */
void ulp_register(struct end *end, struct ib_mr *mr, int access)
{
	struct ib_reg_wr wr = { .wr.opcode = IB_WR_REG_MR, .mr = mr, .access = access };

	ib_update_fast_reg_key(mr, ib_inc_rkey(mr->rkey));
	wr.key = mr->rkey;
	KUNIT_ASSERT_EQ(end->test, ulp_run(end, &wr.wr, IB_WC_SUCCESS).opcode, IB_WC_REG_MR);
}

/* A fast region over one part of the buffer. */
struct ib_mr *ulp_expose(struct end *end, u32 offset, u32 length, int access)
{
	struct ib_mr *mr = ulp_mr(end, length / PAGE_SIZE + 2);
	struct scatterlist sg;

	sg_init_one(&sg, end->buffer + offset, length);
	KUNIT_ASSERT_EQ(end->test, ib_dma_map_sg(end->device, &sg, 1, DMA_BIDIRECTIONAL), 1);
	KUNIT_ASSERT_EQ(end->test, ib_map_mr_sg(mr, &sg, 1, NULL, PAGE_SIZE), 1);
	ulp_register(end, mr, access);
	return mr;
}

/* The whole of it, so a stray byte shows as well as a missing one. */
void ulp_check_buffer(struct end *end)
{
	ASSERT_SAME_BYTES(end->test, end->buffer, end->model, BUFFER_SIZE, "in the buffer of %s",
			  dev_name(&end->device->dev));
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* An RC connection between the two devices, as a kernel user makes it. */
#include <linux/etherdevice.h>
#include <net/ipv6.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_verbs.h>

#include "meter.h"

#define ACCESS		(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE)
#define POLL_BATCH	16

static struct side {
	struct net_device *netdev;
	struct ib_device *device;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_qp *qp;
	struct ib_mr *regions[MAX_CHUNKS];
	struct completion event;
	union ib_gid gid;
} sides[ENDS];

static enum ib_wr_opcode opcode;
static u64 posted, completed, received;

static void on_event(struct ib_cq *cq, void *side)
{
	complete(&((struct side *)side)->event);
}

/* Waits for completions, and adds their number to *@total. */
static int reap(struct side *side, u64 *total)
{
	static struct ib_wc batch[POLL_BATCH];
	int count;

	while (!(count = ib_poll_cq(side->cq, POLL_BATCH, batch)))
		if (!ib_req_notify_cq(side->cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) &&
		    !wait_for_completion_timeout(&side->event, 10 * HZ))
			return -ETIMEDOUT;
	for (int i = 0; i < count; i++)
		if (batch[i].status)
			return -EIO;
	*total += max(count, 0);
	return min(count, 0);
}

static struct ib_sge slot(int end, u64 message)
{
	u32 at = message * work.size & (work.span - 1);
	const struct ib_mr *region = sides[end].regions[at / CHUNK];

	return (struct ib_sge){ region->iova + at % CHUNK, work.size, region->lkey };
}

static int post_receive(u64 message)
{
	struct ib_sge sge = slot(FAR, message);
	struct ib_recv_wr wr = { .sg_list = &sge, .num_sge = 1 };

	return ib_post_recv(sides[FAR].qp, &wr, NULL);
}

static int post_requests(u32 count)
{
	static struct ib_rdma_wr wrs[MAX_DEPTH];
	static struct ib_sge sges[MAX_DEPTH];

	for (u32 i = 0; i < count; i++, posted++) {
		struct ib_sge target = slot(FAR, posted);

		sges[i] = slot(NEAR, posted);
		wrs[i] = (struct ib_rdma_wr){
			.wr.next = i + 1 < count ? &wrs[i + 1].wr : NULL,
			.wr.opcode = opcode,
			.wr.send_flags = IB_SEND_SIGNALED,
			.wr.sg_list = &sges[i],
			.wr.num_sge = 1,
			.remote_addr = target.addr,
			.rkey = target.lkey,
		};
	}
	return ib_post_send(sides[NEAR].qp, &wrs[0].wr, NULL);
}

static int renew_receives(void)
{
	u64 message = received;
	int err = reap(&sides[FAR], &received);

	for (; message < received && !err; message++)
		err = post_receive(message + work.depth);
	return err;
}

static int rdma_run(u32 messages)
{
	u64 end = completed + messages;
	int err = 0;

	while (completed < end && !err) {
		u64 limit = min(end, completed + work.depth);

		while (posted < limit && !err)
			err = post_requests(work.list ? limit - posted : 1);
		err = err ?: reap(&sides[NEAR], &completed);
		while (opcode == IB_WR_SEND && received < completed && !err)
			err = renew_receives();
	}
	return err;
}

static int create(int end)
{
	struct ib_qp_init_attr qp = {
		.cap = { MAX_DEPTH, MAX_DEPTH, 1, 1 },
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_RC,
	};
	struct ib_cq_init_attr cq = { .cqe = 2 * MAX_DEPTH };
	struct side *side = &sides[end];

	init_completion(&side->event);
	ipv6_addr_set_v4mapped(address_of(end), (struct in6_addr *)&side->gid);
	side->netdev = dev_get_by_name(&init_net, end == NEAR ? "veth0" : "veth1");
	if (side->netdev)
		side->device = ib_device_get_by_netdev(side->netdev, RDMA_DRIVER_UNKNOWN);
	if (!side->device)
		return -ENODEV;

	side->pd = ib_alloc_pd(side->device, 0);
	side->cq = ib_create_cq(side->device, on_event, NULL, side, &cq);
	if (IS_ERR(side->pd) || IS_ERR(side->cq))
		return -ENOMEM;
	qp.send_cq = side->cq;
	qp.recv_cq = side->cq;
	side->qp = ib_create_qp(side->pd, &qp);
	return PTR_ERR_OR_ZERO(side->qp);
}

static int move(struct side *side, struct ib_qp_attr *attr, enum ib_qp_state state, int mask)
{
	attr->qp_state = state;
	return ib_modify_qp(side->qp, attr, IB_QP_STATE | mask);
}

static int connect(struct side *side, struct side *peer)
{
	struct ib_qp_attr attr = {
		.path_mtu = ib_mtu_int_to_enum(work.mtu),
		.dest_qp_num = peer->qp->qp_num,
		.qp_access_flags = ACCESS,
		.ah_attr = { .type = RDMA_AH_ATTR_TYPE_ROCE, .port_num = 1 },
		.max_rd_atomic = 16,
		.max_dest_rd_atomic = 16,
		.min_rnr_timer = 12,
		.port_num = 1,
		.timeout = 18,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};
	const struct ib_gid_attr *source;

	source = rdma_find_gid_by_port(side->device, &side->gid, IB_GID_TYPE_ROCE_UDP_ENCAP, 1,
				       NULL);
	if (IS_ERR(source))
		return PTR_ERR(source);
	rdma_ah_set_grh(&attr.ah_attr, &peer->gid, 0, source->index, 64, 0);
	rdma_put_gid_attr(source);
	ether_addr_copy(attr.ah_attr.roce.dmac, peer->netdev->dev_addr);

	return move(side, &attr, IB_QPS_INIT, IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS) ?:
	       move(side, &attr, IB_QPS_RTR, IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN |
		    IB_QP_RQ_PSN | IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER) ?:
	       move(side, &attr, IB_QPS_RTS, IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT |
		    IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC);
}

/* In pages of 4 KiB, as a program's region has. */
static int register_chunk(int end, u32 chunk)
{
	struct ib_reg_wr wr = {
		.wr = { .opcode = IB_WR_REG_MR, .send_flags = IB_SEND_SIGNALED },
		.access = ACCESS | IB_ACCESS_LOCAL_WRITE,
	};
	struct side *side = &sides[end];
	struct scatterlist list;
	u64 done = 0;

	wr.mr = ib_alloc_mr(side->pd, IB_MR_TYPE_MEM_REG, CHUNK / SZ_4K);
	if (IS_ERR(wr.mr))
		return PTR_ERR(wr.mr);
	side->regions[chunk] = wr.mr;
	wr.key = wr.mr->rkey;

	sg_init_one(&list, work.chunks[end][chunk], CHUNK);
	if (ib_dma_map_sg(side->device, &list, 1, DMA_BIDIRECTIONAL) != 1 ||
	    ib_map_mr_sg(wr.mr, &list, 1, NULL, SZ_4K) != 1)
		return -EFAULT;
	return ib_post_send(side->qp, &wr.wr, NULL) ?: reap(side, &done);
}

static int rdma_open(void)
{
	static const char *const verbs[] = { "write", "read", "send" };
	static const u8 opcodes[] = { IB_WR_RDMA_WRITE, IB_WR_RDMA_READ, IB_WR_SEND };
	int err, verb = match_string(verbs, ARRAY_SIZE(verbs), work.verb);

	if (verb < 0)
		return verb;
	opcode = opcodes[verb];

	err = create(NEAR) ?: create(FAR) ?: connect(&sides[NEAR], &sides[FAR]) ?:
	      connect(&sides[FAR], &sides[NEAR]);
	for (u32 i = 0; i < ENDS * chunk_count() && !err; i++)
		err = register_chunk(i % ENDS, i / ENDS);
	for (u32 i = 0; opcode == IB_WR_SEND && i < work.depth && !err; i++)
		err = post_receive(i);
	return err;
}

static void rdma_close(void)
{
	for (struct side *side = sides; side < sides + ENDS; side++) {
		if (!IS_ERR_OR_NULL(side->qp))
			ib_destroy_qp(side->qp);
		for (u32 i = 0; i < MAX_CHUNKS && side->regions[i]; i++)
			ib_dereg_mr(side->regions[i]);
		if (!IS_ERR_OR_NULL(side->cq))
			ib_destroy_cq(side->cq);
		if (!IS_ERR_OR_NULL(side->pd))
			ib_dealloc_pd(side->pd);
		if (side->device)
			ib_device_put(side->device);
		dev_put(side->netdev);
	}
}

const struct carrier rdma_carrier = { rdma_open, rdma_run, rdma_close };

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completion queues, and the consuming end of a kernel user's. */
#include <linux/if_vlan.h>

#include "compat/compat.h"
#include "verbs/objects.h"

static int read_command(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			struct ib_udata *udata)
{
	struct swr_call call = SWR_CALL(CREATE_CQ, ibcq);
	struct swr_cq *cq = &swr_ib_cq(ibcq)->cq;
	struct swroce_create_cq_cmd cmd = {};

	if (!swr_udata_fits(udata, sizeof(cmd), sizeof(struct swroce_create_cq_resp)))
		return -EINVAL;
	if (udata && ib_copy_from_udata(&cmd, udata, sizeof(cmd)))
		return -EFAULT;
	if ((attr->flags & ~IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION) ||
	    (cmd.flags & ~SWROCE_CQ_TIMESTAMP) || cmd.reserved)
		return -EOPNOTSUPP;
	if (!swr_in_range(&call, "cqe", attr->cqe, 1, SWR_MAX_CQE) ||
	    !swr_in_range(&call, "comp_vector", attr->comp_vector, 0, num_possible_cpus() - 1))
		return -EINVAL;

	cq->kernel = !udata;
	cq->timestamps = cmd.flags & SWROCE_CQ_TIMESTAMP;
	cq->cpu = cpumask_nth(attr->comp_vector, cpu_possible_mask);
	return swr_call_fault(&call);
}

static int create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		     struct swr_create_cq_args *args)
{
	struct ib_udata *udata = swr_create_cq_udata(args);
	struct swr_device *dev = swr_device(ibcq->device);
	struct swr_ib_cq *cq = swr_ib_cq(ibcq);
	int err;

	err = read_command(ibcq, attr, udata);
	if (err)
		return err;
	if (!swr_take_room(&dev->cq_room))
		return -ENOMEM;
	err = swr_ring_offer(&cq->memory, udata, attr->cqe, sizeof(struct swroce_cqe));
	if (err) {
		atomic_inc(&dev->cq_room);
		return err;
	}

	mutex_init(&cq->resize_lock);
	spin_lock_init(&cq->poll_lock);
	swr_cq_init(&cq->cq, ibcq, &cq->memory.ring);
	ibcq->cqe = cq->memory.ring.entries;
	return 0;
}

static int destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct swr_ib_cq *cq = swr_ib_cq(ibcq);

	swr_cq_stop(&cq->cq);
	swr_ring_free(&cq->memory);
	atomic_inc(&swr_device(ibcq->device)->cq_room);
	return 0;
}

/* For user space only: a kernel user may be polling in an interrupt. */
static int resize_cq(struct ib_cq *ibcq, swr_cq_entries entries, struct ib_udata *udata)
{
	struct swr_call call = SWR_CALL(RESIZE_CQ, ibcq);
	struct swr_ib_cq *cq = swr_ib_cq(ibcq);
	struct swr_ring_memory memory;
	int err;

	if (!udata)
		return -EOPNOTSUPP;
	if (!swr_in_range(&call, "cqe", entries, 1, SWR_MAX_CQE) ||
	    !swr_udata_fits(udata, 0, sizeof(struct swroce_create_cq_resp)))
		return -EINVAL;
	err = swr_call_fault(&call) ?:
	      swr_ring_offer(&memory, udata, entries, sizeof(struct swroce_cqe));
	if (err)
		return err;

	mutex_lock(&cq->resize_lock);
	err = swr_cq_move(&cq->cq, &memory.ring, entries);
	if (!err) {
		swap(cq->memory, memory);
		ibcq->cqe = cq->memory.ring.entries;
	}
	mutex_unlock(&cq->resize_lock);
	swr_ring_free(&memory);
	return err;
}

SWR_SAME_VALUE(SWROCE_WC_RECV, IB_WC_RECV);
SWR_SAME_VALUE(SWROCE_WC_LOCAL_INV, IB_WC_LOCAL_INV);
SWR_SAME_VALUE(SWROCE_WC_RNR_RETRY_EXC_ERR, IB_WC_RNR_RETRY_EXC_ERR);

static enum ib_wc_opcode wc_opcode(u8 opcode)
{
	return opcode == SWR_WC_REG_MR ? IB_WC_REG_MR : (enum ib_wc_opcode)opcode;
}

static const u8 network_types[] = {
	[SWROCE_NETWORK_ROCE_V1]	= RDMA_NETWORK_ROCE_V1,
	[SWROCE_NETWORK_IPV6]		= RDMA_NETWORK_IPV6,
	[SWROCE_NETWORK_IPV4]		= RDMA_NETWORK_IPV4,
};

static void to_wc(struct swroce_cqe *cqe, struct ib_wc *wc)
{
	const struct swr_cqe_extra *extra = swr_cqe_extra(cqe);

	*wc = (struct ib_wc){
		.wr_id = cqe->wr_id,
		.status = (enum ib_wc_status)cqe->status,
		.opcode = wc_opcode(cqe->opcode),
		.vendor_err = cqe->vendor_err,
		.byte_len = cqe->byte_len,
		.qp = extra->qp,
		.ex.imm_data = cqe->imm_data,
		.src_qp = cqe->src_qp,
		.port_num = SWR_PORT,
	};

	if (cqe->flags & SWROCE_WC_WITH_IMM)
		wc->wc_flags |= IB_WC_WITH_IMM;
	if (cqe->flags & SWROCE_WC_WITH_INV)
		wc->wc_flags |= IB_WC_WITH_INVALIDATE;
	if (cqe->flags & SWROCE_WC_GRH) {
		wc->wc_flags |= IB_WC_GRH | IB_WC_WITH_NETWORK_HDR_TYPE;
		wc->network_hdr_type = network_types[cqe->network];
		wc->vlan_id = extra->vlan;
		if (extra->vlan < VLAN_N_VID)
			wc->wc_flags |= IB_WC_WITH_VLAN;
	}
}

static u32 produced(const struct swr_ring *ring)
{
	/* Pairs with swr_ring_publish(). */
	return smp_load_acquire(&ring->shared->tail);
}

/* The core lets only kernel users poll and arm through these two. */
static int poll_cq(struct ib_cq *ibcq, int max, struct ib_wc *wc)
{
	struct swr_ib_cq *cq = swr_ib_cq(ibcq);
	const struct swr_ring *ring = &cq->memory.ring;
	unsigned long flags;
	u32 head, tail;
	int n = 0;

	spin_lock_irqsave(&cq->poll_lock, flags);
	tail = produced(ring);
	for (head = ring->shared->head; head != tail && n < max; head++) {
		struct swroce_cqe *cqe = swr_ring_slot(ring, head);

		if (swr_cqe_extra(cqe)->qp)
			to_wc(cqe, &wc[n++]);
	}
	/* Pairs with swr_ring_used(). */
	smp_store_release(&ring->shared->head, head);
	spin_unlock_irqrestore(&cq->poll_lock, flags);
	return n;
}

static int req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	const struct swr_ring *ring = &swr_ib_cq(ibcq)->memory.ring;
	bool solicited = (flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED;

	/* Fully ordered, to pair with the barrier in swr_cq_notify(). */
	atomic_fetch_or(solicited ? SWROCE_ARM_SOLICITED : SWROCE_ARM_NEXT,
			(atomic_t *)&ring->shared->arm);
	return (flags & IB_CQ_REPORT_MISSED_EVENTS) &&
	       produced(ring) != READ_ONCE(ring->shared->head);
}

/* For a kernel user's strict QP. See SWROCE_RING_STRICT. */
u32 swr_cq_first_held_slot(struct swr_ib_cq *cq, const struct ib_qp *ibqp, u32 otherwise)
{
	const struct swr_ring *ring = &cq->memory.ring;
	unsigned long flags;

	spin_lock_irqsave(&cq->poll_lock, flags);
	for (u32 index = ring->shared->head, tail = produced(ring); index != tail; index++) {
		struct swroce_cqe *cqe = swr_ring_slot(ring, index);

		if (swr_cqe_extra(cqe)->qp == ibqp && (cqe->traits & SWROCE_CQE_HOLDS_SLOTS)) {
			otherwise = cqe->first_slot;
			break;
		}
	}
	spin_unlock_irqrestore(&cq->poll_lock, flags);
	return otherwise;
}

/*
 * A kernel user must not be handed a pointer to a QP that is gone. Nor may the
 * QP's last event still be on its way: ib_free_cq() cancels the polling that an
 * event starts before it calls us.
 *
 * The QP's entries are chained from @last, so that destroying many QPs does not
 * walk a long queue once for each.
 */
void swr_cq_forget_qp(struct swr_ib_cq *cq, struct ib_qp *ibqp, u32 last)
{
	const struct swr_ring *ring = &cq->memory.ring;
	unsigned long flags;
	u32 head, tail;

	if (!cq->cq.kernel)
		return;

	flush_work(&cq->cq.handler_work);
	spin_lock_irqsave(&cq->poll_lock, flags);
	tail = produced(ring);
	for (head = ring->shared->head; last - head < tail - head;) {
		struct swr_cqe_extra *extra = swr_cqe_extra(swr_ring_slot(ring, last));

		if (extra->qp != ibqp)
			break;
		extra->qp = NULL;
		last = extra->previous;
	}
	spin_unlock_irqrestore(&cq->poll_lock, flags);
}

const struct ib_device_ops swr_cq_ops = {
	.create_cq = create_cq,
	.destroy_cq = destroy_cq,
	.poll_cq = poll_cq,
	.req_notify_cq = req_notify_cq,
	.resize_user_cq = resize_cq,

	INIT_RDMA_OBJ_SIZE(ib_cq, swr_ib_cq, ibcq),
};

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Posting for kernel users: what the provider does for user space, into the
 * same kind of ring. Any context.
 */
#include "verbs/objects.h"

#define SEND_FLAGS (IB_SEND_FENCE | IB_SEND_SIGNALED | IB_SEND_SOLICITED | IB_SEND_INLINE)

static_assert(sizeof(struct ib_sge) == sizeof(struct swroce_sge));

void swr_producer_init(struct swr_producer *producer, const struct swr_ring *ring, u32 max_sge)
{
	spin_lock_init(&producer->lock);
	producer->ring = *ring;
	producer->max_sge = max_sge;
}

/* The ring has been emptied. */
void swr_producer_reset(struct swr_producer *producer)
{
	unsigned long flags;

	spin_lock_irqsave(&producer->lock, flags);
	producer->first_slot = READ_ONCE(producer->ring.shared->head);
	spin_unlock_irqrestore(&producer->lock, flags);
}

static void *reserve(struct swr_producer *producer, int num_sge)
{
	struct swr_ring *ring = &producer->ring;

	if ((READ_ONCE(ring->shared->flags) & SWROCE_RING_CLOSED) ||
	    (u32)num_sge > producer->max_sge)
		return ERR_PTR(-EINVAL);
	if (swr_ring_used(ring) == ring->entries)
		return ERR_PTR(-ENOMEM);
	return swr_ring_slot(ring, ring->index);
}

/* Whether a strict send queue is full, though its ring may not be. See SWROCE_RING_STRICT. */
static noinline bool slots_are_held(struct swr_ib_qp *qp)
{
	struct swr_producer *sq = &qp->sq;
	u32 first;

	if (sq->ring.index - sq->first_slot < sq->ring.entries)
		return false;

	first = swr_cq_first_held_slot(swr_ib_cq(qp->ibqp.send_cq), &qp->ibqp,
				       READ_ONCE(sq->ring.shared->reported));
	/* Completions from before a reset hold nothing. */
	if (swr_before(sq->first_slot, first))
		sq->first_slot = first;
	return sq->ring.index - sq->first_slot >= sq->ring.entries;
}

/* The core warns if it cannot drain a QP. */
static noinline int meet_fault(struct swr_ib_qp *qp, enum swroce_verb verb)
{
	struct swr_call call = swr_call_on_qp(&qp->ibqp, verb);

	return swr_conn_state(swr_qp_conn(qp->qp)) == SWR_STATE_ERR ? 0 : swr_call_fault(&call);
}

/* A caller may well post until a queue is full, so that is recorded only once. */
static noinline void report(struct swr_ib_qp *qp, const struct swr_producer *producer, int err)
{
	bool send = producer == &qp->sq;
	struct swr_call call = swr_call_on_qp(&qp->ibqp, send ? SWROCE_VERB_POST_SEND :
								SWROCE_VERB_POST_RECV);
	struct swr_cause cause = SWR_CAUSE(REFUSED);

	if (err == -ENOMEM) {
		cause = send ? SWR_CAUSE(SEND_QUEUE_FULL) : SWR_CAUSE(RECEIVE_QUEUE_FULL);
		cause.limit = producer->ring.entries;
		if (test_and_set_bit(cause.reason, qp->qp->reported))
			return;
	} else if (READ_ONCE(producer->ring.shared->flags) & SWROCE_RING_CLOSED) {
		cause = SWR_CAUSE(WRONG_STATE, .value = swr_conn_state(swr_qp_conn(qp->qp)));
	}
	swr_refuse(&call, err, &cause);
}

static void ring_doorbell(struct swr_ib_qp *qp, const struct swr_producer *producer)
{
	/* Pairs with show_flags(). */
	smp_mb();
	if (READ_ONCE(producer->ring.shared->flags) & SWROCE_RING_DOORBELL)
		swr_qp_kick(qp->qp);
}

static int put_operands(struct swroce_send_wqe *wqe, const struct ib_send_wr *wr)
{
	switch (wr->opcode) {
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
	case IB_WR_RDMA_READ:
		wqe->rdma.addr = rdma_wr(wr)->remote_addr;
		wqe->rdma.rkey = rdma_wr(wr)->rkey;
		return 0;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		wqe->rdma.addr = atomic_wr(wr)->remote_addr;
		wqe->rdma.rkey = atomic_wr(wr)->rkey;
		wqe->rdma.compare_add = atomic_wr(wr)->compare_add;
		wqe->rdma.swap = atomic_wr(wr)->swap;
		return 0;
	case IB_WR_REG_MR:
		if (reg_wr(wr)->key >> 8 != swr_ib_mr(reg_wr(wr)->mr)->region->entry.id)
			return -EINVAL;
		wqe->opcode = SWR_WR_REG_MR;
		wqe->bind.addr = reg_wr(wr)->mr->iova;
		wqe->bind.length = reg_wr(wr)->mr->length;
		wqe->bind.new_rkey = reg_wr(wr)->key;
		wqe->bind.access = reg_wr(wr)->access;
		return 0;
	case IB_WR_SEND:
	case IB_WR_SEND_WITH_IMM:
		return 0;
	case IB_WR_SEND_WITH_INV:
		wqe->opcode = SWROCE_WR_SEND_INV;
		return 0;
	case IB_WR_LOCAL_INV:
		wqe->opcode = SWROCE_WR_LOCAL_INV;
		return 0;
	default:
		return -EINVAL;
	}
}

static int put_payload(struct swroce_send_wqe *wqe, const struct ib_send_wr *wr, int num_sge,
		       u32 max_inline)
{
	u8 *tail = (u8 *)(wqe + 1);
	int i;

	if (!(wr->send_flags & IB_SEND_INLINE)) {
		wqe->count = num_sge;
		memcpy(tail, wr->sg_list, num_sge * sizeof(*wr->sg_list));
		return 0;
	}

	for (i = 0; i < num_sge; i++) {
		const struct ib_sge *sge = &wr->sg_list[i];

		if (sge->length > max_inline - wqe->count)
			return -EINVAL;
		memcpy(tail + wqe->count, (void *)(uintptr_t)sge->addr, sge->length);
		wqe->count += sge->length;
	}
	return 0;
}

static int put_send(struct swr_ib_qp *qp, const struct ib_send_wr *wr)
{
	/* Callers leave the list of these two uninitialised. */
	int num_sge = wr->opcode == IB_WR_REG_MR || wr->opcode == IB_WR_LOCAL_INV ? 0 : wr->num_sge;
	const struct swr_send_limits *limits = &qp->qp->sq.limits;
	struct swroce_send_wqe *wqe = reserve(&qp->sq, num_sge);

	if (IS_ERR(wqe))
		return PTR_ERR(wqe);
	if (unlikely(qp->qp->strict) && slots_are_held(qp))
		return -ENOMEM;

	*wqe = (struct swroce_send_wqe){
		.wr_id = wr->wr_id,
		.opcode = wr->opcode,
		.flags = wr->send_flags & SEND_FLAGS,
		.imm_data = wr->ex.imm_data,
	};
	if (put_operands(wqe, wr) || put_payload(wqe, wr, num_sge, limits->max_inline))
		return -EINVAL;

	/* ib_drain_sq() posts a WRITE to any type of QP, to see it flushed. */
	if (!swr_send_is_valid(wqe, limits)) {
		if (swr_conn_state(swr_qp_conn(qp->qp)) != SWR_STATE_ERR)
			return -EINVAL;
	} else if (qp->qp->type == SWR_QP_UD) {
		if (!ud_wr(wr)->ah)
			return -EINVAL;
		wqe->ud.ah = (uintptr_t)swr_ib_ah(ud_wr(wr)->ah)->ah;
		wqe->ud.qpn = ud_wr(wr)->remote_qpn;
		wqe->ud.qkey = ud_wr(wr)->remote_qkey;
	}
	swr_ring_publish(&qp->sq.ring, 1);
	return 0;
}

static int post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr, const struct ib_send_wr **bad)
{
	struct swr_ib_qp *qp = swr_ib_qp(ibqp);
	unsigned long flags;
	int err = 0;

	if (unlikely(READ_ONCE(qp->qp->watch) & SWR_WATCH_POSTS))
		err = meet_fault(qp, SWROCE_VERB_POST_SEND);
	if (unlikely(err)) {
		*bad = wr;
		return err;
	}

	spin_lock_irqsave(&qp->sq.lock, flags);
	for (; wr && !err; wr = wr->next) {
		err = put_send(qp, wr);
		if (err)
			*bad = wr;
	}
	spin_unlock_irqrestore(&qp->sq.lock, flags);

	if (unlikely(err))
		report(qp, &qp->sq, err);
	ring_doorbell(qp, &qp->sq);
	return err;
}

static int put_receives(struct swr_producer *producer, const struct ib_recv_wr *wr,
			const struct ib_recv_wr **bad)
{
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&producer->lock, flags);
	for (; wr; wr = wr->next) {
		struct swroce_recv_wqe *wqe = reserve(producer, wr->num_sge);

		if (IS_ERR(wqe)) {
			err = PTR_ERR(wqe);
			*bad = wr;
			break;
		}
		*wqe = (struct swroce_recv_wqe){ .wr_id = wr->wr_id, .count = wr->num_sge };
		memcpy(wqe + 1, wr->sg_list, wr->num_sge * sizeof(*wr->sg_list));
		swr_ring_publish(&producer->ring, 1);
	}
	spin_unlock_irqrestore(&producer->lock, flags);
	return err;
}

static int post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad)
{
	struct swr_ib_qp *qp = swr_ib_qp(ibqp);
	int err = ibqp->srq ? -EINVAL : 0;

	if (unlikely(READ_ONCE(qp->qp->watch) & SWR_WATCH_POSTS) && !err)
		err = meet_fault(qp, SWROCE_VERB_POST_RECV);
	if (unlikely(err)) {
		*bad = wr;
		return err;
	}

	err = put_receives(&qp->rq, wr, bad);
	if (unlikely(err))
		report(qp, &qp->rq, err);
	ring_doorbell(qp, &qp->rq);
	return err;
}

static int post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad)
{
	return put_receives(&swr_ib_srq(ibsrq)->producer, wr, bad);
}

/* None of these is in uverbs_cmd_mask, so user space cannot reach them. */
const struct ib_device_ops swr_post_ops = {
	.post_recv = post_recv,
	.post_send = post_send,
	.post_srq_recv = post_srq_recv,
};

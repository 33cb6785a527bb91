// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The transport's view of a QP's rings, and the flags that the rings show in return. */
#include "datapath/datapath.h"

static struct swr_wqe *copy_at(const struct swr_sq *sq, u32 index)
{
	return sq->copies + (size_t)(index & (sq->ring.entries - 1)) * sq->copy_size;
}

static noinline struct swr_wqe *fetch(struct swr_sq *sq)
{
	const void *slot = swr_ring_slot(&sq->ring, sq->ring.index + sq->fetched - sq->retired);
	struct swr_wqe *wqe = copy_at(sq, sq->fetched++);

	swr_snapshot_send(wqe, slot, &sq->limits);
	return wqe;
}

struct swr_wqe *swr_host_send_wqe(struct swr_conn *conn, u32 index)
{
	struct swr_sq *sq = &swr_conn_qp(conn)->sq;

	if (index != sq->fetched)
		return copy_at(sq, index);
	if (swr_ring_posted(&sq->ring) > sq->fetched - sq->retired)
		return fetch(sq);
	sq->empty = true;
	return NULL;
}

/* Returns the SWROCE_ARM_* bits that the completion satisfies. */
static u8 complete_to(struct swr_qp *qp, struct swr_cq *cq, struct swroce_cqe *cqe, bool solicited)
{
	u32 *last = cq == qp->send_cq ? &qp->last_send_cqe : &qp->last_recv_cqe;

	cqe->qp_num = qp->subject.qpn;
	if (cq->kernel) {
		swr_cqe_extra(cqe)->qp = qp->ibqp;
		swr_cqe_extra(cqe)->previous = *last;
	}
	if (unlikely(!swr_cq_push(cq, cqe, last)))
		qp->overrun = true;
	return solicited || cqe->status ? SWROCE_ARM_NEXT | SWROCE_ARM_SOLICITED : SWROCE_ARM_NEXT;
}

void swr_host_retire_send(struct swr_conn *conn, struct swroce_cqe *cqe)
{
	struct swr_qp *qp = swr_conn_qp(conn);

	if (unlikely(cqe && cqe->status))
		swr_loopback_invalidate(qp);
	qp->sq.retired++;
	swr_ring_release(&qp->sq.ring, 1);
	if (cqe)
		qp->send_notify |= complete_to(qp, qp->send_cq, cqe, false);
}

static const struct swr_rqe *take(struct swr_rq *rq, struct swr_rqe *rqe)
{
	u32 posted = swr_ring_posted(&rq->ring);

	if (!posted)
		return NULL;

	swr_snapshot_recv(rqe, swr_ring_slot(&rq->ring, rq->ring.index), rq->max_sge);
	swr_ring_release(&rq->ring, 1);
	if (unlikely(posted - 1 < rq->limit)) {
		rq->limit = 0;
		queue_work(swr_wq, rq->limit_work);
	}
	return rqe;
}

const struct swr_rqe *swr_host_take_recv(struct swr_conn *conn)
{
	struct swr_qp *qp = swr_conn_qp(conn);
	const struct swr_rqe *rqe;

	if (!swr_qp_has_srq(qp))
		return take(qp->rq, qp->rqe);

	spin_lock(&qp->rq->lock);
	rqe = take(qp->rq, qp->rqe);
	spin_unlock(&qp->rq->lock);
	return rqe;
}

void swr_host_complete_recv(struct swr_conn *conn, struct swroce_cqe *cqe, bool solicited)
{
	struct swr_qp *qp = swr_conn_qp(conn);

	qp->recv_notify |= complete_to(qp, qp->recv_cq, cqe, solicited);
}

void swr_queues_notify(struct swr_qp *qp)
{
	if (qp->send_cq == qp->recv_cq) {
		qp->send_notify |= qp->recv_notify;
		qp->recv_notify = 0;
	}
	if (qp->send_notify)
		swr_cq_notify(qp->send_cq, qp->send_notify);
	if (qp->recv_notify)
		swr_cq_notify(qp->recv_cq, qp->recv_notify);
	qp->send_notify = 0;
	qp->recv_notify = 0;
}

/* Returns true if more than @seen entries were posted by someone who rang no doorbell. */
static bool show_flags(struct swr_ring *ring, u32 flags, u32 seen)
{
	if (likely(flags == ring->flags))
		return false;

	swr_ring_set_flags(ring, flags);
	if (!(flags & (SWROCE_RING_DOORBELL | SWROCE_RING_LINGER)))
		return false;
	/* The producer stores the tail and then reads the flags; one of us sees the other. */
	smp_mb();
	return swr_ring_posted(ring) > seen;
}

static noinline bool update_flags(struct swr_qp *qp)
{
	enum swr_state state = qp->turn.state;
	u32 flags = swr_doorbell_flags(qp);
	struct swr_sq *sq = &qp->sq;
	bool missed;

	if (!sq->empty)
		flags = 0;
	missed = show_flags(&sq->ring, state < SWR_STATE_RTS ? SWROCE_RING_CLOSED : flags,
			    sq->fetched - sq->retired);
	if (swr_qp_has_srq(qp))
		return missed;

	flags = state == SWR_STATE_ERR ? SWROCE_RING_DOORBELL : 0;
	if (state == SWR_STATE_RESET)
		flags = SWROCE_RING_CLOSED;
	return show_flags(&qp->own_rq.ring, flags, 0) || missed;
}

/*
 * A send queue needs no doorbell unless it is empty: whatever else stopped
 * it (the window, a fence, a timer, the band, the budget) ends with another
 * turn. A receive queue needs one only to be flushed. Returns true if a turn is
 * due.
 */
bool swr_queues_advertise(struct swr_qp *qp)
{
	struct swr_sq *sq = &qp->sq;

	/* Most turns change nothing. The receive ring of a QP in RTS has no flags. */
	if (likely(qp->turn.state == SWR_STATE_RTS && !qp->own_rq.ring.flags && sq->empty &&
		   sq->ring.flags == SWROCE_RING_DOORBELL && qp->linger.until == SWR_NEVER &&
		   !swr_setting(swr_qp_settings(qp), poll_ms) && !qp->polling.active))
		return false;
	return update_flags(qp);
}

void swr_queues_close(struct swr_qp *qp)
{
	swr_ring_set_flags(&qp->sq.ring, SWROCE_RING_CLOSED);
	if (!swr_qp_has_srq(qp))
		swr_ring_set_flags(&qp->own_rq.ring, SWROCE_RING_CLOSED);
}

static void discard(struct swr_ring *ring)
{
	swr_ring_release(ring, READ_ONCE(ring->shared->tail) - ring->index);
}

void swr_queues_reset(struct swr_qp *qp)
{
	swr_loopback_invalidate(qp);
	swr_queues_close(qp);
	qp->sq.fetched = 0;
	qp->sq.retired = 0;
	discard(&qp->sq.ring);
	if (!swr_qp_has_srq(qp))
		discard(&qp->own_rq.ring);
}

/* Moves a shared queue's entries to the empty @ring. Its producer must keep still. */
int swr_rq_move(struct swr_rq *rq, const struct swr_ring *ring)
{
	struct swr_ring to = *ring;
	u32 posted, i;
	int err = 0;

	spin_lock_bh(&rq->lock);
	posted = swr_ring_posted(&rq->ring);
	if (posted <= to.entries) {
		for (i = 0; i < posted; i++)
			memcpy(swr_ring_slot(&to, i), swr_ring_slot(&rq->ring, rq->ring.index + i),
			       to.stride);
		WRITE_ONCE(to.shared->tail, posted);
		rq->ring = to;
	} else {
		err = -EINVAL;
	}
	spin_unlock_bh(&rq->lock);
	return err;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The transport's view of a QP's rings, and the flags that the rings show in return. */
#include "datapath/explain.h"
#include "datapath/inject.h"
#include "datapath/strict.h"

static __always_inline struct swr_wqe *snapshot_next(struct swr_sq *sq)
{
	const void *slot = swr_sq_slot(sq, sq->fetched);
	struct swr_wqe *wqe = swr_sq_copy(sq, sq->fetched++);

	swr_snapshot_send(wqe, slot, &sq->limits);
	return wqe;
}

/* What is only fetched to be flushed may be anything. */
static noinline struct swr_wqe *inspect(struct swr_qp *qp, struct swr_wqe *wqe)
{
	if (swr_conn_state(swr_qp_conn(qp)) >= SWR_STATE_SQE)
		return wqe;

	if (wqe->status) {
		swr_report_request(qp, wqe, &(struct swr_cause){ .reason = wqe->reason });
		return wqe;
	}
	if (qp->strict)
		swr_strict_check(qp, wqe);
	if (qp->watch & SWR_WATCH_WORK)
		swr_inject_request(qp, wqe);
	return wqe;
}

static noinline struct swr_wqe *fetch_watched(struct swr_qp *qp)
{
	if (qp->strict && swr_strict_holds(qp))
		return NULL;
	return inspect(qp, snapshot_next(&qp->sq));
}

static noinline struct swr_wqe *fetch(struct swr_qp *qp)
{
	struct swr_wqe *wqe;

	if (unlikely(qp->watch))
		return fetch_watched(qp);
	wqe = snapshot_next(&qp->sq);
	return unlikely(wqe->status) ? inspect(qp, wqe) : wqe;
}

struct swr_wqe *swr_host_send_wqe(struct swr_conn *conn, u32 index)
{
	struct swr_sq *sq = &swr_conn_qp(conn)->sq;

	if (index != sq->fetched)
		return swr_sq_copy(sq, index);
	if (swr_ring_posted(&sq->ring) > sq->fetched - sq->retired)
		return fetch(swr_conn_qp(conn));
	sq->empty = true;
	return NULL;
}

static noinline void lose_completion(struct swr_qp *qp, struct swr_cq *cq)
{
	struct swr_cause cause = SWR_CAUSE(CQ_OVERRUN, .limit = READ_ONCE(cq->ibcq->cqe));

	if (READ_ONCE(cq->fault))
		cause = swr_injected(READ_ONCE(cq->fault));
	swr_qp_doom(qp, SWR_EVENT_FATAL, &cause);
}

static void finish_error(struct swr_qp *qp, struct swroce_cqe *cqe)
{
	if (cqe->status != SWROCE_WC_FLUSH_ERR)
		swr_port_count(&qp->engine->port, SWR_CNT_ERROR_COMPLETIONS, 1);
	if (qp->strict)
		swr_strict_poison(cqe);
}

/* Returns the SWROCE_ARM_* bits that the completion satisfies. */
static __always_inline u8 complete_to(struct swr_qp *qp, struct swr_cq *cq, struct swroce_cqe *cqe,
				      bool solicited)
{
	u32 *last = cq == qp->send_cq ? &qp->last_send_cqe : &qp->last_recv_cqe;

	cqe->qp_num = qp->subject.qpn;
	if (cq->kernel) {
		swr_cqe_extra(cqe)->qp = qp->ibqp;
		swr_cqe_extra(cqe)->previous = *last;
	}
	if (unlikely(!swr_cq_push(cq, cqe, last)))
		lose_completion(qp, cq);
	return solicited || cqe->status ? SWROCE_ARM_NEXT | SWROCE_ARM_SOLICITED : SWROCE_ARM_NEXT;
}

static noinline void fail_send(struct swr_qp *qp, struct swroce_cqe *cqe)
{
	swr_loopback_invalidate(qp);
	if (cqe->vendor_err == SWROCE_REASON_INJECTED && qp->failed_by)
		swr_inject_at_peer(qp, cqe->status);
	finish_error(qp, cqe);
}

void swr_host_retire_send(struct swr_conn *conn, struct swroce_cqe *cqe)
{
	struct swr_qp *qp = swr_conn_qp(conn);

	if (unlikely(cqe && cqe->status))
		fail_send(qp, cqe);
	qp->sq.retired++;
	swr_ring_release(&qp->sq.ring, 1);
	if (!cqe)
		return;
	if (unlikely(qp->strict))
		swr_strict_complete(qp, cqe);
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

static struct swr_xrc_srq *find_srq(struct swr_qp *qp, u32 srqn)
{
	struct swr_entry *entry = swr_table_find(&qp->engine->srqs, srqn);
	struct swr_xrc_srq *srq = container_of(entry, struct swr_xrc_srq, entry);

	return entry && srq->domain == qp->domain ? srq : NULL;
}

bool swr_host_select(struct swr_conn *conn, u32 srqn)
{
	struct swr_qp *qp = swr_conn_qp(conn);

	qp->selected = find_srq(qp, srqn);
	if (qp->selected)
		qp->subject.pd = qp->selected->rq->pd;
	return qp->selected;
}

static const struct swr_rqe *take_shared(struct swr_qp *qp)
{
	struct swr_rq *rq = qp->rq;
	const struct swr_rqe *rqe;

	if (!rq) {
		rq = qp->selected->rq;
		qp->rqe->pd = rq->pd;
		qp->rqe_srqn = qp->selected->entry.id;
	}
	spin_lock(&rq->lock);
	rqe = take(rq, qp->rqe);
	spin_unlock(&rq->lock);
	return rqe;
}

const struct swr_rqe *swr_host_take_recv(struct swr_conn *conn)
{
	struct swr_qp *qp = swr_conn_qp(conn);
	const struct swr_rqe *rqe = swr_qp_has_srq(qp) ? take_shared(qp) : take(qp->rq, qp->rqe);

	if (unlikely(qp->watch & SWR_WATCH_WORK) && rqe)
		swr_inject_receive(qp);
	return rqe;
}

static noinline void fail_recv(struct swr_qp *qp, struct swroce_cqe *cqe)
{
	cqe->vendor_err = SWROCE_REASON_FLUSHED;
	if (cqe->status != SWROCE_WC_FLUSH_ERR) {
		cqe->vendor_err = qp->cause.reason;
		qp->failed_recv = cqe->wr_id;
		qp->failed_recv_status = cqe->status;
	}
	finish_error(qp, cqe);
}

/* A receive may outlast its SRQ, and the next may be for another CQ. */
static noinline void complete_to_srq(struct swr_qp *qp, struct swroce_cqe *cqe, bool solicited)
{
	const struct swr_xrc_srq *srq = find_srq(qp, qp->rqe_srqn);

	if (srq)
		swr_cq_notify(srq->cq, complete_to(qp, srq->cq, cqe, solicited));
}

void swr_host_complete_recv(struct swr_conn *conn, struct swroce_cqe *cqe, bool solicited)
{
	struct swr_qp *qp = swr_conn_qp(conn);

	if (unlikely(cqe->status))
		fail_recv(qp, cqe);
	if (qp->recv_cq)
		qp->recv_notify |= complete_to(qp, qp->recv_cq, cqe, solicited);
	else
		complete_to_srq(qp, cqe, solicited);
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

static u32 flags_of_both(const struct swr_qp *qp)
{
	return qp->watch & SWR_WATCH_POSTS ? SWROCE_RING_ASK : 0;
}

static u32 send_flags(const struct swr_qp *qp, u32 flags)
{
	return flags | flags_of_both(qp) | (qp->strict ? SWROCE_RING_STRICT : 0);
}

static noinline bool update_flags(struct swr_qp *qp)
{
	enum swr_state state = qp->turn.state;
	struct swr_sq *sq = &qp->sq;
	bool due = false;
	u32 flags;

	if (unlikely(qp->strict)) {
		/* Each post rings, and so does the program once it waits. */
		flags = SWROCE_RING_DOORBELL | SWROCE_RING_LINGER;
		due = swr_strict_end_turn(qp);
	} else {
		flags = swr_doorbell_flags(qp);
		if (!sq->empty)
			flags = 0;
	}
	if (state < SWR_STATE_RTS)
		flags = SWROCE_RING_CLOSED;
	if (unlikely(qp->watch))
		flags = send_flags(qp, flags);
	due |= show_flags(&sq->ring, flags, sq->fetched - sq->retired);
	if (swr_qp_has_srq(qp))
		return due;

	flags = state == SWR_STATE_ERR ? SWROCE_RING_DOORBELL : 0;
	if (state == SWR_STATE_RESET)
		flags = SWROCE_RING_CLOSED;
	return show_flags(&qp->own_rq.ring, flags | flags_of_both(qp), 0) || due;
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
	swr_ring_set_flags(&qp->sq.ring, send_flags(qp, SWROCE_RING_CLOSED));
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
	if (qp->strict)
		swr_strict_reset(qp);
	if (!swr_qp_has_srq(qp))
		discard(&qp->own_rq.ring);
}

/* An injected error of a shared queue, for good unless @fault is 0. With bottom halves off. */
void swr_rq_break(struct swr_rq *rq, u32 fault)
{
	spin_lock(&rq->lock);
	if (!rq->fault) {
		WRITE_ONCE(rq->fault, fault);
		swr_ring_set_flags(&rq->ring, fault ? SWROCE_RING_CLOSED : 0);
		queue_work(swr_wq, rq->error_work);
	}
	spin_unlock(&rq->lock);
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
		swr_ring_set_flags(&to, rq->ring.flags);
		rq->ring = to;
	} else {
		err = -EINVAL;
	}
	spin_unlock_bh(&rq->lock);
	return err;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "datapath/strict.h"
#include "sched/turn.h"

/* Posts that must have gathered by the timer, or lingering only delayed them. */
#define WORTH_THE_WAIT	8
#define PENALTY		64

/* The same when it is the program that ends the wait, to become eager and to stay so. */
#define POSTS_TO_BE_EAGER	1
#define POSTS_TO_STAY_EAGER	2

static u32 ring_tail(const struct swr_qp *qp)
{
	return qp->sq.ring.index + swr_ring_posted(&qp->sq.ring);
}

static void start_lingering(struct swr_qp *qp)
{
	u32 us = swr_setting(swr_qp_settings(qp), linger_us);

	qp->linger.until = us ? qp->turn.now + us * NSEC_PER_USEC : SWR_NEVER;
	qp->linger.posted = ring_tail(qp);
}

static u32 gathered(const struct swr_qp *qp)
{
	return ring_tail(qp) - qp->linger.posted;
}

/* Whether the program posts again without having heard of its last post, or from the peer. */
static bool is_streaming(struct swr_qp *qp)
{
	struct swr_linger *linger = &qp->linger;
	u32 messages = linger->messages, tail = linger->cq_tail;

	linger->messages = swr_conn_messages_received(swr_qp_conn(qp));
	linger->cq_tail = READ_ONCE(qp->send_cq->ring.index);
	return messages == linger->messages &&
	       (tail == linger->cq_tail || swr_cq_has_entries(qp->send_cq));
}

/* Between two doorbells, the program has been away for less than half as long as one takes. */
static bool is_back_to_back(u64 before, u64 began)
{
	u64 took = ktime_get_ns() - began;

	return began - before < took + took / 2;
}

/*
 * What a doorbell announces starts at once. If doorbells come back to back we
 * linger: later posts gather in the ring until the program finds its CQ empty
 * or a short timer runs out, and then share their skbs.
 *
 * Only for RC. Programs such as mckey count on an unreliable message having left
 * once it is posted, and destroy its address handle straight away.
 */
bool swr_qp_doorbell(struct swr_qp *qp)
{
	struct swr_linger *linger = &qp->linger;
	bool streaming = false, eager = false;
	u64 began, before;

	swr_qp_lock(qp);
	if (unlikely(qp->dead)) {
		swr_qp_unlock(qp);
		return false;
	}
	if (unlikely(READ_ONCE(qp->worker->owner) != task_tgid(current)))
		swr_worker_set_owner(qp->worker, false);

	began = qp->turn.now;
	before = linger->rung_at;
	linger->rung_at = began;
	if (unlikely(qp->strict)) {
		swr_strict_doorbell(qp);
	} else if (linger->until != SWR_NEVER) {
		linger->eager = gathered(qp) >= (linger->eager ? POSTS_TO_STAY_EAGER :
								 POSTS_TO_BE_EAGER);
		linger->until = SWR_NEVER;
	} else if (linger->penalty) {
		linger->penalty--;
	} else if (qp->type == SWR_QP_RC) {
		streaming = is_streaming(qp);
		eager = linger->eager;
	}
	swr_qp_unlock(qp);

	if (eager || (streaming && is_back_to_back(before, began))) {
		/* A turn of its own, so that the wait starts after the work above. */
		swr_qp_lock(qp);
		if (!qp->dead)
			start_lingering(qp);
		swr_qp_unlock(qp);
	}
	return true;
}

static u32 linger_flags(struct swr_qp *qp)
{
	struct swr_linger *linger = &qp->linger;

	if (qp->turn.now < linger->until)
		return SWROCE_RING_LINGER;

	/* A series that has come to its end is no reason to distrust the next. */
	if (gathered(qp) < WORTH_THE_WAIT && (gathered(qp) || !linger->eager))
		linger->penalty = PENALTY;
	linger->eager = gathered(qp) >= WORTH_THE_WAIT;
	linger->until = SWR_NEVER;
	return SWROCE_RING_DOORBELL;
}

/* What the send ring shows if it is empty. */
u32 swr_doorbell_flags(struct swr_qp *qp)
{
	u32 poll_ms = swr_setting(swr_qp_settings(qp), poll_ms);

	if ((poll_ms || qp->polling.active) && !qp->sq.limits.kernel &&
	    swr_poller_update(qp, poll_ms)) {
		qp->linger.until = SWR_NEVER;
		return 0;
	}
	return qp->linger.until == SWR_NEVER ? SWROCE_RING_DOORBELL : linger_flags(qp);
}

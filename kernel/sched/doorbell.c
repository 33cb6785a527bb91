// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "compat/workqueue.h"
#include "sched/turn.h"

/* Posts that must have gathered by the timer, or lingering only delayed them. */
#define WORTH_THE_WAIT	8
#define PENALTY		64

/* The poller gives its thread back this often. */
#define POLL_SLICE_NS	(10 * NSEC_PER_MSEC)

static void linger(struct swr_qp *qp, u64 now)
{
	u32 us = swr_setting(qp->conn.settings, linger_us);

	qp->watch.linger_until = us ? now + us * NSEC_PER_USEC : SWR_NEVER;
	qp->watch.posted = qp->sq.ring.index + swr_ring_posted(&qp->sq.ring);
}

static u32 gathered(const struct swr_qp *qp)
{
	return qp->sq.ring.index + swr_ring_posted(&qp->sq.ring) - qp->watch.posted;
}

/* Whether the program posts again without having heard of its last post, or from the peer. */
static bool is_streaming(struct swr_qp *qp)
{
	struct swr_watch *watch = &qp->watch;
	u32 msn = watch->msn, tail = watch->cq_tail;

	watch->msn = qp->conn.rsp.msn;
	watch->cq_tail = READ_ONCE(qp->send_cq->ring.index);
	return msn == watch->msn && (tail == watch->cq_tail || swr_cq_has_entries(qp->send_cq));
}

/*
 * The doorbell of user space. What it announces starts at once. If doorbells
 * come back to back we linger: later posts gather in the ring until the program
 * finds its CQ empty or a short timer runs out, and then share their skbs.
 *
 * Only for RC. Programs such as mckey count on an unreliable message having left
 * once it is posted, and destroy its address handle straight away.
 */
bool swr_qp_doorbell(struct swr_qp *qp)
{
	struct swr_watch *watch = &qp->watch;
	bool streaming = false, lingers = false;
	u64 began, ended;

	swr_qp_lock(qp);
	if (unlikely(qp->dead)) {
		swr_qp_unlock(qp);
		return false;
	}
	began = qp->turn.now;
	if (watch->linger_until != SWR_NEVER) {
		watch->eager = gathered(qp) > watch->eager;
		watch->linger_until = SWR_NEVER;
	} else if (watch->penalty) {
		watch->penalty--;
	} else if (qp->conn.attr.type == SWR_QP_RC) {
		streaming = is_streaming(qp);
		lingers = watch->eager || (streaming && began < READ_ONCE(watch->run_until));
	}
	swr_qp_unlock(qp);

	if (lingers) {
		/* A turn of its own, so that the wait starts after the work above. */
		swr_qp_lock(qp);
		if (!qp->dead)
			linger(qp, qp->turn.now);
		swr_qp_unlock(qp);
	} else if (streaming) {
		/* Back to back: the program is away for less than half as long as it is here. */
		ended = ktime_get_ns();
		WRITE_ONCE(watch->run_until, ended + (ended - began) / 2);
	}
	return true;
}

static noinline u32 linger_flags(struct swr_qp *qp)
{
	struct swr_watch *watch = &qp->watch;

	if (qp->turn.now < watch->linger_until)
		return SWROCE_RING_LINGER;

	watch->eager = gathered(qp) >= WORTH_THE_WAIT;
	watch->penalty = gathered(qp) && !watch->eager ? PENALTY : 0;
	watch->linger_until = SWR_NEVER;
	return SWROCE_RING_DOORBELL;
}

/* Returns whether the poller has the QP. It keeps it for @ms after the last post. */
static noinline bool update_poller(struct swr_qp *qp, u32 ms)
{
	struct swr_poller *poller = &qp->engine->poller;
	u32 tail = qp->sq.ring.index + qp->sq.fetched - qp->sq.retired;
	struct swr_watch *watch = &qp->watch;
	bool polled;

	spin_lock(&poller->lock);
	if (tail != watch->tail || (qp->sq.ring.flags & SWROCE_RING_CLOSED))
		watch->poll_until = qp->turn.now + (u64)ms * NSEC_PER_MSEC;
	watch->tail = tail;
	watch->dry = qp->sq.dry;

	polled = ms && qp->turn.now < watch->poll_until && qp->conn.state == SWR_STATE_RTS;
	if (!polled) {
		list_del_init(&watch->node);
	} else if (!watch->polled) {
		list_add(&watch->node, &poller->qps);
		queue_work(system_dfl_wq, &poller->work);
	}
	spin_unlock(&poller->lock);

	watch->polled = polled;
	return polled;
}

/* What the send ring shows if it has run dry. Once at the end of each turn. */
u32 swr_watch_flags(struct swr_qp *qp)
{
	u32 poll_ms = swr_setting(qp->conn.settings, poll_ms);

	if (unlikely(poll_ms || qp->watch.polled) && !qp->sq.limits.kernel &&
	    update_poller(qp, poll_ms)) {
		qp->watch.linger_until = SWR_NEVER;
		return 0;
	}
	return qp->watch.linger_until == SWR_NEVER ? SWROCE_RING_DOORBELL : linger_flags(qp);
}

/* Looks at one QP, in rotation. Returns false if there is none. */
static bool poll_one(struct swr_poller *poller, u64 now)
{
	struct swr_qp *qp;
	bool due = false;

	rcu_read_lock();
	spin_lock_bh(&poller->lock);
	qp = list_first_entry_or_null(&poller->qps, struct swr_qp, watch.node);
	if (qp) {
		list_move_tail(&qp->watch.node, &poller->qps);
		due = now >= qp->watch.poll_until || !swr_setting(qp->conn.settings, poll_ms) ||
		      (qp->watch.dry && READ_ONCE(qp->sq.ring.shared->tail) != qp->watch.tail);
	}
	spin_unlock_bh(&poller->lock);
	if (due)
		swr_qp_kick(qp);
	rcu_read_unlock();
	return qp;
}

static void poll_all(struct work_struct *work)
{
	struct swr_poller *poller = container_of(work, struct swr_poller, work);
	u64 now = ktime_get_ns(), end = now + POLL_SLICE_NS;

	for (; now < end; now = ktime_get_ns()) {
		if (!poll_one(poller, now))
			return;
		cond_resched();
	}
	queue_work(system_dfl_wq, work);
}

void swr_poller_init(struct swr_poller *poller)
{
	spin_lock_init(&poller->lock);
	INIT_LIST_HEAD(&poller->qps);
	INIT_WORK(&poller->work, poll_all);
}

void swr_poller_stop(struct swr_poller *poller)
{
	cancel_work_sync(&poller->work);
}

void swr_watch_init(struct swr_qp *qp)
{
	qp->watch.linger_until = SWR_NEVER;
	INIT_LIST_HEAD(&qp->watch.node);
}

/* The QP is dead. After this the poller does not look at its ring. */
void swr_watch_stop(struct swr_qp *qp)
{
	spin_lock_bh(&qp->engine->poller.lock);
	list_del_init(&qp->watch.node);
	spin_unlock_bh(&qp->engine->poller.lock);
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "compat/workqueue.h"
#include "sched/turn.h"

/* The poller gives its thread back this often. */
#define POLL_SLICE_NS	(10 * NSEC_PER_MSEC)

/* Returns whether the poller has the QP. It keeps it for @ms after the last post. */
bool swr_poller_update(struct swr_qp *qp, u32 ms)
{
	struct swr_poller *poller = &qp->engine->poller;
	u32 tail = qp->sq.ring.index + qp->sq.fetched - qp->sq.retired;
	struct swr_polling *polling = &qp->polling;
	bool polled;

	spin_lock(&poller->lock);
	if (tail != polling->tail || (qp->sq.ring.flags & SWROCE_RING_CLOSED))
		polling->until = qp->turn.now + (u64)ms * NSEC_PER_MSEC;
	polling->tail = tail;
	polling->empty = qp->sq.empty;

	polled = ms && qp->turn.now < polling->until && qp->turn.state == SWR_STATE_RTS;
	if (!polled) {
		list_del_init(&polling->node);
	} else if (!polling->active) {
		list_add(&polling->node, &poller->qps);
		queue_work(system_dfl_wq, &poller->work);
	}
	polling->active = polled;
	spin_unlock(&poller->lock);
	return polled;
}

/* Looks at one QP, in rotation. Returns false if there is none. */
static bool poll_one(struct swr_poller *poller, u64 now)
{
	struct swr_qp *qp;
	bool due = false;

	rcu_read_lock();
	spin_lock_bh(&poller->lock);
	qp = list_first_entry_or_null(&poller->qps, struct swr_qp, polling.node);
	if (qp) {
		list_move_tail(&qp->polling.node, &poller->qps);
		due = now >= qp->polling.until || !swr_setting(swr_qp_settings(qp), poll_ms) ||
		      (qp->polling.empty &&
		       READ_ONCE(qp->sq.ring.shared->tail) != qp->polling.tail);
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

/* The QP is dead. After this the poller does not look at its ring. */
void swr_poller_forget(struct swr_qp *qp)
{
	spin_lock_bh(&qp->engine->poller.lock);
	list_del_init(&qp->polling.node);
	spin_unlock_bh(&qp->engine->poller.lock);
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What starts a turn, how much it may do, and what brings the next one. */
#include "compat/compat.h"
#include "datapath/pagein.h"
#include "sched/turn.h"

/* Turns that two QPs of one host may take in a row before their workers go on. */
#define MAX_EXCHANGES	4

/* A timer may be late by a quarter of its wait, up to this, to share an interrupt. */
#define MAX_SLACK_NS	NSEC_PER_MSEC

bool swr_rx_would_recurse(void)
{
	return __this_cpu_read(swr_cpus.in_turn);
}

static void grant(struct swr_qp *qp, u32 packets)
{
	if (qp->in_softirq)
		packets = min(packets, swr_budget_for_turn());
	qp->granted = packets;
	qp->turn.requests = packets;
	qp->turn.replies = packets;
}

static __always_inline void begin(struct swr_qp *qp, bool in_softirq)
	__acquires(&qp->lock)
{
	spin_lock(&qp->lock);
	__this_cpu_write(swr_cpus.in_turn, true);
	qp->turn.now = ktime_get_ns();
	qp->in_softirq = in_softirq;
	/* Once a QP has more to send than a turn allows, only its worker sends. */
	grant(qp, qp->deferred ? 0 : SWR_TURN_BUDGET);
}

void swr_turn_begin(struct swr_qp *qp, bool in_softirq)
	__acquires(&qp->lock)
{
	begin(qp, in_softirq);
}

/*
 * Deadlines mostly move away, with each ACK. The timer is left alone then: it
 * fires early, finds nothing due and is set afresh.
 */
static void arm_timer(struct swr_qp *qp)
{
	u64 deadline = min(qp->turn.deadline, qp->linger.until), wait;

	if (unlikely(qp->flow.retry_at))
		deadline = min(deadline, qp->flow.retry_at);
	if (deadline >= qp->timer_at)
		return;

	qp->timer_at = deadline;
	wait = qp->turn.paced ? 0 : deadline - min(deadline, qp->turn.now);
	hrtimer_start_range_ns(&qp->timer, ns_to_ktime(deadline),
			       min_t(u64, wait / 4, MAX_SLACK_NS), HRTIMER_MODE_ABS_SOFT);
}

/* Returns whether the QP has failed just now. */
static noinline bool meet_doom(struct swr_qp *qp)
{
	enum swr_event event = qp->doom - 1;

	qp->doom = 0;
	if (qp->turn.state == SWR_STATE_ERR)
		return false;
	swr_host_event(swr_qp_conn(qp), event);
	swr_conn_fail(swr_qp_conn(qp), SWR_STATE_ERR);
	qp->turn.state = SWR_STATE_ERR;
	return true;
}

static void run(struct swr_qp *qp)
{
	struct swr_turn *turn = &qp->turn;
	bool again;
	u32 spent;

	if (unlikely(qp->flow.retry_at) && turn->now >= qp->flow.retry_at) {
		swr_transmit_flush(qp);
		swr_flow_resume(&qp->flow, turn->now);
	}

	qp->sq.empty = false;
	again = swr_conn_run(swr_qp_conn(qp), turn);
	swr_transmit_flush(qp);
	if (turn->timers_started)
		swr_share_time_requests(&qp->share, qp->flow.requests_end);
	swr_share_end_turn(qp, &qp->share);
	spent = 2 * qp->granted - turn->requests - turn->replies;
	if (spent && qp->in_softirq)
		swr_budget_spend(spent);

	if (unlikely(qp->doom))
		again |= meet_doom(qp);
	again |= swr_queues_advertise(qp);
	if (qp->send_notify | qp->recv_notify)
		swr_queues_notify(qp);
	arm_timer(qp);

	if (again && !qp->deferred) {
		qp->deferred = true;
		swr_worker_queue(qp, !spent);
	}
}

/* With no budget a QP sends only ACKs, which have no answer, so the exchanges end. */
static noinline void begin_for_peer(struct swr_qp *peer, bool in_softirq, u32 exchanges)
	__acquires(&peer->lock)
{
	__this_cpu_write(swr_cpus.peer, NULL);
	swr_turn_begin(peer, in_softirq);
	if (exchanges > MAX_EXCHANGES)
		grant(peer, 0);
	swr_loopback_receive(peer);
}

/* A peer on this host for which the turn has left descriptors gets its turn straight away. */
void swr_turn_end(struct swr_qp *qp)
	__releases(&qp->lock)
{
	for (u32 exchanges = 1;; exchanges++) {
		bool in_softirq = qp->in_softirq;

		if (likely(!qp->dead))
			run(qp);
		swr_turn_leave(qp);

		qp = __this_cpu_read(swr_cpus.peer);
		if (likely(!qp))
			return;
		begin_for_peer(qp, in_softirq, exchanges);
	}
}

void swr_qp_lock(struct swr_qp *qp)
	__acquires(&qp->lock)
	__acquires(RCU)
{
	local_bh_disable();
	rcu_read_lock();
	begin(qp, in_serving_softirq());
}

/* Over veth or lo the peer's softirq runs here, and with it ours for the ACK. */
void swr_qp_unlock(struct swr_qp *qp)
	__releases(&qp->lock)
	__releases(RCU)
{
	swr_turn_end(qp);
	rcu_read_unlock();
	local_bh_enable();
}

void swr_qp_kick(struct swr_qp *qp)
{
	if (unlikely(irqs_disabled() || in_hardirq())) {
		swr_worker_queue(qp, true);
		return;
	}
	swr_qp_lock(qp);
	swr_qp_unlock(qp);
}

void swr_qp_catch_up(struct swr_qp *qp)
{
	swr_qp_lock(qp);
	grant(qp, SWR_TURN_BUDGET);
	swr_qp_unlock(qp);
}

void swr_qp_resume(struct swr_qp *qp, u32 packets)
{
	swr_qp_lock(qp);
	qp->deferred = false;
	grant(qp, packets);
	if (unlikely(qp->lacks_pagein))
		swr_pagein_resume(qp);
	swr_qp_unlock(qp);
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	struct swr_qp *qp = container_of(timer, struct swr_qp, timer);

	swr_qp_lock(qp);
	qp->timer_at = SWR_NEVER;
	swr_qp_unlock(qp);
	return HRTIMER_NORESTART;
}

static void on_work(struct work_struct *work)
{
	swr_qp_resume(container_of(work, struct swr_qp, work), SWR_TURN_BUDGET);
}

void swr_turn_init(struct swr_qp *qp)
{
	qp->timer_at = SWR_NEVER;
	qp->linger.until = SWR_NEVER;
	hrtimer_setup(&qp->timer, on_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	INIT_WORK(&qp->work, on_work);
	INIT_LIST_HEAD(&qp->worker_node);
	INIT_LIST_HEAD(&qp->polling.node);
}

/*
 * The QP is dead, so no turn queues it anywhere or sets its timer. Its packets
 * can still queue it for the worker, which is why its share stops first. Whoever
 * has just taken it off a run queue is under RCU, and will find it dead.
 */
void swr_turn_stop(struct swr_qp *qp)
{
	swr_poller_forget(qp);
	swr_share_stop(qp);
	swr_worker_forget(qp);
	hrtimer_cancel(&qp->timer);
	cancel_work_sync(&qp->work);
}

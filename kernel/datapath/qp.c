// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Who runs a QP, and when: the doorbell, the timer and the worker. */
#include <linux/memcontrol.h>
#include <linux/slab.h>

#include "charged.h"
#include "compat/compat.h"
#include "sched/turn.h"

/* Packets that a turn may send as requester, and again as responder. */
#define TURN_BUDGET	192

/* Turns that two QPs of one host may take in a row before their workers go on. */
#define MAX_EXCHANGES	4

/* A timer may be late by a quarter of its wait, up to this, to share an interrupt. */
#define MAX_SLACK_NS	NSEC_PER_MSEC

static const enum ib_event_type ib_events[SWR_NR_EVENTS] = {
	[SWR_EVENT_ESTABLISHED]		= IB_EVENT_COMM_EST,
	[SWR_EVENT_DRAINED]		= IB_EVENT_SQ_DRAINED,
	[SWR_EVENT_REQUEST_ERROR]	= IB_EVENT_QP_REQ_ERR,
	[SWR_EVENT_ACCESS_ERROR]	= IB_EVENT_QP_ACCESS_ERR,
	[SWR_EVENT_FATAL]		= IB_EVENT_QP_FATAL,
	[SWR_EVENT_LAST_WQE]		= IB_EVENT_QP_LAST_WQE_REACHED,
};

/* A handler may call verbs, so it must not run under our lock. */
void swr_host_event(struct swr_conn *conn, enum swr_event event)
{
	struct swr_qp *qp = swr_conn_qp(conn);

	__set_bit(event, &qp->events);
	queue_work(swr_wq, &qp->work);
}

void swr_host_count(struct swr_conn *conn, enum swr_counter counter, u32 n)
{
	struct swr_qp *qp = swr_conn_qp(conn);

	swr_port_count(&qp->engine->port, counter, n);
	if (counter == SWR_CNT_RESENT_PACKETS)
		qp->stats.resends += n;
	else if (counter == SWR_CNT_CNP_HANDLED)
		qp->stats.cnps += n;
}

bool swr_rx_would_recurse(void)
{
	return __this_cpu_read(swr_cpus.in_turn);
}

static void grant_budget(struct swr_qp *qp, u32 packets)
{
	qp->turn.requests = packets;
	qp->turn.replies = packets;
}

void swr_turn_begin(struct swr_qp *qp)
	__acquires(&qp->lock)
{
	spin_lock(&qp->lock);
	__this_cpu_write(swr_cpus.in_turn, true);
	qp->turn.now = ktime_get_ns();
	/* Once a QP has more to send than a turn allows, only its worker sends. */
	grant_budget(qp, qp->deferred ? 0 : TURN_BUDGET);
}

/*
 * Deadlines mostly move away, with each ACK. The timer is left alone then: it
 * fires early, finds nothing due and is set afresh.
 */
static void arm_timer(struct swr_qp *qp)
{
	u64 deadline = min(swr_conn_deadline(&qp->conn), qp->flow.retry_at ?: SWR_NEVER);
	u64 wait;

	deadline = min(deadline, qp->watch.linger_until);
	if (deadline >= qp->timer_at)
		return;

	qp->timer_at = deadline;
	wait = qp->conn.rate.waiting ? 0 : deadline - min(deadline, qp->turn.now);
	hrtimer_start_range_ns(&qp->timer, ns_to_ktime(deadline),
			       min_t(u64, wait / 4, MAX_SLACK_NS), HRTIMER_MODE_ABS_SOFT);
}

static void run(struct swr_qp *qp)
{
	bool again;

	if (unlikely(qp->flow.retry_at) && qp->turn.now >= qp->flow.retry_at) {
		swr_simd_end(this_cpu_ptr(&swr_cpus.simd));
		swr_flow_resume(&qp->flow, qp->turn.now);
	}

	qp->sq.dry = false;
	again = swr_conn_run(&qp->conn, &qp->turn);
	swr_send_flush(qp);

	if (unlikely(qp->overrun) && qp->conn.state != SWR_STATE_ERR) {
		swr_host_event(&qp->conn, SWR_EVENT_FATAL);
		swr_conn_set_state(&qp->conn, SWR_STATE_ERR);
		again = true;
	}
	again |= swr_queues_advertise(qp);
	if (qp->send_notify | qp->recv_notify)
		swr_queues_notify(qp);
	arm_timer(qp);

	if (again && !qp->deferred) {
		qp->deferred = true;
		queue_work(swr_wq, &qp->work);
	}
}

static void finish(struct swr_qp *qp)
	__releases(&qp->lock)
{
	if (likely(!qp->dead))
		run(qp);
	__this_cpu_write(swr_cpus.in_turn, false);
	spin_unlock(&qp->lock);
}

/* With no budget a QP sends only ACKs, which have no answer, so this ends. */
static noinline void serve_peers(void)
{
	struct swr_qp *peer;
	u32 turns = 0;

	while ((peer = __this_cpu_read(swr_cpus.peer))) {
		__this_cpu_write(swr_cpus.peer, NULL);
		swr_turn_begin(peer);
		if (++turns > MAX_EXCHANGES)
			grant_budget(peer, 0);
		swr_loopback_receive(peer);
		finish(peer);
	}
}

void swr_turn_end(struct swr_qp *qp)
	__releases(&qp->lock)
{
	finish(qp);
	if (__this_cpu_read(swr_cpus.peer))
		serve_peers();
}

void swr_qp_lock(struct swr_qp *qp)
	__acquires(&qp->lock)
	__acquires(RCU)
{
	local_bh_disable();
	rcu_read_lock();
	swr_turn_begin(qp);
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
		queue_work(swr_wq, &qp->work);
		return;
	}
	swr_qp_lock(qp);
	swr_qp_unlock(qp);
}

void swr_qp_catch_up(struct swr_qp *qp)
{
	swr_qp_lock(qp);
	grant_budget(qp, TURN_BUDGET);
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

static void deliver_event(struct ib_qp *ibqp, enum swr_event which)
{
	struct ib_event event = {
		.device = ibqp->device,
		.element.qp = ibqp,
		.event = ib_events[which],
	};

	if (ibqp->event_handler)
		ibqp->event_handler(&event, ibqp->qp_context);
}

static void on_work(struct work_struct *work)
{
	struct swr_qp *qp = container_of(work, struct swr_qp, work);
	unsigned long events;
	u32 event;

	swr_qp_lock(qp);
	qp->deferred = false;
	grant_budget(qp, TURN_BUDGET);
	events = qp->events;
	qp->events = 0;
	swr_qp_unlock(qp);

	for_each_set_bit(event, &events, SWR_NR_EVENTS)
		deliver_event(qp->ibqp, event);
}

/* Forgets all work, without completions. */
void swr_qp_reset(struct swr_qp *qp)
{
	lockdep_assert_held(&qp->lock);

	swr_conn_reset(&qp->conn, qp->conn.rsp.replies);
	swr_ooo_purge(qp);
	swr_queues_reset(qp);
	swr_flow_release(&qp->flow);
	qp->overrun = false;
}

void swr_qp_set_peer(struct swr_qp *qp, const struct swr_av *av)
{
	lockdep_assert_held(&qp->lock);

	swr_flow_release(&qp->flow);
	swr_route_set(&qp->flow.route, av);
}

static void free_qp(struct swr_qp *qp)
{
	mem_cgroup_put(qp->memcg);
	kvfree(qp->sq.copies);
	kfree(qp->conn.rsp.replies);
	kfree(qp->rqe);
	kfree_rcu(qp, rcu);
}

static bool init_queues(struct swr_qp *qp, const struct swr_qp_config *config)
{
	struct swr_reply *replies = NULL;

	qp->send_cq = config->send_cq;
	qp->recv_cq = config->recv_cq;
	qp->own_rq.ring = config->rq;
	qp->own_rq.pd = config->pd;
	qp->own_rq.max_sge = config->max_recv_sge;
	qp->rq = config->srq ?: &qp->own_rq;
	qp->rqe = kzalloc(struct_size(qp->rqe, sge, qp->rq->max_sge), SWR_GFP_CHARGED);

	qp->sq.ring = config->sq;
	qp->sq.limits = config->limits;
	qp->sq.copy_size = sizeof(struct swr_wqe) + swr_send_tail_size(&config->limits);
	qp->sq.copies = swr_charged_array(config->sq.entries, qp->sq.copy_size, 0);

	if (config->limits.type == SWR_QP_RC)
		replies = kmalloc_array(SWR_MAX_RD_ATOMIC, sizeof(*replies), SWR_GFP_CHARGED);
	swr_conn_reset(&qp->conn, replies);
	qp->conn.settings = &qp->engine->port.settings;
	qp->conn.attr.type = config->limits.type;
	qp->conn.attr.shared_rq = config->srq;
	swr_queues_close(qp);

	return qp->rqe && qp->sq.copies && (replies || config->limits.type != SWR_QP_RC);
}

static int publish(struct swr_qp *qp, bool gsi)
{
	if (!gsi)
		return swr_table_insert(&qp->engine->qps, &qp->entry);

	qp->entry.id = 1;
	return cmpxchg(&qp->engine->gsi, RCU_INITIALIZER(NULL), RCU_INITIALIZER(qp)) ? -EBUSY : 0;
}

/* The rings remain the caller's, and must last until swr_qp_destroy() returns. */
struct swr_qp *swr_qp_create(struct swr_engine *engine, const struct swr_qp_config *config)
{
	struct swr_qp *qp = kzalloc(sizeof(*qp), SWR_GFP_CHARGED);
	int err;

	if (!qp)
		return ERR_PTR(-ENOMEM);

	spin_lock_init(&qp->lock);
	spin_lock_init(&qp->loan.lock);
	qp->engine = engine;
	qp->ibqp = config->ibqp;
	qp->owner = config->owner;
	qp->subject.pd = config->pd;
	qp->timer_at = SWR_NEVER;
	hrtimer_setup(&qp->timer, on_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	INIT_WORK(&qp->work, on_work);
	swr_flow_init(&qp->flow, &engine->port, config->limits.type);
	swr_watch_init(qp);
	qp->memcg = get_mem_cgroup_from_mm(current->mm);

	err = init_queues(qp, config) ? 0 : -ENOMEM;
	/* A device cannot go until QP1 has sent all it has, so that never waits for a queue. */
	if (!err && !config->gsi)
		err = swr_backlog_init(&qp->flow.backlog, swr_wq, &qp->work);
	if (!err)
		err = publish(qp, config->gsi);
	if (err) {
		swr_backlog_stop(&qp->flow.backlog);
		free_qp(qp);
		return ERR_PTR(err);
	}

	/* Publishing picks the number. In RESET, no packet gets far enough to need it. */
	spin_lock_bh(&qp->lock);
	qp->subject.qpn = qp->entry.id;
	qp->conn.attr.qpn = qp->entry.id;
	spin_unlock_bh(&qp->lock);
	return qp;
}

void swr_qp_destroy(struct swr_qp *qp)
{
	if (rcu_access_pointer(qp->engine->gsi) == qp)
		RCU_INIT_POINTER(qp->engine->gsi, NULL);
	else
		swr_table_remove(&qp->engine->qps, &qp->entry);

	/* From here a turn does nothing, so nothing sets the timer or queues the work. */
	spin_lock_bh(&qp->lock);
	qp->dead = true;
	swr_loopback_invalidate(qp);
	spin_unlock_bh(&qp->lock);
	swr_watch_stop(qp);
	swr_backlog_stop(&qp->flow.backlog);
	hrtimer_cancel(&qp->timer);
	cancel_work_sync(&qp->work);

	swr_ring_set_flags(&qp->sq.ring, SWROCE_RING_DEAD);
	if (!qp->conn.attr.shared_rq)
		swr_ring_set_flags(&qp->own_rq.ring, SWROCE_RING_DEAD);
	swr_flow_release(&qp->flow);
	swr_ooo_purge(qp);
	free_qp(qp);
}

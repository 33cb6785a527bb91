// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The life of a QP, and its asynchronous events. */
#include <linux/memcontrol.h>
#include <linux/slab.h>

#include "charged.h"
#include "datapath/inject.h"
#include "datapath/pagein.h"
#include "datapath/strict.h"
#include "sched/turn.h"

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
	queue_work(swr_wq, &qp->event_work);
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

static void deliver_events(struct work_struct *work)
{
	struct swr_qp *qp = container_of(work, struct swr_qp, event_work);
	unsigned long events;
	u32 event;

	spin_lock_bh(&qp->lock);
	events = qp->events;
	qp->events = 0;
	spin_unlock_bh(&qp->lock);

	for_each_set_bit(event, &events, SWR_NR_EVENTS)
		deliver_event(qp->ibqp, event);
}

/* Forgets all work, without completions. */
void swr_qp_reset(struct swr_qp *qp)
{
	lockdep_assert_held(&qp->lock);

	if (qp->strict)
		swr_strict_abandon(qp);
	swr_conn_reset(swr_qp_conn(qp));
	swr_pageins_forget(qp);
	swr_ooo_purge(qp);
	swr_queues_reset(qp);
	swr_flow_release(&qp->flow);
	qp->doom = 0;
	qp->failed_by = 0;
	atomic64_set(&qp->struck, 0);
	bitmap_zero(qp->reported, SWROCE_REASON_MAX + 1);
}

/* Takes the reference in *@peer, and leaves the one that it had there. */
void swr_qp_set_peer(struct swr_qp *qp, const struct swr_av *av, struct swr_peer **peer)
{
	lockdep_assert_held(&qp->lock);

	swr_flow_release(&qp->flow);
	swr_route_set(&qp->flow.route, av);
	swap(qp->peer, *peer);
	qp->batching = (struct swr_batching){};
}

void swr_qp_free(struct swr_qp *qp)
{
	mem_cgroup_put(qp->memcg);
	kvfree(qp->sq.copies);
	put_pid(qp->owner.pid);
	kvfree(qp->strict);
	kfree(qp->rings);
	kfree(qp->rqe);
	kfree_rcu(qp, rcu);
}

static bool init_queues(struct swr_qp *qp, const struct swr_qp_config *config)
{
	qp->send_cq = config->send_cq;
	qp->recv_cq = config->recv_cq;
	qp->own_rq.ring = config->rq;
	qp->own_rq.pd = config->pd;
	qp->own_rq.max_sge = config->max_recv_sge;
	qp->domain = config->domain;
	if (!qp->domain)
		qp->rq = config->srq ?: &qp->own_rq;
	qp->rqe = kzalloc(struct_size(qp->rqe, sge, qp->rq ? qp->rq->max_sge : SWROCE_MAX_SGE),
			  SWR_GFP_CHARGED);
	if (qp->rqe && qp->rq)
		qp->rqe->pd = qp->rq->pd;

	qp->sq.ring = config->sq;
	qp->sq.limits = config->limits;
	qp->sq.copy_size = sizeof(struct swr_wqe) + swr_send_tail_size(&config->limits);
	qp->sq.copies = swr_charged_array(config->sq.entries, qp->sq.copy_size, 0);

	if (config->strict && !swr_strict_init(qp))
		return false;
	swr_queues_close(qp);
	return qp->rqe && qp->sq.copies;
}

static bool init_transport(struct swr_qp *qp, bool xrc)
{
	struct swr_attr attr = {
		.type = qp->type,
		.xrc = xrc,
		.shared_rq = swr_qp_has_srq(qp),
		.strict = qp->strict,
	};

	qp->rings = kmalloc(swr_conn_rings_size(qp->type), SWR_GFP_CHARGED);
	if (qp->rings)
		swr_conn_init(swr_qp_conn(qp), &attr, swr_qp_settings(qp), qp->rings);
	return qp->rings;
}

static int publish(struct swr_qp *qp, bool gsi)
{
	if (!gsi)
		return swr_table_insert(&qp->engine->qps, &qp->entry);

	qp->entry.id = 1;
	return cmpxchg(&qp->engine->gsi, RCU_INITIALIZER(NULL), RCU_INITIALIZER(qp)) ? -EBUSY : 0;
}

/* The rings remain the caller's, and must last until swr_qp_stop() returns. */
struct swr_qp *swr_qp_create(struct swr_engine *engine, const struct swr_qp_config *config)
{
	struct swr_qp *qp = kzalloc(sizeof(*qp) + swr_conn_size(), SWR_GFP_CHARGED);
	int err;

	if (!qp)
		return ERR_PTR(-ENOMEM);

	spin_lock_init(&qp->lock);
	spin_lock_init(&qp->generation.lock);
	qp->engine = engine;
	qp->ibqp = config->ibqp;
	qp->worker = config->worker;
	qp->owner = config->owner;
	get_pid(qp->owner.pid);
	qp->type = config->type;
	qp->netns = config->netns;
	qp->subject.pd = config->pd;
	qp->on_demand = config->on_demand;
	INIT_WORK(&qp->event_work, deliver_events);
	swr_turn_init(qp);
	swr_flow_init(&qp->flow, &engine->port, config->type);
	qp->memcg = get_mem_cgroup_from_mm(current->mm);

	err = init_queues(qp, config) && init_transport(qp, config->xrc) ? 0 : -ENOMEM;
	/* A device cannot go until QP1 has sent all it has, so that never waits for a queue. */
	if (!err)
		err = swr_share_init(qp, !config->gsi);
	if (!err)
		err = publish(qp, config->gsi);
	if (err) {
		swr_share_stop(qp);
		swr_qp_free(qp);
		return ERR_PTR(err);
	}

	/* Publishing picks the number. In RESET, no packet gets far enough to need it. */
	mutex_lock(&engine->all_qps_lock);
	list_add_tail(&qp->node, &engine->all_qps);
	spin_lock_bh(&qp->lock);
	qp->subject.qpn = qp->entry.id;
	swr_conn_attr(swr_qp_conn(qp))->qpn = qp->entry.id;
	swr_inject_watch(qp);
	spin_unlock_bh(&qp->lock);
	mutex_unlock(&engine->all_qps_lock);
	if (qp->worker)
		swr_worker_set_owner(qp->worker, true);
	return qp;
}

void swr_qp_stop(struct swr_qp *qp)
{
	if (rcu_access_pointer(qp->engine->gsi) == qp)
		RCU_INIT_POINTER(qp->engine->gsi, NULL);
	else
		swr_table_remove(&qp->engine->qps, &qp->entry);

	/* From here a turn does nothing, so it touches no ring and raises no event. */
	mutex_lock(&qp->engine->all_qps_lock);
	list_del(&qp->node);
	spin_lock_bh(&qp->lock);
	if (qp->strict)
		swr_strict_abandon(qp);
	qp->dead = true;
	swr_pageins_forget(qp);
	swr_loopback_invalidate(qp);
	swr_route_release(&qp->flow.route);
	spin_unlock_bh(&qp->lock);
	mutex_unlock(&qp->engine->all_qps_lock);
	swr_turn_stop(qp);
	cancel_work_sync(&qp->event_work);

	swr_ring_set_flags(&qp->sq.ring, SWROCE_RING_DEAD);
	if (!swr_qp_has_srq(qp))
		swr_ring_set_flags(&qp->own_rq.ring, SWROCE_RING_DEAD);
	swr_flow_release(&qp->flow);
	swr_peer_put(&qp->engine->peers, qp->peer);
	swr_ooo_purge(qp);
}

/* A QP can outlive a namespace that it has sent from, but a route cannot. */
void swr_qps_release_routes(struct swr_engine *engine, u64 netns)
{
	struct swr_qp *qp;

	mutex_lock(&engine->all_qps_lock);
	list_for_each_entry(qp, &engine->all_qps, node) {
		if (qp->netns != netns && qp->netns != SWR_ANY_NETNS)
			continue;
		spin_lock_bh(&qp->lock);
		if (qp->flow.route.av.netns == netns)
			swr_route_release(&qp->flow.route);
		spin_unlock_bh(&qp->lock);
		cond_resched();
	}
	mutex_unlock(&engine->all_qps_lock);
}

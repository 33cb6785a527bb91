// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "datapath/explain.h"
#include "datapath/inject.h"
#include "sched/turn.h"

#define LOCAL_STATUSES \
	(BIT(SWROCE_WC_LOC_LEN_ERR) | BIT(SWROCE_WC_LOC_QP_OP_ERR) | BIT(SWROCE_WC_LOC_PROT_ERR))

static bool is_working(struct swr_qp *qp)
{
	enum swr_state state = swr_conn_state(swr_qp_conn(qp));

	return state != SWR_STATE_RESET && state != SWR_STATE_ERR && !qp->doom;
}

static u32 events_of(const struct swr_qp *qp)
{
	u32 events = qp->send_cq ? ~0U : ~(u32)BIT(SWROCE_EVENT_CQ_ERROR);

	return qp->rq && swr_qp_has_srq(qp) ? events : events & ~(u32)BIT(SWROCE_EVENT_SRQ_ERROR);
}

/* The injected fault that has broken a queue of the QP's own, or 0. */
static u32 fault_of_queues(const struct swr_qp *qp)
{
	if (qp->domain)
		return 0;
	return READ_ONCE(qp->send_cq->fault) ?: READ_ONCE(qp->recv_cq->fault) ?:
	       READ_ONCE(qp->rq->fault);
}

static struct swr_occasion occasion_of_work(struct swr_qp *qp)
{
	return (struct swr_occasion){
		.fits[SWROCE_FAULT_KIND_EVENT] = events_of(qp),
		.fits[SWROCE_FAULT_KIND_PORT_DOWN] = BIT(0),
		.owner = &qp->owner,
		.qpn = qp->entry.id,
	};
}

/*
 * The other QPs of a broken queue fail in the sweep. A kernel user's queue has
 * only the event: the core waits for ever for a completion when it drains a QP,
 * and hands one CQ to many users.
 */
static void raise(struct swr_qp *qp, const struct swr_effect *effect)
{
	struct swr_cause cause = swr_injected(effect->id);
	u32 breaks = qp->sq.limits.kernel ? 0 : effect->id;
	enum swr_event event = SWR_EVENT_FATAL;

	if (effect->kind == SWROCE_FAULT_KIND_PORT_DOWN) {
		swr_report_qp(qp, &cause);
		return;
	}

	if (effect->what == SWROCE_EVENT_QP_REQUEST)
		event = SWR_EVENT_REQUEST_ERROR;
	else if (effect->what == SWROCE_EVENT_QP_ACCESS)
		event = SWR_EVENT_ACCESS_ERROR;
	else if (effect->what == SWROCE_EVENT_CQ_ERROR)
		swr_cq_break(qp->send_cq, breaks);
	else if (effect->what == SWROCE_EVENT_SRQ_ERROR)
		swr_rq_break(qp->rq, breaks);
	swr_qp_doom(qp, event, &cause);
	if (effect->what >= SWROCE_EVENT_CQ_ERROR)
		swr_faults_spread(qp->engine);
}

/* @wqe has just been fetched, and is well formed. */
void swr_inject_request(struct swr_qp *qp, struct swr_wqe *wqe)
{
	struct swr_occasion occasion = occasion_of_work(qp);
	struct swr_effect effect;
	struct swr_cause cause;

	occasion.fits[SWROCE_FAULT_KIND_COMPLETION] = qp->type == SWR_QP_RC ? ~0U : LOCAL_STATUSES;
	if (!is_working(qp) || !swr_faults_hit(qp->engine, &occasion, &effect))
		return;
	if (effect.kind != SWROCE_FAULT_KIND_COMPLETION) {
		raise(qp, &effect);
		return;
	}

	cause = swr_injected(effect.id);
	wqe->status = effect.what;
	wqe->reason = swr_report_request(qp, wqe, &cause);
	qp->failed_by = qp->failed_by ?: effect.id;
}

void swr_inject_receive(struct swr_qp *qp)
{
	struct swr_occasion occasion = occasion_of_work(qp);
	struct swr_effect effect;

	if (is_working(qp) && swr_faults_hit(qp->engine, &occasion, &effect))
		raise(qp, &effect);
}

/* A responder that sends a fatal NAK fails too. One in this namespace can be made to. */
void swr_inject_at_peer(struct swr_qp *qp, enum swroce_wc_status status)
{
	struct swr_engine *engine = swr_engine_of_peer(qp);
	enum swr_event event = SWR_EVENT_FATAL;
	struct swr_qp *peer;

	if (!engine || status < SWROCE_WC_REM_INV_REQ_ERR || status > SWROCE_WC_REM_OP_ERR)
		return;
	peer = swr_qp_find_in(engine, swr_conn_attr(swr_qp_conn(qp))->dest_qpn,
			      qp->flow.route.av.netns);
	if (!peer || swr_dest_qpn_of(peer) != qp->entry.id)
		return;

	if (status == SWROCE_WC_REM_INV_REQ_ERR)
		event = SWR_EVENT_REQUEST_ERROR;
	else if (status == SWROCE_WC_REM_ACCESS_ERR)
		event = SWR_EVENT_ACCESS_ERROR;
	atomic64_set(&peer->struck, (u64)event << 32 | qp->failed_by);
	swr_faults_spread(engine);
}

/* The batch in @tx is about to leave. It is one packet, unless the fault has only just come. */
void swr_inject_packet(struct swr_qp *qp, struct swr_tx *tx)
{
	struct swr_occasion occasion = {
		.fits[SWROCE_FAULT_KIND_DROP] = BIT(0),
		.fits[SWROCE_FAULT_KIND_DELAY] = BIT(0),
		.owner = &qp->owner,
		.qpn = qp->entry.id,
	};
	struct swr_effect effect = { .id = READ_ONCE(qp->flow.port->down) };
	struct swr_flow *flow = &qp->flow;
	struct swr_cause cause;

	if (!tx->batch.count)
		return;
	if (flow->dropped_by)
		flow->dropped_at = 0;
	if (!effect.id) {
		if (!swr_faults_hit(qp->engine, &occasion, &effect))
			return;
		cause = swr_injected(effect.id);
		swr_report_qp(qp, &cause);
	}

	if (effect.kind == SWROCE_FAULT_KIND_DELAY) {
		swr_tx_divert(tx, flow, qp->turn.now + (u64)effect.duration_us * NSEC_PER_USEC);
	} else {
		swr_flow_note_drop(flow, effect.id);
		swr_tx_divert(tx, flow, 0);
	}
}

void swr_inject_watch(struct swr_qp *qp)
{
	u8 watch = READ_ONCE(qp->engine->faults.watch);

	WRITE_ONCE(qp->watch, watch | (qp->strict ? SWR_WATCH_STRICT : 0));
	/* This flag keeps the end of each turn off its short way, and that does the rest. */
	if (watch & SWR_WATCH_POSTS)
		swr_ring_set_flags(&qp->sq.ring, qp->sq.ring.flags | SWROCE_RING_ASK);
}

static void visit(struct swr_qp *qp, u32 fatal, u32 at_once)
{
	struct swr_occasion occasion = occasion_of_work(qp);
	u64 struck = atomic64_xchg(&qp->struck, 0);
	struct swr_effect effect;
	struct swr_cause cause;

	swr_inject_watch(qp);
	if (!is_working(qp))
		return;

	/* Nothing would bring QP1 back. */
	cause = swr_injected((u32)struck ?: (qp->entry.id == 1 ? 0 : fatal) ?:
			     fault_of_queues(qp));
	occasion.only = at_once;
	if (cause.value)
		swr_qp_doom(qp, struck ? struck >> 32 : SWR_EVENT_FATAL, &cause);
	else if (at_once && swr_conn_state(swr_qp_conn(qp)) >= SWR_STATE_RTR &&
		 swr_faults_hit(qp->engine, &occasion, &effect))
		raise(qp, &effect);
}

/*
 * Gives each QP a turn, in which it learns what to watch for, and fails if its
 * queue, its peer or with the fault @fatal its device has. If there is a fault
 * @at_once, each QP that is connected is an occasion for it.
 */
void swr_inject_sweep(struct swr_engine *engine, u32 fatal, u32 at_once)
{
	struct swr_qp *qp;

	mutex_lock(&engine->all_qps_lock);
	list_for_each_entry(qp, &engine->all_qps, node) {
		swr_qp_lock(qp);
		visit(qp, fatal, at_once);
		swr_qp_unlock(qp);
		cond_resched();
	}
	mutex_unlock(&engine->all_qps_lock);
}

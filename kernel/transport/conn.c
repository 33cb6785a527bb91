// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The state of a connection, and the dispatch of packets and turns to its parts. */
#include "transport/parts.h"

static const u8 services[] = {
	[SWR_QP_RC] = SWR_SERVICE_RC,
	[SWR_QP_UC] = SWR_SERVICE_UC,
	[SWR_QP_UD] = SWR_SERVICE_UD,
};

size_t swr_conn_size(void)
{
	return sizeof(struct swr_conn);
}

size_t swr_conn_rings_size(enum swr_qp_type type)
{
	return type == SWR_QP_RC ? sizeof(struct swr_rings) : 0;
}

/* @rings has swr_conn_rings_size() bytes. It and @settings must outlast @conn. */
void swr_conn_init(struct swr_conn *conn, const struct swr_attr *attr,
		   const struct swr_settings *settings, void *rings)
{
	conn->attr = *attr;
	conn->settings = settings;
	conn->service = attr->xrc ? SWR_SERVICE_XRC : services[attr->type];
	if (attr->type == SWR_QP_RC) {
		conn->rsp.replies = ((struct swr_rings *)rings)->replies;
		conn->req.reads.ends = ((struct swr_rings *)rings)->read_ends;
	}
	swr_conn_reset(conn);
}

/* Forgets all but the attributes and settings. The host empties its own queues. */
void swr_conn_reset(struct swr_conn *conn)
{
	struct swr_reply *replies = conn->rsp.replies;
	u32 *ends = conn->req.reads.ends;

	if (conn->state != SWR_STATE_RESET)
		trace_swroce_state(conn, SWR_STATE_RESET);
	WRITE_ONCE(conn->state, SWR_STATE_RESET);
	conn->req = (struct swr_requester){ .reads.ends = ends };
	conn->rsp = (struct swr_responder){ .replies = replies, .gap.due = SWR_NEVER };
	conn->rate = (struct swr_rate){};
	swr_window_reset(conn);
	swr_recovery_stop(conn);
	if (replies)
		memset(replies, 0, SWR_MAX_RD_ATOMIC * sizeof(*replies));
}

/* The owner may change them between turns. */
struct swr_attr *swr_conn_attr(struct swr_conn *conn)
{
	return &conn->attr;
}

/* This call and the next need no serialising, though the state may then be out of date. */
u8 swr_conn_service(const struct swr_conn *conn)
{
	return conn->service;
}

enum swr_state swr_conn_state(const struct swr_conn *conn)
{
	return READ_ONCE(conn->state);
}

u32 swr_conn_messages_received(const struct swr_conn *conn)
{
	return conn->rsp.msn;
}

/* Whether the request with the wire's @psn, which is a recent one, has yet to be answered. */
bool swr_conn_awaits(const struct swr_conn *conn, u32 psn)
{
	return (u32)swr_psn_diff(psn, conn->req.psn_unacked) <= SWR_MAX_WINDOW;
}

void swr_conn_query(const struct swr_conn *conn, struct swr_conn_info *info)
{
	u32 window = min(conn->window.size, swr_setting(conn->settings, max_window));

	*info = (struct swr_conn_info){
		.send_psn = conn->req.psn_new & SWR_PSN_MASK,
		.unacked_psn = conn->req.psn_unacked & SWR_PSN_MASK,
		.recv_psn = conn->rsp.psn & SWR_PSN_MASK,
		.rtt_ns = conn->rtt.smooth,
		.window = conn->attr.type == SWR_QP_RC ? window : 0,
		.rate = conn->rate.limit ?: swr_window_rate(conn),
		.target_rate = conn->rate.target,
		.alpha = conn->rate.alpha,
		.draining = conn->req.draining,
	};
}

/* Only before the first request starts. */
void swr_conn_set_send_psn(struct swr_conn *conn, u32 psn)
{
	conn->req.psn_first = psn;
	conn->req.psn_unacked = psn;
	conn->req.psn_next = psn;
	conn->req.psn_new = psn;
	conn->req.psn_repair = psn;
	conn->req.psn_repair_end = psn;
}

void swr_conn_set_recv_psn(struct swr_conn *conn, u32 psn)
{
	conn->rsp.psn_first = psn;
	conn->rsp.psn = psn;
}

/* Any state but RESET. What follows from it happens in the next swr_conn_run(). */
void swr_conn_set_state(struct swr_conn *conn, enum swr_state state)
{
	if (state == conn->state)
		return;

	trace_swroce_state(conn, state);
	WRITE_ONCE(conn->state, state);
	conn->req.draining = state == SWR_STATE_SQD;
	if (state != SWR_STATE_ERR)
		return;

	swr_recovery_stop(conn);
	if (conn->attr.shared_rq) {
		/* The event promises that no completion is still to come from the SRQ. */
		if (conn->rsp.rqe)
			swr_message_fail(conn, SWROCE_WC_FLUSH_ERR);
		swr_host_event(conn, SWR_EVENT_LAST_WQE);
	}
}

/* The same for an error, which has been reported. */
void swr_conn_fail(struct swr_conn *conn, enum swr_state state)
{
	swr_count(conn, SWR_CNT_QP_FAILURES);
	swr_conn_set_state(conn, state);
}

static bool admit(struct swr_conn *conn, const struct swr_pkt *pkt, enum swr_counter *why_not)
{
	bool cnp = pkt->op.kind == SWR_KIND_CNP;

	if (cnp && (conn->attr.type == SWR_QP_UD || !swr_setting(conn->settings, ecn)))
		*why_not = SWR_CNT_CNP_IGNORED;
	else if (!cnp && (pkt->opcode & SWR_SERVICE_MASK) != conn->service)
		*why_not = SWR_CNT_RX_BAD_TRANSPORT;
	else if (conn->state < SWR_STATE_RTR || conn->state == SWR_STATE_ERR || conn->rsp.failure)
		*why_not = SWR_CNT_RX_BAD_STATE;
	else if ((pkt->pkey | 0x8000) != SWR_DEFAULT_PKEY)	/* either membership */
		*why_not = SWR_CNT_RX_BAD_PKEY;
	else
		return true;
	return false;
}

/* Responses that come too late are part of any disconnect, so only requests are reported. */
static noinline void turn_away(struct swr_conn *conn, const struct swr_pkt *pkt,
			       enum swr_counter why)
{
	if (!swr_host_verify(conn, pkt)) {
		swr_count(conn, SWR_CNT_RX_ICRC);
		return;
	}
	swr_count(conn, why);
	if (pkt->op.kind >= SWR_KIND_READ_RESP)
		return;

	if (why == SWR_CNT_RX_BAD_TRANSPORT)
		swr_note_packet(conn, pkt, SWROCE_REASON_WRONG_TRANSPORT,
				pkt->opcode & SWR_SERVICE_MASK, conn->service);
	else if (why == SWR_CNT_RX_BAD_PKEY)
		swr_note_packet(conn, pkt, SWROCE_REASON_WRONG_PKEY, pkt->pkey, SWR_DEFAULT_PKEY);
	else
		swr_note_packet(conn, pkt, SWROCE_REASON_QP_NOT_READY, conn->state, 0);
}

/*
 * Checks the ICRC, and saves a pass over the payload where that is safe: the
 * buffer still belongs to us, and our own state gives the offset. If the
 * packet proves corrupt, the good one overwrites the same bytes.
 */
static bool verify(struct swr_conn *conn, const struct swr_pkt *pkt, bool *placed)
{
	struct swr_span to;

	if ((pkt->op.kind == SWR_KIND_SEND && swr_message_target(conn, pkt, &to)) ||
	    (pkt->op.kind == SWR_KIND_READ_RESP && swr_completer_target(conn, pkt, &to))) {
		enum swr_outcome outcome = swr_host_place(conn, pkt, &to, false);

		*placed = outcome == SWR_DONE;
		if (outcome <= SWR_TRY_LATER)
			return *placed;
	}
	return swr_host_verify(conn, pkt);
}

/* @pkt is well formed and from the right peer, but its ICRC is not yet checked. */
void swr_conn_receive(struct swr_conn *conn, struct swr_turn *turn, const struct swr_pkt *pkt)
{
	enum swr_counter why_not;
	bool placed = false;

	if (unlikely(!admit(conn, pkt, &why_not))) {
		turn_away(conn, pkt, why_not);
		return;
	}
	if (unlikely(!verify(conn, pkt, &placed))) {
		swr_count(conn, SWR_CNT_RX_ICRC);
		return;
	}

	trace_swroce_receive(conn, pkt->opcode, pkt->psn, 1, pkt->len);
	if (conn->attr.type == SWR_QP_UD) {
		swr_unreliable_receive(conn, pkt, false);
		return;
	}
	if (unlikely(pkt->op.kind == SWR_KIND_CNP)) {
		swr_rate_notified(conn, turn->now);
		return;
	}
	/* Nothing paces ACKs, so a mark on one asks for nothing. */
	if (unlikely(pkt->congested) && pkt->op.kind != SWR_KIND_ACK)
		swr_rate_marked(conn, turn->now, pkt->op.kind >= SWR_KIND_READ_RESP);
	if (pkt->op.kind >= SWR_KIND_READ_RESP) {
		swr_completer_receive(conn, turn->now, pkt, placed);
		return;
	}

	if (unlikely(conn->state == SWR_STATE_RTR && !conn->rsp.established)) {
		conn->rsp.established = true;
		swr_host_event(conn, SWR_EVENT_ESTABLISHED);
	}
	if (conn->attr.type == SWR_QP_RC)
		swr_responder_receive(conn, turn, pkt, placed);
	else
		swr_unreliable_receive(conn, pkt, placed);
}

/* Whether packets with a middle's @opcode could now go the short way. */
bool swr_conn_expect_middles(struct swr_conn *conn, u8 opcode, struct swr_middles *middles)
{
	middles->mtu_shift = conn->attr.mtu_shift;
	if (conn->state < SWR_STATE_RTR || conn->state == SWR_STATE_ERR || conn->rsp.failure)
		return false;
	if (opcode == (conn->service | SWR_OP_READ_RESP_MIDDLE))
		return conn->attr.type == SWR_QP_RC && swr_completer_expect(conn, middles);
	return swr_message_expect(conn, middles);
}

/* Returns false if they leave swr_conn_run() nothing to do. */
bool swr_conn_received_middles(struct swr_conn *conn, struct swr_turn *turn,
			       const struct swr_middles *middles, u32 packets, bool ack_req)
{
	trace_swroce_receive(conn, middles->opcode, middles->psn, packets,
			     packets << conn->attr.mtu_shift);
	if (middles->opcode == (conn->service | SWR_OP_READ_RESP_MIDDLE)) {
		swr_completer_progress(conn, turn->now, packets);
		return true;
	}

	conn->rsp.psn += packets;
	conn->rsp.received += packets << conn->attr.mtu_shift;
	if (ack_req && conn->attr.type == SWR_QP_RC) {
		conn->rsp.syndrome = SWR_ACK_NO_CREDITS;
		conn->rsp.ack_pending = true;
	}
	return ack_req;
}

/* What has met an absent page may go on. Whatever sends does so in the next swr_conn_run(). */
void swr_conn_pages_arrived(struct swr_conn *conn)
{
	struct swr_requester *req = &conn->req;

	if (req->not_ready && req->awaits_pages) {
		req->paused_until = SWR_NEVER;
		req->not_ready = false;
	}
	swr_unreliable_resume(conn);
}

/* Most turns are for packets that have arrived, and find nothing to request. */
static __always_inline bool may_send(struct swr_conn *conn)
{
	const struct swr_requester *req = &conn->req;

	if (conn->state != SWR_STATE_RTS && conn->state != SWR_STATE_SQD)
		return false;
	return req->recovering || req->needs_ack_req || swr_host_send_wqe(conn, req->next);
}

/* Of the deadlines that a packet can have set since the last turn, only a gap's can be now. */
static bool is_due(const struct swr_conn *conn, u64 now)
{
	return now >= conn->deadline || now >= conn->req.gap.due || now >= conn->rsp.gap.due;
}

/*
 * Sends and completes what it can. Returns true if the turn ran out first, and
 * another should follow without waiting for anything.
 */
bool swr_conn_run(struct swr_conn *conn, struct swr_turn *turn)
{
	struct swr_requester *req = &conn->req;
	bool requests_first;

	conn->rate.waiting = false;
	if (unlikely(is_due(conn, turn->now)) && conn->state != SWR_STATE_ERR) {
		swr_responder_expire(conn, turn->now);
		swr_recovery_expire(conn, turn->now);
	}

	/* The two share the rate and the host's queue, so they take turns at going first. */
	requests_first = conn->requests_first && conn->rsp.reply_next != conn->rsp.reply_end;
	if (requests_first && may_send(conn))
		swr_requester_run(conn, turn);
	if (swr_reply_is_due(&conn->rsp) && conn->state != SWR_STATE_ERR)
		swr_reply_run(conn, turn);
	if (!requests_first && may_send(conn))
		swr_requester_run(conn, turn);

	if (unlikely(req->draining) && req->head == req->started) {
		req->draining = false;
		if (conn->attr.notify_drained)
			swr_host_event(conn, SWR_EVENT_DRAINED);
	}
	if (unlikely(conn->state >= SWR_STATE_SQE)) {
		swr_completer_flush(conn, turn);
		if (conn->state == SWR_STATE_ERR) {
			swr_unreliable_resume(conn);
			swr_message_flush(conn, turn);
			swr_gap_forget(conn, SWR_REQUESTS);
			swr_gap_forget(conn, SWR_RESPONSES);
		}
	}

	turn->state = conn->state;
	turn->timers_started = req->timers_started;
	req->timers_started = false;
	turn->paced = conn->rate.waiting;
	conn->deadline = swr_conn_deadline(conn);
	turn->deadline = conn->deadline;
	return !turn->requests || !turn->replies;
}

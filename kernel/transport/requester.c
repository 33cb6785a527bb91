// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The sending side: which packets go next, and how many. */
#include "transport/parts.h"

/* The most packets between two requests for an ACK; a power of two. */
#define ACK_INTERVAL	64U

/* A window that has filled stays shut until this much is free, or a quarter of it. */
#define WORTH_A_BURST	64U

static __always_inline bool fenced(const struct swr_conn *conn, const struct swr_wqe *wqe)
{
	const struct swr_requester *req = &conn->req;

	if (!(wqe->wr.flags & SWROCE_SEND_FENCE) &&
	    (!conn->attr.fence_all || swr_answer_to(wqe) == SWR_ANSWER_READ_RESP))
		return false;
	/* Until it is acknowledged, a request may need its keys for a resend. */
	if (swr_answer_to(wqe) == SWR_ANSWER_NONE)
		return req->head != req->started;
	return req->reads;
}

/* Gives @wqe its PSNs, or does it now if it is local. This happens once. */
static bool start(struct swr_conn *conn, struct swr_wqe *wqe)
{
	struct swr_requester *req = &conn->req;
	enum swr_answer answer = swr_answer_to(wqe);

	if (conn->state != SWR_STATE_RTS || fenced(conn, wqe))
		return false;

	req->started++;
	wqe->psn = req->psn_new;
	wqe->packets = 0;
	if (unlikely(wqe->status))
		return true;

	if (answer == SWR_ANSWER_NONE)
		wqe->status = swr_host_local_op(conn, wqe);
	else if (conn->attr.type == SWR_QP_UD && wqe->length > swr_mtu(conn))
		wqe->status = SWROCE_WC_LOC_LEN_ERR;
	else if (answer == SWR_ANSWER_ACK || answer == SWR_ANSWER_READ_RESP)
		wqe->packets = swr_packet_count(wqe->length, conn->attr.mtu_shift);
	else
		wqe->packets = 1;
	return true;
}

/* How many of @wanted packets the window lets go. */
static __always_inline u32 window_allows(struct swr_conn *conn, u32 wanted)
{
	struct swr_window *window = &conn->window;
	u32 size = window->size, used = swr_in_flight(conn);

	if (conn->attr.type != SWR_QP_RC)
		return wanted;
	if (unlikely(window->shut) && used + min(size / 4, WORTH_A_BURST) > size) {
		window->filled = true;
		return 0;
	}

	window->shut = used + wanted > size;
	if (likely(!window->shut))
		return wanted;
	window->filled = true;
	return size - min(used, size);
}

static __always_inline void advance(struct swr_conn *conn, u64 now, u32 psns)
{
	struct swr_requester *req = &conn->req;

	/* An ACK does not say which copy of a packet it is for. */
	if (!conn->window.timing && req->psn_next == req->psn_new && !req->recovering && psns)
		swr_window_time(&conn->window, now, req->psn_next);

	req->psn_next += psns;
	if (swr_before(req->psn_new, req->psn_next))
		req->psn_new = req->psn_next;
	if (conn->attr.type != SWR_QP_RC)
		req->psn_unacked = req->psn_next;
}

static __always_inline u32 transmit(struct swr_conn *conn, struct swr_turn *turn,
				    struct swr_wqe *wqe, struct swr_burst *burst)
{
	s32 old = conn->req.psn_new - (burst->psn + burst->first);
	u32 count = burst->count, taken;

	taken = swr_host_send(conn, burst);
	if (conn->attr.type == SWR_QP_RC) {
		if (likely(taken))
			swr_recovery_sending(conn, turn->now);
		else
			swr_recovery_refused(conn, turn->now);
	}
	swr_rate_sent(conn, turn->now, burst, taken);
	if (unlikely(old > 0))
		swr_count_resent(conn, burst, min_t(u32, old, taken));
	if (taken) {
		conn->req.needs_ack_req = taken < burst->count || !burst->ack_at_end;
		conn->requests_first = false;
	}
	conn->req.refused = taken < count && !burst->status;
	turn->requests -= taken;
	wqe->status = burst->status;
	return taken;
}

/* Whether the next request is sure to go right behind @burst, so that its ACK will do. */
static bool is_followed(struct swr_conn *conn, const struct swr_turn *turn,
			const struct swr_burst *burst)
{
	const struct swr_wqe *next;

	if (burst->count >= turn->requests || conn->rate.limit || conn->state != SWR_STATE_RTS ||
	    swr_in_flight(conn) + burst->count >= conn->window.size)
		return false;

	next = swr_host_send_wqe(conn, conn->req.next + 1);
	return next && !next->status && swr_answer_to(next) == SWR_ANSWER_ACK &&
	       !fenced(conn, next);
}

/* Sends more of a SEND or WRITE. Returns false if that is all for now. */
static bool send_message(struct swr_conn *conn, struct swr_turn *turn, struct swr_wqe *wqe)
{
	struct swr_requester *req = &conn->req;
	u32 left = wqe->psn + wqe->packets - req->psn_next, count, taken;
	struct swr_burst burst __uninitialized;

	count = window_allows(conn, min(left, turn->requests));
	count = count ? swr_rate_allows(conn, turn->now, count) : 0;
	if (!count)
		return false;

	/* After a loss the oldest packet asks by itself: a slow link may never take more. */
	if (unlikely(req->resending) && req->psn_next == req->psn_unacked)
		count = 1;

	swr_request_message(&burst, conn, wqe, req->psn_next, count);
	if (conn->attr.type == SWR_QP_RC) {
		burst.ack_mask = min(rounddown_pow_of_two(conn->window.size) / 2,
				     (unsigned long)ACK_INTERVAL) - 1;
		burst.ack_at_end = count < left || req->resending ||
				   !is_followed(conn, turn, &burst);
	}

	taken = transmit(conn, turn, wqe, &burst);
	advance(conn, turn->now, taken);
	return taken == count;
}

/* Sends a request that is answered with more than an ACK. */
static noinline bool send_rd_atomic(struct swr_conn *conn, struct swr_turn *turn,
				    struct swr_wqe *wqe)
{
	struct swr_requester *req = &conn->req;
	u32 count = swr_rest_of_chunk(wqe, req->psn_next);
	bool fresh = req->psn_next == req->psn_new;
	struct swr_burst burst __uninitialized;

	if (fresh && req->reads && req->reads >= conn->attr.max_rd_atomic)
		return false;
	if (!window_allows(conn, count) || !swr_rate_allows(conn, turn->now, 1))
		return false;

	swr_request_rd_atomic(&burst, conn, wqe, req->psn_next, count);
	if (!transmit(conn, turn, wqe, &burst))
		return false;

	req->reads += fresh;
	advance(conn, turn->now, count);
	return true;
}

/* Resends a part of @wqe. Returns how many PSNs that covers. */
static u32 repair_request(struct swr_conn *conn, struct swr_turn *turn, struct swr_wqe *wqe)
{
	u32 psn = conn->req.psn_repair, count = conn->req.psn_repair_end - psn;
	const struct swr_pkt *queued;
	struct swr_burst burst __uninitialized;

	if (swr_answer_to(wqe) == SWR_ANSWER_ACK) {
		swr_request_message(&burst, conn, wqe, psn, min(count, turn->requests));
		burst.ack_at_end = burst.count == count;
		return transmit(conn, turn, wqe, &burst);
	}

	/* A queued response proves that the responder knows the whole request. */
	count = swr_rest_of_chunk(wqe, psn);
	queued = swr_gap_first(conn, SWR_RESPONSES);
	if (queued && queued->op.kind == SWR_KIND_READ_RESP && swr_psn_diff(queued->psn, psn) > 0)
		count = min_t(u32, count, swr_psn_diff(queued->psn, psn));
	swr_request_rd_atomic(&burst, conn, wqe, psn, count);
	return transmit(conn, turn, wqe, &burst) ? count : 0;
}

/* A repair waits for neither the window nor the rate. Returns true once it is out. */
static noinline bool repair(struct swr_conn *conn, struct swr_turn *turn)
{
	struct swr_requester *req = &conn->req;
	u32 index = req->head;

	while (swr_before(req->psn_repair, req->psn_repair_end)) {
		struct swr_wqe *wqe = swr_host_send_wqe(conn, index);
		u32 psns;

		if (req->psn_repair - wqe->psn >= wqe->packets) {
			index++;
			continue;
		}

		psns = turn->requests && !wqe->status ? repair_request(conn, turn, wqe) : 0;
		req->psn_repair += psns;
		if (!psns) {
			swr_completer_retire(conn);
			return false;
		}
	}
	req->psn_repair_end = req->psn_repair;
	return true;
}

/* Returns false when the queue has to wait. */
static bool step(struct swr_conn *conn, struct swr_turn *turn, struct swr_wqe *wqe)
{
	struct swr_requester *req = &conn->req;
	bool more = true;

	if (req->next == req->started && !start(conn, wqe))
		return false;
	/* A failed request stops the queue, and is reported when its turn comes. */
	if (unlikely(wqe->status))
		return false;

	if (!wqe->packets)
		turn->requests--;
	else if (swr_answer_to(wqe) == SWR_ANSWER_ACK)
		more = send_message(conn, turn, wqe);
	else
		more = send_rd_atomic(conn, turn, wqe);

	if (req->psn_next - wqe->psn == wqe->packets)
		req->next++;
	return more;
}

void swr_requester_run(struct swr_conn *conn, struct swr_turn *turn)
{
	struct swr_requester *req = &conn->req;
	u32 max_window = swr_setting(conn->settings, max_window);
	bool more = req->rnr_deadline == SWR_NEVER;

	if (unlikely(conn->window.size > max_window))
		conn->window.size = max_window;
	req->refused = false;
	if (unlikely(req->recovering) && more)
		more = repair(conn, turn);

	while (more && turn->requests) {
		struct swr_wqe *wqe = swr_host_send_wqe(conn, req->next);
		bool oldest = req->next == req->head;

		if (!wqe)
			break;
		more = step(conn, turn, wqe);
		if (oldest)
			swr_completer_retire(conn);
	}

	/* The packet that was to ask for an ACK cannot go after all. A duplicate can. */
	if (unlikely(req->needs_ack_req) && swr_in_flight(conn) && turn->requests &&
	    !req->refused && !conn->rate.waiting && conn->state != SWR_STATE_ERR) {
		swr_recovery_probe(conn);
		repair(conn, turn);
	}
}

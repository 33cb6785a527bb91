// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The sending side: which packets go next, and how many. */
#include "transport/congestion.h"

/* On so short a path, a READ is not worth cutting up unless it is longer than the window. */
#define QUICK_RTT_NS 1000000U

/* A READ that nothing can follow takes so many round trips that the idle one costs little. */
#define LONE_READ_RTTS 24ULL

static __always_inline bool fenced(const struct swr_conn *conn, const struct swr_wqe *wqe)
{
	const struct swr_requester *req = &conn->req;

	if (!(wqe->wr.flags & SWROCE_SEND_FENCE) &&
	    (!conn->attr.fence_all || swr_answer_to(wqe) == SWR_ANSWER_READ_RESP))
		return false;
	/* Until it is acknowledged, a request may need its keys for a resend. */
	if (swr_answer_to(wqe) == SWR_ANSWER_NONE)
		return req->head != req->started;
	return req->reads.count;
}

static noinline void refuse(struct swr_conn *conn, struct swr_wqe *wqe,
			    enum swroce_wc_status status, enum swroce_reason reason, u32 limit)
{
	swr_host_blame(conn, reason, wqe->length, limit);
	swr_completer_condemn(conn, wqe, status);
}

static noinline void do_local(struct swr_conn *conn, struct swr_wqe *wqe)
{
	enum swroce_wc_status status = swr_host_local_op(conn, wqe);

	if (status)
		swr_completer_condemn(conn, wqe, status);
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
		do_local(conn, wqe);
	else if (conn->attr.type == SWR_QP_UD && wqe->length > swr_mtu(conn))
		refuse(conn, wqe, SWROCE_WC_LOC_LEN_ERR, SWROCE_REASON_DATAGRAM_TOO_LONG,
		       swr_mtu(conn));
	else if (answer != SWR_ANSWER_ACK && unlikely(!conn->attr.max_rd_atomic) &&
		 conn->attr.strict)
		refuse(conn, wqe, SWROCE_WC_LOC_QP_OP_ERR, SWROCE_REASON_READS_NOT_ALLOWED, 0);
	else if (answer == SWR_ANSWER_ACK || answer == SWR_ANSWER_READ_RESP)
		wqe->packets = swr_packet_count(wqe->length, conn->attr.mtu_shift);
	else
		wqe->packets = 1;
	return true;
}

/* So many short messages weigh less than the narrowest window that is not paced. */
static bool is_spare(const struct swr_wqe *wqe, u32 in_flight)
{
	return wqe->length <= SWR_SHORT_MESSAGE && in_flight < SWR_SHORT_MESSAGES;
}

/* How many of @wanted packets of @wqe the window lets go. */
static __always_inline u32 window_allows(struct swr_conn *conn, u64 now, const struct swr_wqe *wqe,
					 u32 wanted)
{
	struct swr_window *window = &conn->window;
	u32 size = window->size, used = swr_in_flight(conn);

	if (conn->attr.type != SWR_QP_RC)
		return wanted;
	if (unlikely(window->limits)) {
		if (window->limits & ~SWR_SHUT)
			return swr_window_allows_one(conn, now);
		if (used + min(size / 4, window->ack_mask + 1) > size && !is_spare(wqe, used)) {
			window->filled = true;
			return 0;
		}
		window->limits = 0;
	}

	if (likely(used + wanted <= size) || is_spare(wqe, used))
		return wanted;
	window->limits = SWR_SHUT;
	window->filled = true;
	return size - min(used, size);
}

static __always_inline void advance(struct swr_conn *conn, u64 now, u32 psns)
{
	struct swr_requester *req = &conn->req;

	/* An ACK does not say which copy of a packet it is for. */
	if (!conn->rtt.timing && req->psn_next == req->psn_new &&
	    (!req->recovering || req->probing) && psns) {
		conn->rtt.doubtful = req->recovering;
		swr_rtt_time(&conn->rtt, now, req->psn_next);
	}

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

	burst->repeats = old > 0;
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
		if (unlikely(conn->window.limits & SWR_PACED))
			swr_window_pay(conn, turn->now, wqe->length);
	}
	conn->req.refused = taken < count;
	turn->requests -= taken;
	if (unlikely(burst->status) && burst->status != SWR_BURST_ABSENT) {
		conn->req.refused = false;
		swr_completer_condemn(conn, wqe, burst->status);
	}
	return taken;
}

/* Whether the next request is sure to go right behind @burst, so that its ACK will do. */
static bool is_followed(struct swr_conn *conn, const struct swr_turn *turn,
			const struct swr_burst *burst)
{
	const struct swr_wqe *next;

	if (burst->count >= turn->requests || conn->rate.limit || conn->state != SWR_STATE_RTS ||
	    swr_in_flight(conn) + burst->count >= conn->window.size || conn->window.limits)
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

	count = window_allows(conn, turn->now, wqe, min(left, turn->requests));
	count = count ? swr_rate_allows(conn, turn->now, count) : 0;
	if (!count)
		return false;

	/* After a loss the oldest packet asks by itself: a slow link may never take more. */
	if (unlikely(req->resending) && req->psn_next == req->psn_unacked)
		count = 1;

	swr_request_message(&burst, conn, wqe, req->psn_next, count);
	if (conn->attr.type == SWR_QP_RC) {
		/* Only a full window needs ACKs before its end. */
		burst.ack_mask = conn->window.ack_mask | (conn->window.limits ? 0 : 15);
		burst.ack_at_end = count < left || req->resending ||
				   !is_followed(conn, turn, &burst);
	}

	taken = transmit(conn, turn, wqe, &burst);
	advance(conn, turn->now, taken);
	return taken == count;
}

/* With one slot only the first response is timed, so no delay shows how long the rest took. */
static bool last_read_was_long(const struct swr_conn *conn, u64 now)
{
	return conn->attr.max_rd_atomic == 1 &&
	       now - conn->rtt.timed_at > conn->rtt.latest + SWR_TARGET_NS +
					  LONE_READ_RTTS * conn->congestion.min_rtt;
}

/*
 * How many responses a new request may ask for. A short READ waits until it fits
 * whole. A piece of a long one waits until max_rd_atomic such would fill the window.
 */
static u32 length_of_new(struct swr_conn *conn, u64 now, const struct swr_wqe *wqe)
{
	u32 left = wqe->psn + wqe->packets - conn->req.psn_next, count;
	u32 reads = conn->req.reads.count, size = conn->window.size;
	u32 burst = conn->window.ack_mask + 1;

	if (reads && reads >= conn->attr.max_rd_atomic) {
		/* Pacing asks for one packet at a time, so it is what has used them up. */
		if (unlikely(conn->window.limits & SWR_PACED))
			conn->window.filled = true;
		return 0;
	}
	/* A strict peer must count no more READs than the program has posted. */
	if (reads && unlikely(conn->attr.strict) && left != wqe->packets)
		return 0;
	count = window_allows(conn, now, wqe, left);
	if (likely(count == left) || (conn->window.limits & SWR_PACED))
		return count;
	if (!reads) {
		conn->window.filled &= !last_read_was_long(conn, now);
		return count;
	}
	if (left <= (conn->rtt.smooth > QUICK_RTT_NS ? max(size / 8, burst) : size))
		return 0;
	return count >= size / conn->attr.max_rd_atomic ? count : 0;
}

static bool fits_beside_discards(const struct swr_conn *conn, u32 packets)
{
	return !conn->req.discards ||
	       swr_in_flight(conn) + conn->req.discards + packets <= conn->window.size;
}

/* The same for one that has been sent before. Only the oldest can be split. */
static noinline u32 length_of_old(struct swr_conn *conn, u64 now, const struct swr_wqe *wqe)
{
	struct swr_requester *req = &conn->req;
	u32 rest = swr_reads_rest(&req->reads, req->psn_next);
	u32 count = window_allows(conn, now, wqe, rest);

	if (swr_in_flight(conn))
		return count == rest && fits_beside_discards(conn, rest) ? count : 0;
	return count ? swr_reads_split(&req->reads, req->psn_next, count) : 0;
}

/* Sends a request that is answered with more than an ACK. */
static noinline bool send_rd_atomic(struct swr_conn *conn, struct swr_turn *turn,
				    struct swr_wqe *wqe)
{
	struct swr_requester *req = &conn->req;
	bool fresh = req->psn_next == req->psn_new;
	struct swr_burst burst __uninitialized;
	u32 count;

	/* Once rxe has been asked for a later part of a request, it ignores earlier ones. */
	if (unlikely(req->reads.splits) && swr_in_flight(conn))
		return false;
	count = likely(fresh) ? length_of_new(conn, turn->now, wqe) :
				length_of_old(conn, turn->now, wqe);
	if (!count || !swr_rate_allows(conn, turn->now, 1))
		return false;

	swr_request_rd_atomic(&burst, conn, wqe, req->psn_next, count);
	if (!transmit(conn, turn, wqe, &burst))
		return false;

	if (fresh)
		swr_reads_add(&req->reads, req->psn_next + count);
	advance(conn, turn->now, count);
	return true;
}

/* Resends a part of @wqe. Returns how many PSNs that covers. */
static u32 repair_request(struct swr_conn *conn, struct swr_turn *turn, struct swr_wqe *wqe)
{
	struct swr_requester *req = &conn->req;
	u32 psn = req->psn_repair, count = req->psn_repair_end - psn;
	const struct swr_pkt *queued;
	struct swr_burst burst __uninitialized;

	if (swr_answer_to(wqe) == SWR_ANSWER_ACK) {
		swr_request_message(&burst, conn, wqe, psn, min(count, turn->requests));
		burst.ack_at_end = burst.count == count;
		return transmit(conn, turn, wqe, &burst);
	}

	/* A queued response proves that the responder knows the whole request. */
	count = swr_reads_rest(&req->reads, psn);
	queued = swr_gap_first(conn, SWR_RESPONSES);
	if (queued && queued->op.kind == SWR_KIND_READ_RESP && swr_psn_diff(queued->psn, psn) > 0) {
		count = min(count, max_t(u32, req->repair_len, swr_psn_diff(queued->psn, psn)));
	} else if (psn == req->psn_unacked) {
		count = swr_reads_split(&req->reads, psn, req->probing ? 1 : conn->window.size);
		/* The rest must wait, or the responder might count two requests. */
		if (req->reads.splits && swr_before(psn + count, req->psn_repair_end))
			req->psn_repair_end = psn + count;
	}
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
	bool more;

	if (unlikely(conn->window.size > max_window))
		swr_window_set(conn, conn->window.exact);
	if (unlikely(turn->now - conn->window.active_at > SWR_IDLE_NS))
		swr_window_restart(conn, turn->now);
	more = req->paused_until == SWR_NEVER;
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
	    !req->refused && !conn->rate.waiting && req->paused_until == SWR_NEVER &&
	    conn->state != SWR_STATE_ERR) {
		swr_recovery_probe(conn);
		repair(conn, turn);
	}
}

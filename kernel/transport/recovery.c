// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * When an RC requester sends again, and when it gives up.
 *
 * A loss gets a repair: only the oldest packet goes again, and the answer tells
 * what the peer has kept. If it acknowledges all that was sent before the
 * repair, we are done. If it is a NAK, there is another gap. If it acknowledges
 * no more than the repair, the peer kept nothing and we go back N.
 *
 * A lost tail, NAK or repair shows only as silence. After a few round trips we
 * probe with a repair, which leaves the ACK timer and the retry count alone.
 *
 * Both timers measure the peer's silence, so neither counts the time for which
 * a request waits in this host.
 */
#include "transport/parts.h"

/*
 * The peer may be software too, and answers when its CPU gets round to it. The
 * specification lets a device have a shortest ACK timeout; ours is 8.4 ms.
 */
#define MIN_TIMEOUT		11

#define FIRST_PROBE_NS		10000000ULL	/* with no round trip to go by */
#define MAX_BACKOFF		12

/* Eighths of the window that it costs. A lone loss may well be no sign of congestion. */
#define CUT_FOR_GAP		1
#define CUT_FOR_GOING_BACK	2
#define CUT_FOR_TIMEOUT		6

static void restart_ack_timer(struct swr_conn *conn, u64 from)
{
	u32 timeout = conn->attr.timeout;

	conn->req.ack_deadline = timeout ? from + (4096ULL << max_t(u32, timeout, MIN_TIMEOUT)) :
					   SWR_NEVER;
}

static void restart_probe_timer(struct swr_conn *conn, u64 now)
{
	u64 least = swr_setting(conn->settings, min_probe_us) * 1000ULL;
	const struct swr_window *window = &conn->window;
	u64 wait = window->srtt ? 2ULL * window->srtt + 4ULL * window->rttvar : FIRST_PROBE_NS;

	if (unlikely(!least || conn->req.backoff == MAX_BACKOFF))
		conn->req.probe_deadline = SWR_NEVER;
	else
		conn->req.probe_deadline = now + (max(wait, least) << conn->req.backoff);
}

static void stop_timers(struct swr_requester *req)
{
	req->ack_deadline = SWR_NEVER;
	req->probe_deadline = SWR_NEVER;
	req->rnr_deadline = SWR_NEVER;
	req->gap.due = SWR_NEVER;
	req->blocked = false;
}

void swr_recovery_stop(struct swr_conn *conn)
{
	stop_timers(&conn->req);
	conn->rate.waiting = false;
}

/* Codes 1 to 31 run 0.01, 0.02, 0.03, 0.04, 0.06, 0.08, 0.12 ms and on; 0 comes last. */
static u64 rnr_wait_ns(u32 code)
{
	if (code == 1)
		return 10000;
	if (!code)
		code = 32;
	return (code & 1 ? 15000ULL : 10000ULL) << (code / 2);
}

/* The timers start again with the first packet, which may have to wait for the rate. */
static void go_back(struct swr_conn *conn)
{
	struct swr_requester *req = &conn->req;

	req->next = req->head;
	req->psn_next = req->psn_unacked;
	req->resending = true;
	req->recovering = false;
	conn->window.timing = false;
	swr_gap_forget(conn, SWR_RESPONSES);
	stop_timers(req);
}

static void start_repair(struct swr_conn *conn, u32 packets)
{
	const struct swr_wqe *wqe = swr_host_send_wqe(conn, conn->req.head);
	struct swr_requester *req = &conn->req;

	req->psn_repair = req->psn_unacked;
	req->psn_repair_end = req->psn_unacked + min(packets, swr_in_flight(conn));
	req->psn_recover = req->psn_next;
	req->recovering = swr_in_flight(conn);
	req->resending = true;
	/* A first measure that may be too long is better than none. */
	conn->window.timing &= !conn->window.srtt;
	if (wqe->psn + wqe->packets - req->psn_unacked < req->psn_new - req->psn_unacked)
		swr_gap_keep(conn, SWR_RESPONSES, wqe->psn + wqe->packets);
}

/* The responses to all later requests were dropped with the one that is missing. */
static void go_back_after_oldest(struct swr_conn *conn)
{
	const struct swr_wqe *wqe = swr_host_send_wqe(conn, conn->req.head);
	struct swr_requester *req = &conn->req;

	if (req->next == req->head)
		return;
	req->next = req->head + 1;
	req->psn_next = wqe->psn + wqe->packets;
}

static bool may_retry(struct swr_conn *conn)
{
	if (conn->req.retries++ < conn->attr.retry_cnt)
		return true;
	swr_completer_fail(conn, SWROCE_WC_RETRY_EXC_ERR);
	return false;
}

void swr_recovery_sending(struct swr_conn *conn, u64 now)
{
	struct swr_requester *req = &conn->req;

	if ((req->ack_deadline != SWR_NEVER || req->probe_deadline != SWR_NEVER) &&
	    likely(!req->blocked))
		return;
	req->blocked = false;
	req->timers_started = true;
	restart_ack_timer(conn, now);
	restart_probe_timer(conn, now);
}

/*
 * The host has no room. If the peer owes us an answer all the same, the timers
 * go on. If not, the ACK timer runs only to ask the host whether its queue
 * still moves: a link that never has room must time out.
 */
void swr_recovery_refused(struct swr_conn *conn, u64 now)
{
	struct swr_requester *req = &conn->req;
	bool repairing = req->recovering && req->repair_len &&
			 swr_before(req->psn_repair, req->psn_repair_end);

	if (swr_in_flight(conn) && !req->needs_ack_req && !repairing)
		return;
	req->blocked = true;
	req->probe_deadline = SWR_NEVER;
	if (req->ack_deadline == SWR_NEVER)
		restart_ack_timer(conn, now);
}

static void open_window(struct swr_conn *conn, u64 now, u32 psns)
{
	struct swr_window *window = &conn->window;

	if (window->filled) {
		u32 more = min(psns, window->growth);

		window->growth -= more;
		window->size = min(window->size + more, swr_setting(conn->settings, max_window));
	}
	if (window->timing && swr_before(window->timed_psn, conn->req.psn_unacked)) {
		swr_window_measured(conn, now);
		conn->req.backoff = 0;
	}
}

/* psn_unacked has moved on by @psns. */
void swr_recovery_progress(struct swr_conn *conn, u64 now, u32 psns)
{
	struct swr_requester *req = &conn->req;

	req->retries = 0;
	req->rnr_retries = 0;
	req->heard_duplicate = false;
	req->resending = false;
	if (unlikely(req->recovering)) {
		req->recovering = swr_before(req->psn_unacked, req->psn_recover);
		if (swr_before(req->psn_repair, req->psn_unacked))
			req->psn_repair = req->psn_unacked;
	}

	open_window(conn, now, psns);
	stop_timers(req);
	if (swr_in_flight(conn))
		swr_recovery_sending(conn, now);
}

/*
 * A READ response that we already have: a retry of ours crossed it, and the
 * responder is executing that READ again. With very many QPs this can take it
 * longer than our retries last, but it is alive. It has to move forward, so
 * that a peer that only repeats itself still times out.
 */
void swr_recovery_duplicate(struct swr_conn *conn, u32 psn)
{
	struct swr_requester *req = &conn->req;

	if (req->heard_duplicate && swr_psn_diff(psn, req->psn_duplicate) <= 0)
		return;
	req->retries = 0;
	req->heard_duplicate = true;
	req->psn_duplicate = psn;
}

static bool repair_is_under_way(const struct swr_requester *req)
{
	return req->recovering && swr_before(req->psn_unacked, req->psn_repair_end);
}

static bool only_repair_arrived(const struct swr_requester *req)
{
	return req->recovering && req->repair_len && req->psn_unacked == req->psn_repair_end;
}

/* The progress came from a plain ACK. */
void swr_recovery_acked(struct swr_conn *conn)
{
	if (likely(!only_repair_arrived(&conn->req)))
		return;
	swr_window_cut(&conn->window, CUT_FOR_GOING_BACK);
	go_back(conn);
}

/* The oldest packet, or its response, is lost. Every packet behind it may say so. */
void swr_recovery_gap(struct swr_conn *conn, u64 now, enum swr_counter cause)
{
	struct swr_requester *req = &conn->req;

	if (req->resending || repair_is_under_way(req))
		return;
	swr_count(conn, cause);
	if (!may_retry(conn))
		return;

	/* The peer answers, so silence has meant loss and not a longer round trip. */
	req->backoff = 0;
	/* A whole batch may be gone, so take longer strides through a gap that goes on. */
	req->repair_len = only_repair_arrived(req) ? 2 * req->repair_len : 1;
	req->repair_len = min(req->repair_len, conn->window.size);
	swr_window_cut(&conn->window, CUT_FOR_GAP);
	if (cause == SWR_CNT_IMPLIED_NAK) {
		swr_gap_report(&req->gap, req->psn_unacked);
		go_back_after_oldest(conn);
		req->repair_len = 1;
	}
	start_repair(conn, req->repair_len);
	stop_timers(req);
	if (swr_in_flight(conn))
		swr_recovery_sending(conn, now);
}

void swr_recovery_rnr(struct swr_conn *conn, u64 now, u8 timer)
{
	struct swr_requester *req = &conn->req;

	if (req->rnr_deadline != SWR_NEVER)
		return;

	swr_count(conn, SWR_CNT_RNR_NAK);
	if (conn->attr.rnr_retry != SWR_RNR_FOREVER && req->rnr_retries++ >= conn->attr.rnr_retry) {
		swr_completer_fail(conn, SWROCE_WC_RNR_RETRY_EXC_ERR);
		return;
	}
	go_back(conn);
	req->retries = 0;
	req->rnr_deadline = now + rnr_wait_ns(timer);
}

static void time_out(struct swr_conn *conn, u64 now)
{
	u64 queued_until = swr_host_queued_until(conn, now, conn->req.blocked);

	if (queued_until) {
		restart_ack_timer(conn, queued_until);
		if (conn->req.ack_deadline > now)
			return;
	}

	swr_count(conn, SWR_CNT_ACK_TIMEOUT);
	if (!may_retry(conn))
		return;
	swr_window_cut(&conn->window, CUT_FOR_TIMEOUT);
	go_back(conn);
}

/* Sends the oldest packet again, to learn how far the peer has got. */
void swr_recovery_probe(struct swr_conn *conn)
{
	swr_count(conn, SWR_CNT_PROBES);
	conn->req.repair_len = 0;
	start_repair(conn, 1);
}

static void probe(struct swr_conn *conn, u64 now)
{
	struct swr_requester *req = &conn->req;

	/* Until a packet is timed again, in case it is the round trip that has grown. */
	req->backoff += req->backoff < MAX_BACKOFF;
	restart_probe_timer(conn, now);
	if (!swr_in_flight(conn) || swr_host_is_queued(conn, SWR_REQUESTS))
		return;

	if (req->recovering && !req->resending && !repair_is_under_way(req)) {
		/* The repair got through, and the packets that went before it did not. */
		swr_window_cut(&conn->window, CUT_FOR_GOING_BACK);
		go_back(conn);
	} else {
		swr_recovery_probe(conn);
	}
}

/* Does whatever is due. */
void swr_recovery_expire(struct swr_conn *conn, u64 now)
{
	struct swr_requester *req = &conn->req;

	if (now >= req->rnr_deadline)
		req->rnr_deadline = SWR_NEVER;
	if (now >= req->gap.due) {
		req->gap.due = SWR_NEVER;
		swr_recovery_gap(conn, now, SWR_CNT_IMPLIED_NAK);
	}
	if (now >= req->ack_deadline)
		time_out(conn, now);
	if (now >= req->probe_deadline)
		probe(conn, now);
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What an RC requester sends again when the peer reports a loss, or is not ready.
 *
 * A loss gets a repair: only the oldest packet goes again, and the answer tells
 * what the peer has kept. If it acknowledges all that was sent before the
 * repair, we are done. If it is a NAK, there is another gap. If it acknowledges
 * no more than the repair, the peer kept nothing and we go back N.
 *
 * A lost tail, NAK or repair brings no answer at all. silence.c deals with that.
 */
#include "transport/recovery.h"

#define MAX_RNR_WAIT_NS		64000000U

/* A QP that may wait for ever is reported after so many RNR NAKs in a row. */
#define LONG_RNR_WAIT		32

/* Gaps this close together are one burst of loss. With a stride this long it was a big one. */
#define DENSE_LOSS		4
#define BURST_STRIDE		6

void swr_recovery_stop(struct swr_conn *conn)
{
	swr_stop_timers(&conn->req);
	conn->rate.waiting = false;
	conn->rsp.held_until = SWR_NEVER;
}

/* Codes 1 to 31 run 0.01, 0.02, 0.03, 0.04, 0.06, 0.08, 0.12 ms and on; 0 comes last. */
static u32 rnr_wait_ns(u32 code)
{
	if (code == 1)
		return 10000;
	if (!code)
		code = 32;
	return (code & 1 ? 15000U : 10000U) << (code / 2);
}

/* The timers start again with the first packet, which may have to wait for the rate. */
void swr_go_back(struct swr_conn *conn)
{
	struct swr_requester *req = &conn->req;

	req->next = req->head;
	req->psn_next = req->psn_unacked;
	req->resending = true;
	req->recovering = false;
	req->discards = 0;
	conn->rtt.timing = false;
	conn->rtt.doubtful = false;
	swr_gap_forget(conn, SWR_RESPONSES);
	swr_stop_timers(req);
}

void swr_start_repair(struct swr_conn *conn, u32 packets, bool probing)
{
	const struct swr_wqe *wqe = swr_host_send_wqe(conn, conn->req.head);
	struct swr_requester *req = &conn->req;

	req->psn_repair = req->psn_unacked;
	req->psn_repair_end = req->psn_unacked + min(packets, swr_in_flight(conn));
	req->psn_recover = req->psn_next;
	req->recovering = swr_in_flight(conn);
	req->probing = probing;
	req->resending = true;
	conn->rtt.timing &= probing;
	conn->rtt.doubtful = conn->rtt.timing;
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
	req->discards = req->psn_next - (wqe->psn + wqe->packets);
	req->next = req->head + 1;
	req->psn_next = wqe->psn + wqe->packets;
}

/* The peer has reported a gap, or with @silent has not answered. */
bool swr_may_retry(struct swr_conn *conn, bool silent)
{
	struct swr_requester *req = &conn->req;
	u32 psn = req->psn_unacked & SWR_PSN_MASK;

	if (req->retries++ < conn->attr.retry_cnt)
		return true;

	if (!silent)
		swr_host_blame(conn, SWROCE_REASON_PACKET_LOST, psn, conn->attr.retry_cnt);
	else if (req->psn_disputed && req->psn_unacked == req->psn_first)
		swr_host_blame(conn, swr_psn_diff(psn, req->psn_wanted) > 0 ?
				     SWROCE_REASON_PSN_AHEAD : SWROCE_REASON_PSN_BEHIND,
			       psn, req->psn_wanted & SWR_PSN_MASK);
	else
		swr_host_blame(conn, SWROCE_REASON_NO_ANSWER, conn->attr.timeout,
			       conn->attr.retry_cnt);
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
	swr_restart_ack_timer(conn, now);
	swr_restart_probe_timer(conn, now);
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

	if (swr_in_flight(conn) && !req->needs_ack_req && !repairing &&
	    req->ack_deadline != SWR_NEVER && !req->blocked)
		return;
	req->blocked = true;
	req->probe_deadline = SWR_NEVER;
	if (req->ack_deadline == SWR_NEVER)
		swr_restart_ack_timer(conn, now);
}

static void open_window(struct swr_conn *conn, u64 now, u32 psns)
{
	struct swr_window *window = &conn->window;

	window->active_at = now;
	if (unlikely(window->growth)) {
		u64 more = min(psns * SWR_PACKET, window->growth);

		window->growth -= more;
		swr_window_set(conn, window->exact + more);
	}
	if (conn->rtt.timing && swr_before(conn->rtt.timed_psn, conn->req.psn_unacked))
		swr_rtt_end_round(conn, now);
}

/* psn_unacked has moved on by @psns. */
void swr_recovery_progress(struct swr_conn *conn, u64 now, u32 psns)
{
	struct swr_requester *req = &conn->req;

	open_window(conn, now, psns);
	req->retries = 0;
	req->timeouts = 0;
	req->heard_duplicate = false;
	if (unlikely(req->resending)) {
		req->resending = false;
		req->retry_delay = 0;
		req->discards = 0;
		req->rnr_retries = 0;
		req->rnr_wait = 0;
		conn->window.limits &= ~SWR_ALONE;
	}
	if (unlikely(req->recovering)) {
		req->recovering = swr_before(req->psn_unacked, req->psn_recover);
		if (swr_before(req->psn_repair, req->psn_unacked))
			req->psn_repair = req->psn_unacked;
	}

	swr_stop_timers(req);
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

static bool only_repair_arrived(const struct swr_requester *req)
{
	return req->recovering && req->repair_len && req->psn_unacked == req->psn_repair_end;
}

static bool is_dense_loss(const struct swr_requester *req)
{
	return req->recovering && req->repair_len &&
	       req->psn_unacked - req->psn_repair_end < DENSE_LOSS;
}

/* The progress came from a plain ACK. */
void swr_recovery_acked(struct swr_conn *conn, u64 now)
{
	if (likely(!only_repair_arrived(&conn->req)))
		return;
	swr_loss_cut(conn, now, SWR_LOSS_REST);
	swr_go_back(conn);
}

/* The progress came from the answer to a split. So the first answer is lost, and its rest. */
void swr_recovery_split_answered(struct swr_conn *conn)
{
	if (swr_in_flight(conn) && !conn->req.gap.ooo_queued && conn->state != SWR_STATE_ERR)
		swr_go_back(conn);
}

/* The oldest packet, or its response, is lost. Every packet behind it may say so. */
void swr_recovery_gap(struct swr_conn *conn, u64 now, enum swr_counter cause)
{
	struct swr_requester *req = &conn->req;

	if (req->resending || swr_repair_is_under_way(req))
		return;
	swr_count(conn, cause);
	if (!swr_may_retry(conn, false))
		return;

	/* The peer answers, so silence has meant loss and not a longer round trip. */
	req->backoff = 0;
	req->timeouts = 0;
	/* A whole batch may be gone, or every other packet, so take ever longer strides. */
	if (is_dense_loss(req))
		req->repair_len = min(2 * req->repair_len + req->psn_unacked - req->psn_repair_end,
				      conn->window.size);
	else
		req->repair_len = 1;
	swr_loss_cut(conn, now, req->repair_len > BURST_STRIDE ? SWR_LOSS_BURST : SWR_LOSS_GAP);
	if (cause == SWR_CNT_IMPLIED_NAK) {
		swr_gap_report(&req->gap, req->psn_unacked);
		swr_congestion_rerun(conn, swr_host_send_wqe(conn, req->head)->packets);
		go_back_after_oldest(conn);
	}
	swr_start_repair(conn, cause == SWR_CNT_IMPLIED_NAK ? 1 : req->repair_len, false);
	swr_stop_timers(req);
	if (swr_in_flight(conn))
		swr_recovery_sending(conn, now);
}

/* Everything in flight will go again at @until, and was not lost. */
static void go_back_and_wait(struct swr_conn *conn, u64 until, bool for_pages)
{
	struct swr_requester *req = &conn->req;

	swr_host_excuse_path(conn);
	swr_go_back(conn);
	req->retries = 0;
	req->timeouts = 0;
	req->retry_delay = 0;
	req->not_ready = true;
	req->awaits_pages = for_pages;
	req->paused_until = until;
}

/* An RNR NAK does not say what is missing, but some requests take no receive. */
static void blame_rnr(struct swr_conn *conn)
{
	const struct swr_wqe *wqe = swr_host_send_wqe(conn, conn->req.head);

	if (wqe->wr.opcode == SWROCE_WR_WRITE || swr_answer_to(wqe) != SWR_ANSWER_ACK)
		swr_host_blame(conn, SWROCE_REASON_PEER_PAGING, 0, conn->attr.rnr_retry);
	else
		swr_host_blame(conn, SWROCE_REASON_NO_RECEIVE, 0, 0);
}

/*
 * The peer's timer is the least that we must wait. A QP that may wait for ever
 * adds a sixteenth of the time so far, so that a long wait costs no CPU.
 */
void swr_recovery_rnr(struct swr_conn *conn, u64 now, u8 timer)
{
	bool forever = conn->attr.rnr_retry == SWR_RNR_FOREVER;
	struct swr_requester *req = &conn->req;
	u32 longer = min(req->rnr_wait + req->rnr_wait / 16, MAX_RNR_WAIT_NS);

	if (req->not_ready)
		return;

	swr_count(conn, SWR_CNT_RNR_NAK);
	if (!forever && req->rnr_retries++ >= conn->attr.rnr_retry) {
		blame_rnr(conn);
		swr_completer_fail(conn, SWROCE_WC_RNR_RETRY_EXC_ERR);
		return;
	}
	if (forever && ++req->rnr_retries == LONG_RNR_WAIT) {
		swr_host_blame(conn, SWROCE_REASON_WAITING_FOR_RECEIVE, LONG_RNR_WAIT, 0);
		swr_host_report_request(conn, swr_host_send_wqe(conn, req->head));
	}
	req->rnr_wait = max(rnr_wait_ns(timer), forever ? longer : 0);
	go_back_and_wait(conn, now + req->rnr_wait, false);
	conn->window.limits |= SWR_ALONE;
}

/* A response has nowhere to go yet. That uses no retry: we ask again once its page is there. */
void swr_recovery_await_pages(struct swr_conn *conn, u64 now)
{
	go_back_and_wait(conn, now + MAX_RNR_WAIT_NS, true);
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The sending side: responses in, completions out. */
#include "transport/parts.h"

static struct swr_wqe *oldest(struct swr_conn *conn)
{
	return swr_host_send_wqe(conn, conn->req.head);
}

static __always_inline void retire(struct swr_conn *conn, const struct swr_wqe *wqe,
				   enum swroce_wc_status status, enum swroce_reason reason)
{
	struct swr_requester *req = &conn->req;

	if (status || (wqe->wr.flags & SWROCE_SEND_SIGNALED)) {
		struct swroce_cqe cqe = {
			.wr_id = wqe->wr.wr_id,
			.byte_len = status ? 0 : wqe->length,
			.status = status,
			.opcode = swr_request_types[wqe->wr.opcode].wc_opcode,
			.vendor_err = reason,
		};

		swr_host_retire_send(conn, &cqe);
	} else {
		swr_host_retire_send(conn, NULL);
	}

	if (req->next == req->head)
		req->next++;
	if (req->started == req->head)
		req->started++;
	req->head++;
}

/* @wqe will end with @status when its turn comes. The host has been told the cause. */
void swr_completer_condemn(struct swr_conn *conn, struct swr_wqe *wqe, enum swroce_wc_status status)
{
	wqe->status = status;
	wqe->reason = swr_host_report_request(conn, wqe);
}

/* Only an RC QP loses its receive queue with a request. */
static noinline void retire_in_error(struct swr_conn *conn, const struct swr_wqe *wqe)
{
	retire(conn, wqe, wqe->status, wqe->reason);
	swr_conn_fail(conn, conn->attr.type == SWR_QP_RC ? SWR_STATE_ERR : SWR_STATE_SQE);
}

/* Ends the oldest request with @status. The host has been told the cause. */
void swr_completer_fail(struct swr_conn *conn, enum swroce_wc_status status)
{
	struct swr_wqe *wqe = oldest(conn);

	swr_completer_condemn(conn, wqe, status);
	retire_in_error(conn, wqe);
}

/* Completes requests from the oldest on, as far as they are finished. */
void swr_completer_retire(struct swr_conn *conn)
{
	struct swr_requester *req = &conn->req;

	while (req->head != req->started) {
		const struct swr_wqe *wqe = oldest(conn);

		if (unlikely(wqe->status)) {
			retire_in_error(conn, wqe);
			return;
		}
		if (req->psn_unacked - wqe->psn < wqe->packets)
			return;
		retire(conn, wqe, SWROCE_WC_SUCCESS, SWROCE_REASON_NONE);
	}
}

void swr_completer_flush(struct swr_conn *conn, struct swr_turn *turn)
{
	for (; turn->requests; turn->requests--) {
		const struct swr_wqe *wqe = oldest(conn);

		if (!wqe)
			return;
		retire(conn, wqe, SWROCE_WC_FLUSH_ERR, SWROCE_REASON_FLUSHED);
	}
}

void swr_completer_progress(struct swr_conn *conn, u64 now, u32 psns)
{
	struct swr_requester *req = &conn->req;

	req->psn_unacked += psns;
	if (swr_before(req->psn_next, req->psn_unacked))
		req->psn_next = req->psn_unacked;
	swr_recovery_progress(conn, now, psns);
	swr_completer_retire(conn);
}

/*
 * The peer has executed everything before @psn. Returns false if we cannot
 * follow it that far, which mostly means that a response is lost or late.
 */
static bool acknowledge(struct swr_conn *conn, u64 now, u32 psn)
{
	struct swr_requester *req = &conn->req;

	while (req->psn_unacked != psn) {
		const struct swr_wqe *wqe = oldest(conn);

		if (swr_answer_to(wqe) != SWR_ANSWER_ACK)
			return false;
		swr_completer_progress(conn, now, min(psn - req->psn_unacked,
						      wqe->psn + wqe->packets - req->psn_unacked));
		if (unlikely(conn->state == SWR_STATE_ERR))
			return false;
	}
	return true;
}

static struct swr_span result_span(const struct swr_wqe *wqe, u32 offset)
{
	return (struct swr_span){
		.sge = wqe->sge,
		.count = wqe->wr.count,
		.offset = offset,
		.access = SWR_ACCESS_LOCAL_WRITE,
	};
}

/*
 * Whether @pkt is the READ response that we wait for, and where it goes. Its
 * place in the message is not checked: peers differ on whether a READ that is
 * resumed halfway starts with a first packet or a middle one.
 */
bool swr_completer_target(struct swr_conn *conn, const struct swr_pkt *pkt, struct swr_span *to)
{
	struct swr_requester *req = &conn->req;
	const struct swr_wqe *wqe;
	u32 offset;

	if (req->psn_unacked == req->psn_new || swr_psn_diff(pkt->psn, req->psn_unacked))
		return false;

	wqe = oldest(conn);
	offset = (req->psn_unacked - wqe->psn) << conn->attr.mtu_shift;
	*to = result_span(wqe, offset);
	return swr_answer_to(wqe) == SWR_ANSWER_READ_RESP &&
	       pkt->len == min(swr_mtu(conn), wqe->length - offset);
}

/* All but the last response to the oldest request of a READ. */
bool swr_completer_expect(struct swr_conn *conn, struct swr_middles *middles)
{
	struct swr_requester *req = &conn->req;
	const struct swr_wqe *wqe;

	if (req->psn_unacked == req->psn_new || req->gap.ooo_queued)
		return false;
	wqe = oldest(conn);
	if (swr_answer_to(wqe) != SWR_ANSWER_READ_RESP)
		return false;

	middles->to = result_span(wqe, (req->psn_unacked - wqe->psn) << conn->attr.mtu_shift);
	middles->psn = req->psn_unacked;
	middles->packets = swr_reads_oldest_end(&req->reads) - req->psn_unacked - 1;
	middles->opcode = conn->service | SWR_OP_READ_RESP_MIDDLE;
	middles->copy_before_verify = true;
	return middles->packets;
}

static noinline int bad_response(struct swr_conn *conn, const struct swr_wqe *wqe,
				 const struct swr_pkt *pkt)
{
	u32 left = wqe->length - ((conn->req.psn_unacked - wqe->psn) << conn->attr.mtu_shift);

	if (pkt->op.kind != SWR_KIND_READ_RESP || swr_answer_to(wqe) != SWR_ANSWER_READ_RESP)
		swr_host_blame(conn, SWROCE_REASON_BAD_RESPONSE, pkt->opcode, 0);
	else if (pkt->len > swr_mtu(conn) ||
		 (pkt->len < swr_mtu(conn) && !(pkt->op.flags & SWR_LAST)))
		swr_blame_mtu(conn, pkt->len);
	else
		swr_host_blame(conn, SWROCE_REASON_WRONG_LENGTH, pkt->len, left);
	return SWROCE_WC_BAD_RESP_ERR;
}

/* Returns a status, or RESULT_LOST. */
#define RESULT_LOST -1
static int take_result(struct swr_conn *conn, u64 now, const struct swr_wqe *wqe,
		       const struct swr_pkt *pkt)
{
	enum swr_outcome outcome;
	struct swr_span to;

	if (pkt->op.kind == SWR_KIND_READ_RESP && swr_answer_to(wqe) == SWR_ANSWER_EMPTY)
		return pkt->len ? bad_response(conn, wqe, pkt) : SWROCE_WC_SUCCESS;

	if (pkt->op.kind == SWR_KIND_ATOMIC_ACK) {
		if (swr_answer_to(wqe) != SWR_ANSWER_ORIGINAL)
			return bad_response(conn, wqe, pkt);
		to = result_span(wqe, 0);
		outcome = swr_host_store(conn, pkt, &to, &pkt->value, sizeof(pkt->value));
	} else {
		if (!swr_completer_target(conn, pkt, &to))
			return bad_response(conn, wqe, pkt);
		outcome = swr_host_place(conn, pkt, &to, true);
	}
	if (likely(outcome == SWR_DONE))
		return SWROCE_WC_SUCCESS;
	if (outcome == SWR_ABSENT)
		swr_recovery_await_pages(conn, now);
	return swr_is_denied(outcome) ? SWROCE_WC_LOC_PROT_ERR : RESULT_LOST;
}

static void receive_result(struct swr_conn *conn, u64 now, const struct swr_pkt *pkt, bool placed)
{
	struct swr_requester *req = &conn->req;
	const struct swr_wqe *wqe = oldest(conn);
	int status = placed ? SWROCE_WC_SUCCESS : take_result(conn, now, wqe, pkt);
	bool split = false;

	if (unlikely(status)) {
		if (status != RESULT_LOST)
			swr_completer_fail(conn, status);
		return;
	}
	if (req->psn_unacked + 1 == swr_reads_oldest_end(&req->reads)) {
		split = req->reads.splits;
		req->reads.splits -= split;
		req->reads.first++;
		req->reads.count--;
	}
	swr_completer_progress(conn, now, 1);
	if (unlikely(split) && (pkt->op.flags & SWR_LAST))
		swr_recovery_split_answered(conn);
}

static void fail_for_nak(struct swr_conn *conn, enum swroce_wc_status status,
			 enum swroce_reason reason)
{
	swr_host_blame(conn, reason, SWR_OP_ACK, 0);
	swr_completer_fail(conn, status);
}

static noinline void receive_nak(struct swr_conn *conn, u64 now, u8 syndrome)
{
	trace_swroce_nak(conn, syndrome);
	if ((syndrome & SWR_AETH_TYPE) == SWR_AETH_RNR)
		swr_recovery_rnr(conn, now, syndrome & SWR_AETH_CODE);
	else if (syndrome == SWR_NAK_SEQUENCE)
		swr_recovery_gap(conn, now, SWR_CNT_SEQ_NAK);
	else if (syndrome == SWR_NAK_INVALID)
		fail_for_nak(conn, SWROCE_WC_REM_INV_REQ_ERR, SWROCE_REASON_PEER_FOUND_INVALID);
	else if (syndrome == SWR_NAK_ACCESS)
		fail_for_nak(conn, SWROCE_WC_REM_ACCESS_ERR, SWROCE_REASON_PEER_DENIED_ACCESS);
	else if (syndrome == SWR_NAK_OPERATION)
		fail_for_nak(conn, SWROCE_WC_REM_OP_ERR, SWROCE_REASON_PEER_FAILED);
	else
		fail_for_nak(conn, SWROCE_WC_BAD_RESP_ERR, SWROCE_REASON_BAD_RESPONSE);
}

static bool is_nak(const struct swr_pkt *pkt)
{
	return pkt->op.kind == SWR_KIND_ACK && (pkt->syndrome & SWR_AETH_TYPE) != SWR_AETH_ACK;
}

/* A response for a PSN that is not in flight. Before any progress, we have never sent it. */
static noinline void take_stale(struct swr_conn *conn, u64 now, const struct swr_pkt *pkt)
{
	struct swr_requester *req = &conn->req;

	swr_count(conn, SWR_CNT_STALE_RESPONSE);
	swr_gap_duplicate(&req->gap, pkt->psn);
	swr_rtt_duplicate(conn, now);
	if (pkt->op.kind == SWR_KIND_READ_RESP) {
		swr_recovery_duplicate(conn, pkt->psn);
	} else if (req->psn_unacked == req->psn_first) {
		req->psn_wanted = pkt->psn + !is_nak(pkt);
		req->psn_disputed = swr_psn_diff(req->psn_wanted, req->psn_first);
	}
}

/* Returns false if @pkt has to wait for an earlier response. */
static __always_inline bool take(struct swr_conn *conn, u64 now, const struct swr_pkt *pkt,
				 bool placed)
{
	struct swr_requester *req = &conn->req;
	u32 ahead = swr_psn_diff(pkt->psn, req->psn_unacked);
	u32 psn = req->psn_unacked + ahead;
	bool ack = pkt->op.kind == SWR_KIND_ACK && !is_nak(pkt);

	if (unlikely(ahead >= req->psn_new - req->psn_unacked)) {
		take_stale(conn, now, pkt);
		return true;
	}
	/* A NAK comes only with the packet after the lost one, which may be much later. */
	if (unlikely(is_nak(pkt)))
		conn->rtt.timing = false;
	if (unlikely(!acknowledge(conn, now, psn + ack)))
		return conn->state == SWR_STATE_ERR;

	if (ack)
		swr_recovery_acked(conn, now);
	else if (pkt->op.kind == SWR_KIND_ACK)
		receive_nak(conn, now, pkt->syndrome);
	else
		receive_result(conn, now, pkt, placed);
	return true;
}

/*
 * A READ that is asked for again sees newer bytes, and no READ after it may see
 * older ones. So during a repair, only the rest of the same request is any use.
 */
static bool worth_queueing(struct swr_conn *conn, const struct swr_pkt *pkt)
{
	const struct swr_wqe *wqe = oldest(conn);
	u32 psn = conn->req.psn_unacked + swr_psn_diff(pkt->psn, conn->req.psn_unacked);

	if (is_nak(pkt) || pkt->len > swr_mtu(conn))
		return false;
	return !(conn->req.recovering || conn->req.resending) || psn - wqe->psn < wqe->packets;
}

static void await_missing(struct swr_requester *req, u64 now)
{
	req->gap.due = min(req->gap.due, now + req->gap.reo_wnd);
}

static void take_ooo(struct swr_conn *conn, u64 now)
{
	const struct swr_pkt *pkt;

	while (conn->state != SWR_STATE_ERR && (pkt = swr_gap_first(conn, SWR_RESPONSES))) {
		u32 psn = pkt->psn;

		if (!take(conn, now, pkt, false)) {
			await_missing(&conn->req, now);
			return;
		}
		swr_host_ooo_drop(conn, SWR_RESPONSES, psn, psn + 1);
	}
}

void swr_completer_receive(struct swr_conn *conn, u64 now, const struct swr_pkt *pkt, bool placed)
{
	if (unlikely(!take(conn, now, pkt, placed))) {
		if (worth_queueing(conn, pkt))
			swr_gap_queue(conn, SWR_RESPONSES, pkt);
		await_missing(&conn->req, now);
		conn->req.discards = min_t(u32, conn->req.discards,
					   swr_psn_diff(conn->req.psn_new, pkt->psn) - 1);
	} else if (unlikely(conn->req.gap.ooo_queued)) {
		take_ooo(conn, now);
	}
}

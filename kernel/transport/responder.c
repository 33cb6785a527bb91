// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The receiving side of RC: executes each request once, in order. */
#include "transport/parts.h"

/* How long packets are kept for a peer that does not close the gap before them. */
#define OOO_LIFE_NS 1000000000ULL

/* Just under the shortest ACK timeout. */
#define DEAF_PEER_NS 8000000ULL

/* A first request that is early so often is reported. */
#define TIMES_EARLY 3

static void owe(struct swr_responder *rsp, u8 syndrome)
{
	rsp->syndrome = syndrome;
	rsp->ack_pending = true;
}

static enum swr_verdict prepare_read(struct swr_conn *conn, const struct swr_pkt *pkt,
				     struct swr_reply *reply)
{
	struct swroce_sge range = { pkt->va, pkt->dma_len, pkt->rkey };

	if (unlikely(!(conn->attr.access & SWR_ACCESS_REMOTE_READ)))
		return swr_lacks_right(conn, SWR_ACCESS_REMOTE_READ);
	if (unlikely(pkt->dma_len > SWROCE_MAX_MSG_SIZE))
		return swr_invalid(conn, SWROCE_REASON_MESSAGE_TOO_LONG, 0, 0);
	/* The key of an empty access is not looked at (IBA C9-88). */
	if (pkt->dma_len && !swr_host_check(conn, &range, SWR_ACCESS_REMOTE_READ))
		return SWR_DENIED;

	reply->va = pkt->va;
	reply->rkey = pkt->rkey;
	reply->srqn = conn->rsp.srqn;
	reply->length = pkt->dma_len;
	return SWR_ACCEPTED;
}

static enum swr_verdict do_atomic(struct swr_conn *conn, const struct swr_pkt *pkt,
				  struct swr_reply *reply)
{
	bool write = pkt->op.kind == SWR_KIND_ATOMIC_WRITE;
	u32 right = write ? SWR_ACCESS_REMOTE_WRITE : SWR_ACCESS_REMOTE_ATOMIC;
	enum swr_outcome outcome;

	if (!(conn->attr.access & right))
		return swr_lacks_right(conn, right);
	if (pkt->va % sizeof(u64))
		return swr_invalid(conn, SWROCE_REASON_UNALIGNED_ATOMIC, pkt->va % sizeof(u64), 0);
	if (write && pkt->dma_len != sizeof(u64))
		return swr_invalid(conn, SWROCE_REASON_WRONG_LENGTH, sizeof(u64), pkt->dma_len);
	outcome = swr_host_atomic(conn, pkt, &reply->va);
	return outcome ? swr_verdict_of(outcome, SWR_DENIED) : SWR_ACCEPTED;
}

static enum swr_verdict do_flush(struct swr_conn *conn, const struct swr_pkt *pkt)
{
	u32 type = pkt->flush & ~SWR_FLUSH_REGION;

	if (!(conn->attr.access & (SWR_ACCESS_FLUSH_GLOBAL | swr_flush_needs(pkt))))
		return swr_lacks_right(conn, SWR_ACCESS_FLUSH_GLOBAL);
	if (!type || type > (SWR_FLUSH_GLOBAL | SWR_FLUSH_PERSISTENT))
		return swr_invalid(conn, SWROCE_REASON_UNSUPPORTED_FLUSH, pkt->flush, 0);
	return swr_host_flush(conn, pkt) ? SWR_ACCEPTED : SWR_DENIED;
}

/* A request that is answered with more than an ACK. */
static enum swr_verdict receive_rd_atomic(struct swr_conn *conn, const struct swr_pkt *pkt)
{
	u32 most = conn->attr.max_dest_rd_atomic;
	struct swr_reply *reply = NULL;
	enum swr_verdict verdict;

	if (unlikely(conn->rsp.kind))
		return swr_invalid(conn, SWROCE_REASON_BAD_SEQUENCE, 0, 0);
	if (unlikely(conn->attr.strict) ? swr_reply_count_owed(conn) < most : most)
		reply = swr_reply_claim(conn);
	if (unlikely(!reply))
		return swr_invalid(conn, SWROCE_REASON_TOO_MANY_READS,
				   swr_reply_count_owed(conn) + 1, most);

	if (pkt->op.kind == SWR_KIND_READ)
		verdict = prepare_read(conn, pkt, reply);
	else if (pkt->op.kind == SWR_KIND_FLUSH)
		verdict = do_flush(conn, pkt);
	else
		verdict = do_atomic(conn, pkt, reply);
	if (verdict)
		return verdict;

	conn->rsp.msn++;
	swr_reply_queue(conn, reply, pkt->op.kind);
	conn->rsp.psn = reply->psn_end;
	/* The reply acknowledges all that came before. */
	conn->rsp.ack_pending = false;
	conn->rsp.after_rd_atomic = true;
	return SWR_ACCEPTED;
}

static enum swr_verdict receive_message(struct swr_conn *conn, const struct swr_pkt *pkt,
					bool placed)
{
	enum swr_verdict verdict = swr_message_receive(conn, pkt, placed);
	struct swr_responder *rsp = &conn->rsp;

	if (verdict)
		return verdict;

	rsp->psn++;
	rsp->after_rd_atomic = false;
	/* A NAK that has not left yet is out of date now. */
	if (pkt->ack_req || rsp->ack_pending)
		owe(rsp, SWR_ACK_NO_CREDITS);
	return SWR_ACCEPTED;
}

static noinline void refuse(struct swr_conn *conn, const struct swr_pkt *pkt,
			    enum swr_verdict verdict)
{
	struct swr_responder *rsp = &conn->rsp;

	if (verdict != SWR_PAGING)
		swr_host_report_packet(conn, pkt->opcode, pkt->psn, verdict != SWR_NOT_READY);
	if (verdict == SWR_NOT_READY)
		swr_count(conn, SWR_CNT_OUT_OF_BUFFER);
	rsp->nak_sent = true;
	if (verdict <= SWR_NOT_READY) {
		rsp->not_ready = true;
		owe(rsp, SWR_AETH_RNR | conn->attr.min_rnr_timer);
		return;
	}

	rsp->failure = verdict;
	if (verdict == SWR_DENIED)
		owe(rsp, SWR_NAK_ACCESS);
	else if (verdict == SWR_BAD_RECEIVE)
		owe(rsp, SWR_NAK_OPERATION);
	else
		owe(rsp, SWR_NAK_INVALID);
}

static bool is_message(const struct swr_pkt *pkt)
{
	return pkt->op.kind <= SWR_KIND_WRITE;
}

/* A peer that keeps coming back to the same request does not get our answers. */
static void watch_path(struct swr_conn *conn, u64 now, u32 psn)
{
	struct swr_responder *rsp = &conn->rsp;

	if (!rsp->repeated_since || swr_before(rsp->psn_repeated, psn)) {
		rsp->repeated_since = now;
	} else if (now - rsp->repeated_since >= DEAF_PEER_NS &&
		   !swr_host_is_queued(conn, SWR_RESPONSES)) {
		/* Its retries are running out, so from now on each gets another path. */
		rsp->repeated_since = now - DEAF_PEER_NS + DEAF_PEER_NS / 16;
		swr_host_change_path(conn);
	}
	rsp->psn_repeated = psn;
}

/* Whether the two ends may differ on the first PSN. */
static bool awaits_first(const struct swr_responder *rsp)
{
	return rsp->psn == rsp->psn_first && !rsp->msn;
}

static void note_psn(struct swr_conn *conn, const struct swr_pkt *pkt, enum swroce_reason reason)
{
	swr_note_packet(conn, pkt, reason, pkt->psn & SWR_PSN_MASK, conn->rsp.psn & SWR_PSN_MASK);
}

static void receive_duplicate(struct swr_conn *conn, u64 now, const struct swr_pkt *pkt, u32 psn)
{
	swr_count(conn, SWR_CNT_DUPLICATE_REQUEST);
	if (awaits_first(&conn->rsp))
		note_psn(conn, pkt, SWROCE_REASON_PSN_BEHIND);
	conn->rsp.repeated_at = now;
	watch_path(conn, now, psn);
	swr_gap_duplicate(&conn->rsp.gap, psn);
	if (!is_message(pkt)) {
		swr_reply_again(conn, pkt, psn);
	} else if (pkt->ack_req && !conn->rsp.ack_pending) {
		conn->rsp.psn_duplicate = psn;
		owe(&conn->rsp, SWR_ACK_NO_CREDITS);
	}
}

static void receive_early(struct swr_conn *conn, u64 now, const struct swr_pkt *pkt, u32 ahead)
{
	struct swr_responder *rsp = &conn->rsp;
	bool queued;

	swr_count(conn, SWR_CNT_OUT_OF_SEQUENCE);
	if (rsp->not_ready)
		return;

	if (awaits_first(rsp) && (!rsp->times_early || pkt->psn == rsp->psn_early)) {
		rsp->psn_early = pkt->psn;
		if (++rsp->times_early == TIMES_EARLY)
			note_psn(conn, pkt, SWROCE_REASON_PSN_AHEAD);
	}

	queued = ahead < SWR_MAX_WINDOW && swr_gap_queue(conn, SWR_REQUESTS, pkt);
	if (!rsp->nak_sent)
		rsp->gap.due = min(rsp->gap.due, now + (queued ? rsp->gap.reo_wnd : 0));
	else if (queued)
		rsp->gap.due = now + OOO_LIFE_NS;
}

/* The packet that we wait for is lost, or has been for so long that the peer must be gone. */
void swr_responder_expire(struct swr_conn *conn, u64 now)
{
	struct swr_responder *rsp = &conn->rsp;

	if (now < rsp->gap.due)
		return;
	if (rsp->nak_sent) {
		swr_gap_forget(conn, SWR_REQUESTS);
		return;
	}

	owe(rsp, SWR_NAK_SEQUENCE);
	rsp->nak_sent = true;
	rsp->repairing = true;
	swr_gap_report(&rsp->gap, rsp->psn);
	if (rsp->gap.ooo_queued)
		rsp->gap.due = now + OOO_LIFE_NS;
}

/* All packets of an XRC message name the same SRQ. */
static noinline enum swr_verdict select_srq(struct swr_conn *conn, const struct swr_pkt *pkt)
{
	struct swr_responder *rsp = &conn->rsp;

	if ((rsp->kind || rsp->rqe) && pkt->srqn != rsp->srqn)
		return swr_invalid(conn, SWROCE_REASON_BAD_SEQUENCE, 0, 0);
	rsp->srqn = pkt->srqn;
	if (!swr_host_select(conn, pkt->srqn))
		return swr_invalid(conn, SWROCE_REASON_UNKNOWN_SRQ, pkt->srqn, 0);
	return SWR_ACCEPTED;
}

/* Returns whether the packets after @pkt may follow. */
static __always_inline bool execute(struct swr_conn *conn, struct swr_turn *turn,
				    const struct swr_pkt *pkt, bool placed)
{
	struct swr_responder *rsp = &conn->rsp;
	enum swr_verdict verdict;

	/*
	 * Only a fence promises that a READ sees no later write, but programs
	 * forget it. Unless strict, keep to the order as far as this turn allows.
	 */
	if (unlikely(rsp->reply_next != rsp->reply_end) && pkt->op.kind != SWR_KIND_READ &&
	    !conn->attr.strict) {
		swr_reply_run(conn, turn);
		if (conn->state == SWR_STATE_ERR)
			return false;
	}

	rsp->nak_sent = false;
	rsp->not_ready = false;
	verdict = unlikely(conn->attr.xrc) ? select_srq(conn, pkt) : SWR_ACCEPTED;
	if (likely(!verdict))
		verdict = is_message(pkt) ? receive_message(conn, pkt, placed) :
					    receive_rd_atomic(conn, pkt);
	if (unlikely(verdict > SWR_LOST))
		refuse(conn, pkt, verdict);
	return !verdict;
}

/*
 * Executes the queued packets that are now in order. A peer that resends only
 * what was missing learns from our answer how to go on: a NAK says that we have
 * more beyond the next gap, and an ACK that we have nothing.
 */
static bool execute_ooo(struct swr_conn *conn, struct swr_turn *turn, bool asked)
{
	struct swr_responder *rsp = &conn->rsp;
	const struct swr_pkt *pkt;
	bool moved = false;

	while ((pkt = swr_gap_first(conn, SWR_REQUESTS))) {
		s32 ahead = swr_psn_diff(pkt->psn, rsp->psn);

		if (ahead > 0)
			break;
		if (!ahead && !execute(conn, turn, pkt, false))
			return false;
		swr_host_ooo_drop(conn, SWR_REQUESTS, pkt->psn, pkt->psn + 1);
		moved = true;
	}

	if (pkt && rsp->repairing)
		rsp->gap.due = turn->now + (moved || asked ? 0 : OOO_LIFE_NS);
	else if (pkt && moved)
		rsp->gap.due = turn->now + rsp->gap.reo_wnd;
	return pkt;
}

void swr_responder_receive(struct swr_conn *conn, struct swr_turn *turn, const struct swr_pkt *pkt,
			   bool placed)
{
	struct swr_responder *rsp = &conn->rsp;
	s32 ahead = swr_psn_diff(pkt->psn, rsp->psn);
	bool accepted;

	if (unlikely(ahead < 0)) {
		receive_duplicate(conn, turn->now, pkt, rsp->psn + ahead);
		return;
	}
	if (unlikely(ahead)) {
		receive_early(conn, turn->now, pkt, ahead);
		return;
	}

	accepted = execute(conn, turn, pkt, placed);
	if (likely(rsp->gap.due == SWR_NEVER && !rsp->repairing))
		return;
	if (!accepted || !execute_ooo(conn, turn, pkt->ack_req)) {
		swr_gap_forget(conn, SWR_REQUESTS);
		rsp->repairing = false;
	}
}

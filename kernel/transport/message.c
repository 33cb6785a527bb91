// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Delivery of SEND and WRITE packets that arrive in order, for RC and UC alike. */
#include "transport/parts.h"

bool swr_message_take_recv(struct swr_conn *conn)
{
	if (!conn->rsp.rqe)
		conn->rsp.rqe = swr_host_take_recv(conn);
	return conn->rsp.rqe;
}

static void release_recv(struct swr_conn *conn, struct swroce_cqe *cqe, bool solicited)
{
	cqe->wr_id = conn->rsp.rqe->wr_id;
	conn->rsp.rqe = NULL;
	swr_host_complete_recv(conn, cqe, solicited);
}

/* Completes the receive in hand for the message that @pkt ends. */
void swr_message_complete(struct swr_conn *conn, const struct swr_pkt *pkt, struct swroce_cqe *cqe)
{
	cqe->opcode = pkt->op.kind == SWR_KIND_SEND ? SWROCE_WC_RECV : SWROCE_WC_RECV_WRITE_IMM;
	if (pkt->op.flags & SWR_HAS_IMM) {
		cqe->flags |= SWROCE_WC_WITH_IMM;
		cqe->imm_data = cpu_to_be32(pkt->imm);
	} else if (pkt->op.flags & SWR_HAS_IETH) {
		cqe->flags |= SWROCE_WC_WITH_INV;
		cqe->invalidated_rkey = pkt->imm;
	}
	release_recv(conn, cqe, pkt->solicited);
}

/* Unless it is a flush, the host has been told the cause. */
void swr_message_fail(struct swr_conn *conn, enum swroce_wc_status status)
{
	struct swroce_cqe cqe = { .status = status, .opcode = SWROCE_WC_RECV };

	release_recv(conn, &cqe, false);
}

void swr_message_flush(struct swr_conn *conn, struct swr_turn *turn)
{
	if (conn->attr.shared_rq)
		return;
	for (; turn->replies && swr_message_take_recv(conn); turn->replies--)
		swr_message_fail(conn, SWROCE_WC_FLUSH_ERR);
}

static bool may_follow(const struct swr_conn *conn, const struct swr_pkt *pkt)
{
	return conn->rsp.kind == (pkt->op.flags & SWR_FIRST ? SWR_KIND_UNKNOWN : pkt->op.kind);
}

/* Whether @pkt may follow the packet before it, and is as long as its place demands. */
static bool well_placed(const struct swr_conn *conn, const struct swr_pkt *pkt)
{
	if (!may_follow(conn, pkt))
		return false;
	if (!(pkt->op.flags & SWR_LAST))
		return pkt->len == swr_mtu(conn);
	return pkt->len <= swr_mtu(conn) && (pkt->len || (pkt->op.flags & SWR_FIRST));
}

static noinline enum swr_verdict misplaced(struct swr_conn *conn, const struct swr_pkt *pkt)
{
	if (!may_follow(conn, pkt) || !pkt->len)
		return swr_invalid(conn, SWROCE_REASON_BAD_SEQUENCE, 0, 0);
	swr_blame_mtu(conn, pkt->len);
	return SWR_INVALID;
}

static enum swr_verdict not_ready(struct swr_conn *conn)
{
	swr_host_blame(conn, SWROCE_REASON_NO_RECEIVE, 0, 0);
	return SWR_NOT_READY;
}

static bool fits(const struct swr_responder *rsp, const struct swr_pkt *pkt)
{
	return pkt->len <= rsp->rqe->length - rsp->received;
}

/*
 * Whether @pkt, which may be corrupt, looks like the next part of a SEND, and
 * where it goes. Holding our own next receive early changes nothing that the
 * application sees; taking one from an SRQ would.
 */
bool swr_message_target(struct swr_conn *conn, const struct swr_pkt *pkt, struct swr_span *to)
{
	struct swr_responder *rsp = &conn->rsp;

	if (conn->attr.type == SWR_QP_UD || swr_psn_diff(pkt->psn, rsp->psn) ||
	    !well_placed(conn, pkt))
		return false;
	/* A READ before this SEND may be of the very same bytes. */
	if (rsp->reply_next != rsp->reply_end)
		return false;
	if (!rsp->rqe && (conn->attr.shared_rq || !swr_message_take_recv(conn)))
		return false;
	if (unlikely(rsp->parked) || !swr_select(conn, rsp->srqn) ||
	    (conn->attr.xrc && pkt->srqn != rsp->srqn))
		return false;

	*to = swr_recv_span(rsp->rqe, rsp->received);
	return !rsp->rqe->status && fits(rsp, pkt);
}

static struct swr_span write_span(const struct swr_responder *rsp)
{
	return (struct swr_span){
		.sge = &rsp->target,
		.count = 1,
		.offset = rsp->received,
		.access = SWR_ACCESS_REMOTE_WRITE,
	};
}

/* As many whole packets as are sure to fit, unless a loss is being repaired. */
bool swr_message_expect(struct swr_conn *conn, struct swr_middles *middles)
{
	struct swr_responder *rsp = &conn->rsp;
	u32 room;

	if (!rsp->kind || rsp->nak_sent || rsp->repairing || rsp->gap.due != SWR_NEVER ||
	    rsp->reply_next != rsp->reply_end || rsp->parked || !swr_select(conn, rsp->srqn))
		return false;

	middles->copy_before_verify = rsp->kind == SWR_KIND_SEND;
	if (middles->copy_before_verify) {
		middles->to = swr_recv_span(rsp->rqe, rsp->received);
		room = rsp->rqe->length - rsp->received;
	} else {
		middles->to = write_span(rsp);
		room = rsp->target.length - rsp->received - 1;
	}
	middles->psn = rsp->psn;
	middles->packets = room >> conn->attr.mtu_shift;
	middles->srqn = rsp->srqn;
	middles->opcode = conn->service |
			  (rsp->kind == SWR_KIND_SEND ? SWR_OP_SEND_MIDDLE : SWR_OP_WRITE_MIDDLE);
	return middles->packets;
}

static enum swr_verdict place(struct swr_conn *conn, const struct swr_pkt *pkt,
			      const struct swr_span *to, enum swr_verdict on_fault)
{
	enum swr_outcome outcome = swr_host_place(conn, pkt, to, true);

	if (likely(outcome == SWR_DONE))
		return SWR_ACCEPTED;
	return swr_verdict_of(outcome, on_fault);
}

static enum swr_verdict place_send(struct swr_conn *conn, const struct swr_pkt *pkt)
{
	struct swr_responder *rsp = &conn->rsp;
	enum swr_verdict verdict;
	struct swr_span to;

	if (!swr_message_take_recv(conn))
		return not_ready(conn);
	if (rsp->rqe->status) {
		swr_host_blame(conn, SWROCE_REASON_MALFORMED_REQUEST, 0, 0);
		swr_message_fail(conn, rsp->rqe->status);
		return SWR_BAD_RECEIVE;
	}
	if (!fits(rsp, pkt)) {
		swr_host_blame(conn, SWROCE_REASON_RECEIVE_TOO_SHORT, rsp->received + pkt->len,
			       rsp->rqe->length);
		swr_message_fail(conn, SWROCE_WC_LOC_LEN_ERR);
		return SWR_TOO_LONG;
	}

	to = swr_recv_span(rsp->rqe, rsp->received);
	verdict = place(conn, pkt, &to, SWR_BAD_RECEIVE);
	if (verdict == SWR_BAD_RECEIVE)
		swr_message_fail(conn, SWROCE_WC_LOC_PROT_ERR);
	return verdict;
}

static enum swr_verdict place_write(struct swr_conn *conn, const struct swr_pkt *pkt)
{
	struct swr_responder *rsp = &conn->rsp;
	struct swr_span to = write_span(rsp);
	u32 left;

	if (pkt->op.flags & SWR_FIRST) {
		if (unlikely(!(conn->attr.access & SWR_ACCESS_REMOTE_WRITE)))
			return swr_lacks_right(conn, SWR_ACCESS_REMOTE_WRITE);
		if (unlikely(pkt->dma_len > SWROCE_MAX_MSG_SIZE))
			return swr_invalid(conn, SWROCE_REASON_MESSAGE_TOO_LONG, 0, 0);
		rsp->target = (struct swroce_sge){ pkt->va, pkt->dma_len, pkt->rkey };
	}

	left = rsp->target.length - rsp->received;
	if (unlikely(pkt->op.flags & SWR_LAST ? pkt->len != left : pkt->len >= left))
		return swr_invalid(conn, SWROCE_REASON_WRONG_LENGTH, pkt->len, left);
	/* A WRITE that is not granted whole must not begin. */
	if ((pkt->op.flags & SWR_ONLY) == SWR_FIRST &&
	    !swr_host_check(conn, &rsp->target, SWR_ACCESS_REMOTE_WRITE))
		return SWR_DENIED;
	if ((pkt->op.flags & SWR_HAS_IMM) && !swr_message_take_recv(conn))
		return not_ready(conn);

	return place(conn, pkt, &to, SWR_DENIED);
}

/* Unless it is accepted, the message stands where it stood. A refusal has its cause. */
enum swr_verdict swr_message_receive(struct swr_conn *conn, const struct swr_pkt *pkt, bool placed)
{
	struct swr_responder *rsp = &conn->rsp;
	enum swr_verdict verdict;

	if (placed)
		verdict = SWR_ACCEPTED;
	else if (!well_placed(conn, pkt))
		verdict = misplaced(conn, pkt);
	else if (pkt->op.kind == SWR_KIND_SEND)
		verdict = place_send(conn, pkt);
	else
		verdict = place_write(conn, pkt);
	if (unlikely(verdict))
		return verdict;

	if (!(pkt->op.flags & SWR_LAST)) {
		rsp->kind = pkt->op.kind;
		rsp->received += pkt->len;
		return SWR_ACCEPTED;
	}

	if ((pkt->op.flags & SWR_HAS_IETH) && !swr_host_invalidate(conn, pkt->imm))
		return SWR_DENIED;
	if (pkt->op.kind == SWR_KIND_SEND || (pkt->op.flags & SWR_HAS_IMM)) {
		struct swroce_cqe cqe = {
			.byte_len = rsp->received + pkt->len,
			.src_qp = conn->attr.dest_qpn,
		};

		swr_message_complete(conn, pkt, &cqe);
	}
	rsp->kind = SWR_KIND_UNKNOWN;
	rsp->received = 0;
	rsp->msn++;
	return SWR_ACCEPTED;
}

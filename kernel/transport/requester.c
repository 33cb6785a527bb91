// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The sending side: work requests in, bursts out. */
#include "transport/parts.h"

#define MESSAGE(kind, end...) {						\
	[0]		= SWR_OP_##kind##_MIDDLE,			\
	[SWR_FIRST]	= SWR_OP_##kind##_FIRST,			\
	[SWR_LAST]	= SWR_OP_##kind##_LAST##end,			\
	[SWR_ONLY]	= SWR_OP_##kind##_ONLY##end,			\
}

#define SINGLE(op) { [SWR_ONLY] = SWR_OP_##op }

const struct swr_request_type swr_request_types[SWR_NR_WR_OPCODES] = {
	[SWROCE_WR_WRITE]	= { MESSAGE(WRITE), SWR_ANSWER_ACK, SWROCE_WC_WRITE },
	[SWROCE_WR_WRITE_IMM]	= { MESSAGE(WRITE, _IMM), SWR_ANSWER_ACK, SWROCE_WC_WRITE },
	[SWROCE_WR_SEND]	= { MESSAGE(SEND), SWR_ANSWER_ACK, SWROCE_WC_SEND },
	[SWROCE_WR_SEND_IMM]	= { MESSAGE(SEND, _IMM), SWR_ANSWER_ACK, SWROCE_WC_SEND },
	[SWROCE_WR_SEND_INV]	= { MESSAGE(SEND, _INV), SWR_ANSWER_ACK, SWROCE_WC_SEND },
	[SWROCE_WR_READ]	= { SINGLE(READ), SWR_ANSWER_DATA, SWROCE_WC_READ },
	[SWROCE_WR_CMP_SWAP]	= { SINGLE(CMP_SWAP), SWR_ANSWER_ORIGINAL, SWROCE_WC_CMP_SWAP },
	[SWROCE_WR_FETCH_ADD]	= { SINGLE(FETCH_ADD), SWR_ANSWER_ORIGINAL, SWROCE_WC_FETCH_ADD },
	[SWROCE_WR_FLUSH]	= { SINGLE(FLUSH), SWR_ANSWER_EMPTY, SWROCE_WC_FLUSH },
	[SWROCE_WR_ATOMIC_WRITE] = { SINGLE(ATOMIC_WRITE), SWR_ANSWER_EMPTY,
				     SWROCE_WC_ATOMIC_WRITE },
	[SWROCE_WR_LOCAL_INV]	= { .wc_opcode = SWROCE_WC_LOCAL_INV },
	[SWROCE_WR_BIND_MW]	= { .wc_opcode = SWROCE_WC_BIND_MW },
	[SWR_WR_REG_MR]		= { .wc_opcode = SWR_WC_REG_MR },
};

/* A Q_Key with this bit set asks for the QP's own (IBA C10-15). */
#define QKEY_USE_OWN 0x80000000U

static bool fenced(const struct swr_requester *req, const struct swr_wqe *wqe)
{
	if (!(wqe->wr.flags & SWROCE_SEND_FENCE))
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

	if (conn->state != SWR_STATE_RTS || fenced(req, wqe))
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
	else if (answer == SWR_ANSWER_ACK || answer == SWR_ANSWER_DATA)
		wqe->packets = swr_packet_count(wqe->length, conn->attr.mtu_shift);
	else
		wqe->packets = 1;
	return true;
}

static u32 window_room(const struct swr_requester *req)
{
	return SWR_WINDOW - (req->psn_next - req->psn_unacked);
}

static void advance(struct swr_conn *conn, u32 psns)
{
	struct swr_requester *req = &conn->req;

	req->psn_next += psns;
	if (swr_before(req->psn_new, req->psn_next))
		req->psn_new = req->psn_next;
	if (conn->attr.type != SWR_QP_RC)
		req->psn_unacked = req->psn_next;
}

static u32 transmit(struct swr_conn *conn, struct swr_turn *turn, struct swr_wqe *wqe,
		    struct swr_burst *burst)
{
	u32 taken;

	burst->wqe = wqe;
	if (conn->attr.type == SWR_QP_RC) {
		burst->wants_acks = true;
		/* Whether or not the host has room: a link that never has any must time out. */
		swr_recovery_sending(conn, turn->now);
	}
	taken = swr_host_send(conn, burst);
	turn->requests -= taken;
	wqe->status = burst->status;
	return taken;
}

static void address_message(const struct swr_conn *conn, const struct swr_wqe *wqe,
			    struct swr_pkt *pkt)
{
	const struct swroce_send_wqe *wr = &wqe->wr;

	pkt->imm = wr->opcode == SWROCE_WR_SEND_INV ? wr->invalidate_rkey :
						      be32_to_cpu(wr->imm_data);
	if (conn->attr.type == SWR_QP_UD) {
		pkt->qpn = wr->ud.qpn;
		pkt->qkey = wr->ud.qkey & QKEY_USE_OWN ? conn->attr.qkey : wr->ud.qkey;
		pkt->src_qpn = conn->attr.qpn;
	} else {
		pkt->va = wr->rdma.addr;
		pkt->rkey = wr->rdma.rkey;
		pkt->dma_len = wqe->length;
	}
}

/* Sends more of a SEND or WRITE. Returns false if that is all for now. */
static bool send_message(struct swr_conn *conn, struct swr_turn *turn, struct swr_wqe *wqe)
{
	struct swr_requester *req = &conn->req;
	u32 room = window_room(req), taken;
	struct swr_burst burst;

	if (!room)
		return false;

	swr_burst_init(&burst, conn, swr_request_types[wqe->wr.opcode].operations, wqe->psn);
	address_message(conn, wqe, &burst.pkt);
	burst.length = wqe->length;
	burst.first = req->psn_next - wqe->psn;
	burst.count = min3(wqe->packets - burst.first, room, turn->requests);
	burst.solicited = (wqe->wr.flags & SWROCE_SEND_SOLICITED) &&
			  wqe->wr.opcode != SWROCE_WR_WRITE;
	/*
	 * After a loss, learn soon how far the peer has got. The oldest packet
	 * asks by itself: a slow link may never take the end of a longer burst.
	 */
	burst.ack_at_end = req->resending;
	if (unlikely(req->resending) && req->psn_next == req->psn_unacked)
		burst.count = 1;

	burst.source.offset = burst.first << burst.mtu_shift;
	if (wqe->wr.flags & SWROCE_SEND_INLINE) {
		burst.source.bytes = (const u8 *)wqe->sge;
	} else {
		burst.source.sge = wqe->sge;
		burst.source.count = wqe->wr.count;
	}

	taken = transmit(conn, turn, wqe, &burst);
	advance(conn, taken);
	return taken == burst.count;
}

/* Fills in the request for the responses from number @done up to @end. */
static void address_query(const struct swr_conn *conn, const struct swr_wqe *wqe, u32 done, u32 end,
			  struct swr_pkt *pkt)
{
	const struct swroce_send_wqe *wr = &wqe->wr;
	u32 offset = done << conn->attr.mtu_shift;

	pkt->va = wr->rdma.addr + offset;
	pkt->rkey = wr->rdma.rkey;
	switch (wr->opcode) {
	case SWROCE_WR_READ:
		pkt->dma_len = min(wqe->length - offset, (end - done) << conn->attr.mtu_shift);
		break;
	case SWROCE_WR_CMP_SWAP:
		pkt->value = wr->rdma.swap;
		pkt->compare = wr->rdma.compare_add;
		break;
	case SWROCE_WR_FETCH_ADD:
		pkt->value = wr->rdma.compare_add;
		pkt->compare = 0;
		break;
	case SWROCE_WR_ATOMIC_WRITE:
		pkt->value = wr->rdma.swap;
		pkt->dma_len = sizeof(pkt->value);
		break;
	default:
		pkt->dma_len = wr->flush.length;
		pkt->flush = wr->flush.type | (wr->flush.level ? SWR_FLUSH_REGION : 0);
	}
}

/*
 * Sends a request that is answered with more than an ACK. Nothing paces READ
 * responses but the requests for them, so a long READ goes out as several,
 * each within the window. Their borders are fixed, because a resend must not
 * reach past the request that the responder remembers.
 */
static bool send_query(struct swr_conn *conn, struct swr_turn *turn, struct swr_wqe *wqe)
{
	struct swr_requester *req = &conn->req;
	u32 done = req->psn_next - wqe->psn;
	u32 end = min(wqe->packets, done - done % SWR_READ_CHUNK + SWR_READ_CHUNK);
	bool fresh = req->psn_next == req->psn_new;
	struct swr_burst burst;

	if (end - done > window_room(req))
		return false;
	if (fresh && req->reads && req->reads >= conn->attr.max_rd_atomic)
		return false;

	swr_burst_init(&burst, conn, swr_request_types[wqe->wr.opcode].operations, req->psn_next);
	address_query(conn, wqe, done, end, &burst.pkt);
	if (!transmit(conn, turn, wqe, &burst))
		return false;

	req->reads += fresh;
	advance(conn, end - done);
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
		more = send_query(conn, turn, wqe);

	if (req->psn_next - wqe->psn == wqe->packets)
		req->next++;
	return more;
}

void swr_requester_run(struct swr_conn *conn, struct swr_turn *turn)
{
	struct swr_requester *req = &conn->req;
	bool more = req->rnr_deadline == SWR_NEVER;

	while (more && turn->requests) {
		struct swr_wqe *wqe = swr_host_send_wqe(conn, req->next);
		bool oldest = req->next == req->head;

		if (!wqe)
			break;
		more = step(conn, turn, wqe);
		if (oldest)
			swr_completer_retire(conn);
	}
}

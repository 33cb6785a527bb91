// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The receiving side of UC and UD, where what does not fit is dropped. Nobody
 * would send a packet again that meets an absent page, so that one waits.
 */
#include "transport/parts.h"

/* The receive stays in hand for the next message. */
static void abandon_message(struct swr_responder *rsp)
{
	rsp->kind = SWR_KIND_UNKNOWN;
	rsp->received = 0;
}

/* Returns false, as does receive_ud(), if a page is absent. */
static bool receive_uc(struct swr_conn *conn, const struct swr_pkt *pkt, bool placed)
{
	bool in_order = !swr_psn_diff(pkt->psn, conn->rsp.psn);
	struct swr_responder *rsp = &conn->rsp;
	enum swr_verdict verdict;

	/* Any first packet starts afresh, whatever its PSN. */
	if (pkt->op.flags & SWR_FIRST) {
		abandon_message(rsp);
	} else if (!in_order || !rsp->kind) {
		swr_count(conn, SWR_CNT_OUT_OF_SEQUENCE);
		abandon_message(rsp);
		return true;
	}

	verdict = swr_message_receive(conn, pkt, placed);
	if (unlikely(verdict == SWR_PAGING))
		return false;
	rsp->psn = pkt->psn + 1;
	if (likely(!verdict))
		return true;

	abandon_message(rsp);
	if (verdict == SWR_LOST)
		return true;

	swr_host_report_packet(conn, pkt->opcode, pkt->psn, verdict >= SWR_TOO_LONG);
	if (verdict >= SWR_TOO_LONG)
		swr_conn_fail(conn, SWR_STATE_ERR);
	else if (verdict == SWR_NOT_READY)
		swr_count(conn, SWR_CNT_OUT_OF_BUFFER);
	else
		swr_count(conn, SWR_CNT_RX_UC_REFUSED);
	return true;
}

static void fail_datagram(struct swr_conn *conn, const struct swr_pkt *pkt,
			  enum swroce_wc_status status)
{
	swr_message_fail(conn, status);
	/* Anyone can send a datagram that is too long. That must not end the QP. */
	swr_host_report_packet(conn, pkt->opcode, pkt->psn, status != SWROCE_WC_LOC_LEN_ERR);
	if (status != SWROCE_WC_LOC_LEN_ERR)
		swr_conn_fail(conn, SWR_STATE_ERR);
}

static bool place_datagram(struct swr_conn *conn, const struct swr_pkt *pkt)
{
	struct swroce_cqe cqe = { .byte_len = SWR_GRH_LEN + pkt->len, .src_qp = pkt->src_qpn };
	const struct swr_rqe *rqe = conn->rsp.rqe;
	struct swr_span grh = swr_recv_span(rqe, 0), data = swr_recv_span(rqe, SWR_GRH_LEN);
	enum swr_outcome outcome;

	if (rqe->status) {
		swr_host_blame(conn, SWROCE_REASON_MALFORMED_REQUEST, 0, 0);
		fail_datagram(conn, pkt, rqe->status);
		return true;
	}
	if (cqe.byte_len > rqe->length) {
		swr_host_blame(conn, SWROCE_REASON_RECEIVE_TOO_SHORT, cqe.byte_len, rqe->length);
		fail_datagram(conn, pkt, SWROCE_WC_LOC_LEN_ERR);
		return true;
	}

	outcome = swr_host_place_grh(conn, pkt, &grh, &cqe) ?:
		  swr_host_place(conn, pkt, &data, true);
	if (likely(outcome == SWR_DONE))
		swr_message_complete(conn, pkt, &cqe);
	else if (outcome != SWR_ABSENT)
		fail_datagram(conn, pkt, SWROCE_WC_LOC_PROT_ERR);
	return outcome != SWR_ABSENT;
}

static bool receive_ud(struct swr_conn *conn, const struct swr_pkt *pkt)
{
	if (pkt->qkey != conn->attr.qkey) {
		swr_count(conn, SWR_CNT_RX_BAD_QKEY);
		swr_note_packet(conn, pkt, SWROCE_REASON_WRONG_QKEY, pkt->qkey, conn->attr.qkey);
	} else if (pkt->len > swr_mtu(conn)) {
		swr_count(conn, SWR_CNT_RX_MALFORMED);
		swr_note_packet(conn, pkt, SWROCE_REASON_SENDER_MTU_LARGER, pkt->len,
				swr_mtu(conn));
	} else if (!swr_message_take_recv(conn)) {
		swr_count(conn, SWR_CNT_OUT_OF_BUFFER);
		swr_note_packet(conn, pkt, SWROCE_REASON_NO_RECEIVE, 0, 0);
	} else {
		return place_datagram(conn, pkt);
	}
	return true;
}

static bool receive(struct swr_conn *conn, const struct swr_pkt *pkt, bool placed)
{
	return conn->attr.type == SWR_QP_UD ? receive_ud(conn, pkt) : receive_uc(conn, pkt, placed);
}

void swr_unreliable_receive(struct swr_conn *conn, const struct swr_pkt *pkt, bool placed)
{
	if (unlikely(conn->rsp.parked || !receive(conn, pkt, placed)))
		conn->rsp.parked |= swr_host_park(conn, pkt);
}

/* Delivers the packets that wait, up to the next absent page. A QP in error drops them. */
void swr_unreliable_resume(struct swr_conn *conn)
{
	while (conn->rsp.parked) {
		const struct swr_pkt *pkt = swr_host_ooo_first(conn, SWR_REQUESTS);

		if (!pkt)
			conn->rsp.parked = false;
		else if (conn->state == SWR_STATE_ERR || receive(conn, pkt, false))
			swr_host_unpark(conn);
		else
			return;
	}
}

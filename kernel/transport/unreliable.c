// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The receiving side of UC and UD, where what does not fit is dropped. */
#include "transport/parts.h"

/* The receive stays in hand for the next message. */
static void abandon_message(struct swr_responder *rsp)
{
	rsp->kind = SWR_KIND_UNKNOWN;
	rsp->received = 0;
}

void swr_uc_receive(struct swr_conn *conn, const struct swr_pkt *pkt, bool placed)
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
		return;
	}

	rsp->psn = pkt->psn + 1;
	verdict = swr_message_receive(conn, pkt, placed);
	if (likely(!verdict))
		return;

	abandon_message(rsp);
	if (verdict == SWR_LOST)
		return;

	swr_host_report_packet(conn, pkt->opcode, pkt->psn, verdict >= SWR_TOO_LONG);
	if (verdict >= SWR_TOO_LONG)
		swr_conn_fail(conn, SWR_STATE_ERR);
	else if (verdict == SWR_NOT_READY)
		swr_count(conn, SWR_CNT_OUT_OF_BUFFER);
	else
		swr_count(conn, SWR_CNT_RX_UC_REFUSED);
}

static enum swroce_wc_status place_datagram(struct swr_conn *conn, const struct swr_pkt *pkt,
					    struct swroce_cqe *cqe)
{
	const struct swr_rqe *rqe = conn->rsp.rqe;
	struct swr_span grh = swr_recv_span(rqe, 0), data = swr_recv_span(rqe, SWR_GRH_LEN);

	if (rqe->status) {
		swr_host_blame(conn, SWROCE_REASON_MALFORMED_REQUEST, 0, 0);
		return rqe->status;
	}
	if (cqe->byte_len > rqe->length) {
		swr_host_blame(conn, SWROCE_REASON_RECEIVE_TOO_SHORT, cqe->byte_len, rqe->length);
		return SWROCE_WC_LOC_LEN_ERR;
	}
	if (!swr_host_place_grh(conn, &grh, cqe) ||
	    swr_host_place(conn, pkt, &data, true) != SWR_DONE)
		return SWROCE_WC_LOC_PROT_ERR;
	return SWROCE_WC_SUCCESS;
}

void swr_ud_receive(struct swr_conn *conn, const struct swr_pkt *pkt)
{
	struct swroce_cqe cqe = { .byte_len = SWR_GRH_LEN + pkt->len, .src_qp = pkt->src_qpn };
	enum swroce_wc_status status;

	if (pkt->qkey != conn->attr.qkey) {
		swr_count(conn, SWR_CNT_RX_BAD_QKEY);
		swr_note_packet(conn, pkt, SWROCE_REASON_WRONG_QKEY, pkt->qkey, conn->attr.qkey);
		return;
	}
	if (pkt->len > swr_mtu(conn)) {
		swr_count(conn, SWR_CNT_RX_MALFORMED);
		swr_note_packet(conn, pkt, SWROCE_REASON_SENDER_MTU_LARGER, pkt->len,
				swr_mtu(conn));
		return;
	}
	if (!swr_message_take_recv(conn)) {
		swr_count(conn, SWR_CNT_OUT_OF_BUFFER);
		swr_note_packet(conn, pkt, SWROCE_REASON_NO_RECEIVE, 0, 0);
		return;
	}

	status = place_datagram(conn, pkt, &cqe);
	if (likely(!status)) {
		swr_message_complete(conn, pkt, &cqe);
		return;
	}

	swr_message_fail(conn, status);
	/* Anyone can send a datagram that is too long. That must not end the QP. */
	swr_host_report_packet(conn, pkt->opcode, pkt->psn, status != SWROCE_WC_LOC_LEN_ERR);
	if (status != SWROCE_WC_LOC_LEN_ERR)
		swr_conn_fail(conn, SWR_STATE_ERR);
}

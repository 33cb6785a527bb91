// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The packets of a work request. */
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
	[SWROCE_WR_READ]	= { SINGLE(READ), SWR_ANSWER_READ_RESP, SWROCE_WC_READ },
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
		pkt->srqn = wr->rdma.srqn;
	}
}

/* Up to @count packets of a SEND or WRITE, from @psn on. */
void swr_request_message(struct swr_burst *burst, const struct swr_conn *conn,
			 const struct swr_wqe *wqe, u32 psn, u32 count)
{
	swr_burst_init(burst, conn, SWR_BURST_REQUEST,
		       swr_request_types[wqe->wr.opcode].operations, wqe->psn);
	address_message(conn, wqe, &burst->pkt);
	burst->wqe = wqe;
	burst->length = wqe->length;
	burst->first = psn - wqe->psn;
	burst->count = min(wqe->packets - burst->first, count);
	burst->solicited = (wqe->wr.flags & SWROCE_SEND_SOLICITED) &&
			   wqe->wr.opcode != SWROCE_WR_WRITE;

	burst->source.offset = burst->first << burst->mtu_shift;
	if (wqe->wr.flags & SWROCE_SEND_INLINE) {
		burst->source.bytes = (const u8 *)wqe->sge;
	} else {
		burst->source.sge = wqe->sge;
		burst->source.count = wqe->wr.count;
	}
}

/* Fills in the request for the responses from number @done up to @end. */
static void address_rd_atomic(const struct swr_conn *conn, const struct swr_wqe *wqe, u32 done,
			      u32 end, struct swr_pkt *pkt)
{
	const struct swroce_send_wqe *wr = &wqe->wr;
	u32 offset = done << conn->attr.mtu_shift;

	pkt->va = wr->rdma.addr + offset;
	pkt->rkey = wr->rdma.rkey;
	pkt->srqn = wr->rdma.srqn;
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

/* The one packet that asks for @count responses, from @psn on. */
void swr_request_rd_atomic(struct swr_burst *burst, const struct swr_conn *conn,
			   const struct swr_wqe *wqe, u32 psn, u32 count)
{
	swr_burst_init(burst, conn, SWR_BURST_REQUEST,
		       swr_request_types[wqe->wr.opcode].operations, psn);
	address_rd_atomic(conn, wqe, psn - wqe->psn, psn - wqe->psn + count, &burst->pkt);
	burst->wqe = wqe;
	burst->ack_at_end = true;
}

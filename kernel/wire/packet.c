// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "wire/packet.h"

static void parse_extensions(struct swr_pkt *pkt, const u8 *p)
{
	u32 flags = pkt->op.flags;

	if (flags & SWR_HAS_XRCETH) {
		pkt->srqn = get_unaligned_be32(p) & SWR_QPN_MASK;
		p += SWR_XRCETH_LEN;
	}
	if (flags & SWR_HAS_DETH) {
		pkt->qkey = get_unaligned_be32(p);
		pkt->src_qpn = get_unaligned_be32(p + 4) & SWR_QPN_MASK;
		p += 8;
	}
	if (flags & SWR_HAS_FETH) {
		pkt->flush = p[3] & (SWR_FLUSH_TYPE | SWR_FLUSH_LEVEL);
		p += 4;
	}
	if (flags & SWR_HAS_RETH) {
		pkt->va = get_unaligned_be64(p);
		pkt->rkey = get_unaligned_be32(p + 8);
		pkt->dma_len = get_unaligned_be32(p + 12);
		p += 16;
	}
	if (flags & SWR_HAS_ATOMIC) {
		pkt->va = get_unaligned_be64(p);
		pkt->rkey = get_unaligned_be32(p + 8);
		pkt->value = get_unaligned_be64(p + 12);
		pkt->compare = get_unaligned_be64(p + 20);
	}
	if (flags & SWR_HAS_AETH) {
		pkt->syndrome = p[0];
		pkt->msn = get_unaligned_be32(p) & SWR_PSN_MASK;
		p += 4;
	}
	if (flags & SWR_HAS_ORIGINAL)
		pkt->value = get_unaligned_be64(p);
	if (flags & (SWR_HAS_IMM | SWR_HAS_IETH))
		pkt->imm = get_unaligned_be32(p);
	if (flags & SWR_HAS_VALUE)
		memcpy(&pkt->value, p, sizeof(pkt->value));
}

/**
 * swr_pkt_parse() - check the form of a packet and read its headers
 * @pkt: the result
 * @header: the first SWR_MAX_HEADER_LEN bytes, or all of a shorter packet
 * @size: the length from the BTH to the ICRC, both included
 *
 * Whatever is not plainly the next middle packet of a message comes through here.
 *
 * Return: false if the packet is malformed.
 */
bool swr_pkt_parse(struct swr_pkt *pkt, const u8 *header, u32 size)
{
	u32 overhead, last_word;

	if (size < SWR_BTH_LEN + SWR_ICRC_LEN || size % 4 || (header[1] & SWR_BTH_VERSION))
		return false;

	swr_pkt_set_opcode(pkt, header[0]);
	overhead = pkt->op.header_len + (header[1] >> SWR_BTH_PAD_SHIFT & 3) + SWR_ICRC_LEN;
	if (pkt->op.kind == SWR_KIND_UNKNOWN || size < overhead)
		return false;

	pkt->len = size - overhead;
	if (pkt->len > (pkt->op.flags & SWR_HAS_PAYLOAD ? SWR_MAX_MTU : 0))
		return false;

	last_word = get_unaligned_be32(header + 8);
	pkt->solicited = header[1] & SWR_BTH_SOLICITED;
	pkt->pkey = get_unaligned_be16(header + 2);
	pkt->qpn = get_unaligned_be32(header + 4) & SWR_QPN_MASK;
	pkt->ack_req = last_word & SWR_BTH_ACK_REQ;
	pkt->psn = last_word & SWR_PSN_MASK;
	if (pkt->op.header_len > SWR_BTH_LEN)
		parse_extensions(pkt, header + SWR_BTH_LEN);
	return true;
}

void swr_pkt_build_extensions(const struct swr_pkt *pkt, u8 *p)
{
	u32 flags = pkt->op.flags;

	if (flags & SWR_HAS_XRCETH) {
		put_unaligned_be32(pkt->srqn & SWR_QPN_MASK, p);
		p += SWR_XRCETH_LEN;
	}
	if (flags & SWR_HAS_DETH) {
		put_unaligned_be32(pkt->qkey, p);
		put_unaligned_be32(pkt->src_qpn & SWR_QPN_MASK, p + 4);
		p += 8;
	}
	if (flags & SWR_HAS_FETH) {
		put_unaligned_be32(pkt->flush, p);
		p += 4;
	}
	if (flags & SWR_HAS_RETH) {
		put_unaligned_be64(pkt->va, p);
		put_unaligned_be32(pkt->rkey, p + 8);
		put_unaligned_be32(pkt->dma_len, p + 12);
		p += 16;
	}
	if (flags & SWR_HAS_ATOMIC) {
		put_unaligned_be64(pkt->va, p);
		put_unaligned_be32(pkt->rkey, p + 8);
		put_unaligned_be64(pkt->value, p + 12);
		put_unaligned_be64(pkt->compare, p + 20);
	}
	if (flags & SWR_HAS_AETH) {
		put_unaligned_be32((u32)pkt->syndrome << 24 | (pkt->msn & SWR_PSN_MASK), p);
		p += 4;
	}
	if (flags & SWR_HAS_ORIGINAL)
		put_unaligned_be64(pkt->value, p);
	if (flags & (SWR_HAS_IMM | SWR_HAS_IETH))
		put_unaligned_be32(pkt->imm, p);
	if (flags & SWR_HAS_VALUE)
		memcpy(p, &pkt->value, sizeof(pkt->value));
}

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A packet's transport headers, between their bytes and their fields. */
#ifndef SWR_WIRE_PACKET_H
#define SWR_WIRE_PACKET_H

#include "wire/opcode.h"
#include "wire/psn.h"

#define SWR_QPN_MASK		0xffffff
#define SWR_QPN_MULTICAST	0xffffff
#define SWR_DEFAULT_PKEY	0xffff
#define SWR_GRH_LEN		40
#define SWR_CNP_LEN		16	/* of its payload, which is reserved */

/* The second byte of the BTH, and a bit each of its second and third word. */
#define SWR_BTH_SOLICITED	0x80
#define SWR_BTH_MIGRATED	0x40
#define SWR_BTH_PAD_SHIFT	4
#define SWR_BTH_VERSION		0x0f
#define SWR_BTH_BECN		0x40000000U
#define SWR_BTH_ACK_REQ		0x80000000U

/* The syndrome of an AETH: a type, and a code in the low five bits. */
enum {
	SWR_AETH_TYPE		= 0xe0,
	SWR_AETH_CODE		= 0x1f,

	SWR_AETH_ACK		= 0x00,
	SWR_AETH_RNR		= 0x20,
	SWR_AETH_NAK		= 0x60,

	SWR_ACK_NO_CREDITS	= SWR_AETH_ACK | 0x1f,
	SWR_NAK_SEQUENCE	= SWR_AETH_NAK | 0,
	SWR_NAK_INVALID		= SWR_AETH_NAK | 1,
	SWR_NAK_ACCESS		= SWR_AETH_NAK | 2,
	SWR_NAK_OPERATION	= SWR_AETH_NAK | 3,
};

/* The FETH: where the data must get to, and how much of it. */
enum {
	SWR_FLUSH_GLOBAL	= 1 << 0,
	SWR_FLUSH_PERSISTENT	= 1 << 1,
	SWR_FLUSH_TYPE		= 0x0f,
	SWR_FLUSH_REGION	= 1 << 4,
	SWR_FLUSH_LEVEL		= 0x30,
};

/* Only the fields of the headers that @op.flags names have a meaning. */
struct swr_pkt {
	struct swr_opcode op;
	u8 opcode;
	bool solicited;
	bool ack_req;
	bool congested;		/* it came marked CE; not the parser's to set */
	u8 syndrome;		/* AETH */
	u16 pkey;
	u8 flush;		/* FETH */
	u32 qpn;
	u32 psn;
	u32 len;		/* of the payload, less its pad */
	u32 msn;		/* AETH */
	u32 srqn;		/* XRCETH */
	u32 qkey;		/* DETH */
	u32 src_qpn;
	u32 imm;		/* ImmDt, or the key of an IETH */
	u32 rkey;		/* RETH, AtomicETH */
	u32 dma_len;
	u64 va;
	u64 value;		/* to swap in, add or write; or the original */
	u64 compare;
};

static inline u32 swr_pkt_pad(const struct swr_pkt *pkt)
{
	return -pkt->len & 3;
}

/* From the BTH to the ICRC, both included. */
static inline u32 swr_pkt_size(const struct swr_pkt *pkt)
{
	return pkt->op.header_len + pkt->len + swr_pkt_pad(pkt) + SWR_ICRC_LEN;
}

static inline void swr_pkt_set_opcode(struct swr_pkt *pkt, u8 opcode)
{
	pkt->opcode = opcode;
	pkt->op = swr_opcodes[opcode];
}

static inline u32 swr_bth_qpn(const u8 *bth)
{
	return get_unaligned_be32(bth + 4) & SWR_QPN_MASK;
}

static inline u32 swr_bth_psn(const u8 *bth)
{
	return get_unaligned_be32(bth + 8) & SWR_PSN_MASK;
}

/*
 * The middle packets of a message have only a BTH, or with @xrc also an XRCETH,
 * and differ only in the BTH's last word. These let a series of them skip
 * swr_pkt_parse() and swr_pkt_build().
 */
static inline bool swr_opcode_is_middle(u8 opcode)
{
	return (swr_opcodes[opcode].flags & ~SWR_HAS_XRCETH) == SWR_HAS_PAYLOAD;
}

static inline u32 swr_middle_len(bool xrc)
{
	return SWR_BTH_LEN + (xrc ? SWR_XRCETH_LEN : 0);
}

static inline u32 swr_middle_srqn(const u8 *bth)
{
	return get_unaligned_be32(bth + SWR_BTH_LEN) & SWR_QPN_MASK;
}

static inline bool swr_middle_is(const u8 *bth, u8 opcode, u32 qpn, u32 psn)
{
	/* No pad and version 0; solicited and migrated may be anything. */
	return (get_unaligned_be32(bth) & 0xff3fffff) == ((u32)opcode << 24 | SWR_DEFAULT_PKEY) &&
	       swr_bth_qpn(bth) == qpn && swr_bth_psn(bth) == (psn & SWR_PSN_MASK);
}

static inline bool swr_middle_asks(const u8 *bth)
{
	return bth[8] & (SWR_BTH_ACK_REQ >> 24);
}

/* Whether @bth is the same as @first but for AckReq, and has the PSN @psn. */
static __always_inline bool swr_middle_follows(const u8 *bth, const u8 *first, u32 psn, bool xrc)
{
	return !memcmp(bth, first, 8) &&
	       (get_unaligned_be32(bth + 8) & ~SWR_BTH_ACK_REQ) == (psn & SWR_PSN_MASK) &&
	       (!xrc || !memcmp(bth + SWR_BTH_LEN, first + SWR_BTH_LEN, SWR_XRCETH_LEN));
}

static __always_inline void swr_middle_follow(u8 *bth, const u8 *first, u32 psn, bool ack_req,
					      bool xrc)
{
	memcpy(bth, first, 8);
	put_unaligned_be32((ack_req ? SWR_BTH_ACK_REQ : 0) | (psn & SWR_PSN_MASK), bth + 8);
	if (xrc)
		memcpy(bth + SWR_BTH_LEN, first + SWR_BTH_LEN, SWR_XRCETH_LEN);
}

/* The whole header of an ACK or NAK. */
static inline void swr_ack_build(u8 *header, u8 service, u32 qpn, u32 psn, u8 syndrome, u32 msn)
{
	put_unaligned_be32(SWR_OP_ACK << 24 | SWR_BTH_MIGRATED << 16 | SWR_DEFAULT_PKEY, header);
	header[0] |= service;
	put_unaligned_be32(qpn & SWR_QPN_MASK, header + 4);
	put_unaligned_be32(psn & SWR_PSN_MASK, header + 8);
	put_unaligned_be32((u32)syndrome << 24 | (msn & SWR_PSN_MASK), header + 12);
}

bool swr_pkt_parse(struct swr_pkt *pkt, const u8 *header, u32 size);
void swr_pkt_build_extensions(const struct swr_pkt *pkt, u8 *p);

/* Writes pkt->op.header_len bytes. With no alternate path we are always "migrated". */
static __always_inline void swr_pkt_build(const struct swr_pkt *pkt, u8 *header)
{
	header[0] = pkt->opcode;
	header[1] = (pkt->solicited ? SWR_BTH_SOLICITED : 0) | SWR_BTH_MIGRATED |
		    swr_pkt_pad(pkt) << SWR_BTH_PAD_SHIFT;
	put_unaligned_be16(pkt->pkey, header + 2);
	put_unaligned_be32(pkt->qpn & SWR_QPN_MASK, header + 4);
	if (unlikely(pkt->opcode == SWR_OP_CNP)) {
		header[1] &= ~SWR_BTH_MIGRATED;
		header[4] = SWR_BTH_BECN >> 24;
	}
	put_unaligned_be32((pkt->ack_req ? SWR_BTH_ACK_REQ : 0) | (pkt->psn & SWR_PSN_MASK),
			   header + 8);
	if (pkt->op.header_len > SWR_BTH_LEN)
		swr_pkt_build_extensions(pkt, header + SWR_BTH_LEN);
}

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the invariant CRC covers ahead of the payload (IBA A17.3.3): eight
 * bytes of ones, then the IP, UDP and transport headers with every field that
 * a router may change set to ones. It is the Ethernet CRC-32, and is stored
 * least significant byte first. RoCE v1 has a GRH, laid out like an IPv6
 * header, in place of IP and UDP.
 */
#ifndef SWR_WIRE_ICRC_H
#define SWR_WIRE_ICRC_H

#include "wire/packet.h"

#define SWR_IPV4_LEN	20
#define SWR_IPV6_LEN	40
#define SWR_UDP_LEN	8

/*
 * The CRC's initial value cancels the first four of the eight bytes. So we start
 * from zero, where more zeros ahead change nothing and can round the length up.
 * The network headers end at a fixed place, whatever their length.
 */
#define SWR_ICRC_BTH_AT		(16 + SWR_IPV6_LEN + SWR_UDP_LEN)
#define SWR_ICRC_UDP_AT		(SWR_ICRC_BTH_AT - SWR_UDP_LEN)
#define SWR_ICRC_IPV4_AT	(SWR_ICRC_UDP_AT - SWR_IPV4_LEN)
#define SWR_ICRC_IPV6_AT	(SWR_ICRC_UDP_AT - SWR_IPV6_LEN)
#define SWR_ICRC_GRH_AT		(SWR_ICRC_BTH_AT - SWR_IPV6_LEN)
#define SWR_ICRC_ONES		4

struct swr_icrc_prefix {
	u8 bytes[SWR_ICRC_BTH_AT + SWR_MAX_HEADER_LEN];
	u32 ip;			/* where in @bytes the IP header or GRH is */
	u32 start;		/* the CRC covers @length bytes from here, a multiple of 16 */
	u32 length;
};

void swr_icrc_prefix_init(struct swr_icrc_prefix *prefix, const u8 *ip, bool ipv6);
void swr_icrc_prefix_init_v1(struct swr_icrc_prefix *prefix, const u8 *grh);

/*
 * Once a packet: sets the lengths and the ID as they are on the wire, where
 * the packet has @size bytes from its BTH on.
 */
static __always_inline void swr_icrc_prefix_fill(struct swr_icrc_prefix *prefix, const u8 *header,
						 u32 header_len, u32 size, u16 ip_id)
{
	u32 udp_len = SWR_UDP_LEN + size, end = SWR_ICRC_BTH_AT + header_len, i;
	u8 *bytes = prefix->bytes, *bth = bytes + SWR_ICRC_BTH_AT;

	if (prefix->ip == SWR_ICRC_IPV4_AT) {
		put_unaligned_be32((SWR_IPV4_LEN + udp_len) << 16 | ip_id,
				   bytes + SWR_ICRC_IPV4_AT + 2);
		put_unaligned_be16(udp_len, bytes + SWR_ICRC_UDP_AT + 4);
	} else if (prefix->ip == SWR_ICRC_IPV6_AT) {
		put_unaligned_be16(udp_len, bytes + SWR_ICRC_IPV6_AT + 4);
		put_unaligned_be16(udp_len, bytes + SWR_ICRC_UDP_AT + 4);
	} else {
		put_unaligned_be16(size, bytes + SWR_ICRC_GRH_AT + 4);
	}

	memcpy(bth, header, SWR_BTH_LEN);
	i = SWR_BTH_LEN;
	/* A RETH in one go. */
	if (header_len >= SWR_BTH_LEN + 16) {
		memcpy(bth + i, header + i, 16);
		i += 16;
	}
	for (; i < header_len; i += 4)
		put_unaligned_be32(get_unaligned_be32(header + i), bth + i);
	bth[4] = 0xff;				/* FECN, BECN and reserved bits */
	prefix->length = (end - (prefix->ip - SWR_ICRC_ONES) + 15) & ~15U;
	prefix->start = end - prefix->length;
}

static inline const u8 *swr_icrc_prefix_start(const struct swr_icrc_prefix *prefix)
{
	return prefix->bytes + prefix->start;
}

/*
 * The CRC of the headers of middle packets that follow each other. They differ
 * only in the PSN, the IPv4 ID and AckReq, and a CRC is linear: flipping some
 * bits flips it in the same way whatever the others are.
 */
struct swr_icrc_series {
	u32 value;		/* without AckReq */
	u32 psn;
	u32 ip_id;
	const u32 *id_flips;
};

/* Entry n is the CRC of the field with its low n + 1 bits set, and of zeros up to the payload. */
struct swr_icrc_flips {
	u32 ack_req;
	u32 psn[24];
	u32 id[2][16];		/* by whether it is IPv4, as the others have no ID */
};

/* By whether there is an XRCETH. */
extern const struct swr_icrc_flips swr_icrc_flips[2];

/* @prefix is filled in for a middle packet, and has the CRC @value. */
static inline struct swr_icrc_series swr_icrc_series_at(const struct swr_icrc_prefix *prefix,
							u32 value, bool xrc)
{
	const u8 *bth = prefix->bytes + SWR_ICRC_BTH_AT;

	return (struct swr_icrc_series){
		.value = value ^ (swr_middle_asks(bth) ? swr_icrc_flips[xrc].ack_req : 0),
		.psn = swr_bth_psn(bth),
		.ip_id = get_unaligned_be16(prefix->bytes + SWR_ICRC_IPV4_AT + 4),
		.id_flips = swr_icrc_flips[xrc].id[prefix->ip == SWR_ICRC_IPV4_AT],
	};
}

/* Counting up flips the bits as far as the lowest that is set afterwards. */
static inline void swr_icrc_series_step(struct swr_icrc_series *series, bool xrc)
{
	series->value ^= swr_icrc_flips[xrc].psn[__ffs(++series->psn | BIT(23))] ^
			 series->id_flips[__ffs(++series->ip_id | BIT(15))];
}

#endif

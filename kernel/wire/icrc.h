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

#include "wire/opcode.h"

#define SWR_IPV4_LEN	20
#define SWR_IPV6_LEN	40
#define SWR_UDP_LEN	8

/*
 * The CRC's initial value cancels the first four of the eight bytes. So we start
 * from zero, where more zeros ahead change nothing and can round the length up.
 * The network headers end at a fixed place, whatever their length.
 */
#define SWR_ICRC_BTH_AT		(16 + SWR_IPV6_LEN + SWR_UDP_LEN)
#define SWR_ICRC_IPV4_AT	(SWR_ICRC_BTH_AT - SWR_UDP_LEN - SWR_IPV4_LEN)

struct swr_icrc_prefix {
	u8 bytes[SWR_ICRC_BTH_AT + SWR_MAX_HEADER_LEN];
	u32 ip;			/* where in @bytes the IP header or GRH is */
	u32 start;		/* the CRC covers @length bytes from here, a multiple of 16 */
	u32 length;
};

void swr_icrc_prefix_init(struct swr_icrc_prefix *prefix, const u8 *ip, bool ipv6);
void swr_icrc_prefix_init_v1(struct swr_icrc_prefix *prefix, const u8 *grh);
void swr_icrc_prefix_fill(struct swr_icrc_prefix *prefix, const u8 *header, u32 header_len,
			  u32 size, u16 ip_id);

/* For a packet that is as long as the last one filled in, and like it has only a BTH. */
static inline void swr_icrc_prefix_next(struct swr_icrc_prefix *prefix, const u8 *header, u16 ip_id)
{
	u8 *bth = prefix->bytes + SWR_ICRC_BTH_AT;

	if (prefix->ip == SWR_ICRC_IPV4_AT)
		put_unaligned_be16(ip_id, prefix->bytes + SWR_ICRC_IPV4_AT + 4);
	memcpy(bth, header, SWR_BTH_LEN);
	bth[4] = 0xff;
}

static inline const u8 *swr_icrc_prefix_start(const struct swr_icrc_prefix *prefix)
{
	return prefix->bytes + prefix->start;
}

#endif

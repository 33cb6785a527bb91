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
#define SWR_ICRC_SEED	0xffffffffU

struct swr_icrc_prefix {
	u8 bytes[8 + SWR_IPV6_LEN + SWR_UDP_LEN + SWR_MAX_HEADER_LEN];
	u32 bth;		/* where in @bytes the transport headers go */
};

void swr_icrc_prefix_init(struct swr_icrc_prefix *prefix, const u8 *ip, bool ipv6);
void swr_icrc_prefix_init_v1(struct swr_icrc_prefix *prefix, const u8 *grh);
u32 swr_icrc_prefix_fill(struct swr_icrc_prefix *prefix, const u8 *header, u32 header_len,
			 u32 size, u16 ip_id);

#endif

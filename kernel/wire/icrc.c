// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "wire/icrc.h"

#define ZEROS		12
#define ONES		4
#define BTH_AT		SWR_ICRC_BTH_AT
#define UDP_AT		(BTH_AT - SWR_UDP_LEN)
#define IPV4_AT		SWR_ICRC_IPV4_AT
#define IPV6_AT		(UDP_AT - SWR_IPV6_LEN)
#define GRH_AT		(BTH_AT - SWR_IPV6_LEN)

/* Returns the copy of @headers. */
static __always_inline u8 *begin(struct swr_icrc_prefix *prefix, u32 at, const u8 *headers)
{
	u8 *ip = prefix->bytes + at;

	memset(ip - ONES - ZEROS, 0, ZEROS);
	memset(ip - ONES, 0xff, ONES);
	memcpy(ip, headers, BTH_AT - at);
	prefix->ip = at;
	return ip;
}

static void mask_ipv4(u8 *ip)
{
	ip[1] = 0xff;			/* TOS */
	ip[8] = 0xff;			/* TTL */
	memset(ip + 10, 0xff, 2);	/* checksum */
}

static void mask_ipv6(u8 *ip)
{
	ip[0] |= 0x0f;			/* traffic class */
	memset(ip + 1, 0xff, 3);	/* the rest of it, and the flow label */
	ip[7] = 0xff;			/* hop limit */
}

/* Once a batch: @ip is an IP header with no options, and the UDP header after it. */
void swr_icrc_prefix_init(struct swr_icrc_prefix *prefix, const u8 *ip, bool ipv6)
{
	if (ipv6)
		mask_ipv6(begin(prefix, IPV6_AT, ip));
	else
		mask_ipv4(begin(prefix, IPV4_AT, ip));
	memset(prefix->bytes + UDP_AT + 6, 0xff, 2);	/* checksum */
}

void swr_icrc_prefix_init_v1(struct swr_icrc_prefix *prefix, const u8 *grh)
{
	mask_ipv6(begin(prefix, GRH_AT, grh));
}

/*
 * Once a packet: sets the lengths and the ID as they are on the wire, where
 * the packet has @size bytes from its BTH on.
 */
void swr_icrc_prefix_fill(struct swr_icrc_prefix *prefix, const u8 *header, u32 header_len,
			  u32 size, u16 ip_id)
{
	u32 udp_len = SWR_UDP_LEN + size, end = BTH_AT + header_len, i;
	u8 *bytes = prefix->bytes, *bth = bytes + BTH_AT;

	if (prefix->ip == IPV4_AT) {
		put_unaligned_be32((SWR_IPV4_LEN + udp_len) << 16 | ip_id, bytes + IPV4_AT + 2);
		put_unaligned_be16(udp_len, bytes + UDP_AT + 4);
	} else if (prefix->ip == IPV6_AT) {
		put_unaligned_be16(udp_len, bytes + IPV6_AT + 4);
		put_unaligned_be16(udp_len, bytes + UDP_AT + 4);
	} else {
		put_unaligned_be16(size, bytes + GRH_AT + 4);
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
	prefix->length = (end - (prefix->ip - ONES) + 15) & ~15U;
	prefix->start = end - prefix->length;
}

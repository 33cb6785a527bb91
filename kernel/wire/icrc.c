// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "wire/icrc.h"

#define IP_AT		SWR_ICRC_IP_AT
#define ONES		4
#define BTH_AT_IPV4	(IP_AT + SWR_IPV4_LEN + SWR_UDP_LEN)
#define BTH_AT_IPV6	(IP_AT + SWR_IPV6_LEN + SWR_UDP_LEN)
#define BTH_AT_V1	(IP_AT + SWR_IPV6_LEN)

static void begin(struct swr_icrc_prefix *prefix)
{
	memset(prefix->bytes, 0, IP_AT - ONES);
	memset(prefix->bytes + IP_AT - ONES, 0xff, ONES);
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
	u8 *p = prefix->bytes + IP_AT;

	begin(prefix);
	if (ipv6) {
		memcpy(p, ip, SWR_IPV6_LEN + SWR_UDP_LEN);
		mask_ipv6(p);
		prefix->bth = BTH_AT_IPV6;
	} else {
		memcpy(p, ip, SWR_IPV4_LEN + SWR_UDP_LEN);
		p[1] = 0xff;			/* TOS */
		p[8] = 0xff;			/* TTL */
		memset(p + 10, 0xff, 2);	/* checksum */
		prefix->bth = BTH_AT_IPV4;
	}
	memset(prefix->bytes + prefix->bth - 2, 0xff, 2);	/* UDP checksum */
}

void swr_icrc_prefix_init_v1(struct swr_icrc_prefix *prefix, const u8 *grh)
{
	begin(prefix);
	memcpy(prefix->bytes + IP_AT, grh, SWR_IPV6_LEN);
	mask_ipv6(prefix->bytes + IP_AT);
	prefix->bth = BTH_AT_V1;
}

/*
 * Once a packet: sets the lengths and the ID as they are on the wire, where
 * the packet has @size bytes from its BTH on.
 */
void swr_icrc_prefix_fill(struct swr_icrc_prefix *prefix, const u8 *header, u32 header_len,
			  u32 size, u16 ip_id)
{
	u8 *ip = prefix->bytes + IP_AT, *bth = prefix->bytes + prefix->bth;
	u32 udp_len = SWR_UDP_LEN + size, i;

	if (prefix->bth == BTH_AT_IPV4) {
		put_unaligned_be16(SWR_IPV4_LEN + udp_len, ip + 2);
		put_unaligned_be16(ip_id, ip + 4);
		put_unaligned_be16(udp_len, bth - 4);
	} else if (prefix->bth == BTH_AT_IPV6) {
		put_unaligned_be16(udp_len, ip + 4);
		put_unaligned_be16(udp_len, bth - 4);
	} else {
		put_unaligned_be16(size, ip + 4);
	}

	memcpy(bth, header, SWR_BTH_LEN);
	for (i = SWR_BTH_LEN; i < header_len; i += 4)
		put_unaligned_be32(get_unaligned_be32(header + i), bth + i);
	bth[4] = 0xff;				/* FECN, BECN and reserved bits */
	prefix->length = (prefix->bth + header_len - (IP_AT - ONES) + 15) & ~15U;
	prefix->start = prefix->bth + header_len - prefix->length;
}

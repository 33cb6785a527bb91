// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "wire/icrc.h"

#define IP_AT 8

/* Once a batch: @ip is an IP header with no options, and the UDP header after it. */
void swr_icrc_prefix_init(struct swr_icrc_prefix *prefix, const u8 *ip, bool ipv6)
{
	u8 *p = prefix->bytes + IP_AT;

	memset(prefix->bytes, 0xff, IP_AT);
	if (ipv6) {
		memcpy(p, ip, SWR_IPV6_LEN + SWR_UDP_LEN);
		p[0] |= 0x0f;			/* traffic class */
		memset(p + 1, 0xff, 3);		/* the rest of it, and the flow label */
		p[7] = 0xff;			/* hop limit */
		prefix->bth = IP_AT + SWR_IPV6_LEN + SWR_UDP_LEN;
	} else {
		memcpy(p, ip, SWR_IPV4_LEN + SWR_UDP_LEN);
		p[1] = 0xff;			/* TOS */
		p[8] = 0xff;			/* TTL */
		memset(p + 10, 0xff, 2);	/* checksum */
		prefix->bth = IP_AT + SWR_IPV4_LEN + SWR_UDP_LEN;
	}
	memset(prefix->bytes + prefix->bth - 2, 0xff, 2);	/* UDP checksum */
}

/*
 * Once a packet: sets the lengths and the ID as they are on the wire, where
 * the packet has @size bytes after its UDP header. Returns how many bytes of
 * the prefix the CRC covers.
 */
u32 swr_icrc_prefix_fill(struct swr_icrc_prefix *prefix, const u8 *header, u32 header_len,
			 u32 size, u16 ip_id)
{
	u8 *ip = prefix->bytes + IP_AT, *bth = prefix->bytes + prefix->bth;
	u32 udp_len = SWR_UDP_LEN + size, i;

	if (prefix->bth == IP_AT + SWR_IPV4_LEN + SWR_UDP_LEN) {
		put_unaligned_be16(SWR_IPV4_LEN + udp_len, ip + 2);
		put_unaligned_be16(ip_id, ip + 4);
	} else {
		put_unaligned_be16(udp_len, ip + 4);
	}
	put_unaligned_be16(udp_len, bth - 4);

	memcpy(bth, header, SWR_BTH_LEN);
	for (i = SWR_BTH_LEN; i < header_len; i += 4)
		memcpy(bth + i, header + i, 4);
	bth[4] = 0xff;				/* FECN, BECN and reserved bits */
	return prefix->bth + header_len;
}

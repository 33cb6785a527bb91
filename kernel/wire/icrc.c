// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "wire/icrc.h"

#define ZEROS 12

const struct swr_icrc_flips swr_icrc_flips[2] = { {
	.ack_req = 0xed59b63b,
	.psn = {
		0x77073096, 0x990951ba, 0x9e6495a3, 0x90bf1d91, 0x8d080df5, 0xb6662d3d,
		0xc0ba6cad, 0x2d02ef8d, 0x3419decc, 0x062fbc4e, 0x6243794a, 0xaa9af342,
		0xe058e113, 0x75dcc5b1, 0x85a58ab4, 0xbe2612ff, 0xbfe478c8, 0xbc60aca6,
		0xbb69047a, 0xb57a55c2, 0xa95cf6b2, 0x9111b052, 0xe18b3d92, 0x00be2612,
	},
	.id[true] = {
		0xcf9e17c8, 0x8bd33e19, 0x03496dbb, 0xc90cccbe, 0x86f688f5, 0x19020063,
		0xfd9a170e, 0xefdb3f95, 0x7aabeb00, 0x8b3b446b, 0xb36b1cfc, 0xc3cbadd2,
		0x228acf8e, 0x3b790d77, 0x089e8885, 0x6f518361,
	},
}, {
	.ack_req = 0x533b85da,
	.psn = {
		0x3d6029b0, 0x47a07ad0, 0xb220dc10, 0x825097d1, 0xe2b00053, 0x23712f57,
		0x7b82771e, 0xca64c78c, 0x01381429, 0x4cf0b522, 0xd761f734, 0x3b327559,
		0x38e477c2, 0x3f4872f4, 0x30107898, 0x2ea06c40, 0x88d767f4, 0x1f4876dd,
		0xeb0752ce, 0xd8e81ca9, 0xbf368067, 0x708bb9fb, 0x3480cc82, 0xbc962670,
	},
	.id[true] = {
		0x4e890ba9, 0xd39b1cfb, 0x32ce341e, 0x2b156395, 0x18a3cc83, 0x7fce92af,
		0xb1142ef7, 0xf7d05006, 0x5894c241, 0xdd6ce08e, 0x0deda351, 0x779e22ae,
		0x83792150, 0xb1c620ed, 0xd4b82397, 0x1e442563,
	},
} };

/* Returns the copy of @headers. */
static __always_inline u8 *begin(struct swr_icrc_prefix *prefix, u32 at, const u8 *headers)
{
	u8 *ip = prefix->bytes + at;

	memset(ip - SWR_ICRC_ONES - ZEROS, 0, ZEROS);
	memset(ip - SWR_ICRC_ONES, 0xff, SWR_ICRC_ONES);
	memcpy(ip, headers, SWR_ICRC_BTH_AT - at);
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
		mask_ipv6(begin(prefix, SWR_ICRC_IPV6_AT, ip));
	else
		mask_ipv4(begin(prefix, SWR_ICRC_IPV4_AT, ip));
	memset(prefix->bytes + SWR_ICRC_UDP_AT + 6, 0xff, 2);	/* checksum */
}

void swr_icrc_prefix_init_v1(struct swr_icrc_prefix *prefix, const u8 *grh)
{
	mask_ipv6(begin(prefix, SWR_ICRC_GRH_AT, grh));
}

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Packet sequence numbers. They have 24 bits on the wire; we count in 32, so
 * that two of our own compare by plain subtraction.
 */
#ifndef SWR_WIRE_PSN_H
#define SWR_WIRE_PSN_H

#include "pure.h"

#define SWR_PSN_MASK 0xffffff

/* How far the wire's @psn lies ahead of @base: -2^23 to 2^23 - 1. */
static inline s32 swr_psn_diff(u32 psn, u32 base)
{
	return (s32)((psn - base) << 8) >> 8;
}

static inline bool swr_before(u32 a, u32 b)
{
	return (s32)(a - b) < 0;
}

/* An empty message still takes a packet. */
static inline u32 swr_packet_count(u32 length, u32 mtu_shift)
{
	return length ? ((length - 1) >> mtu_shift) + 1 : 1;
}

#endif

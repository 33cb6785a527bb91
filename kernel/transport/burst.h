/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Consecutive packets of one message, as the transport hands it out. */
#ifndef SWR_TRANSPORT_BURST_H
#define SWR_TRANSPORT_BURST_H

#include "wire/packet.h"
#include "wire/psn.h"
#include "work.h"

/* What goes on the wire with a payload, from the preamble to the gap after the frame. */
#define SWR_PACKET_OVERHEAD 82

/* As the status of a burst: a page of its source is absent. */
#define SWR_BURST_ABSENT 0xff

enum swr_burst_kind {
	SWR_BURST_REQUEST,
	SWR_BURST_REPLY,	/* to a READ or an atomic */
	SWR_BURST_ACK,		/* or NAK */
	SWR_BURST_CNP,
};

struct swr_burst {
	struct swr_pkt pkt;		/* swr_burst_select() sets what varies */
	struct swr_span source;		/* starts at the burst's first byte */
	const struct swr_wqe *wqe;	/* NULL unless a request */
	const u8 *operations;		/* indexed by SWR_FIRST | SWR_LAST */
	u32 psn;			/* of the message's first packet */
	u32 length;			/* of the whole message */
	u32 first;			/* the first packet, counted in the message */
	u32 count;
	u8 kind;			/* enum swr_burst_kind */
	u8 service;
	u8 mtu_shift;
	bool solicited;
	bool repeats;			/* its first packet has been sent before */
	bool ack_at_end;		/* ask for an ACK on the burst's last packet */
	u32 ack_mask;			/* and on each PSN that has all these bits */
	u8 status;			/* set by the host if it cannot go on */
};

/* Makes the first @packets the whole burst. The last of them then asks for an ACK. */
static inline void swr_burst_cut(struct swr_burst *burst, u32 packets)
{
	burst->count = packets;
	burst->ack_at_end = burst->kind == SWR_BURST_REQUEST &&
			    (burst->service == SWR_SERVICE_RC || burst->service == SWR_SERVICE_XRC);
}

/* Whether the burst's packet number @i asks for an ACK. */
static inline bool swr_burst_asks(const struct swr_burst *burst, u32 i)
{
	u32 psn = burst->psn + burst->first + i;

	return (burst->ack_at_end && i + 1 == burst->count) ||
	       (burst->ack_mask && (psn & burst->ack_mask) == burst->ack_mask);
}

/* The number of the message's last packet in the burst, or of an earlier one that ends it. */
static inline u32 swr_burst_middles_end(const struct swr_burst *burst)
{
	u32 last = swr_packet_count(burst->length, burst->mtu_shift) - 1 - burst->first;

	return last < burst->count ? last : burst->count - burst->ack_at_end;
}

/* Makes burst->pkt the burst's packet number @i. */
static inline void swr_burst_select(struct swr_burst *burst, u32 i)
{
	u32 index = burst->first + i, mtu = 1U << burst->mtu_shift;
	u32 left = burst->length - (index << burst->mtu_shift);
	struct swr_pkt *pkt = &burst->pkt;
	bool last = left <= mtu;

	swr_pkt_set_opcode(pkt, burst->service |
			   burst->operations[(index ? 0 : SWR_FIRST) | (last ? SWR_LAST : 0)]);
	pkt->psn = burst->psn + index;
	pkt->len = last ? left : mtu;
	pkt->solicited = last && burst->solicited;
	pkt->ack_req = swr_burst_asks(burst, i);
}

/* The payload bytes of the burst's first @packets. */
static inline u32 swr_burst_head_bytes(const struct swr_burst *burst, u32 packets)
{
	u32 left = burst->length - (burst->first << burst->mtu_shift);
	u32 room = packets << burst->mtu_shift;

	return left < room ? left : room;
}

/* The same with what goes on the wire around them. */
static inline u32 swr_burst_wire_bytes(const struct swr_burst *burst, u32 packets)
{
	return swr_burst_head_bytes(burst, packets) + packets * SWR_PACKET_OVERHEAD;
}

static inline u32 swr_burst_bytes(const struct swr_burst *burst)
{
	return swr_burst_head_bytes(burst, burst->count);
}

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A received skb, seen as the one or more RoCE packets in it. */
#ifndef SWR_NET_RX_H
#define SWR_NET_RX_H

#include <linux/ip.h>
#include <linux/skbuff.h>
#include <linux/uio.h>
#include <rdma/swroce-abi.h>

#include "net/address.h"
#include "wire/icrc.h"

/* Enough for a batch from GRO whose packets have a head and a fragment each. */
#define SWR_MAX_PIECES (128 + MAX_SKB_FRAGS)

/* A place in the bytes from the first BTH on. Its users stay within them. */
struct swr_reader {
	const struct kvec *piece;
	u32 offset;
};

struct swr_rx {
	const struct swr_address *to;
	struct in6_addr from;
	const u8 *ip;		/* the IP header, and the UDP header after it; or the GRH */
	u8 network;		/* SWROCE_NETWORK_* */
	bool looped;		/* never left this namespace */
	bool congested;		/* marked CE */

	/* The current packet. */
	struct swr_reader at;
	u32 size;		/* from the BTH to the ICRC */
	u16 ip_id;

	u32 left;		/* bytes after it */
	u32 segment;
	struct swr_icrc_prefix prefix;
	struct kvec pieces[SWR_MAX_PIECES];
};

const struct swr_address *swr_rx_destination(struct net *net, const struct sk_buff *skb,
					     u8 network);
void swr_rx_skb(const struct swr_address *to, struct sk_buff *skb, u8 network);
void swr_rx_consume(struct net *net, struct sk_buff *skb, u8 network);
void swr_rx_grh(const struct swr_rx *rx, u8 *grh);
u16 swr_rx_vlan(const struct swr_rx *rx);
void swr_reader_copy(struct swr_reader reader, void *to, u32 length);

/*
 * The layer above defines these. swr_rx_deliver() gets the first packet and
 * steps through the rest. swr_rx_would_recurse() tells whether this CPU is
 * inside one of our own transmissions.
 */
void swr_rx_deliver(struct swr_rx *rx);
bool swr_rx_would_recurse(void);

/* The same as swr_rx_destination(), but quick where an IPv4 packet has come by a plain netdev. */
static __always_inline const struct swr_address *swr_rx_find(struct net *net,
							     const struct sk_buff *skb, u8 network)
{
	const struct swr_address *to = NULL;
	struct in6_addr gid __uninitialized;

	if (network == SWROCE_NETWORK_IPV4 && !(skb->dev->flags & IFF_LOOPBACK) &&
	    !netif_is_l3_master(skb->dev)) {
		swr_gid_set_ipv4(&gid, ip_hdr(skb)->daddr);
		to = swr_address_find(swr_net_id(net), skb->dev->ifindex, &gid, false);
	}
	return to ?: swr_rx_destination(net, skb, network);
}

/* Moves to the piece that has the next byte, and returns how many bytes it has from there. */
static __always_inline u32 swr_reader_settle(struct swr_reader *reader)
{
	while (reader->offset >= reader->piece->iov_len) {
		reader->offset -= reader->piece->iov_len;
		reader->piece++;
	}
	return reader->piece->iov_len - reader->offset;
}

/* Returns the next bytes, and cuts *@length down to how many are contiguous. */
static inline const u8 *swr_reader_next(struct swr_reader *reader, u32 *length)
{
	*length = min(*length, swr_reader_settle(reader));
	reader->offset += *length;
	return reader->piece->iov_base + reader->offset - *length;
}

/* Returns the next @length bytes, not 0, if they are in one piece. They remain the next. */
static __always_inline const u8 *swr_reader_whole(struct swr_reader *reader, u32 length)
{
	if (swr_reader_settle(reader) < length)
		return NULL;
	return reader->piece->iov_base + reader->offset;
}

/* The same, but copies them to @spare if they are not. */
static inline const u8 *swr_reader_peek(struct swr_reader *reader, u32 length, u8 *spare)
{
	const u8 *bytes = swr_reader_whole(reader, length);

	if (likely(bytes))
		return bytes;
	swr_reader_copy(*reader, spare, length);
	return spare;
}

/* Moves on by @packets, of which none is shorter than the current one. */
static inline void swr_rx_skip(struct swr_rx *rx, u32 packets)
{
	rx->at.offset += packets * rx->size;
	rx->left -= packets * rx->size;
	rx->ip_id += packets;
}

/* GSO gives each packet of a batch the next IP ID. */
static inline bool swr_rx_next(struct swr_rx *rx)
{
	if (!rx->left)
		return false;

	rx->at.offset += rx->size;
	rx->size = min(rx->segment, rx->left);
	rx->left -= rx->size;
	rx->ip_id++;
	return true;
}

#endif

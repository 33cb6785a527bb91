/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Early demultiplexing. The stack spares the packets of a connected socket
 * their route lookup; this does the same, on the same terms, for packets from
 * the peer that one of our addresses last heard from on this CPU.
 */
#ifndef SWR_NET_DEMUX_H
#define SWR_NET_DEMUX_H

#include <linux/ip.h>
#include <net/dst.h>

#include "net/address.h"

void swr_demux_apply(struct net *net, struct sk_buff *skb, bool ipv6);
void swr_arrival_keep(struct swr_arrival *arrival, const struct swr_address *to,
		      struct sk_buff *skb, bool ipv6);

/* NULL if @address keeps no routes for this version of IP. */
static inline struct swr_arrival *swr_arrival_at(const struct swr_address *address, bool ipv6)
{
	if (!address->arrivals || ipv6 == ipv6_addr_v4mapped(&address->gid))
		return NULL;
	return this_cpu_ptr(address->arrivals);
}

static inline bool swr_arrival_is_from(const struct swr_arrival *arrival, const struct sk_buff *skb,
				       bool ipv6)
{
	return ipv6 ? ipv6_addr_equal(&arrival->peer, &ipv6_hdr(skb)->saddr) :
		      arrival->peer.s6_addr32[3] == ip_hdr(skb)->saddr;
}

/* For a packet that has been routed to this host, and is for @to. */
static inline void swr_demux_learn(const struct swr_address *to, struct sk_buff *skb, bool ipv6)
{
	struct swr_arrival *arrival = swr_arrival_at(to, ipv6);

	if (arrival && (skb_dst(skb) != arrival->dst || !swr_arrival_is_from(arrival, skb, ipv6)))
		swr_arrival_keep(arrival, to, skb, ipv6);
}

#endif

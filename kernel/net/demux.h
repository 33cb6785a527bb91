/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Early demultiplexing. The stack spares the packets of a connected socket
 * their route lookup; this does the same, on the same terms, for packets from
 * the peer that one of our addresses last heard from on this CPU.
 */
#ifndef SWR_NET_DEMUX_H
#define SWR_NET_DEMUX_H

#include "net/address.h"

void swr_demux_apply(struct net *net, struct sk_buff *skb, bool ipv6);
void swr_demux_learn(const struct swr_address *to, struct sk_buff *skb, bool ipv6);

#endif

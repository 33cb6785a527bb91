// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/inetdevice.h>
#include <net/dst_metadata.h>
#include <net/ip6_fib.h>
#include <net/route.h>
#include <net/xfrm.h>

#include "net/demux.h"

/* Whether its addresses and netdev alone decide the packet's route. */
static __always_inline bool is_plain(const struct net *net, struct sk_buff *skb)
{
	return !skb->mark && skb->pkt_type == PACKET_HOST && !secpath_exists(skb) &&
	       !netif_is_l3_slave(skb->dev) && READ_ONCE(net->ipv4.sysctl_ip_early_demux) &&
	       READ_ONCE(net->ipv4.sysctl_udp_early_demux);
}

/* Packets that still use the old route do so under RCU, which outlasts its last reference. */
static void replace(struct swr_arrival *arrival, struct dst_entry *dst)
{
	dst_release(arrival->dst);
	arrival->dst = dst;
}

static __always_inline void apply(struct net *net, struct sk_buff *skb, bool ipv6)
{
	const struct in6_addr *gid = &ipv6_hdr(skb)->daddr;
	const struct swr_address *address;
	struct swr_arrival *arrival;
	struct in_device *in_dev;
	struct in6_addr mapped __uninitialized;
	int filter;

	if (!is_plain(net, skb))
		return;
	if (!ipv6) {
		swr_gid_set_ipv4(&mapped, ip_hdr(skb)->daddr);
		gid = &mapped;
	}
	address = swr_address_find(swr_net_id(net), skb->dev->ifindex, gid, false);
	arrival = address ? swr_arrival_at(address, ipv6) : NULL;
	if (!arrival)
		return;

	/* The one setting that can forbid a route without flushing the cached ones. */
	in_dev = __in_dev_get_rcu(skb->dev);
	filter = in_dev ? IN_DEV_RPFILTER(in_dev) : 0;
	if (unlikely(filter != arrival->rp_filter)) {
		replace(arrival, NULL);
		arrival->rp_filter = filter;
	}

	if (!arrival->dst || !swr_arrival_is_from(arrival, skb, ipv6))
		return;
	if (likely(dst_check(arrival->dst, arrival->cookie)))
		skb_dst_set_noref(skb, arrival->dst);
	else
		replace(arrival, NULL);
}

/* For a packet to our port that has no route yet. */
void swr_demux_apply(struct net *net, struct sk_buff *skb, bool ipv6)
{
	if (ipv6)
		apply(net, skb, true);
	else
		apply(net, skb, false);
}

void swr_arrival_keep(struct swr_arrival *arrival, const struct swr_address *to,
		      struct sk_buff *skb, bool ipv6)
{
	struct dst_entry *dst = skb_dst(skb);

	/* A route that comes with a reference is one that the stack would not reuse either. */
	if (to->ifindex != skb->dev->ifindex || !is_plain(to->net, skb) || !skb_dst_is_noref(skb) ||
	    !skb_valid_dst(skb) || !dst_hold_safe(dst))
		return;

	replace(arrival, dst);
	if (!ipv6) {
		arrival->peer.s6_addr32[3] = ip_hdr(skb)->saddr;
	} else if (IS_ENABLED(CONFIG_IPV6)) {
		arrival->peer = ipv6_hdr(skb)->saddr;
		arrival->cookie = rt6_get_cookie((struct rt6_info *)dst);
	}
}

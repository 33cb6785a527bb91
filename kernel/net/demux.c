// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/inetdevice.h>
#include <net/dst_metadata.h>
#include <net/route.h>
#include <net/xfrm.h>

#include "net/address.h"
#include "net/demux.h"

/* NULL if more than its addresses and netdev may decide the packet's route. */
static struct dst_cache *cache_for(struct net *net, struct sk_buff *skb, bool ipv6)
{
	struct swr_address *address;
	struct in_device *in_dev;
	struct in6_addr gid;
	int filter;

	if (skb->mark || skb->pkt_type != PACKET_HOST || secpath_exists(skb) ||
	    netif_is_l3_slave(skb->dev) || !READ_ONCE(net->ipv4.sysctl_ip_early_demux) ||
	    !READ_ONCE(net->ipv4.sysctl_udp_early_demux))
		return NULL;

	if (ipv6)
		gid = ipv6_hdr(skb)->daddr;
	else
		ipv6_addr_set_v4mapped(ip_hdr(skb)->daddr, &gid);
	if (ipv6 && ipv6_addr_v4mapped(&gid))
		return NULL;

	address = swr_address_find(net, skb->dev->ifindex, &gid, false);
	if (!address || !address->arrivals.cache)
		return NULL;

	/* The one setting that can forbid a route without flushing the cached ones. */
	in_dev = __in_dev_get_rcu(skb->dev);
	filter = in_dev ? IN_DEV_RPFILTER(in_dev) : 0;
	if (unlikely(filter != READ_ONCE(address->rp_filter))) {
		dst_cache_reset(&address->arrivals);
		WRITE_ONCE(address->rp_filter, filter);
	}
	return &address->arrivals;
}

static struct dst_entry *cached(struct dst_cache *cache, const struct sk_buff *skb, bool ipv6,
				bool *same_peer)
{
	struct in6_addr peer = {};
	struct dst_entry *dst;

#if IS_ENABLED(CONFIG_IPV6)
	if (ipv6) {
		dst = dst_cache_get_ip6(cache, &peer);
		*same_peer = ipv6_addr_equal(&peer, &ipv6_hdr(skb)->saddr);
		return dst;
	}
#endif
	dst = (struct dst_entry *)dst_cache_get_ip4(cache, &peer.s6_addr32[0]);
	*same_peer = peer.s6_addr32[0] == ip_hdr(skb)->saddr;
	return dst;
}

/* For a packet to our port that has no route yet. */
void swr_demux_apply(struct net *net, struct sk_buff *skb, bool ipv6)
{
	struct dst_cache *cache = cache_for(net, skb, ipv6);
	struct dst_entry *dst;
	bool same_peer;

	dst = cache ? cached(cache, skb, ipv6, &same_peer) : NULL;
	if (dst && same_peer)
		skb_dst_set(skb, dst);
	else
		dst_release(dst);
}

/* For a packet that the stack has routed to this host. */
void swr_demux_learn(struct net *net, struct sk_buff *skb, bool ipv6)
{
	struct dst_cache *cache = cache_for(net, skb, ipv6);
	struct dst_entry *dst = skb_dst(skb);

	if (!cache || !skb_valid_dst(skb) || !dst_hold_safe(dst))
		return;

	if (!ipv6)
		dst_cache_set_ip4(cache, dst, ip_hdr(skb)->saddr);
#if IS_ENABLED(CONFIG_IPV6)
	else
		dst_cache_set_ip6(cache, dst, &ipv6_hdr(skb)->saddr);
#endif
	dst_release(dst);
}

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The way to one peer: a route and a template of the IP and UDP headers. */
#ifndef SWR_NET_ROUTING_H
#define SWR_NET_ROUTING_H

#include <linux/ip.h>
#include <net/dst.h>

#include "net/address.h"
#include "wire/icrc.h"

/* An address vector. It has no padding, so two compare with memcmp(). */
struct swr_av {
	struct in6_addr src;
	struct in6_addr dst;
	u64 netns;		/* with @ifindex and @src, names a struct swr_address */
	int ifindex;
	u32 flow_label;
	u16 src_port;
	u8 traffic_class;
	u8 hop_limit;
	u8 dst_mac[ETH_ALEN] __aligned(2);
	u8 v1;			/* RoCE v1, which is not routed but sent to @dst_mac */
	u8 service_level;
	u8 zero[4];
};

struct swr_route {
	struct swr_av av;
	const struct swr_port *port;
	struct net_device *netdev;	/* where packets leave; good for one RCU section */
	struct dst_entry *dst;
	u32 cookie;
	u32 generation;
	unsigned long neighbour_seen_at;	/* jiffies */
	u32 hash;			/* for skb->hash */
	bool ipv6;			/* or a GRH */
	u8 gso;				/* enum swr_gso */
	bool reliable;			/* its owner sends again what is lost */
	bool reacts_to_cnps;		/* its owner does, and so may send ECT */
	u8 priority;
	int local_ifindex;		/* if not 0, it leads to this netdev of ours */
	u8 header_len;
	union {
		u8 header[SWR_IPV6_LEN + SWR_UDP_LEN];
		struct iphdr ip4;
		struct ipv6hdr ip6;
	};
	struct swr_icrc_prefix prefix;	/* for @header; each packet fills in the rest */
};

/* Goes up when something changes that a cached dst knows nothing of. */
extern atomic_t swr_route_generation;

const struct swr_address *swr_av_source(const struct swr_av *av, const struct swr_port *port);
void swr_route_set(struct swr_route *route, const struct swr_av *av);
void swr_route_reroll(struct swr_route *route, u32 entropy);
void swr_route_set_class(const struct swr_route *route, void *header, u8 class);
void swr_route_release(struct swr_route *route);
struct net_device *swr_route_resolve(struct swr_route *route);
const struct swr_address *swr_route_local_address(const struct swr_route *route);
bool swr_route_has_neighbour(const struct swr_route *route);
void swr_routes_invalidate(void);

/* Under RCU. Sets route->netdev, to NULL if there is no route. */
static inline void swr_route_refresh(struct swr_route *route)
{
	if (likely(route->dst && route->generation == atomic_read(&swr_route_generation) &&
		   dst_check(route->dst, route->cookie)))
		route->netdev = READ_ONCE(route->dst->dev);
	else
		route->netdev = swr_route_resolve(route);
}

#endif

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <net/arp.h>
#include <net/inet_ecn.h>
#include <net/ip6_route.h>
#include <net/l3mdev.h>
#include <net/ndisc.h>
#include <net/route.h>
#include <rdma/ib_verbs.h>

#include "net/priority.h"
#include "net/routing.h"
#include "net/v1.h"

atomic_t swr_route_generation __read_mostly;

void swr_routes_invalidate(void)
{
	atomic_inc_return(&swr_route_generation);
}

/* NULL unless @port has the source address, and its netdev has not moved on. Under RCU. */
const struct swr_address *swr_av_source(const struct swr_av *av, const struct swr_port *port)
{
	const struct swr_address *source;

	source = swr_address_find(av->netns, av->ifindex, &av->src, av->v1);
	while (source && source->port != port)
		source = swr_address_next_twin(source);
	return source && net_eq(dev_net(source->netdev), source->net) ? source : NULL;
}

/* What SWR_GSO_AUTO leaves open is for datapath/batching.c to learn, which takes RC. */
static enum swr_gso batching_of(const struct swr_route *route, const struct swr_port *port)
{
	enum swr_gso setting = swr_setting(&port->settings, gso);

	if (dst_xfrm(route->dst) || READ_ONCE(port->impaired))
		return SWR_GSO_NEVER;
	if (setting != SWR_GSO_AUTO)
		return setting;
	if (route->local_ifindex)
		return SWR_GSO_ALWAYS;
	return route->reliable ? SWR_GSO_AUTO : SWR_GSO_NEVER;
}

void swr_route_release(struct swr_route *route)
{
	dst_release(route->dst);
	route->dst = NULL;
}

/* The ECN bits are ours to set. */
static u8 traffic_class(const struct swr_av *av)
{
	return av->traffic_class & ~INET_ECN_MASK;
}

/*
 * fq_codel and fq give each hash an equal share and serve new ones first, so a
 * thousand QPs would leave a TCP flow nothing. We share fairly among QPs
 * ourselves, and show the host just enough hashes to spread over its queues.
 * Some users of a hash take its high bits and some its low ones. Any bits will
 * do in between, as long as the hash is not 0.
 */
#define GROUP_BITS 3

static u32 qdisc_hash(const struct swr_av *av)
{
	u32 group = hash_32(av->src_port, GROUP_BITS);

	return group << (32 - GROUP_BITS) | ROCE_V2_UDP_DPORT << GROUP_BITS | group;
}

void swr_route_set(struct swr_route *route, const struct swr_av *av)
{
	struct udphdr udp = { .source = htons(av->src_port), .dest = htons(ROCE_V2_UDP_DPORT) };

	swr_route_release(route);
	route->av = *av;
	route->hash = qdisc_hash(av);
	route->ipv6 = av->v1 || !ipv6_addr_v4mapped(&av->dst);
	memset(route->header, 0, sizeof(route->header));

	if (route->ipv6) {
		ip6_flow_hdr(&route->ip6, traffic_class(av), htonl(av->flow_label));
		route->ip6.nexthdr = av->v1 ? SWR_GRH_NEXT_BTH : IPPROTO_UDP;
		route->ip6.hop_limit = av->hop_limit;
		route->ip6.saddr = av->src;
		route->ip6.daddr = av->dst;
		route->header_len = SWR_IPV6_LEN + SWR_UDP_LEN;
	} else {
		route->ip4.version = 4;
		route->ip4.ihl = SWR_IPV4_LEN / 4;
		route->ip4.tos = traffic_class(av);
		route->ip4.frag_off = htons(IP_DF);
		route->ip4.protocol = IPPROTO_UDP;
		route->ip4.saddr = av->src.s6_addr32[3];
		route->ip4.daddr = av->dst.s6_addr32[3];
		route->header_len = SWR_IPV4_LEN + SWR_UDP_LEN;
	}
	memcpy(route->header + route->header_len - SWR_UDP_LEN, &udp, sizeof(udp));
	if (av->v1) {
		route->header_len -= SWR_UDP_LEN;
		swr_icrc_prefix_init_v1(&route->prefix, route->header);
	} else {
		swr_icrc_prefix_init(&route->prefix, route->header, route->ipv6);
	}
}

/*
 * Changes what routers hash to choose among equal paths. The host's own hash
 * stays, so that no packet overtakes one that is still in a qdisc.
 */
void swr_route_reroll(struct swr_route *route, u32 entropy)
{
	struct swr_av av = route->av;
	u32 hash = route->hash;

	av.flow_label = entropy & IB_GRH_FLOWLABEL_MASK;
	av.src_port = rdma_flow_label_to_udp_sport(av.flow_label);
	swr_route_set(route, &av);
	route->hash = hash;
}

static struct dst_entry *lookup4(struct net *net, const struct swr_av *av, int oif)
{
	struct flowi4 flow;
	struct rtable *rt;

	flowi4_init_output(&flow, oif, 0, traffic_class(av), RT_SCOPE_UNIVERSE, IPPROTO_UDP, 0,
			   av->dst.s6_addr32[3], av->src.s6_addr32[3], htons(ROCE_V2_UDP_DPORT),
			   htons(av->src_port), sock_net_uid(net, NULL));
	rt = ip_route_output_key(net, &flow);
	return IS_ERR(rt) ? NULL : &rt->dst;
}

static struct dst_entry *lookup6(struct net *net, const struct swr_av *av, int oif)
{
	struct flowi6 flow = {
		.flowi6_oif = oif,
		.flowi6_proto = IPPROTO_UDP,
		.flowi6_uid = sock_net_uid(net, NULL),
		.saddr = av->src,
		.daddr = av->dst,
		.flowlabel = ip6_make_flowinfo(traffic_class(av), htonl(av->flow_label)),
		.fl6_sport = htons(av->src_port),
		.fl6_dport = htons(ROCE_V2_UDP_DPORT),
	};
	struct dst_entry *dst;

	if (!IS_ENABLED(CONFIG_IPV6) || !ipv6_mod_enabled())
		return NULL;

	dst = ip6_route_output_flags(net, NULL, &flow, oif ? RT6_LOOKUP_F_IFACE : 0);
	if (dst->error) {
		dst_release(dst);
		return NULL;
	}
	dst = xfrm_lookup_route(net, dst, flowi6_to_flowi(&flow), NULL, 0);
	return IS_ERR(dst) ? NULL : dst;
}

static struct dst_entry *lookup(struct net *net, const struct swr_route *route, int oif)
{
	return route->ipv6 ? lookup6(net, &route->av, oif) : lookup4(net, &route->av, oif);
}

static bool is_local(const struct swr_route *route, const struct dst_entry *dst)
{
	if (route->ipv6)
		return ((const struct rt6_info *)dst)->rt6i_flags & RTF_LOCAL;
	return ((const struct rtable *)dst)->rt_flags & RTCF_LOCAL;
}

/*
 * Packets leave by the netdev of their source address, unless they are for
 * another netdev of this host, which a lookup bound to the first would not see.
 */
static struct dst_entry *find_dst(const struct swr_address *source, const struct swr_route *route)
{
	int vrf = l3mdev_master_ifindex_rcu(source->netdev);
	const struct swr_av *av = &route->av;
	struct net *net = source->net;
	struct dst_entry *dst;

	if (!swr_gid_is_multicast(&av->dst) &&
	    swr_address_find_local(av->netns, vrf, &av->dst, false) &&
	    !(route->ipv6 && (__ipv6_addr_type(&av->dst) & IPV6_ADDR_LINKLOCAL))) {
		dst = lookup(net, route, vrf);
		if (dst && is_local(route, dst))
			return dst;
		dst_release(dst);
	}
	return lookup(net, route, av->ifindex);
}

static int local_ifindex(const struct swr_route *route, const struct swr_address *source)
{
	int vrf = l3mdev_master_ifindex_rcu(source->netdev);
	const struct swr_av *av = &route->av;
	const struct swr_address *to;

	if (dst_xfrm(route->dst) || swr_gid_is_multicast(&av->dst) || !is_local(route, route->dst))
		return 0;
	to = swr_address_find(av->netns, av->ifindex, &av->dst, false) ?:
	     swr_address_find_local(av->netns, vrf, &av->dst, false);
	return to ? to->ifindex : 0;
}

/* Under RCU. */
const struct swr_address *swr_route_local_address(const struct swr_route *route)
{
	return swr_address_find(route->av.netns, route->local_ifindex, &route->av.dst, false);
}

static struct neighbour *find_neighbour(const struct swr_route *route)
{
	const struct dst_entry *dst = route->dst;
	const struct rtable *rt = (const struct rtable *)dst;
	const struct in6_addr *next_hop = &rt->rt_gw6;

	if (route->ipv6)
		next_hop = rt6_nexthop((const struct rt6_info *)dst, &route->ip6.daddr);
	else if (likely(rt->rt_gw_family != AF_INET6))
		return __ipv4_neigh_lookup_noref(route->netdev,
						 (__force u32)rt_nexthop(rt, route->ip4.daddr));
	return IS_ENABLED(CONFIG_IPV6) ? __ipv6_neigh_lookup_noref(route->netdev, next_hop) : NULL;
}

/* Whether a packet would go on to the netdev, and not wait for ARP or neighbour discovery. */
bool swr_route_has_neighbour(const struct swr_route *route)
{
	const struct neighbour *neighbour;

	if (!route->dst || dst_xfrm(route->dst) ||
	    (READ_ONCE(route->netdev->flags) & (IFF_NOARP | IFF_LOOPBACK)))
		return true;
	neighbour = find_neighbour(route);
	return neighbour && (READ_ONCE(neighbour->nud_state) & NUD_VALID);
}

/* In @header, which is the route's template or a copy of it. */
void swr_route_set_class(const struct swr_route *route, void *header, u8 class)
{
	if (route->ipv6)
		ip6_flow_hdr(header, class, htonl(route->av.flow_label));
	else
		((struct iphdr *)header)->tos = class;
}

struct net_device *swr_route_resolve(struct swr_route *route)
{
	const struct swr_av *av = &route->av;
	const struct swr_address *source;
	bool ect;

	swr_route_release(route);
	route->generation = atomic_read_acquire(&swr_route_generation);
	route->neighbour_seen_at = jiffies - 1;
	route->gso = SWR_GSO_NEVER;
	route->local_ifindex = 0;

	source = swr_av_source(av, route->port);
	if (!source)
		return NULL;
	/* The host's table of priorities holds for its containers. */
	route->priority = swr_priority(swr_address_is_foreign(source) ? source->port->netdev :
									source->netdev, av);
	if (av->v1)
		return swr_v1_exit(source, av);

	route->dst = find_dst(source, route);
	if (!route->dst)
		return NULL;

	ect = route->reacts_to_cnps && swr_setting(&source->port->settings, ecn);
	swr_route_set_class(route, route->header, traffic_class(av) | (ect ? INET_ECN_ECT_0 : 0));
	route->local_ifindex = local_ifindex(route, source);
	route->gso = batching_of(route, source->port);
	if (!route->ipv6) {
		route->ip4.ttl = av->hop_limit ?: ip4_dst_hoplimit(route->dst);
	} else if (IS_ENABLED(CONFIG_IPV6)) {
		route->ip6.hop_limit = av->hop_limit ?: ip6_dst_hoplimit(route->dst);
		route->cookie = rt6_get_cookie((struct rt6_info *)route->dst);
	}
	return route->dst->dev;
}

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The addresses at which ports receive: their GIDs and the multicast groups
 * that they have joined. An address belongs to one netdev of one namespace,
 * which is what keeps apart two devices that use the same one.
 */
#ifndef SWR_NET_ADDRESS_H
#define SWR_NET_ADDRESS_H

#include <net/dst.h>
#include <net/ipv6.h>

#include "net/port.h"

/*
 * The input route from one peer, for net/demux.h. A struct dst_cache would take
 * a reference for each packet, in a cache line that all CPUs share.
 */
struct swr_arrival {
	struct dst_entry *dst;
	struct in6_addr peer;
	u32 cookie;
	int rp_filter;		/* that it passed */
};

struct swr_address {
	struct hlist_node node;
	struct in6_addr gid;		/* IPv4 in its mapped form */
	const struct net *net;		/* compared, never followed */
	int ifindex;
	bool v1;			/* RoCE v1 has GIDs of its own */
	struct net_device *netdev;	/* the port's, or one stacked on it */
	netdevice_tracker tracker;
	struct swr_port *port;
	struct swr_arrival __percpu *arrivals;	/* may be NULL */
	struct rcu_head rcu;
};

struct swr_address *swr_address_add(struct swr_port *port, struct net_device *netdev,
				    const struct in6_addr *gid, bool v1);
void swr_address_del(struct swr_address *address);
struct swr_address *swr_address_find(const struct net *net, int ifindex,
				     const struct in6_addr *gid, bool v1);
struct swr_address *swr_address_find_local(const struct net *net, int vrf,
					   const struct in6_addr *gid, bool v1);
struct swr_address *swr_address_find_beside(struct net *net, int ifindex,
					    const struct in6_addr *gid, bool v1);

struct swr_address *swr_address_join(struct swr_port *port, const struct in6_addr *group);
void swr_address_leave(struct swr_address *address);

static inline bool swr_gid_is_multicast(const struct in6_addr *gid)
{
	return ipv6_addr_v4mapped(gid) ? ipv4_is_multicast(gid->s6_addr32[3]) :
					 ipv6_addr_is_multicast(gid);
}

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The addresses at which ports receive: their GIDs and the multicast groups
 * that they have joined. An address belongs to one netdev of one namespace,
 * which is what keeps apart two devices that use the same one.
 */
#ifndef SWR_NET_ADDRESS_H
#define SWR_NET_ADDRESS_H

#include <linux/hashtable.h>
#include <net/dst.h>
#include <net/ipv6.h>

#include "net/port.h"
#include "pure.h"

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
struct swr_address *swr_address_find_local(const struct net *net, int vrf,
					   const struct in6_addr *gid, bool v1);
struct swr_address *swr_address_find_beside(struct net *net, int ifindex,
					    const struct in6_addr *gid, bool v1);

struct swr_address *swr_address_join(struct swr_port *port, const struct in6_addr *group);
void swr_address_leave(struct swr_address *address);

/* Every packet that arrives looks its address up, so that is inline. */
#define SWR_ADDRESS_BITS 8
extern DECLARE_HASHTABLE(swr_addresses, SWR_ADDRESS_BITS);

static __always_inline struct hlist_head *swr_address_bucket(const struct net *net,
							     const struct in6_addr *gid)
{
	/* The host part, and the subnet for hosts that have the same number in each. */
	u32 key = (__force u32)(gid->s6_addr32[3] ^ gid->s6_addr32[1]) ^ (u32)(uintptr_t)net;

	return &swr_addresses[hash_32(key, SWR_ADDRESS_BITS)];
}

static __always_inline bool swr_address_is(const struct swr_address *address, const struct net *net,
					   const struct in6_addr *gid, bool v1)
{
	return address->net == net && address->v1 == v1 && ipv6_addr_equal(&address->gid, gid);
}

/* The address on one netdev. Under RCU. */
static __always_inline struct swr_address *swr_address_find(const struct net *net, int ifindex,
							    const struct in6_addr *gid, bool v1)
{
	struct swr_address *address;

	hlist_for_each_entry_rcu(address, swr_address_bucket(net, gid), node)
		if (swr_address_is(address, net, gid, v1) && address->ifindex == ifindex)
			return address;
	return NULL;
}

/* Stored in the halves in which it is compared, or the CPU would wait for the stores. */
static __always_inline void swr_gid_set_ipv4(struct in6_addr *gid, __be32 ip)
{
	put_unaligned(0, (u64 *)gid);
	put_unaligned(cpu_to_be64(0xffff00000000ULL | be32_to_cpu(ip)), (__be64 *)gid + 1);
}

static inline bool swr_gid_is_multicast(const struct in6_addr *gid)
{
	return ipv6_addr_v4mapped(gid) ? ipv4_is_multicast(gid->s6_addr32[3]) :
					 ipv6_addr_is_multicast(gid);
}

#endif

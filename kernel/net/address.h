/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The addresses at which ports receive: their GIDs and the multicast groups
 * that they have joined. An address belongs to one netdev of one namespace,
 * which is what keeps apart two devices that use the same one.
 *
 * The core gives a port the addresses of all netdevs that are stacked on its
 * own, in whichever namespace. If one of those has a device too, both ports have
 * its addresses, and each such pair are twins.
 */
#ifndef SWR_NET_ADDRESS_H
#define SWR_NET_ADDRESS_H

#include <linux/hashtable.h>
#include <net/dst.h>
#include <net/ipv6.h>

#include "net/port.h"
#include "net/socket.h"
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
	u64 netns;			/* swr_net_id() of @net */
	int ifindex;
	bool v1;			/* RoCE v1 has GIDs of its own */
	bool has_twin;
	struct net *net;
	struct net_device *netdev;	/* the port's, or one stacked on it */
	netdevice_tracker tracker;
	struct swr_port *port;
	struct swr_arrival __percpu *arrivals;	/* may be NULL */
	struct rcu_head rcu;
};

struct swr_address *swr_address_add(struct swr_port *port, struct net *net,
				    struct net_device *netdev, const struct in6_addr *gid, bool v1);
void swr_address_del(struct swr_address *address);
struct swr_address *swr_address_find_local(u64 netns, int vrf, const struct in6_addr *gid, bool v1);
struct swr_address *swr_address_find_beside(struct net *net, int ifindex,
					    const struct in6_addr *gid, bool v1);
struct swr_address *swr_address_find_any(const struct swr_port *port, u64 netns);

/* Every packet that arrives looks its address up, so that is inline. */
#define SWR_ADDRESS_BITS 8
extern DECLARE_HASHTABLE(swr_addresses, SWR_ADDRESS_BITS);

static __always_inline struct hlist_head *swr_address_bucket(u64 netns, const struct in6_addr *gid)
{
	/* The host part, and the subnet for hosts that have the same number in each. */
	u32 key = (__force u32)(gid->s6_addr32[3] ^ gid->s6_addr32[1]) ^ (u32)netns;

	return &swr_addresses[hash_32(key, SWR_ADDRESS_BITS)];
}

static __always_inline bool swr_address_is(const struct swr_address *address, u64 netns,
					   const struct in6_addr *gid, bool v1)
{
	return address->netns == netns && address->v1 == v1 && ipv6_addr_equal(&address->gid, gid);
}

/* The address on one netdev. Of twins, that of the netdev's own port. Under RCU. */
static __always_inline struct swr_address *swr_address_find(u64 netns, int ifindex,
							    const struct in6_addr *gid, bool v1)
{
	struct swr_address *address;

	hlist_for_each_entry_rcu(address, swr_address_bucket(netns, gid), node)
		if (swr_address_is(address, netns, gid, v1) && address->ifindex == ifindex)
			return address;
	return NULL;
}

/* Steps from what swr_address_find() returns through its twins, to NULL. Under RCU. */
static inline struct swr_address *swr_address_next_twin(const struct swr_address *address)
{
	struct swr_address *twin = (struct swr_address *)address;

	hlist_for_each_entry_continue_rcu(twin, node)
		if (swr_address_is(twin, address->netns, &address->gid, address->v1) &&
		    twin->ifindex == address->ifindex)
			return twin;
	return NULL;
}

/* Whether it is in another namespace than its port. */
static inline bool swr_address_is_foreign(const struct swr_address *address)
{
	return !net_eq(address->net, address->port->net);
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

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/hashtable.h>
#include <linux/if_macvlan.h>
#include <linux/igmp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>
#include <net/l3mdev.h>

#include "charged.h"
#include "net/address.h"
#include "net/routing.h"

DEFINE_READ_MOSTLY_HASHTABLE(swr_addresses, SWR_ADDRESS_BITS);
static DEFINE_MUTEX(addresses_lock);

/* The caller keeps @port until a grace period after swr_address_del(). */
struct swr_address *swr_address_add(struct swr_port *port, struct net_device *netdev,
				    const struct in6_addr *gid, bool v1)
{
	struct swr_address *address = kzalloc(sizeof(*address), SWR_GFP_CHARGED);
	struct hlist_head *bucket;

	if (!address)
		return ERR_PTR(-ENOMEM);

	/* Without it, packets are routed one by one. */
	if (!v1 && !swr_gid_is_multicast(gid))
		address->arrivals = alloc_percpu_gfp(struct swr_arrival, GFP_KERNEL | __GFP_NOWARN);

	address->gid = *gid;
	address->net = port->net;
	address->ifindex = netdev->ifindex;
	address->v1 = v1;
	address->netdev = netdev;
	address->port = port;
	netdev_hold(netdev, &address->tracker, GFP_KERNEL);

	/* A stacked netdev may have a device of its own, which then comes first. */
	bucket = swr_address_bucket(port->net, gid);
	mutex_lock(&addresses_lock);
	if (netdev == port->netdev)
		hlist_add_head_rcu(&address->node, bucket);
	else
		hlist_add_tail_rcu(&address->node, bucket);
	mutex_unlock(&addresses_lock);

	/* A route to it that was cached before now leads off the host. */
	if (!swr_gid_is_multicast(gid))
		swr_routes_invalidate();
	return address;
}

static void free_address(struct rcu_head *rcu)
{
	struct swr_address *address = container_of(rcu, struct swr_address, rcu);
	int cpu;

	if (address->arrivals)
		for_each_possible_cpu(cpu)
			dst_release(per_cpu_ptr(address->arrivals, cpu)->dst);
	free_percpu(address->arrivals);
	netdev_put(address->netdev, &address->tracker);
	kfree(address);
}

void swr_address_del(struct swr_address *address)
{
	mutex_lock(&addresses_lock);
	hash_del_rcu(&address->node);
	mutex_unlock(&addresses_lock);

	if (!swr_gid_is_multicast(&address->gid))
		swr_routes_invalidate();
	call_rcu(&address->rcu, free_address);
}

/* The address on any netdev of the VRF with that ifindex, or with 0 of no VRF. Under RCU. */
struct swr_address *swr_address_find_local(const struct net *net, int vrf,
					   const struct in6_addr *gid, bool v1)
{
	struct swr_address *address;

	hlist_for_each_entry_rcu(address, swr_address_bucket(net, gid), node)
		if (swr_address_is(address, net, gid, v1) &&
		    l3mdev_master_ifindex_rcu(address->netdev) == vrf)
			return address;
	return NULL;
}

static const struct net_device *wire_of(const struct net_device *netdev)
{
	return netif_is_macvlan(netdev) ? macvlan_dev_real_dev(netdev) : netdev;
}

/*
 * A netdev and its macvlans answer ARP for each other's addresses, so a peer
 * may send to any of them. The address on one of those. Under RCU.
 */
struct swr_address *swr_address_find_beside(struct net *net, int ifindex,
					    const struct in6_addr *gid, bool v1)
{
	const struct net_device *netdev = dev_get_by_index_rcu(net, ifindex);
	struct swr_address *address;

	if (!netdev || !ipv6_addr_v4mapped(gid) || swr_gid_is_multicast(gid))
		return NULL;

	hlist_for_each_entry_rcu(address, swr_address_bucket(net, gid), node)
		if (swr_address_is(address, net, gid, v1) &&
		    wire_of(address->netdev) == wire_of(netdev) &&
		    l3mdev_master_ifindex_rcu(address->netdev) == l3mdev_master_ifindex_rcu(netdev))
			return address;
	return NULL;
}

/* ip_mc_inc_group() does not tell when it finds no memory. */
static int join_ipv4(struct in_device *in_dev, __be32 group)
{
	const struct ip_mc_list *entry;

	ip_mc_inc_group(in_dev, group);
	for (entry = rtnl_dereference(in_dev->mc_list); entry;
	     entry = rtnl_dereference(entry->next_rcu))
		if (entry->multiaddr == group)
			return 0;
	return -ENOMEM;
}

/* Joins the IP group, not just the MAC group: a snooping switch needs the report. */
static int set_membership(struct swr_port *port, const struct in6_addr *group, bool member)
{
	struct in_device *in_dev = __in_dev_get_rtnl(port->netdev);

	if (!port->open)
		return -ENODEV;

	if (!ipv6_addr_v4mapped(group)) {
		if (!IS_ENABLED(CONFIG_IPV6))
			return -EAFNOSUPPORT;
		return member ? ipv6_dev_mc_inc(port->netdev, group) :
				ipv6_dev_mc_dec(port->netdev, group);
	}

	if (!in_dev)
		return -EAFNOSUPPORT;
	if (member)
		return join_ipv4(in_dev, group->s6_addr32[3]);
	ip_mc_dec_group(in_dev, group->s6_addr32[3]);
	return 0;
}

struct swr_address *swr_address_join(struct swr_port *port, const struct in6_addr *group)
{
	struct swr_address *address = swr_address_add(port, port->netdev, group, false);
	int err;

	if (IS_ERR(address))
		return address;

	rtnl_lock();
	err = set_membership(port, group, true);
	rtnl_unlock();
	if (!err)
		return address;

	swr_address_del(address);
	return ERR_PTR(err);
}

void swr_address_leave(struct swr_address *address)
{
	rtnl_lock();
	set_membership(address->port, &address->gid, false);
	rtnl_unlock();
	swr_address_del(address);
}

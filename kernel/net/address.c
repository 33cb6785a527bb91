// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/hashtable.h>
#include <linux/if_macvlan.h>
#include <net/l3mdev.h>

#include "charged.h"
#include "net/address.h"
#include "net/routing.h"

DEFINE_READ_MOSTLY_HASHTABLE(swr_addresses, SWR_ADDRESS_BITS);
static DEFINE_MUTEX(addresses_lock);

/* After @changed has come or gone. */
static void mark_twins(const struct swr_address *changed)
{
	struct swr_address *address;
	bool has_twin;

	lockdep_assert_held(&addresses_lock);
	rcu_read_lock();
	address = swr_address_find(changed->netns, changed->ifindex, &changed->gid, changed->v1);
	has_twin = address && swr_address_next_twin(address);
	for (; address; address = swr_address_next_twin(address))
		WRITE_ONCE(address->has_twin, has_twin);
	rcu_read_unlock();
}

/* The caller keeps @port and @net until a grace period after swr_address_del(). */
struct swr_address *swr_address_add(struct swr_port *port, struct net *net,
				    struct net_device *netdev, const struct in6_addr *gid, bool v1)
{
	struct swr_address *address = kzalloc(sizeof(*address), SWR_GFP_CHARGED);
	struct hlist_head *bucket;

	if (!address)
		return ERR_PTR(-ENOMEM);

	/* Without it, packets are routed one by one. */
	if (!v1 && !swr_gid_is_multicast(gid))
		address->arrivals = alloc_percpu_gfp(struct swr_arrival, GFP_KERNEL | __GFP_NOWARN);

	address->gid = *gid;
	address->netns = swr_net_id(net);
	address->net = net;
	address->ifindex = netdev->ifindex;
	address->v1 = v1;
	address->netdev = netdev;
	address->port = port;
	netdev_hold(netdev, &address->tracker, GFP_KERNEL);

	/* A stacked netdev may have a device of its own, which then comes first. */
	bucket = swr_address_bucket(address->netns, gid);
	mutex_lock(&addresses_lock);
	if (netdev == port->netdev)
		hlist_add_head_rcu(&address->node, bucket);
	else
		hlist_add_tail_rcu(&address->node, bucket);
	mark_twins(address);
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
	mark_twins(address);
	mutex_unlock(&addresses_lock);

	if (!swr_gid_is_multicast(&address->gid))
		swr_routes_invalidate();
	call_rcu(&address->rcu, free_address);
}

/* The address on any netdev of the VRF with that ifindex, or with 0 of no VRF. Under RCU. */
struct swr_address *swr_address_find_local(u64 netns, int vrf, const struct in6_addr *gid, bool v1)
{
	struct swr_address *address;

	hlist_for_each_entry_rcu(address, swr_address_bucket(netns, gid), node)
		if (swr_address_is(address, netns, gid, v1) &&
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
	u64 netns = swr_net_id(net);
	struct swr_address *address;

	if (!netdev || !ipv6_addr_v4mapped(gid) || swr_gid_is_multicast(gid))
		return NULL;

	hlist_for_each_entry_rcu(address, swr_address_bucket(netns, gid), node)
		if (swr_address_is(address, netns, gid, v1) &&
		    wire_of(address->netdev) == wire_of(netdev) &&
		    l3mdev_master_ifindex_rcu(address->netdev) == l3mdev_master_ifindex_rcu(netdev))
			return address;
	return NULL;
}

/* One of the GIDs that @port has in a namespace, on a netdev that is still there. Under RCU. */
struct swr_address *swr_address_find_any(const struct swr_port *port, u64 netns)
{
	struct swr_address *address;
	int bucket;

	hash_for_each_rcu(swr_addresses, bucket, address, node)
		if (address->port == port && address->netns == netns &&
		    !swr_gid_is_multicast(&address->gid) &&
		    address->netdev->reg_state == NETREG_REGISTERED &&
		    net_eq(dev_net(address->netdev), address->net))
			return address;
	return NULL;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/igmp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>

#include "net/membership.h"

/* Those in force. Under RTNL. */
static LIST_HEAD(memberships);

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
static int set_membership(struct net_device *netdev, const struct in6_addr *group, bool member)
{
	struct in_device *in_dev = __in_dev_get_rtnl(netdev);

	if (!ipv6_addr_v4mapped(group)) {
		if (!IS_ENABLED(CONFIG_IPV6))
			return -EAFNOSUPPORT;
		return member ? ipv6_dev_mc_inc(netdev, group) : ipv6_dev_mc_dec(netdev, group);
	}

	if (!in_dev)
		return -EAFNOSUPPORT;
	if (member)
		return join_ipv4(in_dev, group->s6_addr32[3]);
	ip_mc_dec_group(in_dev, group->s6_addr32[3]);
	return 0;
}

/* The netdev by which @port reaches a namespace, or NULL. RTNL keeps it there. */
static struct net_device *netdev_in(const struct swr_port *port, u64 netns)
{
	const struct swr_address *address;
	struct net_device *netdev;

	if (!port->open)
		return NULL;
	if (netns == swr_net_id(port->net))
		return port->netdev;

	rcu_read_lock();
	address = swr_address_find_any(port, netns);
	netdev = address ? address->netdev : NULL;
	rcu_read_unlock();
	return netdev;
}

static int join(struct swr_membership *membership, struct swr_port *port, u64 netns,
		const struct in6_addr *group)
{
	struct net_device *netdev = netdev_in(port, netns);
	struct swr_address *address;
	int err;

	if (!netdev)
		return port->open ? -EADDRNOTAVAIL : -ENODEV;
	address = swr_address_add(port, dev_net(netdev), netdev, group, false);
	if (IS_ERR(address))
		return PTR_ERR(address);

	err = set_membership(netdev, group, true);
	if (err) {
		swr_address_del(address);
		return err;
	}
	membership->address = address;
	list_add(&membership->node, &memberships);
	return 0;
}

static void end(struct swr_membership *membership)
{
	list_del(&membership->node);
	swr_address_del(membership->address);
	membership->address = NULL;
}

/* Does nothing if it is in force already. */
int swr_membership_join(struct swr_membership *membership, struct swr_port *port, u64 netns,
			const struct in6_addr *group)
{
	int err;

	rtnl_lock();
	err = membership->address ? 0 : join(membership, port, netns, group);
	rtnl_unlock();
	return err;
}

void swr_membership_leave(struct swr_membership *membership)
{
	rtnl_lock();
	if (membership->address) {
		set_membership(membership->address->netdev, &membership->address->gid, false);
		end(membership);
	}
	rtnl_unlock();
}

/* @netdev is leaving its namespace, and IP forgets its groups itself. */
void swr_memberships_lapse(const struct net_device *netdev)
{
	struct swr_membership *membership, *next;

	ASSERT_RTNL();
	list_for_each_entry_safe(membership, next, &memberships, node)
		if (membership->address->netdev == netdev)
			end(membership);
}

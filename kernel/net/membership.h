/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A port's membership of a multicast group, in one namespace. */
#ifndef SWR_NET_MEMBERSHIP_H
#define SWR_NET_MEMBERSHIP_H

#include "net/address.h"

/* It begins as all zero, and lapses when its netdev goes. Under RTNL. */
struct swr_membership {
	struct swr_address *address;	/* NULL if it is not in force */
	struct list_head node;
};

/* These two take RTNL. */
int swr_membership_join(struct swr_membership *membership, struct swr_port *port, u64 netns,
			const struct in6_addr *group);
void swr_membership_leave(struct swr_membership *membership);

void swr_memberships_lapse(const struct net_device *netdev);

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Multicast groups, and the UD QPs that are attached to each. */
#ifndef SWR_DATAPATH_MCAST_H
#define SWR_DATAPATH_MCAST_H

#include "datapath/qp.h"
#include "net/membership.h"

#define SWR_MAX_GROUPS	256
#define SWR_MAX_MEMBERS	64

struct swr_member {
	struct list_head node;
	struct swr_qp *qp;
	struct rcu_head rcu;
};

struct swr_group {
	struct list_head node;
	struct in6_addr gid;
	u64 netns;		/* of all its members */
	struct swr_membership membership;
	struct list_head members;
	u32 nr_members;
	struct rcu_head rcu;
};

struct swr_group *swr_group_find(struct swr_engine *engine, u64 netns, const struct in6_addr *gid);
int swr_group_attach(struct swr_qp *qp, const struct in6_addr *gid);
int swr_group_detach(struct swr_qp *qp, const struct in6_addr *gid);
void swr_group_detach_all(struct swr_qp *qp);

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a device's connected QPs to one address know together. */
#ifndef SWR_DATAPATH_PEER_H
#define SWR_DATAPATH_PEER_H

#include <linux/mutex.h>
#include <linux/rhashtable-types.h>

#include "net/routing.h"
#include "transport/conn.h"

/* It has no padding, as it is hashed whole. */
struct swr_peer_key {
	struct in6_addr address;
	int ifindex;		/* of the source address */
};

struct swr_peer {
	struct rhash_head node;
	struct swr_peer_key key;
	u32 users;		/* under the table's lock */
	spinlock_t lock;	/* @start; inside a QP's lock */
	struct swr_start start;
	struct rcu_head rcu;
};

struct swr_peers {
	struct mutex lock;	/* writers of @table */
	struct rhashtable table;
};

int swr_peers_init(struct swr_peers *peers);
void swr_peers_destroy(struct swr_peers *peers);

/* These two may sleep. */
struct swr_peer *swr_peer_get(struct swr_peers *peers, const struct swr_av *av);
void swr_peer_put(struct swr_peers *peers, struct swr_peer *peer);

#endif

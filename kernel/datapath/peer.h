/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a device's connected QPs to one address know together. */
#ifndef SWR_DATAPATH_PEER_H
#define SWR_DATAPATH_PEER_H

#include <linux/mutex.h>
#include <linux/rhashtable-types.h>

#include "datapath/batching.h"
#include "net/routing.h"

/* It has no padding, as it is hashed whole. */
struct swr_peer_key {
	struct in6_addr address;
	u64 netns;		/* these two of the source address */
	int ifindex;
	u32 zero;
};

struct swr_peer {
	struct rhash_head node;
	struct swr_peer_key key;
	struct list_head all_node;
	struct list_head idle_node;	/* these two under the table's lock */
	u32 users;

	spinlock_t lock;		/* changes to the next two; inside a QP's lock */
	struct swr_start start;
	struct swr_record batches;
	struct rcu_head rcu;
};

/* Some peers without a QP are kept, so that the next program need not learn about them again. */
struct swr_peers {
	struct mutex lock;		/* all changes */
	struct rhashtable table;
	struct list_head all;		/* RCU */
	struct list_head idle;		/* the oldest first */
	u32 nr_idle;
};

int swr_peers_init(struct swr_peers *peers);
void swr_peers_destroy(struct swr_peers *peers);

/* These two may sleep. */
struct swr_peer *swr_peer_get(struct swr_peers *peers, const struct swr_av *av);
void swr_peer_put(struct swr_peers *peers, struct swr_peer *peer);

#endif

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/rhashtable.h>

#include "charged.h"
#include "datapath/peer.h"

#define MAX_IDLE 256

static const struct rhashtable_params params = {
	.head_offset = offsetof(struct swr_peer, node),
	.key_offset = offsetof(struct swr_peer, key),
	.key_len = sizeof(struct swr_peer_key),
	.automatic_shrinking = true,
};

int swr_peers_init(struct swr_peers *peers)
{
	mutex_init(&peers->lock);
	INIT_LIST_HEAD(&peers->all);
	INIT_LIST_HEAD(&peers->idle);
	return rhashtable_init(&peers->table, &params);
}

static void forget_oldest(struct swr_peers *peers)
{
	struct swr_peer *peer = list_first_entry(&peers->idle, struct swr_peer, idle_node);

	rhashtable_remove_fast(&peers->table, &peer->node, params);
	list_del_rcu(&peer->all_node);
	list_del(&peer->idle_node);
	peers->nr_idle--;
	kfree_rcu(peer, rcu);
}

/* No QP is left. */
void swr_peers_destroy(struct swr_peers *peers)
{
	while (peers->nr_idle)
		forget_oldest(peers);
	rhashtable_destroy(&peers->table);
}

static struct swr_peer *add(struct swr_peers *peers, const struct swr_peer_key *key)
{
	struct swr_peer *peer = kzalloc(sizeof(*peer), SWR_GFP_CHARGED);

	if (!peer)
		return NULL;

	peer->key = *key;
	peer->users = 1;
	spin_lock_init(&peer->lock);
	if (rhashtable_insert_fast(&peers->table, &peer->node, params)) {
		kfree(peer);
		return NULL;
	}
	list_add_tail_rcu(&peer->all_node, &peers->all);
	return peer;
}

/* NULL if there is no memory. */
struct swr_peer *swr_peer_get(struct swr_peers *peers, const struct swr_av *av)
{
	struct swr_peer_key key = { av->dst, av->netns, av->ifindex };
	struct swr_peer *peer;

	mutex_lock(&peers->lock);
	peer = rhashtable_lookup_fast(&peers->table, &key, params);
	if (!peer) {
		peer = add(peers, &key);
	} else if (!peer->users++) {
		list_del(&peer->idle_node);
		peers->nr_idle--;
		peer->start = (struct swr_start){};
	}
	mutex_unlock(&peers->lock);
	return peer;
}

/* @peer may be NULL. */
void swr_peer_put(struct swr_peers *peers, struct swr_peer *peer)
{
	if (!peer)
		return;

	mutex_lock(&peers->lock);
	if (!--peer->users) {
		list_add_tail(&peer->idle_node, &peers->idle);
		if (++peers->nr_idle > MAX_IDLE)
			forget_oldest(peers);
	}
	mutex_unlock(&peers->lock);
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/rhashtable.h>

#include "charged.h"
#include "datapath/peer.h"

static const struct rhashtable_params params = {
	.head_offset = offsetof(struct swr_peer, node),
	.key_offset = offsetof(struct swr_peer, key),
	.key_len = sizeof(struct swr_peer_key),
	.automatic_shrinking = true,
};

int swr_peers_init(struct swr_peers *peers)
{
	mutex_init(&peers->lock);
	return rhashtable_init(&peers->table, &params);
}

/* No QP is left. */
void swr_peers_destroy(struct swr_peers *peers)
{
	rhashtable_destroy(&peers->table);
}

static struct swr_peer *add(struct swr_peers *peers, const struct swr_peer_key *key)
{
	struct swr_peer *peer = kzalloc(sizeof(*peer), SWR_GFP_CHARGED);

	if (!peer)
		return NULL;

	peer->key = *key;
	spin_lock_init(&peer->lock);
	if (!rhashtable_insert_fast(&peers->table, &peer->node, params))
		return peer;
	kfree(peer);
	return NULL;
}

/* NULL if there is no memory. */
struct swr_peer *swr_peer_get(struct swr_peers *peers, const struct swr_av *av)
{
	struct swr_peer_key key = { av->dst, av->ifindex };
	struct swr_peer *peer;

	mutex_lock(&peers->lock);
	peer = rhashtable_lookup_fast(&peers->table, &key, params) ?: add(peers, &key);
	if (peer)
		peer->users++;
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
		rhashtable_remove_fast(&peers->table, &peer->node, params);
		kfree_rcu(peer, rcu);
	}
	mutex_unlock(&peers->lock);
}

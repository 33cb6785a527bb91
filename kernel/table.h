/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Objects by number. The numbers have 24 bits and are drawn at random, so that
 * a peer cannot guess one and a stale one is unlikely to name a new object.
 */
#ifndef SWR_TABLE_H
#define SWR_TABLE_H

#include <linux/rhashtable.h>

struct swr_entry {
	struct rhash_head node;
	u32 id;
};

struct swr_table {
	struct rhashtable hash;
	atomic_t room;
};

static inline u32 swr_table_hash(const void *id, u32 len, u32 seed)
{
	return *(const u32 *)id;
}

static inline int swr_table_differs(struct rhashtable_compare_arg *arg, const void *entry)
{
	return ((const struct swr_entry *)entry)->id != *(const u32 *)arg->key;
}

static const struct rhashtable_params swr_table_params = {
	.key_len = sizeof(u32),
	.key_offset = offsetof(struct swr_entry, id),
	.head_offset = offsetof(struct swr_entry, node),
	.hashfn = swr_table_hash,
	.obj_cmpfn = swr_table_differs,
	.automatic_shrinking = true,
};

int swr_table_init(struct swr_table *table, u32 limit);
void swr_table_destroy(struct swr_table *table);
int swr_table_insert(struct swr_table *table, struct swr_entry *entry);
void swr_table_remove(struct swr_table *table, struct swr_entry *entry);

/* Under RCU. An entry that was just removed can still be found. */
static inline struct swr_entry *swr_table_find(struct swr_table *table, u32 id)
{
	return rhashtable_lookup(&table->hash, &id, swr_table_params);
}

#endif

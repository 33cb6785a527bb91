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
	u32 removed[256];	/* the latest for each low byte */
};

int swr_table_init(struct swr_table *table, u32 limit);
void swr_table_destroy(struct swr_table *table);
int swr_table_insert(struct swr_table *table, struct swr_entry *entry);
void swr_table_remove(struct swr_table *table, struct swr_entry *entry);

/* Whether @id was removed not long ago. Only for telling a user so. */
static inline bool swr_table_had(const struct swr_table *table, u32 id)
{
	return id && READ_ONCE(table->removed[(u8)id]) == id;
}

struct swr_entry *swr_table_search(struct swr_table *table, u32 id);

/* Under RCU. An entry that was just removed can still be found. Most are first in their bucket. */
static __always_inline struct swr_entry *swr_table_find(struct swr_table *table, u32 id)
{
	const struct bucket_table *buckets = rht_dereference_rcu(table->hash.tbl, &table->hash);
	struct rhash_head *first = rht_ptr_rcu(rht_bucket(buckets, rht_bucket_index(buckets, id)));
	struct swr_entry *entry = container_of(first, struct swr_entry, node);

	return likely(!rht_is_a_nulls(first) && entry->id == id) ? entry :
								   swr_table_search(table, id);
}

#endif

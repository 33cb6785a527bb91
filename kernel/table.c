// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/delay.h>
#include <linux/random.h>

#include "table.h"

/* QP numbers 0, 1 and 0xffffff have meanings of their own, and key 0 means none. */
#define FIRST_ID	2
#define LAST_ID		0xfffffe

/* swr_table_find() counts on this. */
static u32 hash_id(const void *id, u32 len, u32 seed)
{
	return *(const u32 *)id;
}

static int differs(struct rhashtable_compare_arg *arg, const void *entry)
{
	return ((const struct swr_entry *)entry)->id != *(const u32 *)arg->key;
}

static const struct rhashtable_params params = {
	.key_len = sizeof(u32),
	.key_offset = offsetof(struct swr_entry, id),
	.head_offset = offsetof(struct swr_entry, node),
	.hashfn = hash_id,
	.obj_cmpfn = differs,
	.automatic_shrinking = true,
};

int swr_table_init(struct swr_table *table, u32 limit)
{
	atomic_set(&table->room, limit);
	return rhashtable_init(&table->hash, &params);
}

void swr_table_destroy(struct swr_table *table)
{
	WARN_ON(atomic_read(&table->hash.nelems));
	rhashtable_destroy(&table->hash);
}

/* Picks entry->id and publishes the entry. May sleep. */
int swr_table_insert(struct swr_table *table, struct swr_entry *entry)
{
	int err, waits = 20;

	if (atomic_dec_if_positive(&table->room) < 0)
		return -ENOMEM;

	for (;;) {
		entry->id = FIRST_ID + get_random_u32() % (LAST_ID - FIRST_ID + 1);
		err = rhashtable_lookup_insert_fast(&table->hash, &entry->node, params);
		if (!err)
			return 0;
		if (err == -EEXIST)
			continue;
		if (!waits--)
			break;
		/* The table is full until its worker has had time to grow it. */
		msleep(20);
	}
	atomic_inc(&table->room);
	return -ENOMEM;
}

struct swr_entry *swr_table_search(struct swr_table *table, u32 id)
{
	return rhashtable_lookup(&table->hash, &id, params);
}

/* The caller frees the entry after an RCU grace period. */
void swr_table_remove(struct swr_table *table, struct swr_entry *entry)
{
	WRITE_ONCE(table->removed[(u8)entry->id], entry->id);
	rhashtable_remove_fast(&table->hash, &entry->node, params);
	atomic_inc(&table->room);
}

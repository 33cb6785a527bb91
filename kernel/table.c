// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/delay.h>
#include <linux/random.h>

#include "table.h"

/* QP numbers 0, 1 and 0xffffff have meanings of their own, and key 0 means none. */
#define FIRST_ID	2
#define LAST_ID		0xfffffe

int swr_table_init(struct swr_table *table, u32 limit)
{
	atomic_set(&table->room, limit);
	return rhashtable_init(&table->hash, &swr_table_params);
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
		err = rhashtable_lookup_insert_fast(&table->hash, &entry->node, swr_table_params);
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

/* The caller frees the entry after an RCU grace period. */
void swr_table_remove(struct swr_table *table, struct swr_entry *entry)
{
	rhashtable_remove_fast(&table->hash, &entry->node, swr_table_params);
	atomic_inc(&table->room);
}

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Memory regions and windows: what a key stands for.
 *
 * A key is a table id in its top 24 bits and a byte that its owner may change.
 * Memory is touched only under the region's read lock (mem/lock.h), so whoever has
 * had the write lock knows that no access under the old grant is still going on.
 */
#ifndef SWR_MEM_REGION_H
#define SWR_MEM_REGION_H

#include <linux/spinlock.h>
#include <linux/uidgid.h>

#include "mem/range.h"
#include "table.h"

enum swr_region_kind {
	SWR_REGION_DMA,		/* all kernel memory, by virtual address */
	SWR_REGION_USER,
	SWR_REGION_FAST,
	SWR_REGION_MW1,
	SWR_REGION_MW2,
};

/* With this shift, all bytes are in the first page of a list. */
#define SWR_ONE_PAGE_SHIFT 63

/* Where the bytes are. An access to a NULL page is denied, unless there is @paging. */
struct swr_pages {
	void **address;
	u64 offset;		/* of the grant's first byte, from that of page 0 */
	u32 shift;
	struct swr_paging *paging;	/* then page 0 is the process's address 0 */
};

struct swr_region {
	struct swr_entry entry;
	enum swr_region_kind kind;
	kuid_t user;		/* who may be told of it; none for a kernel user's */
	atomic_t writers;	/* that have or want the lock */
	u32 writes;		/* so far */
	rwlock_t lock;		/* all below; taken with bottom halves off */
	struct swr_grant grant;
	struct swr_pages pages;	/* a window borrows its parent's */

	struct swr_region *parent;	/* of a bound window */
	atomic_t windows;		/* bound to this region */

	/* A fast region's next page list, which a REG_MR request makes current. */
	struct swr_pages staged;
	u32 staged_count;
	u32 max_pages;

	struct rcu_head rcu;
};

struct swr_region *swr_region_alloc(enum swr_region_kind kind, const void *pd, size_t max_pages);
int swr_region_publish(struct swr_table *keys, struct swr_region *region, bool valid);
int swr_region_regrant(struct swr_region *region, const void *pd, u32 access);
int swr_region_unpublish(struct swr_table *keys, struct swr_region *region);
void swr_region_free(struct swr_region *region);

/* Under RCU. The grant decides whether the whole of @key is right. */
static inline struct swr_region *swr_region_find(struct swr_table *keys, u32 key)
{
	struct swr_entry *entry = swr_table_find(keys, key >> 8);

	return entry ? container_of(entry, struct swr_region, entry) : NULL;
}

/* The rights that a bind needs of the region under the window. */
static inline u32 swr_bind_needs(const struct swroce_send_wqe *wr)
{
	bool writes = wr->bind.access & (SWR_ACCESS_REMOTE_WRITE | SWR_ACCESS_REMOTE_ATOMIC);

	return SWR_ACCESS_MW_BIND | (writes ? SWR_ACCESS_LOCAL_WRITE : 0);
}

/* rebind.c: the work requests that change a grant. They run under RCU, bottom halves off. */
bool swr_region_register(struct swr_table *keys, const struct swr_subject *who,
			 const struct swroce_send_wqe *wr);
bool swr_region_bind(struct swr_table *keys, const struct swr_subject *who,
		     const struct swroce_send_wqe *wr);
bool swr_region_invalidate(struct swr_table *keys, const struct swr_subject *who, u32 key,
			   bool remote);
void swr_region_revoke(struct swr_region *region);

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The pages of an on-demand region: our copy of a part of a process's page table.
 *
 * It holds no reference on any page. Memory is touched only under the region's read
 * lock, and the process cannot lose a page until we have had the write lock.
 */
#ifndef SWR_MEM_PAGING_H
#define SWR_MEM_PAGING_H

#include <linux/kref.h>
#include <linux/mmu_notifier.h>
#include <linux/xarray.h>

#include "mem/region.h"

#define SWR_HAS_PAGING		IS_ENABLED(CONFIG_MMU_NOTIFIER)

#define SWR_LEAF_PAGES		512UL
#define SWR_LEAF_SIZE		(SWR_LEAF_PAGES * PAGE_SIZE)
#define SWR_PAGE_WRITABLE	1UL

/* Each is 0, or a page's address in the kernel, perhaps with SWR_PAGE_WRITABLE. */
struct swr_leaf {
	unsigned long page[SWR_LEAF_PAGES];
};

struct swr_paging {
	struct xarray leaves;		/* its lock also guards what is in them, and @fills */
	struct list_head fills;		/* that are under way */
	unsigned long start;		/* in the process */
	unsigned long end;
	struct swr_region *region;
	struct kref ref;		/* the region's user has one, and so has each fill */
	struct mmu_interval_notifier notifier;
	struct rcu_head rcu;
};

/* An access that has met an absent page. @paging is good until the end of the RCU section. */
struct swr_miss {
	struct swr_paging *paging;
	unsigned long address;
	u32 length;			/* to the end of the scatter entry */
	u32 key;
	bool write;
};

enum swr_fill {
	SWR_FILL_READ,
	SWR_FILL_WRITE,
	SWR_FILL_PRESENT,		/* only what the process has already, for reading */
};

static inline unsigned long swr_leaf_index(const struct swr_paging *paging, unsigned long address)
{
	return address / SWR_LEAF_SIZE - paging->start / SWR_LEAF_SIZE;
}

static inline unsigned long swr_leaf_slot(unsigned long address)
{
	return address / PAGE_SIZE % SWR_LEAF_PAGES;
}

#if SWR_HAS_PAGING
int swr_paging_start(struct swr_region *region, unsigned long start, unsigned long length);
void swr_paging_put(struct swr_paging *paging);
long swr_paging_fill(struct swr_paging *paging, unsigned long address, size_t length,
		     enum swr_fill how);
#else
static inline int swr_paging_start(struct swr_region *region, unsigned long start,
				   unsigned long length)
{
	return -EOPNOTSUPP;
}

static inline void swr_paging_put(struct swr_paging *paging)
{
}

static inline long swr_paging_fill(struct swr_paging *paging, unsigned long address,
				   size_t length, enum swr_fill how)
{
	return -EOPNOTSUPP;
}
#endif

#endif

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The life of a region, in process context. */
#include <linux/cred.h>
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "charged.h"
#include "mem/lock.h"

static void **alloc_page_list(size_t count)
{
	if (count > INT_MAX / sizeof(void *))
		return NULL;
	return swr_charged_array(count, sizeof(void *), __GFP_ZERO);
}

/* The caller fills in the pages and the extent and rights of the grant. */
struct swr_region *swr_region_alloc(enum swr_region_kind kind, const void *pd, size_t max_pages)
{
	struct swr_region *region = kzalloc(sizeof(*region), SWR_GFP_CHARGED);

	if (!region)
		return NULL;

	rwlock_init(&region->lock);
	region->kind = kind;
	region->user = kind == SWR_REGION_DMA || kind == SWR_REGION_FAST ? INVALID_UID :
									   current_euid();
	region->grant.pd = pd;
	region->grant.remote_only = kind >= SWR_REGION_MW1;
	if (!max_pages)
		return region;

	region->max_pages = max_pages;
	region->pages.address = alloc_page_list(max_pages);
	if (kind == SWR_REGION_FAST)
		region->staged.address = alloc_page_list(max_pages);
	if (!region->pages.address || (kind == SWR_REGION_FAST && !region->staged.address)) {
		swr_region_free(region);
		return NULL;
	}
	return region;
}

/* Gives the region its key. */
int swr_region_publish(struct swr_table *keys, struct swr_region *region, bool valid)
{
	int err = swr_table_insert(keys, &region->entry);
	u8 variant = get_random_u32();

	if (err)
		return err;

	swr_region_write_lock(region);
	region->grant.key = region->entry.id << 8 | variant;
	region->grant.valid = valid;
	swr_region_write_unlock(region);
	return 0;
}

int swr_region_regrant(struct swr_region *region, const void *pd, u32 access)
{
	int err = -EBUSY;

	swr_region_write_lock(region);
	if (!atomic_read(&region->windows)) {
		region->grant.pd = pd;
		region->grant.access = access;
		err = 0;
	}
	swr_region_write_unlock(region);
	return err;
}

/* On success nothing touches the region's memory any more. */
int swr_region_unpublish(struct swr_table *keys, struct swr_region *region)
{
	swr_region_write_lock(region);
	if (atomic_read_acquire(&region->windows)) {
		swr_region_write_unlock(region);
		return -EBUSY;
	}
	swr_region_revoke(region);
	/* With no PD, a request that has already found the region cannot revive it. */
	region->grant.pd = NULL;
	swr_region_write_unlock(region);

	swr_table_remove(keys, &region->entry);
	return 0;
}

void swr_region_free(struct swr_region *region)
{
	if (region->max_pages)
		kvfree(region->pages.address);
	kvfree(region->staged.address);
	kfree_rcu(region, rcu);
}

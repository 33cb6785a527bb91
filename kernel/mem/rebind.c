// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Fast registration, window binds and invalidation: grants that change on the data path. */
#include "mem/lock.h"

#define WINDOW_ACCESS (SWR_ACCESS_REMOTE_WRITE | SWR_ACCESS_REMOTE_READ | SWR_ACCESS_REMOTE_ATOMIC)

static void release_parent(struct swr_region *parent)
{
	/* Pairs with swr_region_unpublish(): our accesses to its pages are over. */
	if (parent)
		atomic_dec_return_release(&parent->windows);
}

void swr_region_revoke(struct swr_region *region)
{
	lockdep_assert_held_write(&region->lock);

	region->grant.valid = false;
	region->grant.qpn = 0;
	release_parent(region->parent);
	region->parent = NULL;
}

static bool load_staged(struct swr_region *region, const struct swroce_send_wqe *wr)
{
	u64 size = (u64)region->staged_count << region->staged.shift;
	u64 offset = wr->bind.addr & (BIT_ULL(region->staged.shift) - 1);

	if (region->kind != SWR_REGION_FAST || offset > size || wr->bind.length > size - offset)
		return false;

	memcpy(region->pages.address, region->staged.address,
	       region->staged_count * sizeof(void *));
	region->pages.shift = region->staged.shift;
	region->pages.offset = offset;
	region->grant.iova = wr->bind.addr;
	region->grant.length = wr->bind.length;
	region->grant.access = wr->bind.access & ~SWR_ACCESS_FLUSH_PERSISTENT;
	region->grant.key = wr->bind.new_rkey;
	region->grant.valid = true;
	return true;
}

bool swr_region_register(struct swr_table *keys, const struct swr_subject *who,
			 const struct swroce_send_wqe *wr)
{
	struct swr_region *region = swr_region_find(keys, wr->bind.new_rkey);
	bool done;

	if (!region)
		return false;
	swr_region_write_lock(region);
	done = region->grant.pd == who->pd && load_staged(region, wr);
	swr_region_write_unlock(region);
	return done;
}

/* Pins the region that a bind names, and returns the pages of the window in it. */
static struct swr_region *hold_parent(struct swr_table *keys, const struct swr_subject *who,
				      const struct swroce_send_wqe *wr, struct swr_pages *pages)
{
	struct swr_region *parent = swr_region_find(keys, wr->bind.mr_lkey);
	bool allowed;

	if (!parent || parent->kind != SWR_REGION_USER)
		return NULL;

	swr_region_read_lock(parent);
	allowed = swr_grant_allows(&parent->grant, who, wr->bind.mr_lkey, wr->bind.addr,
				   wr->bind.length, swr_bind_needs(wr));
	if (allowed) {
		atomic_inc(&parent->windows);
		*pages = parent->pages;
		pages->offset += wr->bind.addr - parent->grant.iova;
	}
	swr_region_read_unlock(parent);
	return allowed ? parent : NULL;
}

static bool may_bind(const struct swr_region *window, const struct swroce_send_wqe *wr)
{
	if (window->kind == SWR_REGION_MW1)
		return !(wr->bind.access & SWR_ACCESS_ZERO_BASED);
	return !window->grant.valid && wr->bind.length;
}

static void attach(struct swr_region *window, struct swr_region *parent,
		   const struct swr_pages *pages, const struct swroce_send_wqe *wr, u32 qpn)
{
	struct swr_grant *grant = &window->grant;

	swr_region_revoke(window);
	window->parent = parent;
	window->pages = *pages;
	grant->iova = wr->bind.access & SWR_ACCESS_ZERO_BASED ? 0 : wr->bind.addr;
	grant->length = wr->bind.length;
	grant->access = wr->bind.access & WINDOW_ACCESS;
	grant->key = window->entry.id << 8 | (u8)wr->bind.new_rkey;
	grant->qpn = window->kind == SWR_REGION_MW2 ? qpn : 0;
	grant->valid = parent;
}

/*
 * A type 1 window that is bound to no bytes is thereby unbound. Programs do not
 * keep the low byte of a window's old key up to date, so it is not looked at.
 */
bool swr_region_bind(struct swr_table *keys, const struct swr_subject *who,
		     const struct swroce_send_wqe *wr)
{
	struct swr_region *window = swr_region_find(keys, wr->bind.mw_rkey), *parent = NULL;
	struct swr_pages pages = {};
	bool done;

	if (!window || window->kind < SWR_REGION_MW1)
		return false;
	if (wr->bind.length) {
		parent = hold_parent(keys, who, wr, &pages);
		if (!parent)
			return false;
	}

	swr_region_write_lock(window);
	done = window->grant.pd == who->pd && may_bind(window, wr);
	if (done)
		attach(window, parent, &pages, wr, who->qpn);
	swr_region_write_unlock(window);

	if (!done)
		release_parent(parent);
	return done;
}

static bool may_invalidate(const struct swr_region *region, const struct swr_subject *who, u32 key,
			   bool remote)
{
	const struct swr_grant *grant = &region->grant;

	if (grant->pd != who->pd)
		return false;
	/* Kernel users invalidate to be sure, with a key that may never have been live. */
	if (!grant->valid && !remote)
		return true;
	if (grant->key != key)
		return false;
	return !remote || ((grant->access & SWR_ACCESS_REMOTE) &&
			   (!grant->qpn || grant->qpn == who->qpn));
}

bool swr_region_invalidate(struct swr_table *keys, const struct swr_subject *who, u32 key,
			   bool remote)
{
	struct swr_region *region = swr_region_find(keys, key);
	bool done;

	if (!region || (region->kind != SWR_REGION_FAST && region->kind != SWR_REGION_MW2))
		return false;
	swr_region_write_lock(region);
	done = may_invalidate(region, who, key, remote);
	if (done)
		swr_region_revoke(region);
	swr_region_write_unlock(region);
	return done;
}

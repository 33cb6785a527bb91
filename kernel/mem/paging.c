// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>

#include "charged.h"
#include "compat/mm.h"
#include "mem/lock.h"
#include "mem/paging.h"

/* Pages that have been asked of the process, and are not yet in their leaf. */
struct fill {
	struct list_head node;
	unsigned long start;
	unsigned long end;
	bool stale;
	struct page *pages[];
};

static void forget(struct swr_paging *paging, unsigned long index, unsigned long start,
		   unsigned long end)
{
	unsigned long base = (paging->start / SWR_LEAF_SIZE + index) * SWR_LEAF_SIZE;
	unsigned long first = swr_leaf_slot(max(start, base));
	unsigned long last = swr_leaf_slot(min(end, base + SWR_LEAF_SIZE) - 1);
	struct swr_leaf *leaf;

	swr_region_write_lock(paging->region);
	xa_lock(&paging->leaves);
	leaf = xa_load(&paging->leaves, index);
	if (leaf) {
		memset(&leaf->page[first], 0, (last - first + 1) * sizeof(*leaf->page));
		if (!memchr_inv(leaf, 0, sizeof(*leaf)))
			kfree(__xa_erase(&paging->leaves, index));
	}
	xa_unlock(&paging->leaves);
	swr_region_write_unlock(paging->region);
}

/*
 * Only the fills that overlap start again. By the notifier's sequence number all
 * would, and an implicit region hears of every change in its process.
 */
static bool invalidate(struct mmu_interval_notifier *notifier,
		       const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct swr_paging *paging = container_of(notifier, struct swr_paging, notifier);
	unsigned long start = max(range->start, paging->start), end = min(range->end, paging->end);
	struct swr_leaf *leaf;
	unsigned long index;
	struct fill *fill;

	xa_lock_bh(&paging->leaves);
	mmu_interval_set_seq(notifier, sequence);
	list_for_each_entry(fill, &paging->fills, node)
		fill->stale |= fill->start < end && start < fill->end;
	xa_unlock_bh(&paging->leaves);

	xa_for_each_range(&paging->leaves, index, leaf, swr_leaf_index(paging, start),
			  swr_leaf_index(paging, end - 1)) {
		forget(paging, index, start, end);
		if (mmu_notifier_range_blockable(range))
			cond_resched();
	}
	return true;
}

static const struct mmu_interval_notifier_ops notifier_ops = {
	.invalidate = invalidate,
};

/*
 * Makes the unpublished @region one of the caller's addresses, whatever is mapped at
 * them now or later. From then on, swr_paging_put() is what frees it.
 */
int swr_paging_start(struct swr_region *region, unsigned long start, unsigned long length)
{
	/* A list with no page sends every access the long way, so that others pay nothing. */
	static void *no_pages[2];
	struct swr_paging *paging;
	int err;

	if (start >= TASK_SIZE)
		return -EFAULT;
	paging = kzalloc(sizeof(*paging), SWR_GFP_CHARGED);
	if (!paging)
		return -ENOMEM;

	xa_init_flags(&paging->leaves, XA_FLAGS_LOCK_BH | XA_FLAGS_ACCOUNT);
	INIT_LIST_HEAD(&paging->fills);
	kref_init(&paging->ref);
	paging->start = PAGE_ALIGN_DOWN(start);
	paging->end = PAGE_ALIGN(start + min(length, TASK_SIZE - start));
	paging->region = region;
	err = mmu_interval_notifier_insert(&paging->notifier, current->mm, paging->start,
					   paging->end - paging->start, &notifier_ops);
	if (err) {
		kfree(paging);
		return err;
	}

	region->pages = (struct swr_pages){ no_pages, start, SWR_ONE_PAGE_SHIFT, paging };
	return 0;
}

static void release(struct kref *ref)
{
	struct swr_paging *paging = container_of(ref, struct swr_paging, ref);
	struct swr_leaf *leaf;
	unsigned long index;

	mmu_interval_notifier_remove(&paging->notifier);
	xa_for_each(&paging->leaves, index, leaf) {
		kfree(leaf);
		cond_resched();
	}
	xa_destroy(&paging->leaves);
	swr_region_free(paging->region);
	kfree_rcu(paging, rcu);
}

/* Sleeps, but never for a fill: a page can take as long as a file system likes. */
void swr_paging_put(struct swr_paging *paging)
{
	kref_put(&paging->ref, release);
}

static int add_leaf(struct swr_paging *paging, unsigned long index)
{
	struct swr_leaf *leaf;
	int err;

	if (xa_load(&paging->leaves, index))
		return 0;
	leaf = kzalloc(sizeof(*leaf), SWR_GFP_CHARGED);
	err = leaf ? xa_insert_bh(&paging->leaves, index, leaf, SWR_GFP_CHARGED) : -ENOMEM;
	if (err)
		kfree(leaf);
	return err == -EBUSY ? 0 : err;
}

/* This marks the pages that we may write as dirty, and they stay so until we hear otherwise. */
static long get_pages(struct swr_paging *paging, struct fill *fill, enum swr_fill how)
{
	unsigned int flags = how == SWR_FILL_WRITE ? FOLL_WRITE : 0;
	struct mm_struct *mm = paging->notifier.mm;
	int locked = 1;
	long count;

	/* Waits for the end of any change that began before the fill was on the list. */
	mmu_interval_read_begin(&paging->notifier);
	if (!mmget_not_zero(mm))
		return -EFAULT;
	count = mmap_read_lock_killable(mm);
	if (!count) {
		count = swr_get_user_pages(mm, fill->start, (fill->end - fill->start) / PAGE_SIZE,
					   how == SWR_FILL_PRESENT ? FOLL_NOFAULT : flags,
					   fill->pages, &locked);
		if (locked)
			mmap_read_unlock(mm);
	}
	mmput(mm);
	return count ?: -EFAULT;
}

static void enter_pages(struct swr_leaf *leaf, const struct fill *fill, long count, bool writable)
{
	unsigned long *entry = &leaf->page[swr_leaf_slot(fill->start)];

	/* A page that is there already is the same one, and may have more rights. */
	for (long i = 0; i < count; i++)
		if (writable || !entry[i])
			WRITE_ONCE(entry[i], (unsigned long)page_address(fill->pages[i]) |
					     (writable ? SWR_PAGE_WRITABLE : 0));
}

/* Returns how many of the first pages it has entered, which is 0 if they changed meanwhile. */
static long try_fill(struct swr_paging *paging, struct fill *fill, enum swr_fill how)
{
	unsigned long index = swr_leaf_index(paging, fill->start);
	struct swr_leaf *leaf;
	long count, result;

	xa_lock_bh(&paging->leaves);
	fill->stale = false;
	list_add(&fill->node, &paging->fills);
	xa_unlock_bh(&paging->leaves);

	count = get_pages(paging, fill, how);
	result = count > 0 ? add_leaf(paging, index) : count;

	xa_lock_bh(&paging->leaves);
	list_del(&fill->node);
	leaf = xa_load(&paging->leaves, index);
	if (!result && leaf && !fill->stale) {
		enter_pages(leaf, fill, count, how == SWR_FILL_WRITE);
		result = count;
	}
	xa_unlock_bh(&paging->leaves);

	while (count > 0)
		put_page(fill->pages[--count]);
	return result;
}

/*
 * Brings in the pages of these bytes, as far as one leaf goes and the process has
 * them mapped. Returns for how many of the bytes it has done so, which is 0 if it
 * should be tried again, or the first page's error. Any process context.
 */
long swr_paging_fill(struct swr_paging *paging, unsigned long address, size_t length,
		     enum swr_fill how)
{
	unsigned long start = PAGE_ALIGN_DOWN(address), end;
	struct mem_cgroup *memcg, *before;
	struct fill *fill;
	long count = -ENOMEM;

	/* Beyond the end there are also tagged addresses, whose changes we would not hear of. */
	if (address < paging->start || address >= paging->end)
		return -EFAULT;
	end = min3(PAGE_ALIGN(address + length), ALIGN(address + 1, SWR_LEAF_SIZE), paging->end);

	memcg = get_mem_cgroup_from_mm(paging->notifier.mm);
	before = set_active_memcg(memcg);
	fill = kmalloc(struct_size(fill, pages, (end - start) / PAGE_SIZE), SWR_GFP_CHARGED);
	if (fill) {
		fill->start = start;
		fill->end = end;
		/* A write to a shared page changes it, and so takes two tries. */
		count = try_fill(paging, fill, how) ?: try_fill(paging, fill, how);
		/* Where memory is tight, the last pages may push out the first. */
		fill->end = start + PAGE_SIZE;
		count = count ?: try_fill(paging, fill, how);
	}
	kfree(fill);
	set_active_memcg(before);
	mem_cgroup_put(memcg);
	return count > 0 ? min_t(size_t, start + count * PAGE_SIZE - address, length) : count;
}

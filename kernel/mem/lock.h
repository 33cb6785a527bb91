/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The lock of a region. All of it runs with bottom halves off.
 *
 * Many QPs read one user or DMA region, and its grant seldom changes. So a
 * reader writes nothing there, but names the region in a slot of its CPU's, and
 * a writer looks at every CPU. Fast regions and windows change with each I/O and
 * serve one QP at a time, so their readers take the rwlock.
 *
 * Readers do not pass a waiting writer, as those of a bare rwlock would here.
 * A few busy CPUs could otherwise keep it out for ever.
 */
#ifndef SWR_MEM_LOCK_H
#define SWR_MEM_LOCK_H

#include <linux/percpu.h>

#include "mem/region.h"

/* A copy from region to region needs two. */
struct swr_reading {
	const struct swr_region *slot[2];
};

DECLARE_PER_CPU_ALIGNED(struct swr_reading, swr_reading);

void swr_region_write_lock(struct swr_region *region) __acquires(&region->lock);
void swr_region_write_unlock(struct swr_region *region) __releases(&region->lock);

static inline bool swr_region_uses_slots(const struct swr_region *region)
{
	return region->kind <= SWR_REGION_USER;
}

/* Fails if there is a writer. The lock outlives the call, which sparse cannot follow. */
static inline bool swr_region_read_trylock(struct swr_region *region)
{
	const struct swr_region **slot = this_cpu_ptr(&swr_reading)->slot;

	if (unlikely(atomic_read(&region->writers)))
		return false;
	if (!swr_region_uses_slots(region)) {
		read_lock(&region->lock);
		__release(&region->lock);
		return true;
	}

	if (*slot)
		slot++;
	lockdep_assert(!*slot);
	/* A writer counts itself and then reads the slots; one of us sees the other. */
	smp_store_mb(*slot, region);
	if (likely(!atomic_read_acquire(&region->writers)))
		return true;
	WRITE_ONCE(*slot, NULL);
	return false;
}

/* Not for one who holds another region. */
static inline void swr_region_read_lock(struct swr_region *region)
{
	while (unlikely(!swr_region_read_trylock(region)))
		cpu_relax();
}

static inline void swr_region_read_unlock(struct swr_region *region)
{
	const struct swr_region **slot = this_cpu_ptr(&swr_reading)->slot;

	if (!swr_region_uses_slots(region)) {
		__acquire(&region->lock);
		read_unlock(&region->lock);
		return;
	}

	if (*slot != region)
		slot++;
	/* Pairs with swr_region_write_lock(): our accesses are over. */
	smp_store_release(slot, NULL);
}

#endif

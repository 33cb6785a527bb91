/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The lock of a region. All of it runs with bottom halves off.
 *
 * Many QPs read one user or DMA region, and its grant seldom changes. So a
 * reader writes nothing there, but names the region in a slot of its CPU's, and
 * a writer looks at every CPU. Fast regions and windows change with each I/O and
 * serve one QP at a time, so their readers take the rwlock. That of a window on an
 * on-demand region also locks the region, whose pages can go.
 *
 * With bottom halves off, the readers of an rwlock pass waiting writers, and a
 * few busy CPUs could keep those out for ever. So a reader lets one writer go
 * first. No more than one, or busy writers could do the same to it.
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

bool swr_rwlock_take(struct swr_region *region);
void swr_rwlock_leave(struct swr_region *region);
void swr_region_await_write(const struct swr_region *region);
void swr_region_write_lock(struct swr_region *region) __acquires(&region->lock);
void swr_region_write_unlock(struct swr_region *region) __releases(&region->lock);

static inline bool swr_region_uses_slots(const struct swr_region *region)
{
	return region->kind <= SWR_REGION_USER;
}

static inline bool swr_slot_take(const struct swr_region *region)
{
	const struct swr_region **slot = this_cpu_ptr(&swr_reading)->slot;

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

static inline void swr_slot_leave(const struct swr_region *region)
{
	const struct swr_region **slot = this_cpu_ptr(&swr_reading)->slot;

	if (*slot != region)
		slot++;
	/* Pairs with swr_region_write_lock(): our accesses are over. */
	smp_store_release(slot, NULL);
}

/* For one who holds another region, and so must not wait for a writer that waits. */
static inline bool swr_region_read_trylock(struct swr_region *region)
{
	return swr_region_uses_slots(region) ? swr_slot_take(region) : swr_rwlock_take(region);
}

static inline void swr_region_read_lock(struct swr_region *region)
{
	do {
		if (unlikely(atomic_read(&region->writers)))
			swr_region_await_write(region);
	} while (unlikely(!swr_region_read_trylock(region)));
}

static inline void swr_region_read_unlock(struct swr_region *region)
{
	if (swr_region_uses_slots(region))
		swr_slot_leave(region);
	else
		swr_rwlock_leave(region);
}

#endif

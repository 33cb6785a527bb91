// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "mem/lock.h"

DEFINE_PER_CPU_ALIGNED(struct swr_reading, swr_reading);

static bool is_window_on_demand(const struct swr_region *region)
{
	return region->parent && region->pages.paging;
}

/* The lock outlives the call, which sparse cannot follow. */
bool swr_rwlock_take(struct swr_region *region)
{
	read_lock(&region->lock);
	if (unlikely(is_window_on_demand(region)) && !swr_slot_take(region->parent)) {
		read_unlock(&region->lock);
		return false;
	}
	__release(&region->lock);
	return true;
}

void swr_rwlock_leave(struct swr_region *region)
{
	if (unlikely(is_window_on_demand(region)))
		swr_slot_leave(region->parent);
	__acquire(&region->lock);
	read_unlock(&region->lock);
}

void swr_region_await_write(const struct swr_region *region)
{
	u32 writes = READ_ONCE(region->writes);

	while (atomic_read(&region->writers) && READ_ONCE(region->writes) == writes)
		cpu_relax();
}

/* Turns bottom halves off. */
void swr_region_write_lock(struct swr_region *region)
	__acquires(&region->lock)
{
	int cpu, i;

	local_bh_disable();
	/* Fully ordered, for swr_region_read_trylock(). */
	atomic_inc_return(&region->writers);
	write_lock(&region->lock);
	if (!swr_region_uses_slots(region))
		return;

	for_each_possible_cpu(cpu) {
		struct swr_reading *reading = per_cpu_ptr(&swr_reading, cpu);

		for (i = 0; i < ARRAY_SIZE(reading->slot); i++)
			smp_cond_load_acquire(&reading->slot[i], VAL != region);
	}
}

void swr_region_write_unlock(struct swr_region *region)
	__releases(&region->lock)
{
	/* Pairs with swr_region_read_trylock(): the new grant is written. */
	atomic_dec_return_release(&region->writers);
	WRITE_ONCE(region->writes, region->writes + 1);
	write_unlock(&region->lock);
	local_bh_enable();
}

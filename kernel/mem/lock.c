// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "mem/lock.h"

DEFINE_PER_CPU_ALIGNED(struct swr_reading, swr_reading);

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

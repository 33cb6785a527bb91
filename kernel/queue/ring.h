/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The kernel's end of a ring that user space may have mapped. Whatever the
 * shared header says is only a claim: our own index and the geometry are
 * private, and the other side's index is checked against them.
 */
#ifndef SWR_QUEUE_RING_H
#define SWR_QUEUE_RING_H

#include "pure.h"

#include <rdma/swroce-abi.h>

struct swr_ring {
	struct swroce_ring *shared;
	u32 entries;		/* a power of two */
	u32 stride;
	u32 index;		/* the head if we consume, the tail if we produce */
	u32 flags;
};

static inline size_t swr_ring_size(u32 entries, u32 stride)
{
	return sizeof(struct swroce_ring) + (size_t)entries * stride;
}

static inline void *swr_ring_slot(const struct swr_ring *ring, u32 index)
{
	return (u8 *)(ring->shared + 1) + (size_t)(index & (ring->entries - 1)) * ring->stride;
}

/* Entries posted and not yet released. A tail that cannot be true counts as none. */
static inline u32 swr_ring_posted(const struct swr_ring *ring)
{
	/* Pairs with the producer's release: the entries are written. */
	u32 posted = smp_load_acquire(&ring->shared->tail) - ring->index;

	return posted <= ring->entries ? posted : 0;
}

static inline void swr_ring_release(struct swr_ring *ring, u32 count)
{
	ring->index += count;
	/* Pairs with the producer's acquire: we have read the entries. */
	smp_store_release(&ring->shared->head, ring->index);
}

/* Entries produced and not yet consumed. A head that cannot be true counts as full. */
static inline u32 swr_ring_used(const struct swr_ring *ring)
{
	/* Pairs with the consumer's release: it has read the entries. */
	u32 used = ring->index - smp_load_acquire(&ring->shared->head);

	return used <= ring->entries ? used : ring->entries;
}

static inline void swr_ring_publish(struct swr_ring *ring, u32 count)
{
	/* The doorbell's heuristics read a CQ's index without its lock. */
	WRITE_ONCE(ring->index, ring->index + count);
	/* Pairs with the consumer's acquire: the entries are written. */
	smp_store_release(&ring->shared->tail, ring->index);
}

static inline void swr_ring_set_flags(struct swr_ring *ring, u32 flags)
{
	ring->flags = flags;
	/* Whoever sees the flags also sees the entries that came before them. */
	smp_store_release(&ring->shared->flags, flags);
}

#endif

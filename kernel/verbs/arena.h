/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The memory of rings. A user context carves them from a few large arenas:
 * a mapping for each ring would run into vm.max_map_count.
 */
#ifndef SWR_VERBS_ARENA_H
#define SWR_VERBS_ARENA_H

#include <rdma/ib_verbs.h>

#include "queue/ring.h"
#include "sched/worker.h"

struct swr_arena;

struct swr_context {
	struct ib_ucontext ibcontext;
	u64 netns;		/* whose addresses its objects may use */
	struct mutex lock;	/* the arenas and their bitmaps */
	struct list_head arenas;
	size_t arena_bytes;
	struct swr_worker worker;
};

static inline struct swr_context *swr_context(struct ib_ucontext *ibcontext)
{
	return container_of(ibcontext, struct swr_context, ibcontext);
}

struct swr_ring_memory {
	struct swr_arena *arena;	/* NULL for a kernel user */
	struct swr_ring ring;		/* as it is when empty */
};

int swr_ring_alloc(struct swr_ring_memory *memory, struct ib_udata *udata, u32 min_entries,
		   u32 stride);
void swr_ring_free(struct swr_ring_memory *memory);
struct swroce_ring_info swr_ring_describe(const struct swr_ring_memory *memory);
int swr_ring_offer(struct swr_ring_memory *memory, struct ib_udata *udata, u32 min_entries,
		   u32 stride);

int swr_arena_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma);
void swr_arena_mmap_free(struct rdma_user_mmap_entry *entry);

#endif

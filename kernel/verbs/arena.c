// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/bitmap.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>
#include <rdma/uverbs_ioctl.h>

#include "charged.h"
#include "verbs/arena.h"

#define GRANULE		256
#define MIN_ARENA	SZ_64K
#define MAX_ARENA	SZ_4M	/* but for one that holds a single larger ring */

struct swr_arena {
	struct rdma_user_mmap_entry entry;
	struct list_head node;
	u64 id;
	void *base;
	size_t size;
	size_t used;
	unsigned long *granules;
};

static atomic64_t last_id;

/* Pages that are still mapped live on until they are unmapped, module or no module. */
static void free_arena(struct swr_arena *arena)
{
	vfree(arena->base);
	kvfree(arena->granules);
	kfree(arena);
}

void swr_arena_mmap_free(struct rdma_user_mmap_entry *entry)
{
	free_arena(container_of(entry, struct swr_arena, entry));
}

/* Each arena is about as large as all before it, so that a small program stays small. */
static struct swr_arena *add_arena(struct swr_context *context, size_t ring_size)
{
	struct swr_arena *arena = kzalloc(sizeof(*arena), SWR_GFP_CHARGED);

	if (!arena)
		return NULL;

	arena->size = PAGE_ALIGN(max(ring_size, clamp_t(size_t, context->arena_bytes, MIN_ARENA,
							MAX_ARENA)));
	arena->base = swr_charged_pages(arena->size, __GFP_ZERO);
	arena->granules = swr_charged_array(BITS_TO_LONGS(arena->size / GRANULE), sizeof(long),
					    __GFP_ZERO);
	if (!arena->base || !arena->granules ||
	    rdma_user_mmap_entry_insert(&context->ibcontext, &arena->entry, arena->size)) {
		free_arena(arena);
		return NULL;
	}

	arena->id = atomic64_inc_return(&last_id);
	context->arena_bytes += arena->size;
	list_add(&arena->node, &context->arenas);
	return arena;
}

static bool carve(struct swr_arena *arena, struct swr_ring_memory *memory, size_t size)
{
	unsigned long total = arena->size / GRANULE, first;

	if (arena->size - arena->used < size)
		return false;
	first = bitmap_find_next_zero_area(arena->granules, total, 0, size / GRANULE, 0);
	if (first >= total)
		return false;

	bitmap_set(arena->granules, first, size / GRANULE);
	arena->used += size;
	memory->arena = arena;
	memory->ring.shared = arena->base + first * GRANULE;
	/* Stale entries are this context's own, and nobody reads them. */
	memset(memory->ring.shared, 0, sizeof(*memory->ring.shared));
	return true;
}

static size_t size_of(const struct swr_ring *ring)
{
	return ALIGN(swr_ring_size(ring->entries, ring->stride), GRANULE);
}

static void alloc_shared(struct swr_context *context, struct swr_ring_memory *memory)
{
	size_t size = size_of(&memory->ring);
	struct swr_arena *arena;

	mutex_lock(&context->lock);
	list_for_each_entry(arena, &context->arenas, node)
		if (carve(arena, memory, size))
			goto unlock;

	arena = add_arena(context, size);
	if (arena)
		carve(arena, memory, size);
unlock:
	mutex_unlock(&context->lock);
}

/* @udata is NULL for a kernel user. The caller has bounded @min_entries and @stride. */
int swr_ring_alloc(struct swr_ring_memory *memory, struct ib_udata *udata, u32 min_entries,
		   u32 stride)
{
	*memory = (struct swr_ring_memory){
		.ring.entries = roundup_pow_of_two(max(min_entries, 1U)),
		.ring.stride = stride,
	};

	if (udata)
		alloc_shared(rdma_udata_to_drv_context(udata, struct swr_context, ibcontext),
			     memory);
	else
		memory->ring.shared = kvzalloc(size_of(&memory->ring), GFP_KERNEL | __GFP_NOWARN);
	return memory->ring.shared ? 0 : -ENOMEM;
}

/* Also takes a zeroed @memory. */
void swr_ring_free(struct swr_ring_memory *memory)
{
	struct swr_arena *arena = memory->arena;
	size_t size = size_of(&memory->ring);
	struct swr_context *context;

	if (!arena) {
		kvfree(memory->ring.shared);
		return;
	}

	context = swr_context(arena->entry.ucontext);
	mutex_lock(&context->lock);
	bitmap_clear(arena->granules, ((void *)memory->ring.shared - arena->base) / GRANULE,
		     size / GRANULE);
	arena->used -= size;
	if (!arena->used) {
		list_del(&arena->node);
		context->arena_bytes -= arena->size;
		rdma_user_mmap_entry_remove(&arena->entry);
	}
	mutex_unlock(&context->lock);
}

struct swroce_ring_info swr_ring_describe(const struct swr_ring_memory *memory)
{
	const struct swr_arena *arena = memory->arena;

	if (!arena)
		return (struct swroce_ring_info){};

	return (struct swroce_ring_info){
		.arena_id = arena->id,
		.mmap_offset = rdma_user_mmap_get_offset(&arena->entry),
		.mmap_size = arena->size,
		.offset = (void *)memory->ring.shared - arena->base,
		.entries = memory->ring.entries,
		.stride = memory->ring.stride,
	};
}

/* swr_ring_alloc() for a command whose whole response is that ring. */
int swr_ring_offer(struct swr_ring_memory *memory, struct ib_udata *udata, u32 min_entries,
		   u32 stride)
{
	int err = swr_ring_alloc(memory, udata, min_entries, stride);
	struct swroce_ring_info info;

	if (err || !udata)
		return err;

	info = swr_ring_describe(memory);
	err = ib_copy_to_udata(udata, &info, sizeof(info));
	if (err)
		swr_ring_free(memory);
	return err;
}

int swr_arena_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma)
{
	struct rdma_user_mmap_entry *entry = rdma_user_mmap_entry_get(ibcontext, vma);
	struct swr_arena *arena;
	size_t at;
	int err = 0;

	if (!entry)
		return -EINVAL;

	/* The core has checked that the mapping is shared, and of the arena's size. */
	arena = container_of(entry, struct swr_arena, entry);
	for (at = 0; at < arena->size && !err; at += PAGE_SIZE)
		err = vm_insert_page(vma, vma->vm_start + at, vmalloc_to_page(arena->base + at));
	rdma_user_mmap_entry_put(entry);
	return err;
}

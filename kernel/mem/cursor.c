// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/mm.h>
#include <linux/sizes.h>

#include "mem/cursor.h"

DEFINE_PER_CPU(struct swr_miss, swr_misses);

static bool fail(struct swr_cursor *cursor, enum swr_outcome fault)
{
	cursor->fault = fault;
	return false;
}

/*
 * While our partner has a region locked we must not wait for a writer, who may
 * be waiting for that one. The caller closes both cursors and starts again.
 */
static bool lock_region(struct swr_cursor *cursor, struct swr_region *region)
{
	if (!cursor->partner || !cursor->partner->region)
		swr_region_read_lock(region);
	else if (unlikely(!swr_region_read_trylock(region)))
		return fail(cursor, SWR_TRY_LATER);
	cursor->region = region;
	return true;
}

/* Moves to the next scatter entry that has bytes for us, if its key grants them. */
static __always_inline bool enter(struct swr_cursor *cursor)
{
	const struct swroce_sge *sge = cursor->sge;
	struct swr_region *region;
	enum swr_outcome outcome;
	u32 length;
	u64 addr;

	swr_cursor_close(cursor);
	for (; cursor->count && cursor->skip >= sge->length; cursor->count--, sge++)
		cursor->skip -= sge->length;
	if (!cursor->count || !cursor->wanted)
		return fail(cursor, SWR_DENIED_RANGE);

	region = swr_region_find(cursor->keys, sge->lkey);
	if (!region)
		return fail(cursor, SWR_DENIED_KEY);
	if (!lock_region(cursor, region))
		return false;

	addr = sge->addr + cursor->skip;
	length = min(sge->length - cursor->skip, cursor->wanted);
	outcome = swr_grant_check(&region->grant, cursor->who, sge->lkey, addr, length,
				  cursor->access);
	if (unlikely(outcome))
		return fail(cursor, outcome);

	cursor->position = addr - region->grant.iova + region->pages.offset;
	cursor->entry_left = length;
	cursor->wanted -= length;
	cursor->sge = sge + 1;
	cursor->count--;
	cursor->skip = 0;
	return true;
}

static noinline bool miss(struct swr_cursor *cursor, bool write)
{
	const struct swr_region *region = cursor->region;
	const struct swroce_sge *sge = cursor->sge - 1;
	u64 addr = cursor->position - region->pages.offset + region->grant.iova;

	*this_cpu_ptr(&swr_misses) = (struct swr_miss){
		.paging = region->pages.paging,
		.address = cursor->position,
		.length = sge->addr + sge->length - addr,
		.key = sge->lkey,
		.write = write,
	};
	cursor->entry_left = 0;
	return fail(cursor, SWR_ABSENT);
}

static __always_inline bool turn_page_on_demand(struct swr_cursor *cursor, bool entered)
{
	const u32 writes = SWR_ACCESS_LOCAL_WRITE | SWR_ACCESS_REMOTE_WRITE |
			   SWR_ACCESS_REMOTE_ATOMIC;
	unsigned long slot = swr_leaf_slot(cursor->position), page, next;
	struct swr_paging *paging = cursor->region->pages.paging;
	u32 offset = offset_in_page(cursor->position);
	u32 length = min_t(u32, cursor->entry_left, PAGE_SIZE - offset);
	bool write = cursor->access & writes;

	if (!paging)
		return fail(cursor, SWR_DENIED_UNMAPPED);
	if (entered || !slot)
		cursor->leaf = xa_load(&paging->leaves, swr_leaf_index(paging, cursor->position));
	page = cursor->leaf ? READ_ONCE(cursor->leaf->page[slot]) : 0;
	if (unlikely(!(page & (write ? SWR_PAGE_WRITABLE : PAGE_MASK))))
		return miss(cursor, write);

	page &= PAGE_MASK;
	cursor->extent = (u8 *)page + offset;
	cursor->extent_left = length;
	cursor->position += length;
	cursor->entry_left -= length;
	next = cursor->entry_left && slot + 1 < SWR_LEAF_PAGES ?
	       READ_ONCE(cursor->leaf->page[slot + 1]) & PAGE_MASK : 0;
	cursor->ahead = next ? next - page : 0;
	return true;
}

static noinline bool first_page_on_demand(struct swr_cursor *cursor)
{
	return turn_page_on_demand(cursor, true);
}

static noinline bool next_page_on_demand(struct swr_cursor *cursor)
{
	return turn_page_on_demand(cursor, false);
}

static __always_inline bool turn_page(struct swr_cursor *cursor, bool entered)
{
	const struct swr_pages *pages = &cursor->region->pages;
	u64 size = BIT_ULL(pages->shift), offset = cursor->position & (size - 1);
	void *const *page = &pages->address[cursor->position >> pages->shift];
	u32 length = min_t(u64, cursor->entry_left, size - offset);

	if (unlikely(!*page))
		return entered ? first_page_on_demand(cursor) : next_page_on_demand(cursor);

	cursor->extent = *page + offset;
	cursor->extent_left = length;
	cursor->position += length;
	cursor->entry_left -= length;
	/* A CPU's own prefetching stops at the end of a page. */
	cursor->ahead = cursor->entry_left && size <= SZ_64K ? page[1] - page[0] : 0;
	return true;
}

static noinline bool refill_from_next_entry(struct swr_cursor *cursor)
{
	/* A failure leaves the walk between two entries, so it is for good. */
	if (unlikely(cursor->fault) || !enter(cursor))
		return false;
	if (cursor->region->kind != SWR_REGION_DMA)
		return turn_page(cursor, true);

	cursor->extent = (u8 *)(uintptr_t)cursor->position;
	cursor->extent_left = cursor->entry_left;
	cursor->entry_left = 0;
	cursor->ahead = 0;
	return true;
}

bool swr_cursor_refill(struct swr_cursor *cursor)
{
	return cursor->entry_left ? turn_page(cursor, false) : refill_from_next_entry(cursor);
}

/* Each piece is the widest that its address allows, so that an aligned flag is never torn. */
bool swr_cursor_publish_pieces(struct swr_cursor *cursor, const u8 *from, u32 length)
{
	for (u32 n; length; from += n, length -= n) {
		u8 *place;

		if (!cursor->extent_left && !swr_cursor_refill(cursor))
			return false;
		n = min(rounddown_pow_of_two(min(length, cursor->extent_left)),
			BIT(__ffs((uintptr_t)cursor->extent | sizeof(u64))));
		place = swr_cursor_next(cursor, &n);

		/* Pairs with the reader's barrier after it has seen this piece. */
		smp_wmb();
		if (n == sizeof(u64))
			WRITE_ONCE(*(u64 *)place, get_unaligned((const u64 *)from));
		else if (n == sizeof(u32))
			WRITE_ONCE(*(u32 *)place, get_unaligned((const u32 *)from));
		else if (n == sizeof(u16))
			WRITE_ONCE(*(u16 *)place, get_unaligned((const u16 *)from));
		else
			WRITE_ONCE(*place, *from);
	}
	return true;
}

/* Whether the key grants @range now, or with @whole_region whatever it covers. */
enum swr_outcome swr_keys_check(struct swr_table *keys, const struct swr_subject *who,
				const struct swroce_sge *range, u32 access, bool whole_region)
{
	struct swr_region *region = swr_region_find(keys, range->lkey);
	enum swr_outcome outcome;

	if (!region)
		return SWR_DENIED_KEY;

	swr_region_read_lock(region);
	outcome = swr_grant_check(&region->grant, who, range->lkey,
				  whole_region ? region->grant.iova : range->addr,
				  whole_region ? 0 : range->length, access);
	swr_region_read_unlock(region);
	return outcome;
}

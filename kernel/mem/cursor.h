/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Walks the bytes of a span, one contiguous extent at a time. It holds the read
 * lock of the region that it is in. Use it under RCU with bottom halves off,
 * and do not change a grant while one is open.
 */
#ifndef SWR_MEM_CURSOR_H
#define SWR_MEM_CURSOR_H

#include "mem/lock.h"
#include "mem/paging.h"

/* What this CPU's latest walk that ended in SWR_ABSENT has met. */
DECLARE_PER_CPU(struct swr_miss, swr_misses);

struct swr_cursor {
	u8 *extent;
	u32 extent_left;
	long ahead;		/* from the extent's page to the next one of the walk, or 0 */

	struct swr_region *region;
	u64 position;		/* of the end of the extent, in the region's pages */
	u32 entry_left;		/* granted bytes after the extent */
	const struct swr_leaf *leaf;	/* the extent's, in an on-demand region */

	const struct swroce_sge *sge;
	u32 count;
	u32 skip;
	u32 wanted;		/* bytes not yet granted */
	u32 access;
	enum swr_outcome fault;	/* why it has no more bytes, once it has none */
	const struct swr_cursor *partner;	/* another that is open on this CPU */
	struct swr_table *keys;
	const struct swr_subject *who;
};

/* Only the @length bytes that are walked have to be granted. */
static inline void swr_cursor_open(struct swr_cursor *cursor, struct swr_table *keys,
				   const struct swr_subject *who, const struct swr_span *span,
				   u32 length)
{
	cursor->extent = span->sge ? NULL : (u8 *)span->bytes + span->offset;
	cursor->extent_left = span->sge ? 0 : length;
	cursor->ahead = 0;
	cursor->region = NULL;
	cursor->entry_left = 0;
	cursor->sge = span->sge;
	cursor->count = span->count;
	cursor->skip = span->offset;
	cursor->wanted = length;
	cursor->access = span->access;
	cursor->partner = NULL;
	cursor->fault = SWR_DONE;
	cursor->keys = keys;
	cursor->who = who;
}

bool swr_cursor_refill(struct swr_cursor *cursor);

static inline void swr_cursor_close(struct swr_cursor *cursor)
{
	if (!cursor->region)
		return;
	swr_region_read_unlock(cursor->region);
	cursor->region = NULL;
}

/* Whether the next @length bytes, not 0, are in one piece. If it has failed, they are not. */
static inline bool swr_cursor_has(struct swr_cursor *cursor, u32 length)
{
	return cursor->extent_left >= length ||
	       (!cursor->extent_left && swr_cursor_refill(cursor) && cursor->extent_left >= length);
}

static inline u8 *swr_cursor_take(struct swr_cursor *cursor, u32 length)
{
	cursor->extent += length;
	cursor->extent_left -= length;
	return cursor->extent - length;
}

/* Returns the next bytes and cuts *@length down to how many, or NULL and sets the fault. */
static inline u8 *swr_cursor_next(struct swr_cursor *cursor, u32 *length)
{
	if (!cursor->extent_left && !swr_cursor_refill(cursor))
		return NULL;

	*length = min(*length, cursor->extent_left);
	return swr_cursor_take(cursor, *length);
}

/* Returns how many of the next @length bytes are there, and walks past them. */
static inline u32 swr_cursor_skip(struct swr_cursor *cursor, u32 length)
{
	u32 done, n;

	for (done = 0; done < length; done += n) {
		n = length - done;
		if (!swr_cursor_next(cursor, &n))
			break;
	}
	return done;
}

bool swr_cursor_publish_pieces(struct swr_cursor *cursor, const u8 *from, u32 length);

/*
 * Stores the walk's last bytes, for a reader that polls them: after all others,
 * in order, and each just once. memcpy() promises none of that, and a second
 * store would raise again a flag that the reader has cleared.
 */
static inline bool swr_cursor_publish(struct swr_cursor *cursor, const u8 *from, u32 length)
{
	if (unlikely(length != sizeof(u64) || cursor->extent_left < length ||
		     !IS_ALIGNED((uintptr_t)cursor->extent, sizeof(u64))))
		return swr_cursor_publish_pieces(cursor, from, length);

	/* Pairs with the reader's barrier after it has seen these bytes. */
	smp_store_release((u64 *)cursor->extent, get_unaligned((const u64 *)from));
	return true;
}

enum swr_outcome swr_keys_check(struct swr_table *keys, const struct swr_subject *who,
				const struct swroce_sge *range, u32 access, bool whole_region);

#endif

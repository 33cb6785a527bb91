/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Large pages to build packets in, recycled per CPU. Fresh pages would cost an
 * allocation and, on most distributions, a pass to clear them. A page is free
 * again when the last skb has dropped its reference.
 */
#ifndef SWR_NET_PAGES_H
#define SWR_NET_PAGES_H

#include <linux/mm_types.h>

#define SWR_POOL_PAGES 32

struct swr_pool {
	struct page *page;	/* one of @pages, in use up to @used */
	u32 used;
	u32 size;
	u32 victim;

	/* After an allocation has failed, we ask for smaller pages for a while. */
	u32 orders_down;
	unsigned long small_until;	/* in jiffies */

	struct page *pages[SWR_POOL_PAGES];
};

bool swr_pool_turn_page(struct swr_pool *pool, u32 least, u32 wanted);
void swr_pool_drain(struct swr_pool *pool);

/*
 * Makes room for @wanted bytes at pool->used, or where memory is short for at
 * @least that many. Called between batches, with bottom halves off.
 */
static inline bool swr_pool_prepare(struct swr_pool *pool, u32 least, u32 wanted)
{
	return (pool->page && pool->size - pool->used >= wanted) ||
	       swr_pool_turn_page(pool, least, wanted);
}

#endif

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/gfp.h>
#include <linux/mm.h>
#include <linux/sizes.h>

#include "net/pages.h"

#define FLAGS (GFP_ATOMIC | __GFP_COMP | __GFP_NOWARN | __GFP_NOMEMALLOC)

/* A whole batch fits in a page of this order. */
#define BATCH_ORDER		get_order(SZ_64K)

#define RETRY_LARGE_AFTER	(HZ / 4)

static bool is_free(const struct page *page)
{
	if (page_ref_count(page) != 1)
		return false;
	/* The last reader's put_page() comes before our writes. */
	smp_acquire__after_ctrl_dep();
	return true;
}

static void use(struct swr_pool *pool, struct page *page)
{
	pool->page = page;
	pool->used = 0;
	pool->size = page_size(page);
}

/* The largest order that is worth asking for now. */
static int best_order(struct swr_pool *pool)
{
	if (unlikely(pool->orders_down) && time_after(jiffies, pool->small_until))
		pool->orders_down = 0;
	return BATCH_ORDER - pool->orders_down;
}

static struct page *allocate(struct swr_pool *pool, u32 least)
{
	int smallest = get_order(least), order;

	for (order = max(best_order(pool), smallest); order >= smallest; order--) {
		struct page *page = alloc_pages(FLAGS, order);

		if (page)
			return page;
		pool->orders_down = BATCH_ORDER - max(order - 1, 0);
		pool->small_until = jiffies + RETRY_LARGE_AFTER;
	}
	return NULL;
}

/* Always from the start, to keep to the few pages that are in the cache. */
static struct page *find_free(const struct swr_pool *pool, u32 size)
{
	for (u32 i = 0; i < SWR_POOL_PAGES && pool->pages[i]; i++)
		if (page_size(pool->pages[i]) >= size && is_free(pool->pages[i]))
			return pool->pages[i];
	return NULL;
}

/* Takes a slot that is empty, or has a page that was free but too small, or else any. */
static void adopt(struct swr_pool *pool, struct page *page)
{
	u32 i = 0;

	while (i < SWR_POOL_PAGES && pool->pages[i] && !is_free(pool->pages[i]))
		i++;
	if (i == SWR_POOL_PAGES)
		i = pool->victim++ % SWR_POOL_PAGES;
	if (pool->pages[i])
		put_page(pool->pages[i]);
	pool->pages[i] = page;
}

bool swr_pool_turn_page(struct swr_pool *pool, u32 least, u32 wanted)
{
	struct page *page = find_free(pool, wanted);

	/* A new page would be no larger than this. */
	if (unlikely(!page) && best_order(pool) < BATCH_ORDER)
		page = find_free(pool, max_t(u32, least, PAGE_SIZE << best_order(pool)));
	if (unlikely(!page)) {
		page = allocate(pool, least);
		if (page)
			adopt(pool, page);
		else
			page = find_free(pool, least);
	}
	if (page)
		use(pool, page);
	return page;
}

void swr_pool_drain(struct swr_pool *pool)
{
	u32 i;

	for (i = 0; i < SWR_POOL_PAGES && pool->pages[i]; i++)
		put_page(pool->pages[i]);
	*pool = (struct swr_pool){};
}

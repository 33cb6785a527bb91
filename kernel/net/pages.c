// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/gfp.h>
#include <linux/mm.h>
#include <linux/sizes.h>

#include "net/pages.h"

#define FLAGS (GFP_ATOMIC | __GFP_COMP | __GFP_NOWARN | __GFP_NOMEMALLOC)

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

/* A whole batch if memory allows, and never less than the largest packet. */
static struct page *allocate(void)
{
	return alloc_pages(FLAGS, get_order(SZ_64K)) ?: alloc_pages(FLAGS, get_order(SZ_8K));
}

bool swr_pool_turn_page(struct swr_pool *pool, u32 wanted)
{
	struct page *page;
	u32 i;

	/* Always from the start, to keep to the few pages that are in the cache. */
	for (i = 0; i < SWR_POOL_PAGES && pool->pages[i]; i++) {
		if (!is_free(pool->pages[i]))
			continue;
		if (page_size(pool->pages[i]) < wanted)
			break;
		use(pool, pool->pages[i]);
		return true;
	}
	if (i == SWR_POOL_PAGES)
		i = pool->victim++ % SWR_POOL_PAGES;

	page = allocate();
	if (page) {
		if (pool->pages[i])
			put_page(pool->pages[i]);
		pool->pages[i] = page;
	} else if (!pool->pages[i] || !is_free(pool->pages[i])) {
		return false;
	}
	use(pool, pool->pages[i]);
	return true;
}

void swr_pool_drain(struct swr_pool *pool)
{
	u32 i;

	for (i = 0; i < SWR_POOL_PAGES && pool->pages[i]; i++)
		put_page(pool->pages[i]);
	*pool = (struct swr_pool){};
}

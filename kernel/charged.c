// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/vmalloc.h>

#include "charged.h"

/*
 * Freed by vfree(). __vmalloc() will not do: some kernels drop its
 * __GFP_RETRY_MAYFAIL, and newer ones leave the pages of a failed call charged
 * until a worker has run, so that the caller's next fault meets the OOM killer.
 */
void *swr_charged_pages(size_t size, gfp_t extra)
{
	size_t count = DIV_ROUND_UP(size, PAGE_SIZE), got;
	struct page **pages;
	void *base = NULL;

	if (count > totalram_pages())
		return NULL;
	pages = kvmalloc_array(count, sizeof(*pages), SWR_GFP_CHARGED);
	if (!pages)
		return NULL;

	for (got = 0; got < count; got++) {
		pages[got] = alloc_page(SWR_GFP_CHARGED | extra);
		if (!pages[got])
			break;
		cond_resched();
	}
	if (got == count)
		base = vmap(pages, count, VM_MAP | VM_MAP_PUT_PAGES, PAGE_KERNEL);
	if (base)
		return base;

	while (got)
		__free_page(pages[--got]);
	kvfree(pages);
	return NULL;
}

/* Freed by kvfree(). Contiguous pages are welcome, but not worth reclaiming for. */
void *swr_charged_array(size_t count, size_t size, gfp_t extra)
{
	gfp_t once = GFP_KERNEL_ACCOUNT | __GFP_NORETRY | __GFP_NOWARN;
	size_t bytes;

	if (check_mul_overflow(count, size, &bytes))
		return NULL;
	return kmalloc(bytes, once | extra) ?: swr_charged_pages(bytes, extra);
}

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Memory whose size a user chooses. It is charged to the caller's cgroup, and
 * where it does not fit the call fails: asking must not get anyone killed.
 */
#ifndef SWR_CHARGED_H
#define SWR_CHARGED_H

#include <linux/slab.h>

#include "compat/vmalloc.h"

#define SWR_GFP_CHARGED	(GFP_KERNEL_ACCOUNT | SWR_VMALLOC_MAY_FAIL | __GFP_NOWARN)

/*
 * Freed by kvfree(). Given SWR_GFP_CHARGED, kvmalloc_array() would reclaim and
 * compact at length for contiguous pages, which nothing here needs.
 */
static inline void *swr_charged_array(size_t count, size_t size, gfp_t extra)
{
	gfp_t once = GFP_KERNEL_ACCOUNT | __GFP_NORETRY | __GFP_NOWARN;

	return kmalloc_array(count, size, once | extra) ?:
	       __vmalloc(array_size(count, size), SWR_GFP_CHARGED | extra);
}

#endif

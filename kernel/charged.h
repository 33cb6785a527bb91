/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Memory that a user asks for. It is charged to the caller's cgroup, and where
 * it does not fit the call fails: asking must not get anyone killed.
 */
#ifndef SWR_CHARGED_H
#define SWR_CHARGED_H

#include <linux/slab.h>

#define SWR_GFP_CHARGED	(GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

void *swr_charged_pages(size_t size, gfp_t extra);
void *swr_charged_array(size_t count, size_t size, gfp_t extra);

#endif

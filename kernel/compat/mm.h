/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SWR_COMPAT_MM_H
#define SWR_COMPAT_MM_H

#include <linux/mm.h>

#include "compat/probed.h"

static inline long swr_get_user_pages(struct mm_struct *mm, unsigned long start,
				      unsigned long count, unsigned int flags, struct page **pages,
				      int *locked)
{
#ifdef HAVE_GUP_VMAS
	return get_user_pages_remote(mm, start, count, flags, pages, NULL, locked);
#else
	return get_user_pages_remote(mm, start, count, flags, pages, locked);
#endif
}

#endif

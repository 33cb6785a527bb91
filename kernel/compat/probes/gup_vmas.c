// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/mm.h>

long (*probe)(struct mm_struct *mm, unsigned long start, unsigned long count, unsigned int flags,
	      struct page **pages, struct vm_area_struct **vmas,
	      int *locked) = get_user_pages_remote;

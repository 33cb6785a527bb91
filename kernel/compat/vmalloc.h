/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SWR_COMPAT_VMALLOC_H
#define SWR_COMPAT_VMALLOC_H

#include <linux/version.h>
#include <linux/vmalloc.h>

/*
 * Keeps __vmalloc() from calling the OOM killer. Linux 6.19 and 7.0 warn of
 * __GFP_RETRY_MAYFAIL and drop it, at run time, where no probe can see.
 */
#if (LINUX_VERSION_MAJOR == 6 && LINUX_VERSION_PATCHLEVEL == 19) || \
	(LINUX_VERSION_MAJOR == 7 && LINUX_VERSION_PATCHLEVEL == 0)
#define SWR_VMALLOC_MAY_FAIL __GFP_NORETRY
#else
#define SWR_VMALLOC_MAY_FAIL __GFP_RETRY_MAYFAIL
#endif

#endif

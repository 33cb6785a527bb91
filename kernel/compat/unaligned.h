/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The unaligned accessors moved from asm/ to linux/. */
#ifndef SWR_COMPAT_UNALIGNED_H
#define SWR_COMPAT_UNALIGNED_H

#if __has_include(<linux/unaligned.h>)
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The unaligned accessors moved from asm/ to linux/. */
#ifndef SWR_COMPAT_UNALIGNED_H
#define SWR_COMPAT_UNALIGNED_H

#include "compat/probed.h"

#ifdef HAVE_LINUX_UNALIGNED
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

#endif

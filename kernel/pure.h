/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * All that the pure code (wire/, transport/, queue/ and the CRC) may take from
 * the kernel. Outside the kernel the tests supply the same few names.
 */
#ifndef SWR_PURE_H
#define SWR_PURE_H

#ifdef __KERNEL__
#include <linux/bitops.h>
#include <linux/crc32.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/math64.h>
#include <linux/string.h>
#include <linux/types.h>
#include <asm/barrier.h>

#include "compat/unaligned.h"
#else
#include "kernel_twin.h"
#endif

/* For the large structures of the data path, which the compiler would otherwise clear. */
#ifndef __uninitialized
#if __has_attribute(__uninitialized__)
#define __uninitialized __attribute__((__uninitialized__))
#else
#define __uninitialized
#endif
#endif

#endif

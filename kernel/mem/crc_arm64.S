/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * CRC-32 by the CRC32X instruction, with or without a copy on the way.
 *
 * Each byte is loaded once, and the same register is summed and stored. So the
 * CRC is that of our side of the copy, whichever side the application may
 * change. Only general registers are used, and only little-endian is served.
 */
#ifdef __KERNEL__
#include <linux/linkage.h>
#else
#include "kernel_twin.h"
#endif

	.arch_extension crc
	.text

crc		.req	w0
to		.req	x1
from		.req	x2
len		.req	x3
head		.req	x4
head_len	.req	x5

.macro	sum	words:vararg
.irp	word, \words
	crc32x	crc, crc, \word
.endr
.endm

.macro	crc_loop copy
	cbz	head_len, 2f
1:	ldp	x6, x7, [head], #16
	subs	head_len, head_len, #16
	sum	x6, x7
	b.ne	1b

2:	subs	len, len, #64
	b.lo	4f
3:	ldp	x6, x7, [from]
	ldp	x8, x9, [from, #16]
	ldp	x10, x11, [from, #32]
	ldp	x12, x13, [from, #48]
	add	from, from, #64
.if \copy
	stp	x6, x7, [to]
	stp	x8, x9, [to, #16]
	stp	x10, x11, [to, #32]
	stp	x12, x13, [to, #48]
	add	to, to, #64
.endif
	subs	len, len, #64
	sum	x6, x7, x8, x9, x10, x11, x12, x13
	b.hs	3b

4:	adds	len, len, #64
	b.eq	6f
5:	ldp	x6, x7, [from], #16
.if \copy
	stp	x6, x7, [to], #16
.endif
	subs	len, len, #16
	sum	x6, x7
	b.ne	5b
6:	ret
.endm

SYM_FUNC_START(swr_crc_arm64)
	crc_loop copy=0
SYM_FUNC_END(swr_crc_arm64)

SYM_FUNC_START(swr_crc_copy_arm64)
	crc_loop copy=1
SYM_FUNC_END(swr_crc_copy_arm64)

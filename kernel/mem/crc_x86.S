/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * CRC-32 by carry-less multiplication, with or without a copy on the way.
 *
 * A 16 byte lane that lies d bits before another is "folded" onto it: its
 * halves are multiplied by x^(d+32) and x^(d-32) modulo the polynomial, which
 * leaves the remainder of the whole unchanged. The main loop keeps eight lanes
 * and folds each over 128 bytes. They then collapse into one, and Barrett
 * reduction brings that down to 32 bits. All values are bit-reflected.
 *
 * One side of a copy is an application's memory, and each byte there is touched
 * once. With AVX2 the copy takes whole vectors and the lanes are loaded from our
 * own side, because without VPCLMULQDQ they are only half as wide.
 */
#ifdef __KERNEL__
#include <linux/linkage.h>
#else
#include "kernel_twin.h"
#endif

	.section .rodata
	.balign 16
.Lover_128:	.quad 0x1e88ef372, 0x14a7fe880
.Lover_32:	.quad 0x0f1da05aa, 0x15a546366
.Lover_16:	.quad 0x1751997d0, 0x0ccaa009e
.Lover_4:	.quad 0x163cd6124, 0			/* x^64 */
.Lbarrett:	.quad 0x1db710641, 0x1f7011641		/* P, and x^64 / P */
.Llow_32:	.quad 0xffffffff, 0

	.text

/* What COPY may be. In a scatter the source is ours, in a gather the destination. */
	.set	ALONE, 0
	.set	SCATTER, 1
	.set	GATHER, 2

/* In all of these VEX says whether to use the three-operand encoding. */
.macro	op2	insn, from, to
.if VEX
	v\insn	\from, \to
.else
	\insn	\from, \to
.endif
.endm

.macro	op3	insn, with, to
.if VEX
	v\insn	\with, \to, \to
.else
	\insn	\with, \to
.endif
.endm

.macro	clmul	halves, by, from, to
.if VEX
	vpclmulqdq $\halves, \by, \from, \to
.else
	.ifnc	\from, \to
	movdqa	\from, \to
	.endif
	pclmulqdq $\halves, \by, \to
.endif
.endm

/* Loads from the source, and with COPY stores to the destination. */
.macro	take	at, to
	op2	movdqu, \at(%rdx), \to
.if COPY
	op2	movdqu, \to, \at(%rsi)
.endif
.endm

/* Register 8 holds the distance, and 9 and 10 are scratch. r is xmm or ymm. */
.macro	fold	r, lane
	clmul	0x00, %\r\()8, %\r\lane, %\r\()9
	clmul	0x11, %\r\()8, %\r\lane, %\r\lane
	op3	pxor, %\r\()9, %\r\lane
.endm

.macro	fold_in	r, lane, at
	fold	\r, \lane
.if VEX && !COPY
	op3	pxor, \at(%rdx), %\r\lane
.else
	take	\at, %\r\()10
	op3	pxor, %\r\()10, %\r\lane
.endif
.endm

.macro	advance	bytes
	add	$\bytes, %rdx
.if COPY
	add	$\bytes, %rsi
.endif
	sub	$\bytes, %rcx
.endm

.macro	block_xmm at
.if VEX && COPY
.irp	n, 0, 1, 2, 3
	take	\at+32*\n, %ymm10
.endr
.endif
.irp	lane, 0, 1, 2, 3, 4, 5, 6, 7
.if VEX && COPY == GATHER
	fold	xmm, \lane
	vpxor	\at+16*\lane(%rsi), %xmm\lane, %xmm\lane
.elseif VEX
	fold	xmm, \lane
	vpxor	\at+16*\lane(%rdx), %xmm\lane, %xmm\lane
.else
	fold_in	xmm, \lane, \at+16*\lane
.endif
.endr
.endm

/* Consumes all whole 128 byte blocks, at least one, into %xmm0. */
.macro	blocks_xmm
.irp	lane, 0, 1, 2, 3, 4, 5, 6, 7
	take	16*\lane, %xmm\lane
.endr
	op3	pxor, %xmm11, %xmm0
	op2	movdqa, .Lover_128(%rip), %xmm8
	advance	128
	sub	$256, %rcx
	jb	2f
1:	block_xmm 0
	block_xmm 128
	advance	256
	jae	1b
2:	and	$255, %ecx
	cmp	$128, %ecx
	jb	7f
	block_xmm 0
	advance	128
7:
.if VEX && COPY
	vzeroupper
.endif
	op2	movdqa, .Lover_16(%rip), %xmm8
.irp	lane, 1, 2, 3, 4, 5, 6, 7
	fold	xmm, 0
	op3	pxor, %xmm\lane, %xmm0
.endr
.endm

.macro	blocks_ymm
.irp	pair, 0, 1, 2, 3
	take	32*\pair, %ymm\pair
.endr
	vpxor	%ymm11, %ymm0, %ymm0
	vbroadcasti128 .Lover_128(%rip), %ymm8
	jmp	2f
1:
.irp	pair, 0, 1, 2, 3
	fold_in	ymm, \pair, 32*\pair
.endr
2:	advance	128
	cmp	$128, %rcx
	jae	1b

	vbroadcasti128 .Lover_32(%rip), %ymm8
.irp	pair, 1, 2, 3
	fold	ymm, 0
	vpxor	%ymm\pair, %ymm0, %ymm0
.endr
	vextracti128 $1, %ymm0, %xmm1
	vzeroupper
	vmovdqa	.Lover_16(%rip), %xmm8
	fold	xmm, 0
	vpxor	%xmm1, %xmm0, %xmm0
.endm

/* From the lane in %xmm0, with .Lover_16 in %xmm8, to the CRC in %eax. */
.macro	reduce
	clmul	0x10, %xmm8, %xmm0, %xmm1
	op3	psrldq, $8, %xmm0
	op3	pxor, %xmm1, %xmm0

	op2	movdqa, %xmm0, %xmm1
	op3	pand, .Llow_32(%rip), %xmm1
	clmul	0x00, .Lover_4(%rip), %xmm1, %xmm1
	op3	psrldq, $4, %xmm0
	op3	pxor, %xmm1, %xmm0

	op2	movdqa, %xmm0, %xmm1
	op3	pand, .Llow_32(%rip), %xmm1
	clmul	0x10, .Lbarrett(%rip), %xmm1, %xmm1
	op3	pand, .Llow_32(%rip), %xmm1
	clmul	0x00, .Lbarrett(%rip), %xmm1, %xmm1
	op3	pxor, %xmm1, %xmm0
	op2	movq, %xmm0, %rax
	shr	$32, %rax
.endm

/*
 * %edi: the CRC so far; %rsi: the destination; %rdx: the source; %rcx: the
 * length; %r8 and %r9: bytes that come before, and are not copied
 */
.macro	crc_body r, vex, copy
	.set	VEX, \vex
	.set	COPY, \copy
	op2	movd, %edi, %xmm11
	op2	movdqa, .Lover_16(%rip), %xmm8
	test	%r9, %r9
	jz	9f
	add	%r9, %r8
	neg	%r9
8:	op2	movdqu, "(%r8,%r9)", %xmm10
	op3	pxor, %xmm10, %xmm11
	fold	xmm, 11
	add	$16, %r9
	jnz	8b

9:	cmp	$128, %rcx
	jb	3f
	blocks_\r
	test	%rcx, %rcx
	jmp	6f

3:	take	0, %xmm0
	op3	pxor, %xmm11, %xmm0
	jmp	5f
4:	fold_in	xmm, 0, 0
5:	advance	16
6:	jnz	4b
	reduce
	RET
.endm

SYM_FUNC_START(swr_crc_pclmul)
	crc_body xmm, vex=0, copy=ALONE
SYM_FUNC_END(swr_crc_pclmul)

SYM_FUNC_START(swr_crc_copy_pclmul)
	crc_body xmm, vex=0, copy=SCATTER
SYM_FUNC_END(swr_crc_copy_pclmul)

SYM_FUNC_START(swr_crc_avx2)
	crc_body xmm, vex=1, copy=ALONE
SYM_FUNC_END(swr_crc_avx2)

SYM_FUNC_START(swr_crc_gather_avx2)
	crc_body xmm, vex=1, copy=GATHER
SYM_FUNC_END(swr_crc_gather_avx2)

SYM_FUNC_START(swr_crc_scatter_avx2)
	crc_body xmm, vex=1, copy=SCATTER
SYM_FUNC_END(swr_crc_scatter_avx2)

SYM_FUNC_START(swr_crc_vpclmul)
	crc_body ymm, vex=1, copy=ALONE
SYM_FUNC_END(swr_crc_vpclmul)

SYM_FUNC_START(swr_crc_copy_vpclmul)
	crc_body ymm, vex=1, copy=SCATTER
SYM_FUNC_END(swr_crc_copy_vpclmul)

.macro	copy_256
.irp	n, 0, 1, 2, 3, 4, 5, 6, 7
	vmovdqu	32*\n(%rsi), %ymm\n
	vmovdqu	%ymm\n, 32*\n(%rdi)
.endr
.endm

/* %rdi: the destination; %rsi: the source; %rdx: the length */
SYM_FUNC_START(swr_copy_avx2)
	sub	$256, %rdx
1:	copy_256
	add	$256, %rsi
	add	$256, %rdi
	sub	$256, %rdx
	jae	1b

	/* The rest goes in single vectors, of which the last may overlap. */
	add	$256, %rdx
	jz	4f
	jmp	3f
2:	vmovdqu	(%rsi), %ymm0
	vmovdqu	%ymm0, (%rdi)
	add	$32, %rsi
	add	$32, %rdi
	sub	$32, %rdx
3:	cmp	$32, %rdx
	ja	2b
	vmovdqu	-32(%rsi,%rdx), %ymm0
	vmovdqu	%ymm0, -32(%rdi,%rdx)
4:	vzeroupper
	RET
SYM_FUNC_END(swr_copy_avx2)

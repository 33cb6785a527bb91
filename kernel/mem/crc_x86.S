/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * CRC-32 by carry-less multiplication, with or without a copy on the way.
 *
 * A 16 byte lane that lies d bits before another is "folded" onto it: its
 * halves are multiplied by x^(d+32) and x^(d-32) modulo the polynomial, which
 * leaves the remainder of the whole unchanged. The main loop keeps a block of
 * lanes in registers and folds each onto the next block. They then collapse
 * into one, and Barrett reduction brings that down to 32 bits. All values are
 * bit-reflected.
 *
 * One side of a copy is an application's memory, and each byte there is touched
 * once. The wide loops are fast enough to wait for that memory, so they prefetch.
 */
#ifdef __KERNEL__
#include <linux/linkage.h>
#else
#include "kernel_twin.h"
#endif

	.section .rodata
	.balign 16
.Lover_256:	.quad 0x11542778a, 0x1322d1430
.Lover_128:	.quad 0x1e88ef372, 0x14a7fe880
.Lover_64:	.quad 0x154442bd4, 0x1c6e41596
.Lover_32:	.quad 0x0f1da05aa, 0x15a546366
.Lover_16:	.quad 0x1751997d0, 0x0ccaa009e
.Lover_4:	.quad 0x163cd6124, 0			/* x^64 */
.Lbarrett:	.quad 0x1db710641, 0x1f7011641		/* P, and x^64 / P */
.Llow_32:	.quad 0xffffffff, 0

	.text

/* What PASS may be, as in crc.h. */
	.set	ALONE, 0
	.set	GATHER, 1
	.set	SCATTER, 2

/* The arguments. Each pointer is moved to the end of its bytes, and AT counts up towards 0. */
#define STATE	%rdi
#define TO	%rsi
#define FROM	%rdx
#define AT	%rcx
#define SOURCE	%r8
#define AHEAD	%r9

/* In all of these VEX says whether to use the three-operand encoding. */
.macro	op2	insn, operands:vararg
.if VEX
	v\insn	\operands
.else
	\insn	\operands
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

.macro	load	r, at, base, to
.ifc \r, zmm
	vmovdqu64 \at(\base,AT), %zmm\to
.else
	op2	movdqu, \at(\base,AT), %\r\to
.endif
.endm

.macro	store	r, from, at
.ifc \r, zmm
	vmovdqu64 %zmm\from, \at(TO,AT)
.else
	op2	movdqu, %\r\from, \at(TO,AT)
.endif
.endm

/* r is xmm, ymm or zmm. Register 8 holds the distance, and 9 and 10 are scratch. */
.macro	distance r, bytes
.ifc \r, zmm
	vbroadcasti32x4 .Lover_\bytes(%rip), %zmm8
.endif
.ifc \r, ymm
	vbroadcasti128 .Lover_\bytes(%rip), %ymm8
.endif
.ifc \r, xmm
	op2	movdqa, .Lover_\bytes(%rip), %xmm8
.endif
.endm

.macro	fold	r, lane, onto:vararg
	clmul	0x00, %\r\()8, %\r\lane, %\r\()9
	clmul	0x11, %\r\()8, %\r\lane, %\r\lane
.ifc \r, zmm
	vpternlogq $0x96, \onto, %zmm9, %zmm\lane
.else
	op3	pxor, %\r\()9, %\r\lane
	op3	pxor, "\onto", %\r\lane
.endif
.endm

.macro	copy	r, at, base
	load	\r, \at, \base, 10
	store	\r, 10, \at
.endm

/* Loads the next bytes of the CRC, and does as much of the copy. */
.macro	take	r, at, to
.if PASS == SCATTER
	copy	\r, \at, SOURCE
.endif
	load	\r, \at, FROM, \to
.if PASS == GATHER
	store	\r, \to, \at
.endif
.endm

.macro	fold_in	r, lane, at
.if VEX && PASS != GATHER
.if PASS == SCATTER
	copy	\r, \at, SOURCE
.endif
	fold	\r, \lane, \at(FROM,AT)
.else
	take	\r, \at, 10
	fold	\r, \lane, %\r\()10
.endif
.endm

.macro	fetch_ahead at, lines:vararg
.irp	line, \lines
.if PASS == GATHER
	prefetcht0 \at+64*\line(AHEAD,AT)
.elseif PASS == SCATTER
	prefetchw \at+64*\line(AHEAD,AT)
.endif
.endr
.endm

/*
 * A block is the bytes at \at. The \first is only loaded.
 *
 * With AVX2 the copy takes whole vectors and the lanes are loaded from our own
 * side, because without VPCLMULQDQ they are only half as wide.
 */
.macro	block_xmm at, first=0
.if VEX && PASS != ALONE
.irp	n, 0, 1, 2, 3
.if PASS == GATHER
	copy	ymm, \at+32*\n, FROM
.else
	copy	ymm, \at+32*\n, SOURCE
.endif
.endr
.endif
.irp	lane, 0, 1, 2, 3, 4, 5, 6, 7
.if !VEX && \first
	take	xmm, \at+16*\lane, \lane
.elseif !VEX
	fold_in	xmm, \lane, \at+16*\lane
.elseif PASS == GATHER && \first
	load	xmm, \at+16*\lane, TO, \lane
.elseif PASS == GATHER
	fold	xmm, \lane, \at+16*\lane(TO,AT)
.elseif \first
	load	xmm, \at+16*\lane, FROM, \lane
.else
	fold	xmm, \lane, \at+16*\lane(FROM,AT)
.endif
.endr
.endm

.macro	block_wide r, size, at, first
.irp	n, 0, 1, 2, 3
.if \first
	take	\r, \at+\size*\n, \n
.else
	fold_in	\r, \n, \at+\size*\n
.endif
.endr
.endm

.macro	block_ymm at, first=0
	fetch_ahead \at, 0, 1
	block_wide ymm, 32, \at, \first
.endm

.macro	block_zmm at, first=0
	fetch_ahead \at, 0, 1, 2, 3
	block_wide zmm, 64, \at, \first
.endm

/* These bring a block down to %xmm0 by halves, which keeps the chain of multiplications short. */
.macro	collapse_xmm
.if VEX && PASS != ALONE
	vzeroupper
.endif
	distance xmm, 64
	fold	xmm, 0, %xmm4
	fold	xmm, 1, %xmm5
	fold	xmm, 2, %xmm6
	fold	xmm, 3, %xmm7
	distance xmm, 32
	fold	xmm, 0, %xmm2
	fold	xmm, 1, %xmm3
	distance xmm, 16
	fold	xmm, 0, %xmm1
.endm

.macro	collapse_four r, by_two, by_one
	distance \r, \by_two
	fold	\r, 0, %\r\()2
	fold	\r, 1, %\r\()3
	distance \r, \by_one
	fold	\r, 0, %\r\()1
.endm

.macro	collapse_last_ymm
	vextracti128 $1, %ymm0, %xmm1
	vzeroupper
	distance xmm, 16
	fold	xmm, 0, %xmm1
.endm

.macro	collapse_ymm
	collapse_four ymm, 64, 32
	collapse_last_ymm
.endm

.macro	collapse_zmm
	collapse_four zmm, 128, 64
	vextracti64x4 $1, %zmm0, %ymm1
	distance ymm, 32
	fold	ymm, 0, %ymm1
	collapse_last_ymm
.endm

/* Consumes all whole blocks of \size, at least one, and %xmm11 into %xmm0. */
.macro	blocks	r, size
	block_\r 0, first=1
.ifc \r, zmm
	vpxorq	%zmm11, %zmm0, %zmm0
.else
	op3	pxor, %\r\()11, %\r\()0
.endif
	distance \r, \size
	/* In the loop, AT is at the end of its 256 bytes. */
	add	$\size + 256, AT
	jg	2f
1:	block_\r -256
.if \size == 128
	block_\r -128
.endif
	add	$256, AT
	jle	1b
2:	sub	$256, AT
.if \size == 128
	cmp	$-128, AT
	jg	7f
	block_\r 0
	sub	$-128, AT
7:
.endif
	collapse_\r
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

.macro	crc_loop name, r, size, vex, pass
SYM_FUNC_START(\name)
	.set	VEX, \vex
	.set	PASS, \pass
	add	AT, FROM
.if PASS != ALONE
	add	AT, TO
.endif
.if PASS == SCATTER
	add	AT, SOURCE
.endif
.ifnc \r, xmm
.if PASS == GATHER
	add	FROM, AHEAD
.elseif PASS == SCATTER
	add	TO, AHEAD
.endif
.endif
	neg	AT

	/* The three fields of struct swr_crc. */
	op2	movd, (STATE), %xmm11
	mov	4(STATE), %eax
	neg	%rax
	jz	9f
	mov	8(STATE), %r10
	sub	%rax, %r10
	distance xmm, 16
8:	op2	movdqu, (%r10,%rax), %xmm10
	op3	pxor, %xmm10, %xmm11
	clmul	0x00, %xmm8, %xmm11, %xmm9
	clmul	0x11, %xmm8, %xmm11, %xmm11
	op3	pxor, %xmm9, %xmm11
	add	$16, %rax
	jnz	8b

9:	cmp	$-\size, AT
	jg	3f
	blocks	\r, \size
	test	AT, AT
	jnz	4f
6:	reduce
	RET

3:	distance xmm, 16
	take	xmm, 0, 0
	op3	pxor, %xmm11, %xmm0
	jmp	5f
4:	fold_in	xmm, 0, 0
5:	add	$16, AT
	jnz	4b
	jmp	6b
SYM_FUNC_END(\name)
.endm

.macro	crc_loops isa, r, size, vex
	crc_loop swr_crc_\isa, \r, \size, \vex, ALONE
	crc_loop swr_crc_gather_\isa, \r, \size, \vex, GATHER
	crc_loop swr_crc_scatter_\isa, \r, \size, \vex, SCATTER
.endm

	crc_loops pclmul, xmm, 128, vex=0
	crc_loops avx2, xmm, 128, vex=1
	crc_loops vpclmul, ymm, 128, vex=1
	crc_loops avx512, zmm, 256, vex=1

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

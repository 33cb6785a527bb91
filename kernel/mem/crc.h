/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The Ethernet CRC-32 and the copy, alone and fused. As with crc32_le(), the
 * caller inverts the value before and after. This code is pure: the caller
 * says which instructions it may use, having made them usable (mem/simd.h).
 */
#ifndef SWR_MEM_CRC_H
#define SWR_MEM_CRC_H

#include "pure.h"

enum swr_isa {
	SWR_ISA_NONE,		/* the kernel's crc32_le() and memcpy() */
	SWR_ISA_PCLMUL,
	SWR_ISA_AVX2,		/* and PCLMULQDQ */
	SWR_ISA_VPCLMUL,	/* and AVX2 */
};

u32 swr_crc(enum swr_isa isa, u32 crc, const void *from, size_t len);
void swr_copy(enum swr_isa isa, void *to, const void *from, size_t len);

/*
 * One side of a fused copy is the application's memory, which may change at
 * any time. The CRC is that of the bytes on our side: @to in a gather, @from
 * in a scatter.
 */
u32 swr_crc_gather(enum swr_isa isa, u32 crc, void *to, const void *from, size_t len);
u32 swr_crc_scatter(enum swr_isa isa, u32 crc, void *to, const void *from, size_t len);

#endif

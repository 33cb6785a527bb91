/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The Ethernet CRC-32 and the copy, alone and fused. As with crc32_le(), the
 * caller inverts the value before and after. This code is pure: the caller
 * says which instructions it may use, having made them usable (mem/simd.h).
 */
#ifndef SWR_MEM_CRC_H
#define SWR_MEM_CRC_H

#include "mem/crc_arm64.h"
#include "mem/crc_x86.h"

#define SWR_CRC_LOOPS (IS_ENABLED(CONFIG_X86_64) || IS_ENABLED(CONFIG_ARM64))

enum swr_isa {
	SWR_ISA_NONE,		/* swr_crc_plain() and memcpy() */
	SWR_ISA_PCLMUL,
	SWR_ISA_AVX2,		/* and PCLMULQDQ */
	SWR_ISA_VPCLMUL,	/* and AVX2 */
	SWR_ISA_ARM_CRC32,
};

/*
 * One side of a fused copy is the application's memory, which may change at
 * any time. The CRC is that of the bytes on our side: @to in a gather, @from
 * in a scatter.
 */
enum swr_pass { SWR_CRC_ALONE, SWR_CRC_GATHER, SWR_CRC_SCATTER };

/* A CRC in the making. @head goes into it before the next bytes, and is not copied. */
struct swr_crc {
	u32 value;
	u32 head_len;		/* a multiple of 16 */
	const u8 *head;
};

static __always_inline u32 swr_crc_run_loop(enum swr_pass pass, enum swr_isa isa,
					    const struct swr_crc *crc, u8 *to, const u8 *from,
					    size_t len)
{
#define SWR_CALL(loop) swr_crc_##loop(crc->value, to, from, len, crc->head, crc->head_len)
	if (IS_ENABLED(CONFIG_ARM64))
		return pass == SWR_CRC_ALONE ? SWR_CALL(arm64) : SWR_CALL(copy_arm64);
	if (isa == SWR_ISA_VPCLMUL)
		return pass == SWR_CRC_ALONE ? SWR_CALL(vpclmul) : SWR_CALL(copy_vpclmul);
	if (isa == SWR_ISA_PCLMUL)
		return pass == SWR_CRC_ALONE ? SWR_CALL(pclmul) : SWR_CALL(copy_pclmul);
	if (pass == SWR_CRC_ALONE)
		return SWR_CALL(avx2);
	return pass == SWR_CRC_GATHER ? SWR_CALL(gather_avx2) : SWR_CALL(scatter_avx2);
#undef SWR_CALL
}

static inline bool swr_isa_has_loops(enum swr_isa isa)
{
	return SWR_CRC_LOOPS && isa != SWR_ISA_NONE;
}

u32 swr_crc_head(enum swr_isa isa, u32 crc, const u8 *head, size_t len);
u32 swr_crc_plain(enum swr_pass pass, u32 crc, u8 *to, const u8 *from, size_t len);

/* The CRC of all that was added, not yet inverted. */
static inline u32 swr_crc_value(enum swr_isa isa, struct swr_crc *crc)
{
	if (crc->head_len)
		crc->value = swr_crc_head(isa, crc->value, crc->head, crc->head_len);
	crc->head_len = 0;
	return crc->value;
}

static __always_inline void swr_crc_add(enum swr_pass pass, enum swr_isa isa, struct swr_crc *crc,
					u8 *to, const u8 *from, size_t len)
{
	size_t done = swr_isa_has_loops(isa) ? len & ~(size_t)15 : 0;

	if (SWR_CRC_LOOPS && likely(done)) {
		crc->value = swr_crc_run_loop(pass, isa, crc, to, from, done);
		crc->head_len = 0;
	}
	if (likely(done == len))
		return;

	crc->value = swr_crc_plain(pass, swr_crc_value(isa, crc),
				   pass == SWR_CRC_ALONE ? NULL : to + done, from + done,
				   len - done);
}

static inline void swr_copy(enum swr_isa isa, void *to, const void *from, size_t len)
{
	if (IS_ENABLED(CONFIG_X86_64) && isa >= SWR_ISA_AVX2 && len >= SWR_COPY_AVX2_MIN)
		swr_copy_avx2((u8 *)to, (const u8 *)from, len);
	else
		memcpy(to, from, len);
}

#endif

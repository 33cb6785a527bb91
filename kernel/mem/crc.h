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
	SWR_ISA_AVX512,		/* and VPCLMULQDQ */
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

/* Bytes for a pass. */
struct swr_stretch {
	u8 *to;
	const u8 *from;
	size_t len;
	/* What a scatter copies. If it is not @from, that costs next to nothing beside the CRC. */
	const u8 *source;
	long ahead;		/* from the application's bytes to some to prefetch */
};

/* For a pass that copies nothing. */
static __always_inline struct swr_stretch swr_stretch_of(const u8 *from, size_t len)
{
	struct swr_stretch stretch = { NULL, from, len, NULL, 0 };

	return stretch;
}

static __always_inline u32 swr_crc_run_loop(enum swr_pass pass, enum swr_isa isa,
					    const struct swr_crc *crc, struct swr_stretch s)
{
	if (IS_ENABLED(CONFIG_ARM64)) {
		if (pass == SWR_CRC_GATHER || (pass == SWR_CRC_SCATTER && s.source == s.from))
			return swr_crc_copy_arm64(crc->value, s.to, s.from, s.len, crc->head,
						  crc->head_len);
		if (pass == SWR_CRC_SCATTER)
			memcpy(s.to, s.source, s.len);
		return swr_crc_arm64(crc->value, NULL, s.from, s.len, crc->head, crc->head_len);
	}

/* Each call is direct, as the loops are no targets for indirect branch tracking. */
#define SWR_ARGUMENTS (crc, s.to, s.from, s.len, s.source, s.ahead)
#define SWR_CALL(width) (pass == SWR_CRC_ALONE ? swr_crc_##width SWR_ARGUMENTS :		\
			 pass == SWR_CRC_GATHER ? swr_crc_gather_##width SWR_ARGUMENTS :	\
			 swr_crc_scatter_##width SWR_ARGUMENTS)
	if (isa == SWR_ISA_AVX2)
		return SWR_CALL(avx2);
	if (isa == SWR_ISA_VPCLMUL)
		return SWR_CALL(vpclmul);
	return isa == SWR_ISA_AVX512 ? SWR_CALL(avx512) : SWR_CALL(pclmul);
#undef SWR_CALL
#undef SWR_ARGUMENTS
}

static __always_inline bool swr_isa_has_loops(enum swr_isa isa)
{
	return SWR_CRC_LOOPS && isa != SWR_ISA_NONE;
}

u32 swr_crc_plain(enum swr_pass pass, u32 crc, u8 *to, const u8 *from, size_t len,
		  const u8 *source);

/* The CRC of all that was added, not yet inverted. */
static __always_inline u32 swr_crc_value(enum swr_isa isa, struct swr_crc *crc)
{
	struct swr_stretch head = swr_stretch_of(crc->head, crc->head_len);

	if (!head.len)
		return crc->value;
	crc->head_len = 0;
	crc->value = swr_isa_has_loops(isa) ?
			     swr_crc_run_loop(SWR_CRC_ALONE, isa, crc, head) :
			     crc32_le(crc->value, head.from, head.len);
	return crc->value;
}

/* The same as swr_crc_add() and then swr_crc_value(), for a multiple of 16 bytes but not 0. */
static __always_inline u32 swr_crc_end_with(enum swr_pass pass, enum swr_isa isa,
					    struct swr_crc *crc, struct swr_stretch s)
{
	if (likely(swr_isa_has_loops(isa)))
		return swr_crc_run_loop(pass, isa, crc, s);
	return swr_crc_plain(pass, swr_crc_value(isa, crc), s.to, s.from, s.len, s.source);
}

static __always_inline void swr_crc_add(enum swr_pass pass, enum swr_isa isa, struct swr_crc *crc,
					struct swr_stretch s)
{
	size_t rest = swr_isa_has_loops(isa) ? s.len & 15 : s.len;

	s.len -= rest;
	if (SWR_CRC_LOOPS && likely(s.len)) {
		crc->value = swr_crc_run_loop(pass, isa, crc, s);
		crc->head_len = 0;
	}
	if (likely(!rest))
		return;

	crc->value = swr_crc_plain(pass, swr_crc_value(isa, crc),
				   pass == SWR_CRC_ALONE ? NULL : s.to + s.len, s.from + s.len,
				   rest, pass == SWR_CRC_SCATTER ? s.source + s.len : NULL);
}

static inline void swr_copy(enum swr_isa isa, void *to, const void *from, size_t len)
{
	if (IS_ENABLED(CONFIG_X86_64) && isa >= SWR_ISA_AVX2 && len >= SWR_COPY_AVX2_MIN)
		swr_copy_avx2((u8 *)to, (const u8 *)from, len);
	else
		memcpy(to, from, len);
}

#endif

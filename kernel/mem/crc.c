// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "mem/crc.h"
#include "mem/crc_x86.h"

/* How many of @len bytes the vector code takes. */
static size_t vector_part(enum swr_isa isa, size_t len)
{
	return IS_ENABLED(CONFIG_X86_64) && isa != SWR_ISA_NONE ? len & ~(size_t)15 : 0;
}

u32 swr_crc(enum swr_isa isa, u32 crc, const void *from, size_t len)
{
	size_t done = vector_part(isa, len);

	if (IS_ENABLED(CONFIG_X86_64) && done) {
		if (isa == SWR_ISA_AVX2)
			crc = swr_crc_avx2(crc, from, done);
		else if (isa == SWR_ISA_VPCLMUL)
			crc = swr_crc_vpclmul(crc, from, done);
		else
			crc = swr_crc_pclmul(crc, from, done);
	}
	return done == len ? crc : crc32_le(crc, (const u8 *)from + done, len - done);
}

static __always_inline u32 crc_copy(enum swr_isa isa, u32 crc, u8 *to, const u8 *from, size_t len,
				    const u8 *ours)
{
	size_t done = vector_part(isa, len);

	if (IS_ENABLED(CONFIG_X86_64) && done) {
		if (isa == SWR_ISA_AVX2)
			crc = swr_crc_copy_avx2(crc, to, from, done);
		else if (isa == SWR_ISA_VPCLMUL)
			crc = swr_crc_copy_vpclmul(crc, to, from, done);
		else
			crc = swr_crc_copy_pclmul(crc, to, from, done);
	}
	if (done == len)
		return crc;

	memcpy(to + done, from + done, len - done);
	return crc32_le(crc, ours + done, len - done);
}

u32 swr_crc_gather(enum swr_isa isa, u32 crc, void *to, const void *from, size_t len)
{
	return crc_copy(isa, crc, to, from, len, to);
}

u32 swr_crc_scatter(enum swr_isa isa, u32 crc, void *to, const void *from, size_t len)
{
	return crc_copy(isa, crc, to, from, len, from);
}

void swr_copy(enum swr_isa isa, void *to, const void *from, size_t len)
{
	if (IS_ENABLED(CONFIG_X86_64) && isa >= SWR_ISA_AVX2 && len >= SWR_COPY_AVX2_MIN)
		swr_copy_avx2(to, from, len);
	else
		memcpy(to, from, len);
}

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A stretch of work that may use the vector registers. */
#ifndef SWR_MEM_SIMD_H
#define SWR_MEM_SIMD_H

#include "mem/crc.h"

struct swr_simd {
	enum swr_isa isa;	/* what may be used right now */
};

void swr_simd_detect(void);
enum swr_isa swr_simd_enter(void);
void swr_simd_leave(void);

/*
 * Bottom halves stay off until swr_simd_end(). It pays even for a small packet:
 * a task's registers are saved once until it returns to user space, and the
 * tables of crc32_le() would take 8 KiB of the cache.
 */
static inline enum swr_isa swr_simd_use(struct swr_simd *simd)
{
	if (!simd->isa)
		simd->isa = swr_simd_enter();
	return simd->isa;
}

static inline void swr_simd_end(struct swr_simd *simd)
{
	if (simd->isa)
		swr_simd_leave();
	*simd = (struct swr_simd){};
}

#endif

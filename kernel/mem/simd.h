/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A stretch of work that may use the vector registers, entered only once it pays. */
#ifndef SWR_MEM_SIMD_H
#define SWR_MEM_SIMD_H

#include "mem/crc.h"

/* Below this, saving and restoring the task's registers costs more than it gains. */
#define SWR_SIMD_MIN_BYTES 256

struct swr_simd {
	enum swr_isa isa;	/* what may be used right now */
	u32 bytes;		/* done without, so far */
};

void swr_simd_detect(void);
enum swr_isa swr_simd_enter(void);
void swr_simd_leave(void);

/* Announces work on @bytes. Bottom halves stay off until swr_simd_end(). */
static inline enum swr_isa swr_simd_use(struct swr_simd *simd, u32 bytes)
{
	if (!simd->isa) {
		simd->bytes += bytes;
		if (simd->bytes >= SWR_SIMD_MIN_BYTES)
			simd->isa = swr_simd_enter();
	}
	return simd->isa;
}

static inline void swr_simd_end(struct swr_simd *simd)
{
	if (simd->isa)
		swr_simd_leave();
	*simd = (struct swr_simd){};
}

#endif

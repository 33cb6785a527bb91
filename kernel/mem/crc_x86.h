/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The vector loops behind mem/crc.h. Both lengths are multiples of 16, and @len is not 0. */
#ifndef SWR_MEM_CRC_X86_H
#define SWR_MEM_CRC_X86_H

#include "pure.h"

struct swr_crc;

typedef u32 swr_crc_loop(const struct swr_crc *crc, u8 *to, const u8 *from, size_t len,
			 const u8 *source, long ahead);

swr_crc_loop swr_crc_pclmul, swr_crc_gather_pclmul, swr_crc_scatter_pclmul;
swr_crc_loop swr_crc_avx2, swr_crc_gather_avx2, swr_crc_scatter_avx2;
swr_crc_loop swr_crc_vpclmul, swr_crc_gather_vpclmul, swr_crc_scatter_vpclmul;
swr_crc_loop swr_crc_avx512, swr_crc_gather_avx512, swr_crc_scatter_avx512;

/* This one takes any @len from SWR_COPY_AVX2_MIN up. */
#define SWR_COPY_AVX2_MIN 256
void swr_copy_avx2(u8 *to, const u8 *from, size_t len);

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The vector loops behind mem/crc.h. @len is a multiple of 16, and not 0. */
#ifndef SWR_MEM_CRC_X86_H
#define SWR_MEM_CRC_X86_H

#include "pure.h"

u32 swr_crc_pclmul(u32 crc, const u8 *from, size_t len);
u32 swr_crc_copy_pclmul(u32 crc, u8 *to, const u8 *from, size_t len);

u32 swr_crc_avx2(u32 crc, const u8 *from, size_t len);
u32 swr_crc_copy_avx2(u32 crc, u8 *to, const u8 *from, size_t len);

u32 swr_crc_vpclmul(u32 crc, const u8 *from, size_t len);
u32 swr_crc_copy_vpclmul(u32 crc, u8 *to, const u8 *from, size_t len);

/* This one takes any @len from SWR_COPY_AVX2_MIN up. */
#define SWR_COPY_AVX2_MIN 256
void swr_copy_avx2(u8 *to, const u8 *from, size_t len);

#endif

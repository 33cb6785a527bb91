/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The loops behind mem/crc.h on arm64. Both lengths are multiples of 16. */
#ifndef SWR_MEM_CRC_ARM64_H
#define SWR_MEM_CRC_ARM64_H

#include "pure.h"

u32 swr_crc_arm64(u32 crc, u8 *to, const u8 *from, size_t len, const u8 *head, size_t head_len);
u32 swr_crc_copy_arm64(u32 crc, u8 *to, const u8 *from, size_t len, const u8 *head,
		       size_t head_len);

#endif

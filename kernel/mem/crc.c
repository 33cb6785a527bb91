// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "mem/crc.h"

u32 swr_crc_head(enum swr_isa isa, u32 crc, const u8 *head, size_t len)
{
	struct swr_crc state = { .value = crc };

	if (IS_ENABLED(CONFIG_X86_64) && swr_isa_is_vector(isa))
		return swr_crc_vector(SWR_CRC_ALONE, isa, &state, NULL, head, len);
	return crc32_le(crc, head, len);
}

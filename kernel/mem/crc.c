// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "mem/crc.h"

u32 swr_crc_head(enum swr_isa isa, u32 crc, const u8 *head, size_t len)
{
	struct swr_crc state = { .value = crc };

	if (SWR_CRC_LOOPS && swr_isa_has_loops(isa))
		return swr_crc_run_loop(SWR_CRC_ALONE, isa, &state, NULL, head, len);
	return crc32_le(crc, head, len);
}

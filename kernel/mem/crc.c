// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "mem/crc.h"

/* crc_x86.S reads these. */
static_assert(offsetof(struct swr_crc, head_len) == 4 && offsetof(struct swr_crc, head) == 8);

#define CARRIED_WORDS	5
#define LEAST_FOLDED	64

static __always_inline u64 take_word(bool copy, u8 *to, const u8 *from, size_t at)
{
	u64 word;

	memcpy(&word, from + at, sizeof(word));
	if (copy) {
		/* Or the compiler might read the application's memory a second time. */
		barrier();
		memcpy(to + at, &word, sizeof(word));
	}
	return word;
}

/*
 * The CRC's polynomial divides x^300 + x^155 + x^117 + x^89 + 1. So a bit can be
 * dropped from a message if those 145, 183, 211 and 300 places on are flipped
 * with it. That takes only shifts, and leaves five words for the table.
 * Little-endian only, and @len is a multiple of 8.
 */
static __always_inline u32 fold(u32 crc, bool copy, u8 *to, const u8 *from, size_t len)
{
	u64 a = crc, b = 0, c = 0, d = 0, e = 0, rest[CARRIED_WORDS];
	size_t at, end = len - sizeof(rest);

	for (at = 0; at < end; at += sizeof(u64)) {
		u64 word = take_word(copy, to, from, at) ^ a;

		a = b;
		b = c ^ word << 17 ^ word << 55;
		c = d ^ word >> 47 ^ word >> 9 ^ word << 19;
		d = e ^ word >> 45 ^ word << 44;
		e = word >> 20;
	}
	rest[0] = take_word(copy, to, from, end) ^ a;
	rest[1] = take_word(copy, to, from, end + 8) ^ b;
	rest[2] = take_word(copy, to, from, end + 16) ^ c;
	rest[3] = take_word(copy, to, from, end + 24) ^ d;
	rest[4] = take_word(copy, to, from, end + 32) ^ e;
	return crc32_le(0, (const u8 *)rest, sizeof(rest));
}

/*
 * With no special instructions. Hypervisors' default x86 models lack PCLMULQDQ,
 * and there crc32_le() is a table, which folding beats. Elsewhere it may not be.
 */
u32 swr_crc_plain(enum swr_pass pass, u32 crc, u8 *to, const u8 *from, size_t len,
		  const u8 *source)
{
	size_t done = IS_ENABLED(CONFIG_X86_64) && len >= LEAST_FOLDED ? len & ~(size_t)7 : 0;

	if (pass == SWR_CRC_SCATTER && source != from) {
		memcpy(to, source, len);
		pass = SWR_CRC_ALONE;
	}
	if (done)
		crc = pass == SWR_CRC_ALONE ? fold(crc, false, to, from, done) :
					      fold(crc, true, to, from, done);
	if (pass != SWR_CRC_ALONE)
		memcpy(to + done, from + done, len - done);
	return crc32_le(crc, (pass == SWR_CRC_GATHER ? to : from) + done, len - done);
}

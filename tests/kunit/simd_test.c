// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <asm/cpufeature.h>
#include <asm/fpu/api.h>

#include "common.h"
#include "mem/simd.h"

#define ROOM	SZ_8K
#define GUARD	64

static const u32 lengths[] = { 0, 1, 15, 16, 17, 63, 64, 65, 127, 128, 129, 255, 256, 257, 511,
			       1000, 4096, 4159 };

static u32 crc_by_bits(u32 crc, const u8 *bytes, u32 length)
{
	while (length--) {
		crc ^= *bytes++;
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
	}
	return crc;
}

static enum swr_isa best_of_cpu(void)
{
	if (!boot_cpu_has(X86_FEATURE_PCLMULQDQ))
		return SWR_ISA_NONE;
	if (!boot_cpu_has(X86_FEATURE_AVX2))
		return SWR_ISA_PCLMUL;
	if (!boot_cpu_has(X86_FEATURE_VPCLMULQDQ))
		return SWR_ISA_AVX2;
	return boot_cpu_has(X86_FEATURE_AVX512F) ? SWR_ISA_AVX512 : SWR_ISA_VPCLMUL;
}

enum operation { CRC, GATHER, SCATTER, COPY };

static u32 apply(enum operation op, enum swr_isa isa, u32 crc, u8 *to, const u8 *from, u32 length)
{
	struct swr_crc state = { .value = crc };
	struct swr_simd simd = {};

	local_bh_disable();
	if (isa)
		swr_simd_use(&simd);
	if (op == COPY)
		swr_copy(isa, to, from, length);
	else
		swr_crc_add((enum swr_pass)op, isa, &state,
			    (struct swr_stretch){ to, from, length, from });
	crc = swr_crc_value(isa, &state);
	swr_simd_end(&simd);
	local_bh_enable();
	return crc;
}

/* KASAN does not see into the assembly, hence the guard bytes. */
static void check_length(struct kunit *test, enum swr_isa isa, const u8 *from, u8 *room, u32 at,
			 u32 length)
{
	u32 seed = ~(length * at), expected = crc_by_bits(seed, from, length);

	for (enum operation op = CRC; op <= COPY; op++) {
		u32 copied = op == CRC ? 0 : length, crc;

		memset(room, 0x5a, at + length + GUARD);
		crc = apply(op, isa, seed, room + at, from, length);
		if (op != COPY)
			KUNIT_ASSERT_EQ_MSG(test, crc, expected, "ISA %d, operation %d, %u bytes",
					    isa, op, length);
		ASSERT_SAME_BYTES(test, room + at, from, copied, "ISA %d, operation %d", isa, op);
		KUNIT_ASSERT_NULL(test, memchr_inv(room, 0x5a, at));
		KUNIT_ASSERT_NULL(test, memchr_inv(room + at + copied, 0x5a, GUARD));
	}
}

static void every_usable_isa_gives_the_right_crc_and_copy(struct kunit *test)
{
	u8 *from = alloc_filled(test, ROOM, 1), *room = alloc_zeroed(test, ROOM);

	/* The published check value of CRC-32. */
	KUNIT_ASSERT_EQ(test, ~crc_by_bits(~0, "123456789", 9), 0xcbf43926);
	for (enum swr_isa isa = SWR_ISA_NONE; isa <= best_of_cpu(); isa++)
		for (int i = 0; i < ARRAY_SIZE(lengths); i++)
			for (u32 skew = 0; skew < 32; skew += 7)
				check_length(test, isa, from + skew, room, GUARD + 3 * skew,
					     lengths[i]);
}

static void registers_are_kept_until_the_end(struct kunit *test)
{
	struct swr_simd simd = {};
	bool free_during, free_after;
	enum swr_isa first, later;

	local_bh_disable();
	first = swr_simd_use(&simd);
	later = swr_simd_use(&simd);
	free_during = irq_fpu_usable();
	swr_simd_end(&simd);
	free_after = irq_fpu_usable();
	local_bh_enable();

	KUNIT_EXPECT_EQ(test, first, best_of_cpu());
	KUNIT_EXPECT_EQ(test, later, best_of_cpu());
	KUNIT_EXPECT_EQ(test, free_during, best_of_cpu() == SWR_ISA_NONE);
	KUNIT_EXPECT_TRUE(test, free_after);
}

static void registers_in_use_are_left_alone(struct kunit *test)
{
	struct swr_simd simd = {};
	enum swr_isa isa;
	bool still_ours;

	if (best_of_cpu() == SWR_ISA_NONE)
		kunit_skip(test, "this CPU has no PCLMULQDQ");

	local_bh_disable();
	kernel_fpu_begin();
	isa = swr_simd_use(&simd);
	swr_simd_end(&simd);
	still_ours = !irq_fpu_usable();
	kernel_fpu_end();
	local_bh_enable();

	KUNIT_EXPECT_EQ(test, isa, SWR_ISA_NONE);
	KUNIT_EXPECT_TRUE(test, still_ours);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(every_usable_isa_gives_the_right_crc_and_copy),
	KUNIT_CASE(registers_are_kept_until_the_end),
	KUNIT_CASE(registers_in_use_are_left_alone),
	{}
};

static struct kunit_suite suite = { .name = "swroce_simd", .test_cases = cases };
kunit_test_suite(suite);

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cache.h>
#include <linux/printk.h>
#include <linux/random.h>

#include "mem/simd.h"

#ifdef CONFIG_X86_64
#include <asm/cpufeature.h>
#include <asm/fpu/api.h>

static enum swr_isa best __ro_after_init;

static enum swr_isa __init best_of_cpu(void)
{
	if (!boot_cpu_has(X86_FEATURE_PCLMULQDQ))
		return SWR_ISA_NONE;
	if (!boot_cpu_has(X86_FEATURE_AVX2) ||
	    !cpu_has_xfeatures(XFEATURE_MASK_SSE | XFEATURE_MASK_YMM, NULL))
		return SWR_ISA_PCLMUL;
	if (!boot_cpu_has(X86_FEATURE_VPCLMULQDQ))
		return SWR_ISA_AVX2;
	if (!boot_cpu_has(X86_FEATURE_AVX512F) || !cpu_has_xfeatures(XFEATURE_MASK_AVX512, NULL))
		return SWR_ISA_VPCLMUL;
	return SWR_ISA_AVX512;
}

/* A head, and then enough to pass through every part of every loop. */
#define TEST_HEAD	48
#define TEST_LEN	(4 * 256 + 160)

static bool __init agrees_with_table(enum swr_isa isa)
{
	static u8 bytes[TEST_HEAD + TEST_LEN] __initdata, copy[TEST_LEN] __initdata;
	const u8 *from = bytes + TEST_HEAD;
	bool right = true;

	get_random_bytes(bytes, sizeof(bytes));
	for (enum swr_pass pass = SWR_CRC_ALONE; pass <= SWR_CRC_SCATTER; pass++) {
		struct swr_stretch stretch = { copy, from, TEST_LEN, from };
		struct swr_crc crc = { ~0U, TEST_HEAD, bytes };

		memset(copy, 0, sizeof(copy));
		kernel_fpu_begin();
		swr_crc_add(pass, isa, &crc, stretch);
		kernel_fpu_end();
		right &= crc.value == crc32_le(~0U, bytes, sizeof(bytes)) &&
			 (pass == SWR_CRC_ALONE || !memcmp(copy, from, TEST_LEN));
	}
	return right;
}

/* Emulators have been known to offer vector instructions that they get wrong. */
void __init swr_simd_detect(void)
{
	for (best = best_of_cpu(); best && !agrees_with_table(best); best--)
		pr_warn("CRC loop %d is wrong on this CPU; trying a narrower one\n", best);
}

enum swr_isa swr_simd_enter(void)
{
	if (!best || !irq_fpu_usable())
		return SWR_ISA_NONE;

	/* Integer code only: no need to set up the x87 or MXCSR. */
	kernel_fpu_begin_mask(0);
	return best;
}

void swr_simd_leave(void)
{
	kernel_fpu_end();
}
#elif defined(CONFIG_ARM64)
#include <linux/cpufeature.h>

static enum swr_isa best __ro_after_init;

void __init swr_simd_detect(void)
{
	if (!IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) && cpu_have_named_feature(CRC32))
		best = SWR_ISA_ARM_CRC32;
}

/* These instructions work on the general registers, so there is nothing to save. */
enum swr_isa swr_simd_enter(void)
{
	return best;
}

void swr_simd_leave(void)
{
}
#else
void __init swr_simd_detect(void)
{
}

enum swr_isa swr_simd_enter(void)
{
	return SWR_ISA_NONE;
}

void swr_simd_leave(void)
{
}
#endif

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/cache.h>

#include "mem/simd.h"

#ifdef CONFIG_X86_64
#include <asm/cpufeature.h>
#include <asm/fpu/api.h>

static enum swr_isa best __ro_after_init;

void __init swr_simd_detect(void)
{
	if (!boot_cpu_has(X86_FEATURE_PCLMULQDQ))
		return;

	best = SWR_ISA_PCLMUL;
	if (boot_cpu_has(X86_FEATURE_AVX2) &&
	    cpu_has_xfeatures(XFEATURE_MASK_SSE | XFEATURE_MASK_YMM, NULL))
		best = boot_cpu_has(X86_FEATURE_VPCLMULQDQ) ? SWR_ISA_VPCLMUL : SWR_ISA_AVX2;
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

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/module.h>
#include <linux/prandom.h>

#include "common.h"
#include "mem/simd.h"

/* The same bytes for the same @seed, with no period that could hide a misplaced page. */
void fill(void *to, size_t length, u64 seed)
{
	struct rnd_state state;

	prandom_seed_state(&state, seed);
	prandom_bytes_state(&state, to, length);
}

void *alloc_filled(struct kunit *test, size_t length, u64 seed)
{
	void *bytes = kunit_kmalloc(test, length, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, bytes);
	fill(bytes, length, seed);
	return bytes;
}

void *alloc_zeroed(struct kunit *test, size_t length)
{
	void *bytes = kunit_kzalloc(test, length, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, bytes);
	return bytes;
}

/* Where two buffers first differ, or -1. */
long first_difference(const u8 *a, const u8 *b, size_t length)
{
	long i = 0;

	if (!memcmp(a, b, length))
		return -1;
	while (i < length && a[i] == b[i])
		i++;
	return i;
}

static int __init swroce_kunit_init(void)
{
	swr_simd_detect();
	return 0;
}
module_init(swroce_kunit_init);

static void __exit swroce_kunit_exit(void)
{
}
module_exit(swroce_kunit_exit);

MODULE_DESCRIPTION("KUnit tests of swroce");
MODULE_LICENSE("Dual BSD/GPL");

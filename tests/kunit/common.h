/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SWR_KUNIT_COMMON_H
#define SWR_KUNIT_COMMON_H

#include <kunit/test.h>
#include <linux/sizes.h>

void fill(void *to, size_t length, u64 seed);
void *alloc_filled(struct kunit *test, size_t length, u64 seed);
void *alloc_zeroed(struct kunit *test, size_t length);
long first_difference(const u8 *a, const u8 *b, size_t length);

/* KUNIT_ASSERT_MEMEQ() would print both buffers whole. */
#define ASSERT_SAME_BYTES(test, a, b, length, ...) \
	KUNIT_ASSERT_EQ_MSG(test, first_difference(a, b, length), -1, __VA_ARGS__)

#define ASSERT_OK(test, call) KUNIT_ASSERT_EQ(test, call, 0)

/* Runs @action on @object when the case ends, the latest first. */
static inline void at_end(struct kunit *test, kunit_action_t *action, void *object)
{
	ASSERT_OK(test, kunit_add_action_or_reset(test, action, object));
}

#endif

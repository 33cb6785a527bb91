// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "keys.h"

static void walks_pages_at_odd_offsets(struct kunit *test)
{
	static const u32 shifts[] = { 9, 12, 14 };
	struct keys *keys = test->priv;

	for (int s = 0; s < ARRAY_SIZE(shifts); s++) {
		u32 page = BIT(shifts[s]), length = 3 * page + 5;
		const u32 edges[] = { 0, 1, 77, page - 1 };

		for (int o = 0; o < ARRAY_SIZE(edges); o++) {
			struct memory m = keys_add_user(keys, shifts[s], edges[o], length,
							READ_WRITE);

			for (int i = 0; i < ARRAY_SIZE(edges); i++) {
				u32 at = edges[i];

				keys_expect_bytes(keys, m.key, IOVA + at, 1, m.image + at);
				keys_expect_bytes(keys, m.key, IOVA + at, page + 1, m.image + at);
				keys_expect_bytes(keys, m.key, IOVA + at, length - at,
						  m.image + at);
			}
		}
	}
}

static void walks_a_scatter_list_from_any_byte(struct kunit *test)
{
	struct keys *keys = test->priv;
	struct memory a = keys_add_user(keys, 6, 13, 400, 0);
	struct memory b = keys_add_user(keys, 7, 127, 400, 0);
	/* The key of an empty entry is not looked at. */
	const struct swroce_sge list[] = {
		{ 0, 0, 0 }, { IOVA + 399, 1, a.key }, { IOVA + 1, 255, b.key }, { 0, 0, 0 },
		{ IOVA + 50, 17, a.key }, { IOVA + 115, 64, a.key },
	};
	struct swr_span span = { .sge = list, .count = ARRAY_SIZE(list) };
	u8 *expected = alloc_zeroed(test, 400), *got = alloc_zeroed(test, 400);
	u32 total = 0;

	for (int i = 0; i < ARRAY_SIZE(list); total += list[i++].length)
		if (list[i].length)
			memcpy(expected + total,
			       (list[i].lkey == a.key ? a : b).image + (list[i].addr - IOVA),
			       list[i].length);

	for (span.offset = 0; span.offset <= total; span.offset++) {
		u32 left = total - span.offset, step = 1 + span.offset * 7 % 150;

		/* One byte more than the list has. */
		KUNIT_ASSERT_EQ(test, keys_walk(keys, &keys->owner, &span, left + 1, step, got),
				left);
		ASSERT_SAME_BYTES(test, got, expected + span.offset, left, "from %u", span.offset);
	}
}

static void walks_inline_bytes(struct kunit *test)
{
	struct swr_span span = { .bytes = alloc_filled(test, 100, 1), .offset = 33 };
	struct keys *keys = test->priv;
	u8 got[67];

	KUNIT_ASSERT_EQ(test, keys_walk(keys, &keys->owner, &span, 67, 10, got), 67);
	KUNIT_EXPECT_MEMEQ(test, got, span.bytes + 33, 67);
}

static void dma_region_goes_by_kernel_address(struct kunit *test)
{
	struct swr_region *region = keys_add(test->priv, SWR_REGION_DMA, 0);
	u8 *bytes = alloc_filled(test, 10000, 1);

	region->grant.length = U64_MAX;
	region->grant.access = READ_WRITE;
	keys_expect_bytes(test->priv, region->grant.key, (uintptr_t)bytes + 3, 9997, bytes + 3);
}

static void absent_page_faults_at_its_first_byte(struct kunit *test)
{
	struct keys *keys = test->priv;
	struct memory m = keys_add_user(keys, 9, 12, 1500, READ_WRITE);
	struct swroce_sge sge = { IOVA, 1500, m.key };
	struct swr_span span = { .sge = &sge, .count = 1 };
	u8 *got = alloc_zeroed(test, 1500);

	m.region->pages.address[1] = NULL;
	KUNIT_EXPECT_EQ(test, keys_walk(keys, &keys->owner, &span, 1500, 1500, got), 500);
	span.offset = 1011;
	KUNIT_EXPECT_EQ(test, keys_walk(keys, &keys->owner, &span, 2, 2, got), 0);
	keys_expect_bytes(keys, m.key, IOVA, 500, m.image);
	keys_expect_bytes(keys, m.key, IOVA + 1012, 488, m.image + 1012);
}

static void bad_entry_faults_only_when_reached(struct kunit *test)
{
	struct keys *keys = test->priv;
	struct memory m = keys_add_user(keys, 9, 0, 100, 0);
	const struct swroce_sge list[] = { { IOVA, 30, m.key }, { IOVA + 90, 20, m.key } };
	struct swr_span span = { .sge = list, .count = 2 };
	u8 got[50];

	KUNIT_EXPECT_EQ(test, keys_walk(keys, &keys->owner, &span, 40, 50, got), 40);
	KUNIT_EXPECT_EQ(test, keys_walk(keys, &keys->owner, &span, 41, 50, got), 30);
}

static bool is_unlocked(struct swr_region *region)
{
	const struct swr_reading *reading = this_cpu_ptr(&swr_reading);

	return reading->slot[0] != region && reading->slot[1] != region;
}

static void locks_only_the_region_it_is_in(struct kunit *test)
{
	struct keys *keys = test->priv;
	struct memory a = keys_add_user(keys, 9, 0, 8, 0), b = keys_add_user(keys, 9, 0, 8, 0);
	const struct swroce_sge list[] = { { IOVA, 8, a.key }, { IOVA, 8, b.key } };
	struct swr_span span = { .sge = list, .count = 2 };
	struct swr_cursor cursor;
	u32 unlocked[3], n = 8;

	scoped_guard(data_path) {
		swr_cursor_open(&cursor, &keys->table, &keys->owner, &span, 16);
		for (int i = 0; i < 3; i++) {
			if (i < 2)
				swr_cursor_next(&cursor, &n);
			else
				swr_cursor_close(&cursor);
			unlocked[i] = is_unlocked(a.region) | is_unlocked(b.region) << 1;
		}
	}
	KUNIT_EXPECT_EQ(test, unlocked[0], 2);
	KUNIT_EXPECT_EQ(test, unlocked[1], 1);
	KUNIT_EXPECT_EQ(test, unlocked[2], 3);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(walks_pages_at_odd_offsets),
	KUNIT_CASE(walks_a_scatter_list_from_any_byte),
	KUNIT_CASE(walks_inline_bytes),
	KUNIT_CASE(dma_region_goes_by_kernel_address),
	KUNIT_CASE(absent_page_faults_at_its_first_byte),
	KUNIT_CASE(bad_entry_faults_only_when_reached),
	KUNIT_CASE(locks_only_the_region_it_is_in),
	{}
};

static struct kunit_suite suite = {
	.name = "swroce_cursor",
	.init = keys_init,
	.test_cases = cases,
};

kunit_test_suite(suite);

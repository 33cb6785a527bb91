// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "keys.h"

int keys_remove(struct keys *keys, struct swr_region *region)
{
	int err = swr_region_unpublish(&keys->table, region);

	if (err)
		return err;
	for (u32 i = 0; i < keys->count; i++)
		if (keys->regions[i] == region)
			keys->regions[i] = NULL;
	swr_region_free(region);
	return 0;
}

/* So every case also shows that it left no region pinned. */
static void destroy(void *fixture)
{
	struct keys *keys = fixture;

	for (int kind = SWR_REGION_MW2; kind >= 0; kind--)
		for (u32 i = 0; i < keys->count; i++)
			if (keys->regions[i] && keys->regions[i]->kind == kind)
				KUNIT_EXPECT_EQ(keys->test, keys_remove(keys, keys->regions[i]), 0);
	swr_table_destroy(&keys->table);
}

int keys_init(struct kunit *test)
{
	struct keys *keys = alloc_zeroed(test, sizeof(*keys));

	keys->test = test;
	/* A PD is compared and never followed, so any address will do. */
	keys->owner = (struct swr_subject){ &keys->owner, 7 };
	keys->other_qp = (struct swr_subject){ &keys->owner, 8 };
	keys->other_pd = (struct swr_subject){ &keys->other_pd, 7 };
	ASSERT_OK(test, swr_table_init(&keys->table, MAX_REGIONS));
	at_end(test, destroy, keys);
	test->priv = keys;
	return 0;
}

struct swr_region *keys_add(struct keys *keys, enum swr_region_kind kind, u32 max_pages)
{
	struct swr_region *region = swr_region_alloc(kind, keys->owner.pd, max_pages);

	KUNIT_ASSERT_NOT_NULL(keys->test, region);
	KUNIT_ASSERT_LT(keys->test, keys->count, MAX_REGIONS);
	ASSERT_OK(keys->test, swr_region_publish(&keys->table, region, kind <= SWR_REGION_USER));
	keys->regions[keys->count++] = region;
	return region;
}

/* Returns the pages' bytes in one piece. Each page is an allocation, so KASAN sees an overrun. */
const u8 *keys_scatter(struct keys *keys, void **pages, u32 count, u32 shift)
{
	static u64 seed;
	u8 *image = alloc_filled(keys->test, count << shift, ++seed);

	for (u32 i = 0; i < count; i++) {
		pages[i] = alloc_zeroed(keys->test, BIT(shift));
		memcpy(pages[i], image + (i << shift), BIT(shift));
	}
	return image;
}

/* The region starts at IOVA, and @offset bytes into its first page. */
struct memory keys_add_user(struct keys *keys, u32 shift, u32 offset, u32 length, u32 access)
{
	u32 count = DIV_ROUND_UP(offset + length, BIT(shift));
	struct swr_region *region = keys_add(keys, SWR_REGION_USER, count);
	const u8 *image = keys_scatter(keys, region->pages.address, count, shift);

	region->pages.shift = shift;
	region->pages.offset = offset;
	region->grant.iova = IOVA;
	region->grant.length = length;
	region->grant.access = access;
	return (struct memory){ region, region->grant.key, image + offset };
}

/* Copies out up to @length bytes, at most @step at a time. Returns how many came before a fault. */
u32 keys_walk(struct keys *keys, const struct swr_subject *who, const struct swr_span *span,
	      u32 length, u32 step, u8 *to)
{
	struct swr_cursor cursor;
	u32 done = 0;

	guard(data_path)();
	swr_cursor_open(&cursor, &keys->table, who, span, length);
	while (done < length) {
		u32 n = min(step, length - done);
		const u8 *run = swr_cursor_next(&cursor, &n);

		if (!run || !n)
			break;
		memcpy(to + done, run, n);
		done += n;
	}
	swr_cursor_close(&cursor);
	return done;
}

/* There are two ways to ask, and they must agree. */
bool keys_grant(struct keys *keys, const struct swr_subject *who, u32 key, u64 addr, u32 length,
		u32 access)
{
	struct swroce_sge sge = { addr, length, key };
	struct swr_span span = { .sge = &sge, .count = 1, .access = access };
	u8 *to = alloc_zeroed(keys->test, length);
	u32 walked = keys_walk(keys, who, &span, length, length, to);
	bool allowed;

	scoped_guard(data_path)
		allowed = swr_keys_check(&keys->table, who, &sge, access, false) == SWR_DONE;
	KUNIT_EXPECT_EQ(keys->test, walked, allowed ? length : 0);
	return allowed;
}

/* What a READ by the owner's peer would get. */
void keys_expect_bytes(struct keys *keys, u32 key, u64 addr, u32 length, const u8 *expected)
{
	struct swroce_sge sge = { addr, length, key };
	struct swr_span span = { .sge = &sge, .count = 1, .access = SWR_ACCESS_REMOTE_READ };
	u8 *got = alloc_zeroed(keys->test, length);

	KUNIT_ASSERT_EQ(keys->test, keys_walk(keys, &keys->owner, &span, length, length, got),
			length);
	ASSERT_SAME_BYTES(keys->test, got, expected, length, "%u bytes at %#llx", length, addr);
}

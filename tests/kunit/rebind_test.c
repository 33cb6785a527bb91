// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "keys.h"

#define REMOTE_READ	SWR_ACCESS_REMOTE_READ
#define BINDABLE	(SWR_ACCESS_LOCAL_WRITE | SWR_ACCESS_MW_BIND)

static u32 next_key(const struct swr_region *region)
{
	return (region->grant.key & ~0xff) | (u8)(region->grant.key + 1);
}

static bool bind_as(struct keys *keys, const struct swr_subject *who, struct swr_region *window,
		    u32 parent_key, u64 addr, u64 length, u32 access)
{
	struct swroce_send_wqe wr = {
		.bind = { addr, length, parent_key, window->grant.key, next_key(window), access },
	};

	guard(data_path)();
	return swr_region_bind(&keys->table, who, &wr);
}

static bool bind(struct keys *keys, struct swr_region *window, u32 parent_key, u64 addr,
		 u64 length, u32 access)
{
	return bind_as(keys, &keys->owner, window, parent_key, addr, length, access);
}

static bool fast_register(struct keys *keys, const struct swr_subject *who,
			  struct swr_region *region, u64 addr, u64 length, u32 access)
{
	struct swroce_send_wqe wr = {
		.bind = { addr, length, .new_rkey = next_key(region), .access = access },
	};

	guard(data_path)();
	return swr_region_register(&keys->table, who, &wr);
}

static bool invalidate(struct keys *keys, const struct swr_subject *who, u32 key, bool remote)
{
	guard(data_path)();
	return swr_region_invalidate(&keys->table, who, key, remote);
}

static bool readable(struct keys *keys, u32 key, u64 addr, u32 length)
{
	return keys_grant(keys, &keys->owner, key, addr, length, REMOTE_READ);
}

static const u8 *stage(struct keys *keys, struct swr_region *region, u32 count, u32 shift)
{
	region->staged_count = count;
	region->staged.shift = shift;
	return keys_scatter(keys, region->staged.address, count, shift);
}

static struct swr_region *live_fast_region(struct keys *keys, u32 access)
{
	struct swr_region *region = keys_add(keys, SWR_REGION_FAST, 1);

	stage(keys, region, 1, 9);
	KUNIT_ASSERT_TRUE(keys->test, fast_register(keys, &keys->owner, region, IOVA, 512, access));
	return region;
}

static void window_shows_just_its_part(struct kunit *test)
{
	struct keys *keys = test->priv;
	struct memory m = keys_add_user(keys, 9, 77, 3000, BINDABLE);

	for (int kind = SWR_REGION_MW1; kind <= SWR_REGION_MW2; kind++) {
		struct swr_region *window = keys_add(keys, kind, 0);
		u32 old = window->grant.key, key = next_key(window);
		u64 at = IOVA + 601;

		KUNIT_ASSERT_TRUE(test, bind(keys, window, m.key, at, 1500, REMOTE_READ));
		keys_expect_bytes(keys, key, at, 1500, m.image + 601);
		KUNIT_EXPECT_FALSE(test, readable(keys, key, at - 1, 1));
		KUNIT_EXPECT_FALSE(test, readable(keys, key, at + 1500, 1));
		KUNIT_EXPECT_FALSE(test, readable(keys, old, at, 1));
		KUNIT_EXPECT_FALSE_MSG(test, keys_grant(keys, &keys->owner, key, at, 1, 0),
				       "as an lkey");
		KUNIT_EXPECT_FALSE(test, keys_grant(keys, &keys->owner, key, at, 1,
						    SWR_ACCESS_REMOTE_WRITE));
		KUNIT_EXPECT_EQ(test, keys_grant(keys, &keys->other_qp, key, at, 1, REMOTE_READ),
				kind == SWR_REGION_MW1);
	}
}

static void only_type_2_may_be_zero_based(struct kunit *test)
{
	struct keys *keys = test->priv;
	struct memory m = keys_add_user(keys, 9, 77, 3000, BINDABLE);
	struct swr_region *one = keys_add(keys, SWR_REGION_MW1, 0);
	struct swr_region *two = keys_add(keys, SWR_REGION_MW2, 0);
	u32 access = REMOTE_READ | SWR_ACCESS_ZERO_BASED;

	KUNIT_EXPECT_FALSE(test, bind(keys, one, m.key, IOVA + 999, 700, access));
	KUNIT_ASSERT_TRUE(test, bind(keys, two, m.key, IOVA + 999, 700, access));
	keys_expect_bytes(keys, two->grant.key, 0, 700, m.image + 999);
}

static void windows_pin_their_parent(struct kunit *test)
{
	struct keys *keys = test->priv;
	struct memory m = keys_add_user(keys, 9, 0, 100, BINDABLE);
	struct swr_region *windows[3];

	for (int i = 0; i < 3; i++) {
		windows[i] = keys_add(keys, i ? SWR_REGION_MW2 : SWR_REGION_MW1, 0);
		KUNIT_ASSERT_TRUE(test, bind(keys, windows[i], m.key, IOVA, 100, REMOTE_READ));
	}
	KUNIT_EXPECT_EQ(test, swr_region_regrant(m.region, keys->other_pd.pd, 0), -EBUSY);
	KUNIT_ASSERT_EQ(test, keys_remove(keys, m.region), -EBUSY);

	KUNIT_EXPECT_TRUE(test, bind(keys, windows[0], 0, 0, 0, 0));
	KUNIT_EXPECT_FALSE(test, readable(keys, windows[0]->grant.key, IOVA, 1));
	KUNIT_ASSERT_EQ(test, keys_remove(keys, m.region), -EBUSY);

	KUNIT_EXPECT_TRUE(test, invalidate(keys, &keys->owner, windows[1]->grant.key, false));
	KUNIT_ASSERT_EQ(test, keys_remove(keys, m.region), -EBUSY);
	KUNIT_EXPECT_TRUE(test, keys_grant(keys, &keys->owner, m.key, IOVA, 100, 0));
	keys_expect_bytes(keys, windows[2]->grant.key, IOVA, 100, m.image);

	ASSERT_OK(test, keys_remove(keys, windows[2]));
	ASSERT_OK(test, keys_remove(keys, m.region));
}

static void rebinding_moves_the_pin(struct kunit *test)
{
	struct keys *keys = test->priv;
	struct memory a = keys_add_user(keys, 9, 0, 100, BINDABLE);
	struct memory b = keys_add_user(keys, 6, 5, 100, BINDABLE);
	struct swr_region *window = keys_add(keys, SWR_REGION_MW1, 0);

	KUNIT_ASSERT_TRUE(test, bind(keys, window, a.key, IOVA, 100, REMOTE_READ));
	KUNIT_ASSERT_TRUE(test, bind(keys, window, b.key, IOVA, 100, REMOTE_READ));
	KUNIT_EXPECT_EQ(test, keys_remove(keys, a.region), 0);
	KUNIT_ASSERT_EQ(test, keys_remove(keys, b.region), -EBUSY);
	keys_expect_bytes(keys, window->grant.key, IOVA, 100, b.image);
}

static void refused_bind_pins_nothing(struct kunit *test)
{
	struct keys *keys = test->priv;
	struct memory m = keys_add_user(keys, 9, 0, 100, SWR_ACCESS_MW_BIND);
	struct memory plain = keys_add_user(keys, 9, 0, 100, READ_WRITE);
	struct memory first = keys_add_user(keys, 9, 0, 100, BINDABLE);
	struct swr_region *fast = live_fast_region(keys, BINDABLE);
	struct swr_region *window = keys_add(keys, SWR_REGION_MW2, 0);

	KUNIT_EXPECT_FALSE(test, bind(keys, window, m.key, IOVA + 1, 100, REMOTE_READ));
	KUNIT_EXPECT_FALSE(test, bind(keys, window, m.key, IOVA + 1, U64_MAX, REMOTE_READ));
	KUNIT_EXPECT_FALSE(test, bind(keys, window, m.key, IOVA, 0, REMOTE_READ));
	KUNIT_EXPECT_FALSE(test, bind(keys, window, m.key ^ 1, IOVA, 1, REMOTE_READ));
	KUNIT_EXPECT_FALSE(test, bind(keys, window, m.key, IOVA, 1, SWR_ACCESS_REMOTE_WRITE));
	KUNIT_EXPECT_FALSE(test, bind(keys, window, m.key, IOVA, 1, SWR_ACCESS_REMOTE_ATOMIC));
	KUNIT_EXPECT_FALSE(test, bind(keys, window, plain.key, IOVA, 1, REMOTE_READ));
	KUNIT_EXPECT_FALSE(test, bind(keys, window, fast->grant.key, IOVA, 1, REMOTE_READ));
	KUNIT_EXPECT_FALSE(test, bind(keys, plain.region, m.key, IOVA, 1, REMOTE_READ));
	KUNIT_EXPECT_FALSE(test, bind_as(keys, &keys->other_pd, window, m.key, IOVA, 1, 0));

	KUNIT_ASSERT_TRUE(test, bind(keys, window, first.key, IOVA, 100, REMOTE_READ));
	KUNIT_EXPECT_FALSE_MSG(test, bind(keys, window, m.key, IOVA, 1, REMOTE_READ), "is bound");
	keys_expect_bytes(keys, window->grant.key, IOVA, 100, first.image);
	KUNIT_EXPECT_EQ(test, keys_remove(keys, m.region), 0);
}

static void staged_pages_count_only_once_registered(struct kunit *test)
{
	struct keys *keys = test->priv;
	struct swr_region *region = keys_add(keys, SWR_REGION_FAST, 4);
	const u8 *first = stage(keys, region, 4, 9), *second;
	u32 key = next_key(region);

	KUNIT_EXPECT_FALSE(test, readable(keys, key, IOVA + 511, 1));
	KUNIT_ASSERT_TRUE(test, fast_register(keys, &keys->owner, region, IOVA + 511, 1537,
					      REMOTE_READ));
	second = stage(keys, region, 2, 13);
	keys_expect_bytes(keys, key, IOVA + 511, 1537, first + 511);

	KUNIT_ASSERT_TRUE(test, invalidate(keys, &keys->owner, key, false));
	KUNIT_ASSERT_TRUE(test, fast_register(keys, &keys->owner, region, IOVA + 4099, 12000,
					      REMOTE_READ));
	keys_expect_bytes(keys, region->grant.key, IOVA + 4099, 12000, second + 4099);
	KUNIT_EXPECT_FALSE(test, readable(keys, key, IOVA + 4099, 1));
}

static void registration_stays_within_the_staged_pages(struct kunit *test)
{
	struct keys *keys = test->priv;
	struct swr_region *region = keys_add(keys, SWR_REGION_FAST, 4);
	struct memory user = keys_add_user(keys, 9, 0, 8, 0);
	const struct swr_subject *owner = &keys->owner;

	KUNIT_EXPECT_FALSE(test, fast_register(keys, owner, region, IOVA, 1, 0));
	stage(keys, region, 2, 9);
	KUNIT_EXPECT_FALSE(test, fast_register(keys, owner, region, IOVA + 1, 1024, 0));
	KUNIT_EXPECT_FALSE(test, fast_register(keys, owner, region, IOVA + 1, U64_MAX, 0));
	KUNIT_EXPECT_FALSE(test, fast_register(keys, &keys->other_pd, region, IOVA, 1, 0));
	KUNIT_EXPECT_FALSE(test, fast_register(keys, owner, user.region, IOVA, 0, 0));
	KUNIT_EXPECT_TRUE(test, fast_register(keys, owner, region, IOVA + 1, 1023, 0));
}

static void invalidation_needs_the_live_key_and_its_pd(struct kunit *test)
{
	struct keys *keys = test->priv;

	for (int remote = 0; remote < 2; remote++) {
		u32 key = live_fast_region(keys, REMOTE_READ)->grant.key;

		KUNIT_EXPECT_FALSE(test, invalidate(keys, &keys->owner, key ^ 1, remote));
		KUNIT_EXPECT_FALSE(test, invalidate(keys, &keys->other_pd, key, remote));
		KUNIT_EXPECT_TRUE(test, readable(keys, key, IOVA, 1));
		KUNIT_EXPECT_TRUE(test, invalidate(keys, &keys->other_qp, key, remote));
		KUNIT_EXPECT_FALSE(test, readable(keys, key, IOVA, 1));
		KUNIT_EXPECT_TRUE_MSG(test, invalidate(keys, &keys->owner, key, false), "again");
	}
}

static void some_keys_cannot_be_invalidated(struct kunit *test)
{
	struct keys *keys = test->priv;
	struct memory m = keys_add_user(keys, 9, 0, 100, BINDABLE | REMOTE_READ);
	u32 local = live_fast_region(keys, SWR_ACCESS_LOCAL_WRITE)->grant.key;
	u32 dma = keys_add(keys, SWR_REGION_DMA, 0)->grant.key;
	struct swr_region *one = keys_add(keys, SWR_REGION_MW1, 0);
	struct swr_region *two = keys_add(keys, SWR_REGION_MW2, 0);

	KUNIT_ASSERT_TRUE(test, bind(keys, one, m.key, IOVA, 100, REMOTE_READ));
	KUNIT_ASSERT_TRUE(test, bind(keys, two, m.key, IOVA, 100, REMOTE_READ));
	for (int remote = 0; remote < 2; remote++) {
		KUNIT_EXPECT_FALSE(test, invalidate(keys, &keys->owner, m.key, remote));
		KUNIT_EXPECT_FALSE(test, invalidate(keys, &keys->owner, dma, remote));
		KUNIT_EXPECT_FALSE(test, invalidate(keys, &keys->owner, one->grant.key, remote));
	}
	KUNIT_EXPECT_FALSE(test, invalidate(keys, &keys->owner, local, true));
	KUNIT_EXPECT_FALSE(test, invalidate(keys, &keys->other_qp, two->grant.key, true));
	KUNIT_EXPECT_TRUE(test, invalidate(keys, &keys->owner, two->grant.key, true));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(window_shows_just_its_part),
	KUNIT_CASE(only_type_2_may_be_zero_based),
	KUNIT_CASE(windows_pin_their_parent),
	KUNIT_CASE(rebinding_moves_the_pin),
	KUNIT_CASE(refused_bind_pins_nothing),
	KUNIT_CASE(staged_pages_count_only_once_registered),
	KUNIT_CASE(registration_stays_within_the_staged_pages),
	KUNIT_CASE(invalidation_needs_the_live_key_and_its_pd),
	KUNIT_CASE(some_keys_cannot_be_invalidated),
	{}
};

static struct kunit_suite suite = {
	.name = "swroce_rebind",
	.init = keys_init,
	.test_cases = cases,
};

kunit_test_suite(suite);

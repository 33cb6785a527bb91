// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/mm.h>
#include <linux/prandom.h>

#include "common.h"
#include "net/pages.h"

#define HELD (3 * SWR_POOL_PAGES)

/* Each held page stands for an skb in flight. */
struct fixture {
	struct swr_pool pool;
	struct page *held[HELD];
};

static void let_go(struct fixture *f, u32 i)
{
	if (f->held[i])
		put_page(f->held[i]);
	f->held[i] = NULL;
}

static void destroy(void *fixture)
{
	struct fixture *f = fixture;

	swr_pool_drain(&f->pool);
	for (u32 i = 0; i < HELD; i++)
		let_go(f, i);
}

static int init(struct kunit *test)
{
	test->priv = alloc_zeroed(test, sizeof(struct fixture));
	return kunit_add_action_or_reset(test, destroy, test->priv);
}

static struct page *prepare(struct kunit *test, u32 wanted)
{
	struct fixture *f = test->priv;
	bool ready;

	local_bh_disable();
	ready = swr_pool_prepare(&f->pool, wanted, wanted);
	local_bh_enable();
	KUNIT_ASSERT_TRUE(test, ready);
	KUNIT_ASSERT_EQ(test, f->pool.size, page_size(f->pool.page));
	KUNIT_ASSERT_GE(test, f->pool.size - f->pool.used, wanted);
	return f->pool.page;
}

/* Fills a page and keeps it as held[@slot]. */
static void send_batch(struct kunit *test, u32 slot)
{
	struct page *page = prepare(test, SZ_8K);
	struct fixture *f = test->priv;

	for (u32 i = 0; i < HELD; i++)
		KUNIT_ASSERT_PTR_NE(test, page, f->held[i]);
	get_page(page);
	f->held[slot] = page;
	f->pool.used = f->pool.size;
}

static void page_is_used_to_its_last_byte(struct kunit *test)
{
	struct fixture *f = test->priv;

	send_batch(test, 0);
	f->pool.used -= 100;
	KUNIT_EXPECT_PTR_EQ(test, prepare(test, 100), f->held[0]);
	KUNIT_EXPECT_EQ(test, f->pool.used, f->pool.size - 100);
	KUNIT_EXPECT_PTR_NE(test, prepare(test, 101), f->held[0]);
	KUNIT_EXPECT_EQ(test, f->pool.used, 0);
}

static void released_page_is_reused(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct page *second;

	for (u32 i = 0; i < 3; i++)
		send_batch(test, i);
	second = f->held[1];
	let_go(f, 1);
	KUNIT_EXPECT_PTR_EQ(test, prepare(test, SZ_8K), second);
	KUNIT_EXPECT_NULL(test, f->pool.pages[3]);
}

static void referenced_page_is_never_reused(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct rnd_state state;

	for (u32 i = 0; i < HELD; i++)
		send_batch(test, i);

	prandom_seed_state(&state, 1);
	for (u32 round = 0; round < 1000; round++) {
		u32 slot = prandom_u32_state(&state) % HELD;

		let_go(f, slot);
		send_batch(test, slot);
	}
}

static void eviction_and_drain_drop_one_reference(struct kunit *test)
{
	struct fixture *f = test->priv;
	u32 references = 0;

	for (u32 i = 0; i < HELD; i++)
		send_batch(test, i);
	for (u32 i = 0; i < HELD; i++)
		references += page_ref_count(f->held[i]);
	KUNIT_EXPECT_EQ(test, references, HELD + SWR_POOL_PAGES);

	swr_pool_drain(&f->pool);
	for (u32 i = 0; i < HELD; i++)
		KUNIT_EXPECT_EQ(test, page_ref_count(f->held[i]), 1);
}

static void small_page_gives_way_to_a_large_one(struct kunit *test)
{
	struct fixture *f = test->priv;

	/* What the pool is left with after memory was short. */
	f->pool.pages[0] = alloc_pages(GFP_KERNEL | __GFP_COMP, get_order(SZ_8K));
	KUNIT_ASSERT_NOT_NULL(test, f->pool.pages[0]);
	KUNIT_EXPECT_PTR_EQ(test, prepare(test, SZ_32K), f->pool.pages[0]);
	KUNIT_EXPECT_NULL(test, f->pool.pages[1]);
}

static void small_page_is_reused_while_large_ones_fail(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct page *small;

	f->pool.orders_down = 1;
	f->pool.small_until = jiffies + 600 * HZ;
	KUNIT_ASSERT_TRUE(test, swr_pool_prepare(&f->pool, SZ_8K, SZ_64K));
	KUNIT_EXPECT_EQ(test, f->pool.size, SZ_32K);

	small = f->pool.page;
	KUNIT_ASSERT_TRUE(test, swr_pool_prepare(&f->pool, SZ_8K, SZ_64K));
	KUNIT_EXPECT_PTR_EQ(test, f->pool.page, small);

	f->pool.small_until = jiffies - 1;
	KUNIT_ASSERT_TRUE(test, swr_pool_prepare(&f->pool, SZ_8K, SZ_64K));
	KUNIT_EXPECT_EQ(test, f->pool.size, SZ_64K);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(page_is_used_to_its_last_byte),
	KUNIT_CASE(released_page_is_reused),
	KUNIT_CASE(referenced_page_is_never_reused),
	KUNIT_CASE(eviction_and_drain_drop_one_reference),
	KUNIT_CASE(small_page_gives_way_to_a_large_one),
	KUNIT_CASE(small_page_is_reused_while_large_ones_fail),
	{}
};

static struct kunit_suite suite = { .name = "swroce_pages", .init = init, .test_cases = cases };
kunit_test_suite(suite);

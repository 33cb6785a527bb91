// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "common.h"
#include "sched/limit.h"

/* A link that sends @mbps, in which the band never runs out. Returns the limit after a second. */
static u32 settled_limit(u64 mbps)
{
	struct swr_limit limit;
	u32 departed = -SZ_1M;

	swr_limit_init(&limit);
	swr_limit_reached(&limit, 0, departed);
	for (u64 now = NSEC_PER_MSEC; now < NSEC_PER_SEC; now += NSEC_PER_MSEC) {
		departed += mbps * 125;
		swr_limit_adapt(&limit, now, departed, 1);
	}
	return swr_limit_bytes(&limit);
}

static void limit_follows_the_link(struct kunit *test)
{
	static const struct {
		u32 mbps;
		u32 bytes;
	} links[] = {
		{ 1, SZ_32K }, { 50, 100000 }, { 100, SZ_128K }, { 1000, 250000 },
		{ 10000, 2500000 }, { 400000, SZ_4M },
	};

	for (u32 i = 0; i < ARRAY_SIZE(links); i++)
		KUNIT_EXPECT_LE_MSG(test, abs((s32)(settled_limit(links[i].mbps) - links[i].bytes)),
				    1, "at %u Mb/s", links[i].mbps);
}

static void limit_doubles_when_the_link_has_waited(struct kunit *test)
{
	struct swr_limit limit;

	swr_limit_init(&limit);
	swr_limit_adapt(&limit, 1, SZ_128K, 0);
	KUNIT_EXPECT_EQ(test, swr_limit_bytes(&limit), SZ_256K);
	for (u32 i = 0; i < 40; i++)
		swr_limit_adapt(&limit, 1, SZ_128K, 0);
	KUNIT_EXPECT_EQ(test, swr_limit_bytes(&limit), SZ_4M);
}

static void queue_of_a_paused_link_grows_slowly(struct kunit *test)
{
	struct swr_limit limit;
	u32 queued = 0;
	u64 now = 0;

	swr_limit_init(&limit);
	for (; now < 10ULL * NSEC_PER_SEC; now += SWR_LIMIT_TICK_NS) {
		queued += max(swr_limit_room(&limit, queued), 0);
		if (swr_limit_tick(&limit, now, 0, queued))
			swr_limit_adapt(&limit, now, 0, queued);
	}
	/* The limit, six write-offs in the first second, and then one in each. */
	KUNIT_EXPECT_EQ(test, queued, (1 + 6 + 8) * SZ_128K);

	/* What was written off counts again once the link has been moving for a while. */
	swr_limit_adapt(&limit, now + 2 * NSEC_PER_SEC, SZ_4K, queued);
	KUNIT_EXPECT_LT(test, swr_limit_room(&limit, queued), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(limit_follows_the_link),
	KUNIT_CASE(limit_doubles_when_the_link_has_waited),
	KUNIT_CASE(queue_of_a_paused_link_grows_slowly),
	{}
};

static struct kunit_suite suite = { .name = "swroce_limit", .test_cases = cases };
kunit_test_suite(suite);

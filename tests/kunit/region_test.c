// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/delay.h>

#include "keys.h"

static void range_ends_at_the_last_byte(struct kunit *test)
{
	struct keys *keys = test->priv;
	u32 key = keys_add_user(keys, 9, 100, 1000, 0).key;

	KUNIT_EXPECT_TRUE(test, keys_grant(keys, &keys->owner, key, IOVA, 1000, 0));
	KUNIT_EXPECT_TRUE(test, keys_grant(keys, &keys->owner, key, IOVA + 999, 1, 0));
	KUNIT_EXPECT_FALSE(test, keys_grant(keys, &keys->owner, key, IOVA, 1001, 0));
	KUNIT_EXPECT_FALSE(test, keys_grant(keys, &keys->owner, key, IOVA - 1, 2, 0));
	KUNIT_EXPECT_FALSE(test, keys_grant(keys, &keys->owner, key, IOVA + 999, 2, 0));
	KUNIT_EXPECT_FALSE(test, keys_grant(keys, &keys->owner, key, IOVA + 1000, 1, 0));
	KUNIT_EXPECT_FALSE(test, keys_grant(keys, &keys->owner, key, IOVA + BIT_ULL(32), 1, 0));
	KUNIT_EXPECT_FALSE(test, keys_grant(keys, &keys->owner, key, U64_MAX, 2, 0));
}

static void range_may_end_the_address_space(struct kunit *test)
{
	struct keys *keys = test->priv;
	struct memory m = keys_add_user(keys, 9, 100, 1000, READ_WRITE);

	m.region->grant.iova = U64_MAX - 999;
	keys_expect_bytes(keys, m.key, U64_MAX - 999, 1000, m.image);
	KUNIT_EXPECT_FALSE(test, keys_grant(keys, &keys->owner, m.key, U64_MAX, 2, 0));
	KUNIT_EXPECT_FALSE(test, keys_grant(keys, &keys->owner, m.key, 0, 1, 0));
}

static void key_must_match_in_every_bit(struct kunit *test)
{
	struct keys *keys = test->priv;
	u32 key = keys_add_user(keys, 9, 0, 8, 0).key;

	KUNIT_EXPECT_TRUE(test, keys_grant(keys, &keys->owner, key, IOVA, 8, 0));
	for (int bit = 0; bit < 32; bit++)
		KUNIT_EXPECT_FALSE(test,
				   keys_grant(keys, &keys->owner, key ^ BIT(bit), IOVA, 8, 0));
}

static void key_serves_only_its_pd(struct kunit *test)
{
	struct keys *keys = test->priv;
	u32 key = keys_add_user(keys, 9, 0, 8, 0).key;

	KUNIT_EXPECT_TRUE(test, keys_grant(keys, &keys->other_qp, key, IOVA, 8, 0));
	KUNIT_EXPECT_FALSE(test, keys_grant(keys, &keys->other_pd, key, IOVA, 8, 0));
}

static void every_right_asked_for_is_needed(struct kunit *test)
{
	struct keys *keys = test->priv;

	for (u32 granted = 0; granted < 16; granted++) {
		u32 key = keys_add_user(keys, 9, 0, 8, granted).key;

		for (u32 asked = 0; asked < 16; asked++)
			KUNIT_EXPECT_EQ(test, keys_grant(keys, &keys->owner, key, IOVA, 8, asked),
					(granted & asked) == asked);
	}
}

static void regrant_replaces_pd_and_rights(struct kunit *test)
{
	struct keys *keys = test->priv;
	struct memory m = keys_add_user(keys, 9, 0, 8, SWR_ACCESS_LOCAL_WRITE);
	const struct swr_subject *heir = &keys->other_pd;

	ASSERT_OK(test, swr_region_regrant(m.region, heir->pd, SWR_ACCESS_REMOTE_READ));
	KUNIT_EXPECT_TRUE(test, keys_grant(keys, heir, m.key, IOVA, 8, SWR_ACCESS_REMOTE_READ));
	KUNIT_EXPECT_FALSE(test, keys_grant(keys, heir, m.key, IOVA, 8, SWR_ACCESS_LOCAL_WRITE));
	KUNIT_EXPECT_FALSE(test, keys_grant(keys, &keys->owner, m.key, IOVA, 8, 0));
}

static void removal_ends_the_grant_for_one_who_found_it(struct kunit *test)
{
	struct keys *keys = test->priv;
	struct memory m = keys_add_user(keys, 9, 0, 8, 0);
	bool allowed;
	int err;

	scoped_guard(rcu) {
		err = keys_remove(keys, m.region);
		allowed = swr_grant_allows(&m.region->grant, &keys->owner, m.key, IOVA, 8, 0);
	}
	KUNIT_EXPECT_EQ(test, err, 0);
	KUNIT_EXPECT_FALSE(test, allowed);
	KUNIT_EXPECT_FALSE(test, keys_grant(keys, &keys->owner, m.key, IOVA, 8, 0));
}

struct writer {
	struct work_struct work;
	struct swr_region *region;
	bool done;
};

static void take_rights_away(struct work_struct *work)
{
	struct swr_region *region = container_of(work, struct writer, work)->region;

	swr_region_regrant(region, region->grant.pd, 0);
}

static void write_between_two_reads(struct kunit *test, struct swr_region *region,
				    struct swr_region *outer)
{
	unsigned long deadline = jiffies + 10 * HZ;
	struct writer *writer = alloc_zeroed(test, sizeof(*writer));
	u32 first, second;

	if (!cpu_online(1))
		kunit_skip(test, "needs two CPUs");
	region->grant.access = READ_WRITE;
	writer->region = region;
	INIT_WORK(&writer->work, take_rights_away);
	ASSERT_OK(test, set_cpus_allowed_ptr(current, cpumask_of(0)));

	local_bh_disable();
	if (outer)
		swr_region_read_lock(outer);
	swr_region_read_lock(region);
	if (outer)
		swr_region_read_unlock(outer);
	schedule_work_on(1, &writer->work);
	while (!atomic_read(&region->writers) && time_is_after_jiffies(deadline))
		cpu_relax();
	mdelay(20);
	first = READ_ONCE(region->grant.access);
	swr_region_read_unlock(region);
	swr_region_read_lock(region);
	second = region->grant.access;
	swr_region_read_unlock(region);
	local_bh_enable();

	flush_work(&writer->work);
	KUNIT_EXPECT_EQ(test, first, READ_WRITE);
	KUNIT_EXPECT_EQ(test, second, 0);
}

/* With either kind of lock, and in either slot of a CPU. */
static void writer_waits_for_a_reader_and_is_not_passed(struct kunit *test)
{
	struct swr_region *user = keys_add(test->priv, SWR_REGION_USER, 1);

	write_between_two_reads(test, user, NULL);
	write_between_two_reads(test, user, user);
	write_between_two_reads(test, keys_add(test->priv, SWR_REGION_DMA, 0), user);
	write_between_two_reads(test, keys_add(test->priv, SWR_REGION_FAST, 1), NULL);
}

static void keep_writing(struct work_struct *work)
{
	struct writer *writer = container_of(work, struct writer, work);

	/* Until the reader has been through, or has plainly starved. */
	for (int i = 0; i < 1000 && !READ_ONCE(writer->done); i++) {
		take_rights_away(work);
		msleep(20);
	}
	atomic_dec(&writer->region->writers);
}

static void reader_of_a_window_waits_for_one_writer_only(struct kunit *test)
{
	struct swr_region *window = keys_add(test->priv, SWR_REGION_MW2, 0);
	struct writer *writer = alloc_zeroed(test, sizeof(*writer));
	int still_waiting;

	if (!cpu_online(1))
		kunit_skip(test, "needs two CPUs");
	writer->region = window;
	INIT_WORK(&writer->work, keep_writing);
	ASSERT_OK(test, set_cpus_allowed_ptr(current, cpumask_of(0)));

	/* Stands for a queue of writers that never empties. */
	atomic_inc(&window->writers);
	schedule_work_on(1, &writer->work);
	scoped_guard(data_path) {
		swr_region_read_lock(window);
		still_waiting = atomic_read(&window->writers);
		swr_region_read_unlock(window);
	}
	WRITE_ONCE(writer->done, true);
	flush_work(&writer->work);
	KUNIT_EXPECT_GT(test, still_waiting, 0);
}

static void oversized_page_list_is_refused(struct kunit *test)
{
	KUNIT_EXPECT_NULL(test, swr_region_alloc(SWR_REGION_USER, test, SIZE_MAX / 8 + 2));
	KUNIT_EXPECT_NULL(test, swr_region_alloc(SWR_REGION_FAST, test, INT_MAX));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(range_ends_at_the_last_byte),
	KUNIT_CASE(range_may_end_the_address_space),
	KUNIT_CASE(key_must_match_in_every_bit),
	KUNIT_CASE(key_serves_only_its_pd),
	KUNIT_CASE(every_right_asked_for_is_needed),
	KUNIT_CASE(regrant_replaces_pd_and_rights),
	KUNIT_CASE(removal_ends_the_grant_for_one_who_found_it),
	KUNIT_CASE(writer_waits_for_a_reader_and_is_not_passed),
	KUNIT_CASE(reader_of_a_window_waits_for_one_writer_only),
	KUNIT_CASE(oversized_page_list_is_refused),
	{}
};

static struct kunit_suite suite = {
	.name = "swroce_region",
	.init = keys_init,
	.test_cases = cases,
};

kunit_test_suite(suite);

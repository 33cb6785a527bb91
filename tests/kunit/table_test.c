// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/sort.h>

#include "common.h"
#include "table.h"

/* Among this many numbers of 24 bits, chance alone gives about twelve pairs. */
#define MANY 20000

struct fixture {
	struct swr_table table;
	struct swr_entry entries[MANY];
	bool inserted[MANY];
};

static int insert(struct fixture *f, u32 i)
{
	int err = swr_table_insert(&f->table, &f->entries[i]);

	f->inserted[i] = !err;
	return err;
}

static void remove(struct fixture *f, u32 i)
{
	swr_table_remove(&f->table, &f->entries[i]);
	f->inserted[i] = false;
}

static struct swr_entry *find(struct fixture *f, u32 id)
{
	guard(rcu)();
	return swr_table_find(&f->table, id);
}

static u32 buckets(struct fixture *f)
{
	/* The worker resizes one step at a time, and queues itself for the next. */
	while (flush_work(&f->table.hash.run_work))
		;
	guard(rcu)();
	return rcu_dereference(f->table.hash.tbl)->size;
}

static void destroy(void *fixture)
{
	struct fixture *f = fixture;

	for (u32 i = 0; i < MANY; i++)
		if (f->inserted[i])
			remove(f, i);
	swr_table_destroy(&f->table);
}

static struct fixture *table_of(struct kunit *test, u32 limit, u32 count)
{
	struct fixture *f = alloc_zeroed(test, sizeof(*f));

	ASSERT_OK(test, swr_table_init(&f->table, limit));
	at_end(test, destroy, f);
	for (u32 i = 0; i < count; i++)
		ASSERT_OK(test, insert(f, i));
	return f;
}

static void limit_is_exact(struct kunit *test)
{
	struct fixture *f = table_of(test, 5, 5);

	/* Refusals must use up no room, and make none. */
	for (int i = 0; i < 3; i++)
		KUNIT_EXPECT_EQ(test, insert(f, 5), -ENOMEM);
	remove(f, 2);
	KUNIT_EXPECT_EQ(test, insert(f, 5), 0);
	KUNIT_EXPECT_EQ(test, insert(f, 6), -ENOMEM);
}

static void removed_entry_is_not_found(struct kunit *test)
{
	struct fixture *f = table_of(test, 100, 100);

	for (u32 i = 0; i < 100; i += 2)
		remove(f, i);
	for (u32 i = 0; i < 100; i++)
		KUNIT_EXPECT_PTR_EQ(test, find(f, f->entries[i].id), i % 2 ? &f->entries[i] : NULL);
}

static int compare_ids(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void numbers_are_unique_and_spread(struct kunit *test)
{
	struct fixture *f = table_of(test, MANY, MANY);
	int *ids = alloc_zeroed(test, MANY * sizeof(*ids));

	for (u32 i = 0; i < MANY; i++)
		ids[i] = f->entries[i].id;
	sort(ids, MANY, sizeof(*ids), compare_ids, NULL);
	for (u32 i = 1; i < MANY; i++)
		KUNIT_ASSERT_NE(test, ids[i - 1], ids[i]);
	KUNIT_EXPECT_GT(test, ids[0], 1);
	KUNIT_EXPECT_LT(test, ids[MANY - 1], 0xffffff);
	KUNIT_EXPECT_GT(test, ids[MANY - 1] - ids[0], 0xf00000);
}

static void grows_and_shrinks_without_losing_entries(struct kunit *test)
{
	struct fixture *f = table_of(test, MANY, 0);
	u32 grown;

	for (u32 i = 0; i < MANY; i++) {
		ASSERT_OK(test, insert(f, i));
		KUNIT_ASSERT_PTR_EQ(test, find(f, f->entries[i / 2].id), &f->entries[i / 2]);
	}
	grown = buckets(f);
	KUNIT_EXPECT_GE(test, grown, MANY / 2);

	for (u32 i = MANY - 1; i >= 10; i--) {
		KUNIT_ASSERT_PTR_EQ(test, find(f, f->entries[i].id), &f->entries[i]);
		remove(f, i);
	}
	KUNIT_EXPECT_LT(test, buckets(f), grown);
	for (u32 i = 0; i < 10; i++)
		KUNIT_EXPECT_PTR_EQ(test, find(f, f->entries[i].id), &f->entries[i]);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(limit_is_exact),
	KUNIT_CASE(removed_entry_is_not_found),
	KUNIT_CASE(numbers_are_unique_and_spread),
	KUNIT_CASE(grows_and_shrinks_without_losing_entries),
	{}
};

static struct kunit_suite suite = { .name = "swroce_table", .test_cases = cases };
kunit_test_suite(suite);

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A table of keys with no device around it, for the tests of mem/. */
#ifndef SWR_KUNIT_KEYS_H
#define SWR_KUNIT_KEYS_H

#include "common.h"
#include "mem/cursor.h"

#define IOVA		0x7f0000010000ULL
#define READ_WRITE	(SWR_ACCESS_LOCAL_WRITE | SWR_ACCESS_REMOTE_READ | SWR_ACCESS_REMOTE_WRITE)
#define MAX_REGIONS	32

struct keys {
	struct kunit *test;
	struct swr_table table;
	struct swr_subject owner;
	struct swr_subject other_qp;	/* in the owner's PD */
	struct swr_subject other_pd;
	struct swr_region *regions[MAX_REGIONS];
	u32 count;
};

/* A region, and in one piece the bytes that its grant should show. */
struct memory {
	struct swr_region *region;
	u32 key;
	const u8 *image;
};

int keys_init(struct kunit *test);
struct swr_region *keys_add(struct keys *keys, enum swr_region_kind kind, u32 max_pages);
int keys_remove(struct keys *keys, struct swr_region *region);
const u8 *keys_scatter(struct keys *keys, void **pages, u32 count, u32 shift);
struct memory keys_add_user(struct keys *keys, u32 shift, u32 offset, u32 length, u32 access);

u32 keys_walk(struct keys *keys, const struct swr_subject *who, const struct swr_span *span,
	      u32 length, u32 step, u8 *to);
bool keys_grant(struct keys *keys, const struct swr_subject *who, u32 key, u64 addr, u32 length,
		u32 access);
void keys_expect_bytes(struct keys *keys, u32 key, u64 addr, u32 length, const u8 *expected);

/* The context that the data path runs in. */
static inline void enter_data_path(void)
{
	local_bh_disable();
	rcu_read_lock();
}

static inline void leave_data_path(void)
{
	rcu_read_unlock();
	local_bh_enable();
}

DEFINE_LOCK_GUARD_0(data_path, enter_data_path(), leave_data_path())

#endif

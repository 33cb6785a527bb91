/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * How many bytes a band may have in the host's queues: enough that the link
 * never waits for us, and no more than it sends in a moment. As with BQL, the
 * limit follows the link, whose speed nobody has to tell us.
 *
 * This is pure arithmetic. Times are in ns, and @departed counts all bytes that
 * have ever left the band.
 */
#ifndef SWR_SCHED_LIMIT_H
#define SWR_SCHED_LIMIT_H

#include <linux/compiler.h>
#include <linux/types.h>

/* How often swr_limit_tick() is due while QPs wait. */
#define SWR_LIMIT_TICK_NS 16000000ULL

struct swr_limit {
	u32 bytes;
	u32 pace;		/* bytes that leave in 2 ms */
	u32 stuck;		/* queued bytes that do not count, as they seem not to move */

	u64 sample_start;
	u32 sample_departed;

	u64 stuck_until;
	u32 tick_departed;
	u32 still_ticks;	/* in a row, in which nothing left */
	u32 write_offs;		/* how often @stuck has grown */
};

void swr_limit_init(struct swr_limit *limit);
void swr_limit_reached(struct swr_limit *limit, u64 now, u32 departed);
void swr_limit_adapt(struct swr_limit *limit, u64 now, u32 departed, u32 queued);
bool swr_limit_tick(struct swr_limit *limit, u64 now, u32 departed, u32 queued);

/* These need no lock. */
static inline bool swr_limit_has_stuck(const struct swr_limit *limit)
{
	return READ_ONCE(limit->stuck);
}

static inline u32 swr_limit_bytes(const struct swr_limit *limit)
{
	return READ_ONCE(limit->bytes);
}

static inline s32 swr_limit_room(const struct swr_limit *limit, s32 queued)
{
	return swr_limit_bytes(limit) + READ_ONCE(limit->stuck) - queued;
}

#endif

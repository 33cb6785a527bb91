// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/sizes.h>
#include <linux/time64.h>

#include "sched/limit.h"

#define TARGET_NS	(2 * NSEC_PER_MSEC)
#define SAMPLE_NS	(8 * TARGET_NS)

/*
 * A FIFO serves each sender by what it keeps there, and one TCP flow keeps two
 * batches. So do we, unless the link is so slow that they would take this long.
 */
#define TCP_BYTES	SZ_128K
#define SLOW_TARGET_NS	(8 * TARGET_NS)

#define MIN_BYTES	SZ_32K
#define MAX_BYTES	SZ_4M

#define MAX_DOUBLINGS	6
#define MAX_STUCK	SZ_64M
#define STUCK_LIFE_NS	NSEC_PER_SEC

static void set_bytes(struct swr_limit *limit, u64 bytes)
{
	WRITE_ONCE(limit->bytes, clamp_t(u64, bytes, MIN_BYTES, MAX_BYTES));
}

void swr_limit_init(struct swr_limit *limit)
{
	*limit = (struct swr_limit){ .bytes = TCP_BYTES, .pace = MIN_BYTES };
}

/* QPs have begun to wait, so from now on the link alone sets the pace of departures. */
void swr_limit_reached(struct swr_limit *limit, u64 now, u32 departed)
{
	limit->sample_start = now;
	limit->sample_departed = departed;
}

static void follow_rate(struct swr_limit *limit, u64 bytes, u64 elapsed)
{
	u64 pace = min_t(u64, div64_u64(bytes * TARGET_NS, elapsed), MAX_BYTES);
	u64 target = max(pace, min_t(u64, pace * (SLOW_TARGET_NS / TARGET_NS), TCP_BYTES));

	/* A queue that has stopped says nothing about the speed of the link. */
	if (!bytes) {
		set_bytes(limit, min_t(u32, limit->bytes, TCP_BYTES));
		return;
	}
	limit->pace = pace;
	set_bytes(limit, (limit->bytes + target) / 2);
}

/* Called before the band is filled up again, if QPs have had to wait since the last time. */
void swr_limit_adapt(struct swr_limit *limit, u64 now, u32 departed, u32 queued)
{
	u64 elapsed = now - limit->sample_start;

	if (now >= limit->stuck_until) {
		WRITE_ONCE(limit->stuck, 0);
		limit->write_offs = 0;
	} else if (queued < limit->stuck) {
		WRITE_ONCE(limit->stuck, queued);
	}

	if (!queued) {
		/* The link has waited for us, for instance because a NIC reports late. */
		set_bytes(limit, 2 * limit->bytes);
		limit->pace = max(limit->pace, limit->bytes / 8);
	} else if (elapsed >= SAMPLE_NS) {
		follow_rate(limit, departed - limit->sample_departed, elapsed);
	} else {
		return;
	}
	swr_limit_reached(limit, now, departed);
}

/*
 * If nothing leaves, either the link is paused, or our packets wait where others
 * would not have to: in a tc class of their own, or for the far end of a tunnel.
 * Only sending more can tell. So we write off what is queued, and wait twice as
 * long before each further time, up to a second. That keeps the queue of a paused
 * link short.
 *
 * Returns true if that has made room.
 */
bool swr_limit_tick(struct swr_limit *limit, u64 now, u32 departed, u32 queued)
{
	if (departed != limit->tick_departed) {
		limit->tick_departed = departed;
		limit->still_ticks = 0;
		return false;
	}

	limit->stuck_until = now + STUCK_LIFE_NS;
	if (queued > MAX_STUCK || ++limit->still_ticks < 1U << limit->write_offs)
		return false;
	limit->still_ticks = 0;
	limit->write_offs += limit->write_offs < MAX_DOUBLINGS;
	WRITE_ONCE(limit->stuck, queued);
	return true;
}

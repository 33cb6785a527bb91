/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Sharing the link. A device has a band for each priority, so that a pause of
 * one holds up no other. A band limits what all its QPs together have in the
 * host's queues. While there is room a QP sends at once, on whichever CPU it
 * is. When there is none it waits in the band, which serves its QPs by deficit
 * round robin as packets leave.
 */
#ifndef SWR_SCHED_BAND_H
#define SWR_SCHED_BAND_H

#include <linux/hrtimer.h>
#include <linux/interrupt.h>

#include "net/wmem.h"
#include "sched/limit.h"
#include "sched/runq.h"

/* The eight priorities, and then one for packets that never leave the host. */
#define SWR_LOCAL_BAND	8
#define SWR_NR_BANDS	9

struct swr_band {
	struct swr_wmem_total total;

	spinlock_t lock;	/* all below; inside a QP's lock */
	bool congested;		/* a QP sends only from its quantum */
	bool ticking;
	struct swr_limit limit;
	struct swr_runq runq;
	u32 quantum;		/* of the latest visit */
	u32 round;
	u32 round_left;		/* QPs of the old list that this round has yet to serve */
	unsigned long waiting_since;	/* jiffies */

	struct tasklet_struct tasklet;
	struct hrtimer timer;
} ____cacheline_aligned_in_smp;

void swr_band_init(struct swr_band *band);
void swr_band_stop(struct swr_band *band);
void swr_band_wait(struct swr_band *band, struct list_head *node, u32 round, bool has_deficit,
		   bool was_served);
void swr_band_leave(struct swr_band *band, struct list_head *node);
unsigned long swr_band_moved_at(const struct swr_band *band);

static inline s32 swr_band_room(const struct swr_band *band)
{
	return swr_limit_room(&band->limit, swr_wmem_total_queued(&band->total));
}

/* What a QP may send without waiting for its turn. */
static inline s32 swr_band_free_room(const struct swr_band *band)
{
	return READ_ONCE(band->congested) ? 0 : swr_band_room(band);
}

/* Serves the waiting QPs, once there is room for a quantum. Any context. */
static inline void swr_band_kick(struct swr_band *band)
{
	if (unlikely(swr_runq_length(&band->runq)) &&
	    swr_band_room(band) >= (s32)swr_limit_bytes(&band->limit) / 4)
		tasklet_schedule(&band->tasklet);
}

#endif

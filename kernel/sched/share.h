/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A QP's share of its band: how much a turn may send, and what it waits for afterwards. */
#ifndef SWR_SCHED_SHARE_H
#define SWR_SCHED_SHARE_H

#include "sched/band.h"
#include "transport/burst.h"

struct swr_qp;

/* The band has picked a QP. */
struct swr_visit {
	struct swr_band *band;
	u32 quantum;
	u32 round;
	bool was_old;
};

/* Under the QP's lock. Bytes are those on the wire. */
struct swr_share {
	struct swr_band *band;

	/* Of the present turn. */
	s32 credit;		/* bytes that it may still send */
	bool has_credit;	/* it has asked, and @credit is its answer */
	bool served;		/* it is the band's visit */
	bool wants_more;
	bool waits_for_own;	/* its own packets, not the band's, are what stops it */
	u32 spent;

	bool waiting;		/* in the band's run queue, or just taken from there */
	s32 deficit;		/* left of its last quantum */
	u32 round;		/* of the band, at that visit */
	struct list_head node;	/* under the band's lock */

	/* These two are shared with whoever frees the QP's packets. */
	u32 wake_below;		/* if not 0, run the QP when it has less than this in the host */
	u64 request_left_at;	/* the last time that a request left after a wait */
};

int swr_share_init(struct swr_qp *qp, bool accounted);
void swr_share_stop(struct swr_qp *qp);
bool swr_share_admit(struct swr_qp *qp, struct swr_burst *burst);
void swr_share_visit(struct swr_qp *qp, const struct swr_visit *visit);
void swr_share_settle(struct swr_qp *qp);

/* At the end of each turn. */
static inline void swr_share_end_turn(struct swr_qp *qp, struct swr_share *share)
{
	if (unlikely(share->served || share->wants_more))
		swr_share_settle(qp);
	share->has_credit = false;
}

#endif

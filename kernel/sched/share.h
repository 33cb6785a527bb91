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
	s32 granted;		/* that, and what it has sent */
	bool asked;		/* or else those two are not yet set */
	bool served;		/* it is the band's visit */
	bool uses_deficit;	/* that, or an overdraft */
	bool wants_more;
	bool waits_for_own;	/* its own packets, not the band's, are what stops it */

	bool waiting;		/* in the band's run queue, or just taken from there */
	s32 deficit;		/* left of its last quantum */
	u32 round;		/* of the band, at that visit */
	struct list_head node;	/* under the band's lock */

	/* These are shared with whoever frees the QP's packets. */
	u32 wake_below;		/* if not 0, run the QP when it has less than this in the host */
	u32 timed_end;		/* flow.requests_end, when the ACK timer last started */
	unsigned long timed_at;	/* and the jiffies then */
	u64 timed_left_at;	/* the last time that those requests left after a wait */
};

int swr_share_init(struct swr_qp *qp, bool accounted);
void swr_share_stop(struct swr_qp *qp);
bool swr_share_ask(struct swr_qp *qp, struct swr_burst *burst, s32 bytes);
bool swr_share_follow_route(struct swr_qp *qp);
void swr_share_visit(struct swr_qp *qp, const struct swr_visit *visit);
void swr_share_settle(struct swr_qp *qp);

/*
 * Whether @burst may go now, cut short if need be. If any of it may not, the
 * QP gets another turn when there is room. The route has been refreshed.
 */
static inline bool swr_share_admit(struct swr_qp *qp, struct swr_share *share,
				   struct swr_burst *burst)
{
	s32 bytes = swr_burst_wire_bytes(burst, burst->count);

	if (bytes >= share->credit)
		return swr_share_ask(qp, burst, bytes);
	share->credit -= bytes;
	return true;
}

/* The ACK timer has started in this turn. Later requests must not hold it back. */
static inline void swr_share_time_requests(struct swr_share *share, u32 requests_end)
{
	WRITE_ONCE(share->timed_end, requests_end);
	WRITE_ONCE(share->timed_at, jiffies);
}

/* At the end of each turn. */
static inline void swr_share_end_turn(struct swr_qp *qp, struct swr_share *share)
{
	if (unlikely(share->uses_deficit || share->wants_more))
		swr_share_settle(qp);
	share->credit = 0;
	share->asked = false;
}

#endif

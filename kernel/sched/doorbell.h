/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The doorbell of user space, and sparing a program the next few. A QP that is
 * busy for another reason needs none. An idle one lingers for a moment after a
 * series of posts: it promises to look at the send ring by itself.
 */
#ifndef SWR_SCHED_DOORBELL_H
#define SWR_SCHED_DOORBELL_H

#include <linux/types.h>

struct swr_qp;

struct swr_linger {
	u64 until;		/* SWR_NEVER if the QP does not linger */
	u64 rung_at;		/* when the last doorbell began */
	u32 posted;		/* the ring's tail when it began to linger */
	u32 messages;		/* received, as of the last doorbell */
	u32 cq_tail;		/* of the send CQ, likewise */
	u8 penalty;		/* doorbells to pass before it lingers again */
	bool eager;		/* the last series was long, so believe the next at once */
};

/* Runs a turn for a post. Fails if @qp is dead. */
bool swr_qp_doorbell(struct swr_qp *qp);
u32 swr_doorbell_flags(struct swr_qp *qp);

#endif

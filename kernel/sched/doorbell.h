/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Watching a user's send ring, so that a post needs no system call. A QP that
 * is busy for another reason is watched anyway. An idle one is watched for a
 * moment after a run of posts, or by a thread in polling mode.
 */
#ifndef SWR_SCHED_DOORBELL_H
#define SWR_SCHED_DOORBELL_H

#include <linux/spinlock.h>
#include <linux/workqueue.h>

struct swr_qp;

struct swr_watch {
	u64 linger_until;	/* SWR_NEVER if we do not linger */
	u64 run_until;		/* a doorbell before this continues a run of posts */
	u32 posted;		/* the ring's tail when we began to */
	u32 msn;		/* the responder's, at the last doorbell */
	u32 cq_tail;		/* the send CQ's, likewise */
	u8 penalty;		/* doorbells to pass before we linger again */
	bool eager;		/* the last run was a long one */
	bool polled;

	/* Under the poller's lock too. */
	struct list_head node;
	u64 poll_until;
	u32 tail;		/* a ring with another has news, if @dry */
	bool dry;
};

/* One for each device. Its work runs only while it has QPs. */
struct swr_poller {
	spinlock_t lock;	/* inside a QP's lock */
	struct list_head qps;
	struct work_struct work;
};

void swr_poller_init(struct swr_poller *poller);
void swr_poller_stop(struct swr_poller *poller);

void swr_watch_init(struct swr_qp *qp);
void swr_watch_stop(struct swr_qp *qp);
u32 swr_watch_flags(struct swr_qp *qp);

#endif

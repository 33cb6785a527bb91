/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Polling mode: a thread watches users' send rings, so that no post needs a system call. */
#ifndef SWR_SCHED_POLLER_H
#define SWR_SCHED_POLLER_H

#include <linux/spinlock.h>
#include <linux/workqueue.h>

struct swr_qp;

/* Of one QP. Changed under both its lock and the poller's. */
struct swr_polling {
	struct list_head node;	/* the poller's lock is enough for this */
	u64 until;
	u32 tail;		/* a ring with another has news, if @empty */
	bool empty;
	bool active;
};

/* One for each device. Its work runs only while it has QPs. */
struct swr_poller {
	spinlock_t lock;	/* inside a QP's lock */
	struct list_head qps;
	struct work_struct work;
};

void swr_poller_init(struct swr_poller *poller);
void swr_poller_stop(struct swr_poller *poller);
bool swr_poller_update(struct swr_qp *qp, u32 ms);
void swr_poller_forget(struct swr_qp *qp);

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Sharing the CPU. A QP that has more to do than a turn allows waits for a
 * worker. Each user context has one, whose thread runs in the cgroups of the
 * process that owns the context. A kernel user's QP is its own work item.
 */
#ifndef SWR_SCHED_WORKER_H
#define SWR_SCHED_WORKER_H

#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/workqueue.h>

#include "sched/runq.h"

struct swr_qp;

struct swr_worker {
	spinlock_t lock;	/* all that changes; taken with interrupts off, inside any other */
	struct swr_runq runq;
	u32 turns;		/* so far, but for the watchdog's */
	bool old_first;
	struct pid *owner;	/* who last posted or created a QP */
	struct pid *creator;	/* who last created one, and pays if the owner has gone */

	/* The thread exists only while there is much to do. Until then the work item stands in. */
	struct task_struct *thread;
	struct work_struct stand_in;
	u64 stand_in_ns;	/* of work, since the thread was last looked after */
	struct delayed_work manager;
	u32 turns_at_manager;

	struct hrtimer watchdog;
	struct tasklet_struct rescue;
	bool watching;
	u32 turns_at_watchdog;
	u64 spare_strangers_until;
};

void swr_worker_init(struct swr_worker *worker);
void swr_worker_stop(struct swr_worker *worker);
void swr_worker_set_owner(struct swr_worker *worker, bool creates_qp);
void swr_worker_queue(struct swr_qp *qp, bool new);
void swr_worker_forget(struct swr_qp *qp);

/* Between worker.c and thread.c. */
bool swr_worker_run_one(struct swr_worker *worker);
void swr_worker_set_thread(struct swr_worker *worker, struct task_struct *thread);
void swr_thread_manage(struct work_struct *work);
void swr_thread_stop(struct task_struct *thread);

#endif

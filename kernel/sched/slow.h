/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Work that may sleep for as long as a user likes. A workqueue has only so many
 * threads, so each user gets a few of them, and the rest of that user's work waits.
 */
#ifndef SWR_SCHED_SLOW_H
#define SWR_SCHED_SLOW_H

#include <linux/uidgid.h>
#include <linux/workqueue.h>

struct swr_slow_work {
	struct work_struct work;
	struct list_head node;		/* while it waits */
	struct swr_slow_user *user;	/* NULL if it is not counted */
	void (*run)(struct swr_slow_work *work);	/* may free it */
};

int swr_slow_start(void);
void swr_slow_stop(void);

/* With bottom halves off. */
void swr_slow_queue(struct swr_slow_work *work, kuid_t uid, void (*run)(struct swr_slow_work *));
void swr_slow_release(struct swr_slow_work *work);

#endif

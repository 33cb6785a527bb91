/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * QPs that wait for something, in two lists as in fq_codel: those that have
 * just become active go first, and those that have had a share wait their turn.
 * The queue's owner does the locking.
 */
#ifndef SWR_SCHED_RUNQ_H
#define SWR_SCHED_RUNQ_H

#include <linux/list.h>

struct swr_runq {
	struct list_head new;
	struct list_head old;
	u32 length;		/* may be read without the lock */
};

static inline void swr_runq_init(struct swr_runq *runq)
{
	INIT_LIST_HEAD(&runq->new);
	INIT_LIST_HEAD(&runq->old);
}

static inline u32 swr_runq_length(const struct swr_runq *runq)
{
	return READ_ONCE(runq->length);
}

/* A @node that is already waiting keeps its place. */
static inline void swr_runq_add(struct swr_runq *runq, struct list_head *node, bool new)
{
	if (!list_empty(node))
		return;
	list_add_tail(node, new ? &runq->new : &runq->old);
	WRITE_ONCE(runq->length, runq->length + 1);
}

static inline void swr_runq_remove(struct swr_runq *runq, struct list_head *node)
{
	if (list_empty(node))
		return;
	list_del_init(node);
	WRITE_ONCE(runq->length, runq->length - 1);
}

/* Takes the first of the old list if @old_first and there is one, and else the first of all. */
static inline struct list_head *swr_runq_take(struct swr_runq *runq, bool old_first)
{
	struct list_head *node;

	if (!runq->length)
		return NULL;
	if (list_empty(&runq->new) || (old_first && !list_empty(&runq->old)))
		node = runq->old.next;
	else
		node = runq->new.next;
	swr_runq_remove(runq, node);
	return node;
}

#endif

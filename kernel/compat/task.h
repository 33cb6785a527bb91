/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Keeping another task from exiting. An exiting task sets PF_EXITING, and then
 * takes its futex exit mutex before it leaves its cgroups or gives up anything
 * else. Kernels differ in where that mutex is, and one without futexes has none.
 */
#ifndef SWR_COMPAT_TASK_H
#define SWR_COMPAT_TASK_H

#include <linux/sched.h>

#include "compat/probed.h"

static inline struct mutex *swr_task_exit_mutex(struct task_struct *task)
{
#if !defined(CONFIG_FUTEX)
	return NULL;
#elif defined(HAVE_FUTEX_SCHED_DATA)
	return &task->futex.exit_mutex;
#else
	return &task->futex_exit_mutex;
#endif
}

static inline void swr_task_allow_exit(struct task_struct *task)
{
	mutex_unlock(swr_task_exit_mutex(task));
}

/* Returns false if it is too late, or cannot be done. */
static inline bool swr_task_block_exit(struct task_struct *task)
{
	if (!IS_ENABLED(CONFIG_FUTEX) || !mutex_trylock(swr_task_exit_mutex(task)))
		return false;
	if (!(READ_ONCE(task->flags) & PF_EXITING))
		return true;
	swr_task_allow_exit(task);
	return false;
}

#endif

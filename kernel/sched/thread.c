// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A worker's thread, and keeping it in its owner's cgroups.
 *
 * The thread goes when it is idle, because a kernel thread in a cgroup keeps
 * that cgroup from being removed, and from reporting that it is frozen.
 */
#include <linux/cgroup.h>
#include <linux/kthread.h>
#include <linux/sched/jobctl.h>
#include <linux/sched/signal.h>
#include <linux/umh.h>

#include "compat/task.h"
#include "compat/workqueue.h"
#include "sched/worker.h"

#define MANAGE_INTERVAL (HZ / 2)

static int thread_main(void *data)
{
	struct swr_worker *worker = data;

	for (;;) {
		set_current_state(TASK_INTERRUPTIBLE);
		if (kthread_should_stop())
			break;
		if (!swr_runq_length(&worker->runq)) {
			schedule();
			continue;
		}
		__set_current_state(TASK_RUNNING);
		swr_worker_run_one(worker);
		cond_resched();
	}
	__set_current_state(TASK_RUNNING);
	return 0;
}

/* Under RCU. */
static struct task_struct *live_thread_of(struct pid *process)
{
	struct task_struct *leader = pid_task(process, PIDTYPE_TGID), *task;

	if (!leader)
		return NULL;
	for_each_thread(leader, task)
		if (!(READ_ONCE(task->flags) & PF_EXITING))
			return task;
	return NULL;
}

/* A task of the process that pays, with a reference. Or NULL. */
static struct task_struct *get_owner(struct swr_worker *worker)
{
	struct task_struct *task;

	rcu_read_lock();
	spin_lock_irq(&worker->lock);
	task = live_thread_of(worker->owner) ?: live_thread_of(worker->creator);
	spin_unlock_irq(&worker->lock);
	if (task)
		get_task_struct(task);
	rcu_read_unlock();
	return task;
}

static bool in_same_cgroups(struct task_struct *a, struct task_struct *b)
{
#ifdef CONFIG_CGROUPS
	return rcu_access_pointer(a->cgroups) == rcu_access_pointer(b->cgroups);
#else
	return true;
#endif
}

/*
 * If @owner exited meanwhile, its cgroup could be removed just before the thread
 * joins it, which cgroup_attach_task_all() does not check. So we hold off the exit.
 */
static bool follow(struct task_struct *thread, struct task_struct *owner)
{
	int err;

	set_user_nice(thread, task_nice(owner));
	if (in_same_cgroups(thread, owner))
		return true;
	if (!swr_task_block_exit(owner))
		return false;
	err = cgroup_attach_task_all(owner, thread);
	swr_task_allow_exit(owner);
	return !err;
}

/*
 * kthread_stop() returns before the thread has left its cgroup. Whoever waits
 * for the owner to exit expects to be able to remove that straight away.
 */
void swr_thread_stop(struct task_struct *thread)
{
	get_task_struct(thread);
	kthread_stop(thread);
	while (!READ_ONCE(thread->exit_state))
		schedule_timeout_uninterruptible(1);
	put_task_struct(thread);
}

static bool is_to_be_frozen(const struct task_struct *task)
{
	return READ_ONCE(task->jobctl) & JOBCTL_TRAP_FREEZE;
}

static int visit_cgroup(struct subprocess_info *info, struct cred *cred)
{
	follow(current, info->data);
	return -ECANCELED;
}

/*
 * The freezer counts a kernel thread as a task that has yet to freeze, and does
 * not count again when it has gone. It does when a user task goes. So we send
 * one through the cgroup: a usermode helper that ends before it executes anything.
 */
static void let_freezer_finish(struct task_struct *owner)
{
	struct subprocess_info *info;
	char *none = NULL;

	info = call_usermodehelper_setup("/", &none, &none, GFP_KERNEL, visit_cgroup, NULL, owner);
	if (info)
		call_usermodehelper_exec(info, UMH_WAIT_PROC);
}

static bool has_worked(struct swr_worker *worker)
{
	bool worked;

	spin_lock_irq(&worker->lock);
	worked = worker->turns != worker->turns_at_manager;
	worker->turns_at_manager = worker->turns;
	spin_unlock_irq(&worker->lock);
	return worked || swr_runq_length(&worker->runq);
}

/*
 * On newer kernels a thread sets its own affinity when it first runs, over any
 * that a cpuset has given it. So it runs as far as parking before it joins one.
 */
static struct task_struct *create_parked(struct swr_worker *worker, struct task_struct *owner)
{
	struct task_struct *thread;

	thread = kthread_create(thread_main, worker, "swroce/%d", task_tgid_nr(owner));
	if (IS_ERR(thread))
		return NULL;
	kthread_park(thread);
	return thread;
}

/* Starts the thread, and then keeps coming back until it is time to stop it. */
void swr_thread_manage(struct work_struct *work)
{
	struct swr_worker *worker = container_of(work, struct swr_worker, manager.work);
	struct task_struct *owner = get_owner(worker);
	bool wanted = has_worked(worker) && owner && !is_to_be_frozen(owner);
	struct task_struct *thread = worker->thread;

	if (wanted && !thread)
		thread = create_parked(worker, owner);

	if (wanted && thread && follow(thread, owner)) {
		swr_worker_set_thread(worker, thread);
		kthread_unpark(thread);
		wake_up_process(thread);
		queue_delayed_work(system_dfl_wq, &worker->manager, MANAGE_INTERVAL);
	} else if (thread) {
		swr_worker_set_thread(worker, NULL);
		swr_thread_stop(thread);
		if (owner && is_to_be_frozen(owner))
			let_freezer_finish(owner);
	}
	if (owner)
		put_task_struct(owner);
}

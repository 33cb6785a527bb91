// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "compat/compat.h"
#include "compat/workqueue.h"
#include "sched/turn.h"

/* The stand-in is charged to nobody. After this much work, a thread is worth starting. */
#define STAND_IN_NS		(2 * NSEC_PER_MSEC)

/* With many QPs the turns get shorter, as their peers' timers may be running. */
#define ROUND_PACKETS		(8 * SWR_TURN_BUDGET)
#define MIN_TURN_PACKETS	16U

#define WATCHDOG_NS		NSEC_PER_MSEC

/* From a task that is not the owner, the watchdog takes a poll's budget only this often. */
#define STRANGER_INTERVAL_NS	(50 * NSEC_PER_MSEC)

/* Returns false if no QP is waiting. */
static bool take_turn(struct swr_worker *worker, bool in_watchdog)
{
	struct list_head *node;
	u32 packets;

	/* If we were preempted with the QP off the run queue, the watchdog could not help it. */
	local_bh_disable();
	rcu_read_lock();
	spin_lock_irq(&worker->lock);
	packets = ROUND_PACKETS / max(worker->runq.length, 1U);
	/* The two lists alternate, so that a stream of newcomers starves nobody. */
	worker->old_first = !worker->old_first;
	node = swr_runq_take(&worker->runq, worker->old_first);
	worker->turns += node && !in_watchdog;
	spin_unlock_irq(&worker->lock);

	if (node)
		swr_qp_resume(container_of(node, struct swr_qp, worker_node),
			      clamp(packets, MIN_TURN_PACKETS, SWR_TURN_BUDGET));
	rcu_read_unlock();
	local_bh_enable();
	return node;
}

bool swr_worker_run_one(struct swr_worker *worker)
{
	return take_turn(worker, false);
}

/* Under the lock, if any QP is waiting. */
static void wake(struct swr_worker *worker)
{
	if (worker->thread)
		wake_up_process(worker->thread);
	else
		queue_work(swr_wq, &worker->stand_in);
}

static void stand_in(struct work_struct *work)
{
	struct swr_worker *worker = container_of(work, struct swr_worker, stand_in);
	u64 began = ktime_get_ns();

	if (!swr_worker_run_one(worker))
		return;

	spin_lock_irq(&worker->lock);
	worker->stand_in_ns += ktime_get_ns() - began;
	if (worker->stand_in_ns >= STAND_IN_NS) {
		worker->stand_in_ns = 0;
		queue_delayed_work(system_dfl_wq, &worker->manager, 0);
	}
	if (worker->runq.length)
		wake(worker);
	spin_unlock_irq(&worker->lock);
}

void swr_worker_set_thread(struct swr_worker *worker, struct task_struct *thread)
{
	spin_lock_irq(&worker->lock);
	worker->thread = thread;
	if (worker->runq.length)
		wake(worker);
	spin_unlock_irq(&worker->lock);
}

/* Pinned, because the CPU that left the work is where its owner is likely to spin. */
static void start_watchdog(struct swr_worker *worker, u64 wait)
{
	worker->watching = true;
	worker->turns_at_watchdog = worker->turns;
	hrtimer_start(&worker->watchdog, ns_to_ktime(wait), HRTIMER_MODE_REL_PINNED);
}

/*
 * The worker may not get to run: a real-time owner can spin on the only CPU,
 * waiting for this very work. Then we do some of it here, on the time of the
 * task that the timer has interrupted. If that is the owner we take up to half.
 * If not, the owner's cgroup has probably used up its quota, and we take just
 * enough that the peers of its QPs do not give up.
 */
static void rescue(struct tasklet_struct *tasklet)
{
	struct swr_worker *worker = container_of(tasklet, struct swr_worker, rescue);
	u64 began = ktime_get_ns(), wait = 0;
	bool starved;

	spin_lock_irq(&worker->lock);
	starved = worker->runq.length && worker->turns == worker->turns_at_watchdog;
	if (starved && task_tgid(current) != worker->owner) {
		starved = began >= worker->spare_strangers_until;
		if (starved)
			worker->spare_strangers_until = began + STRANGER_INTERVAL_NS;
	}
	spin_unlock_irq(&worker->lock);

	if (starved) {
		u32 spent_by_polls = swr_budget_swap(0);

		for (u32 turns = 0; turns < SWR_POLL_BUDGET / MIN_TURN_PACKETS; turns++)
			if (swr_budget_for_turn() < MIN_TURN_PACKETS || !take_turn(worker, true))
				break;
		swr_budget_swap(spent_by_polls);
		wait = ktime_get_ns() - began;
	}

	spin_lock_irq(&worker->lock);
	/* Even with nothing left, or new work would cut the wait short. */
	if (worker->runq.length || starved)
		start_watchdog(worker, max_t(u64, wait, WATCHDOG_NS));
	else
		worker->watching = false;
	spin_unlock_irq(&worker->lock);
}

/*
 * Not a soft timer. While ksoftirqd is runnable, Linux 6.1 leaves it all softirqs
 * but tasklets, and whoever starves the worker starves ksoftirqd too.
 */
static enum hrtimer_restart on_watchdog(struct hrtimer *timer)
{
	tasklet_schedule(&container_of(timer, struct swr_worker, watchdog)->rescue);
	return HRTIMER_NORESTART;
}

/* Asks for a turn soon. A @new QP has not just had one. Any context. */
void swr_worker_queue(struct swr_qp *qp, bool new)
{
	struct swr_worker *worker = qp->worker;
	unsigned long flags;

	if (!worker) {
		queue_work(swr_wq, &qp->work);
		return;
	}

	spin_lock_irqsave(&worker->lock, flags);
	swr_runq_add(&worker->runq, &qp->worker_node, new);
	wake(worker);
	if (!worker->watching)
		start_watchdog(worker, WATCHDOG_NS);
	spin_unlock_irqrestore(&worker->lock, flags);
}

/* The QP is dead, and nothing queues it any more. */
void swr_worker_forget(struct swr_qp *qp)
{
	struct swr_worker *worker = qp->worker;

	if (!worker)
		return;
	spin_lock_irq(&worker->lock);
	swr_runq_remove(&worker->runq, &qp->worker_node);
	spin_unlock_irq(&worker->lock);
}

static void set_to_caller(struct swr_worker *worker, struct pid **pid)
{
	struct pid *before;

	spin_lock_irq(&worker->lock);
	before = *pid;
	WRITE_ONCE(*pid, get_pid(task_tgid(current)));
	spin_unlock_irq(&worker->lock);
	put_pid(before);
}

/* Several processes can share a context, as after a fork. The caller pays from now on. */
void swr_worker_set_owner(struct swr_worker *worker, bool creates_qp)
{
	set_to_caller(worker, &worker->owner);
	if (creates_qp)
		set_to_caller(worker, &worker->creator);
}

void swr_worker_init(struct swr_worker *worker)
{
	spin_lock_init(&worker->lock);
	swr_runq_init(&worker->runq);
	INIT_WORK(&worker->stand_in, stand_in);
	INIT_DELAYED_WORK(&worker->manager, swr_thread_manage);
	hrtimer_setup(&worker->watchdog, on_watchdog, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED);
	tasklet_setup(&worker->rescue, rescue);
}

/*
 * No QP is left. A rescue that is under way may start the watchdog once more, but
 * a later one finds nothing to watch. The stand-in is what starts the manager.
 */
void swr_worker_stop(struct swr_worker *worker)
{
	tasklet_kill(&worker->rescue);
	hrtimer_cancel(&worker->watchdog);
	tasklet_kill(&worker->rescue);
	cancel_work_sync(&worker->stand_in);
	cancel_delayed_work_sync(&worker->manager);
	if (worker->thread)
		swr_thread_stop(worker->thread);
	put_pid(worker->owner);
	put_pid(worker->creator);
}

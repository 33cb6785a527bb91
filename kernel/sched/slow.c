// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/hashtable.h>
#include <linux/slab.h>

#include "sched/slow.h"

#define THREADS_PER_USER 64

/* Exists while any of its work runs. */
struct swr_slow_user {
	struct hlist_node node;
	kuid_t uid;
	u32 running;
	struct list_head waiting;
};

static struct workqueue_struct *slow_wq;
static DEFINE_HASHTABLE(users, 6);
static DEFINE_SPINLOCK(users_lock);

int __init swr_slow_start(void)
{
	slow_wq = alloc_workqueue("swroce_slow", WQ_UNBOUND, WQ_MAX_ACTIVE);
	return slow_wq ? 0 : -ENOMEM;
}

void swr_slow_stop(void)
{
	destroy_workqueue(slow_wq);
}

static struct swr_slow_user *find_user(kuid_t uid)
{
	struct swr_slow_user *user;

	hash_for_each_possible(users, user, node, __kuid_val(uid))
		if (uid_eq(user->uid, uid))
			return user;

	user = kzalloc(sizeof(*user), GFP_ATOMIC | __GFP_NOWARN);
	if (user) {
		user->uid = uid;
		INIT_LIST_HEAD(&user->waiting);
		hash_add(users, &user->node, __kuid_val(uid));
	}
	return user;
}

static void pass_on(struct swr_slow_user *user)
{
	struct swr_slow_work *next;

	spin_lock_bh(&users_lock);
	next = list_first_entry_or_null(&user->waiting, struct swr_slow_work, node);
	if (next) {
		list_del_init(&next->node);
		queue_work(slow_wq, &next->work);
	} else if (!--user->running) {
		hash_del(&user->node);
		kfree(user);
	}
	spin_unlock_bh(&users_lock);
}

static void on_work(struct work_struct *item)
{
	struct swr_slow_work *work = container_of(item, struct swr_slow_work, work);
	struct swr_slow_user *user = work->user;

	work->run(work);
	if (user)
		pass_on(user);
}

void swr_slow_queue(struct swr_slow_work *work, kuid_t uid, void (*run)(struct swr_slow_work *))
{
	struct swr_slow_user *user;

	INIT_WORK(&work->work, on_work);
	INIT_LIST_HEAD(&work->node);
	work->run = run;

	spin_lock(&users_lock);
	user = find_user(uid);
	work->user = user;
	if (user && user->running == THREADS_PER_USER) {
		list_add_tail(&work->node, &user->waiting);
	} else {
		if (user)
			user->running++;
		queue_work(slow_wq, &work->work);
	}
	spin_unlock(&users_lock);
}

/* For work that will now end without sleeping for long, and so need not wait. */
void swr_slow_release(struct swr_slow_work *work)
{
	spin_lock(&users_lock);
	if (!list_empty(&work->node)) {
		list_del_init(&work->node);
		work->user = NULL;
		queue_work(slow_wq, &work->work);
	}
	spin_unlock(&users_lock);
}

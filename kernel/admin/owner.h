/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Whose a QP or a verb is. */
#ifndef SWR_ADMIN_OWNER_H
#define SWR_ADMIN_OWNER_H

#include <linux/cred.h>
#include <linux/pid.h>
#include <linux/sched/signal.h>
#include <rdma/restrack.h>

/* A kernel user has only a @name, that of its module. Nobody has not even that. */
struct swr_owner {
	struct pid *pid;
	kuid_t uid;
	char name[TASK_COMM_LEN];
};

#define SWR_NOBODY ((struct swr_owner){ .uid = INVALID_UID })

/* The kernel user that has @res, or else the calling process. Takes no reference. */
static inline struct swr_owner swr_owner_of(const struct rdma_restrack_entry *res)
{
	struct swr_owner owner = SWR_NOBODY;

	if (res && !res->user) {
		strscpy(owner.name, res->kern_name ?: "kernel", sizeof(owner.name));
	} else {
		owner.pid = task_tgid(current);
		owner.uid = current_euid();
		strscpy(owner.name, current->group_leader->comm, sizeof(owner.name));
	}
	return owner;
}

static inline bool swr_owner_is_nobody(const struct swr_owner *owner)
{
	return !owner->pid && !owner->name[0];
}

/* All kernel users are one user. */
static inline bool swr_same_user(const struct swr_owner *a, const struct swr_owner *b)
{
	return uid_eq(a->uid, b->uid) && swr_owner_is_nobody(a) == swr_owner_is_nobody(b);
}

#endif

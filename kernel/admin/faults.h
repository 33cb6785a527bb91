/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The failures that an administrator has asked for, and when they are due. */
#ifndef SWR_ADMIN_FAULTS_H
#define SWR_ADMIN_FAULTS_H

#include <linux/workqueue.h>
#include <rdma/swroce-netlink.h>

#include "admin/owner.h"

struct swr_engine;

/* What a fault does. See enum swroce_fault_attr. */
struct swr_effect {
	u32 id;
	u32 kind;
	u32 what;
	u32 error;
	u32 duration_us;
};

struct swr_fault {
	struct list_head node;
	struct swr_effect effect;
	u32 after;
	u32 count;		/* 0: no end */
	u32 chance;
	u32 seed;
	u32 qpn;		/* these three narrow it down, unless they are 0 or empty */
	struct pid *pid;
	char owner[TASK_COMM_LEN];
	u64 occasions;
	u64 hits;
};

/* Something that may be made to fail. */
struct swr_occasion {
	u32 fits[SWROCE_FAULT_KIND_MAX + 1];	/* for each kind, a bit for each "what" */
	const struct swr_owner *owner;
	u32 qpn;
	u32 only;		/* if not 0, the id of the one fault that it is for */
};

/* Where a QP leaves its short way. */
enum {
	SWR_WATCH_WORK		= BIT(0),
	SWR_WATCH_PACKETS	= BIT(1),
	SWR_WATCH_POSTS		= BIT(2),
	SWR_WATCH_STRICT	= BIT(3),	/* for good, and not for a fault */
};

struct swr_faults {
	spinlock_t lock;	/* all below; taken with interrupts off, inside any other */
	struct list_head list;
	u32 length;
	u32 last_id;
	u8 watch;		/* what those that can still hit need; read without the lock */
	u32 fatal;		/* the id of a device-fatal that is yet to be spread */
	u32 down_us;		/* how long the port is to stay down, until @revive runs */
	struct work_struct spread;
	struct delayed_work revive;
};

void swr_faults_init(struct swr_faults *faults);
void swr_faults_destroy(struct swr_engine *engine);

/* These two sleep, and return with the change in force for every QP. */
int swr_faults_add(struct swr_engine *engine, struct swr_fault *fault);
int swr_faults_clear(struct swr_engine *engine, u32 id);

/* Any context. */
bool swr_faults_hit(struct swr_engine *engine, const struct swr_occasion *occasion,
		    struct swr_effect *effect);
void swr_faults_spread(struct swr_engine *engine);

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What has gone wrong on a device lately, and why: the records behind "swroce why". */
#ifndef SWR_ADMIN_INCIDENTS_H
#define SWR_ADMIN_INCIDENTS_H

#include <linux/in6.h>
#include <linux/spinlock.h>
#include <rdma/swroce-netlink.h>

#include "admin/owner.h"

struct swr_engine;

struct swr_cause {
	u16 reason;		/* enum swroce_reason */
	bool has_access;
	bool has_region;
	u32 key;
	u32 access;
	u32 region_access;
	u64 address;
	u64 length;
	u64 region_address;
	u64 region_length;
	u64 value;
	u64 limit;
	union {
		struct in6_addr expected_peer;	/* with SWROCE_REASON_WRONG_SOURCE */
		const char *field;		/* with SWROCE_REASON_OUT_OF_RANGE; may be NULL */
	};
};

#define SWR_CAUSE(why, ...) ((struct swr_cause){ .reason = SWROCE_REASON_##why, __VA_ARGS__ })

/* See enum swroce_incident_attr. */
struct swr_incident {
	struct swr_cause cause;
	struct swr_owner owner;
	struct in6_addr peer;
	u64 wr_id;
	u32 qpn;
	u32 peer_qpn;
	u32 psn;
	u32 bytes;
	pid_t thread;		/* whose provider has yet to report this same refusal */
	u16 error;
	u8 subject;
	u8 verb;
	u8 opcode;
	u8 status;
	bool fatal;
	bool at_peer;
};

struct swr_logged {
	struct list_head node;
	u64 number;
	u64 time;
	struct swr_incident incident;	/* with a reference on its owner's pid */
};

struct swr_incidents {
	spinlock_t lock;	/* all below; taken with interrupts off, inside any other */
	struct swr_logged *room;
	struct list_head log;	/* oldest first */
	u64 count;		/* so far */
};

int swr_incidents_init(struct swr_incidents *incidents);
void swr_incidents_destroy(struct swr_incidents *incidents);

/* Any context. */
void swr_incident_add(struct swr_engine *engine, const struct swr_incident *incident);
bool swr_incident_recall(struct swr_engine *engine, u32 qpn, struct swr_incident *at_requester);
bool swr_incident_claim(struct swr_engine *engine, enum swroce_verb verb);

#endif

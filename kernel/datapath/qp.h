/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A QP as the data path sees it. Documentation/architecture.md explains who
 * runs it when, the order of the locks, and why its teardown is safe.
 */
#ifndef SWR_DATAPATH_QP_H
#define SWR_DATAPATH_QP_H

#include <linux/hrtimer.h>
#include <linux/llist.h>
#include <linux/rbtree.h>

#include "datapath/cq.h"
#include "datapath/engine.h"
#include "mem/range.h"
#include "net/tx.h"
#include "queue/snapshot.h"
#include "sched/doorbell.h"
#include "sched/share.h"
#include "sched/worker.h"
#include "transport/conn.h"

struct swr_sq {
	struct swr_ring ring;
	struct swr_send_limits limits;
	void *copies;		/* a struct swr_wqe for each entry of the ring */
	u32 copy_size;
	u32 retired;		/* these two count as the transport does */
	u32 fetched;
	bool empty;		/* this turn asked for more than was posted */
};

/* These take a count as the transport's. */
static inline struct swr_wqe *swr_sq_copy(const struct swr_sq *sq, u32 index)
{
	return sq->copies + (size_t)(index & (sq->ring.entries - 1)) * sq->copy_size;
}

static inline const void *swr_sq_slot(const struct swr_sq *sq, u32 index)
{
	return swr_ring_slot(&sq->ring, sq->ring.index + index - sq->retired);
}

/* A QP's own receive queue, or a shared one. */
struct swr_rq {
	spinlock_t lock;	/* of a shared one: @ring and @limit */
	struct swr_ring ring;
	const void *pd;
	u32 max_sge;
	u32 limit;
	u32 fault;		/* the id of the injected one that has broken a shared one */
	struct work_struct *limit_work;
	struct work_struct *error_work;
};

/* An SRQ as XRC's requests find it: by number, under RCU. */
struct swr_xrc_srq {
	struct swr_entry entry;
	const void *domain;
	struct swr_rq *rq;
	struct swr_cq *cq;
};

/* The page-ins for what a QP reads, or for what it writes. See pagein.c. */
struct swr_paging_side {
	struct swr_pagein *pagein;	/* under way */
	unsigned long address;		/* these two if @unmapped: what one has failed for */
	u32 psn;
	bool unmapped;
};

/* A peer on this host reads a request's buffers only while this has not changed. */
struct swr_generation {
	spinlock_t lock;	/* held while the peer copies; inside either QP's lock */
	u32 number;		/* changes under both locks */
};

/* QP1 serves all namespaces, and a kernel user is trusted to connect in the right one. */
#define SWR_ANY_NETNS 0

struct swr_qp_stats {
	u64 tx_bytes;
	u64 rx_bytes;
	u64 resends;
	u64 cnps;
};

struct swr_qp {
	spinlock_t lock;	/* all that changes; taken with bottom halves off */
	u8 type;		/* enum swr_qp_type */
	bool dead;
	bool deferred;		/* it waits for its worker, and until then sends only ACKs */
	u8 doom;		/* an enum swr_event plus one, with which this turn will fail it */
	u8 watch;		/* SWR_WATCH_*; may be read without the lock */
	u64 netns;		/* whose addresses it may use, for life */

	/* The present turn. */
	struct swr_turn turn;
	u32 granted;		/* packets for each side, at its start */
	bool in_softirq;	/* they come out of the CPU's budget */
	u8 send_notify;		/* SWROCE_ARM_* that its completions satisfy */
	u8 recv_notify;

	struct swr_sq sq;
	struct swr_rq *rq;	/* an XRC receive QP has none, nor any CQ */
	struct swr_rqe *rqe;	/* the copy of the receive in hand */
	struct swr_cq *send_cq;
	struct swr_cq *recv_cq;
	u32 last_send_cqe;	/* see struct swr_cqe_extra */
	u32 last_recv_cqe;
	struct swr_subject subject;
	struct swr_flow flow;
	struct swr_peer *peer;	/* with a reference; NULL until it is first connected */
	struct swr_batching batching;
	struct swr_qp_stats stats;

	/* What brings the next turn. */
	struct swr_share share;
	struct swr_linger linger;
	struct swr_polling polling;
	u64 timer_at;		/* SWR_NEVER if the timer is off */
	struct hrtimer timer;
	struct swr_worker *worker;	/* of its context; a kernel user's QP has @work instead */
	struct list_head worker_node;	/* under the worker's lock */
	struct work_struct work;

	/* Of an XRC receive QP. */
	const void *domain;
	struct swr_xrc_srq *selected;	/* good only in the turn that has set it */
	u32 rqe_srqn;			/* where the receive in hand is from */

	const bool *on_demand;		/* whether its PD has ever had such a region */
	struct swr_paging_side paging[2];	/* by whether it writes */
	bool lacks_pagein;		/* there was no memory for one, so its worker tries again */

	struct rb_root ooo_queue[SWR_NR_SIDES];
	u32 ooo_bytes;
	struct mem_cgroup *memcg;	/* of its creator, who pays for them */

	bool looped;		/* its packets last went straight to a peer on this host */
	struct swr_generation generation;
	struct llist_head inbox;	/* from such a peer; needs no lock to add to */

	unsigned long events;	/* enum swr_event, for @event_work to deliver */
	struct work_struct event_work;

	struct swr_owner owner;	/* who created it, with a reference on the pid */
	struct swr_cause cause;	/* see swr_host_blame() */
	u64 failed_recv;	/* the wr_id and status of the receive that it has ended */
	u8 failed_recv_status;
	DECLARE_BITMAP(reported, SWROCE_REASON_MAX + 1);	/* since the last reset */
	struct swr_strict *strict;	/* or NULL */
	u32 failed_by;		/* the id of the first fault that has failed a request */
	atomic64_t struck;	/* by one at its peer: an event above the id, or 0 */

	struct list_head node;	/* in the engine's list */
	struct swr_entry entry;
	struct swr_engine *engine;
	struct ib_qp *ibqp;
	struct swr_rq own_rq;
	struct rcu_head rcu;

	/* The transport's. */
	void *rings;
	u64 conn[];
};

struct swr_qp_config {
	struct ib_qp *ibqp;
	struct swr_worker *worker;
	const void *pd;
	const void *domain;	/* of an XRC receive QP, in place of @pd, the CQs and receives */
	const bool *on_demand;
	enum swr_qp_type type;
	struct swr_send_limits limits;
	struct swr_ring sq;
	struct swr_ring rq;
	u32 max_recv_sge;
	struct swr_rq *srq;	/* in place of the two above */
	struct swr_cq *send_cq;
	struct swr_cq *recv_cq;
	struct swr_owner owner;
	u64 netns;
	bool xrc;
	bool gsi;
	bool strict;
};

static inline struct swr_conn *swr_qp_conn(struct swr_qp *qp)
{
	return (struct swr_conn *)qp->conn;
}

static inline struct swr_qp *swr_conn_qp(struct swr_conn *conn)
{
	return (void *)conn - offsetof(struct swr_qp, conn);
}

static inline const struct swr_settings *swr_qp_settings(const struct swr_qp *qp)
{
	return &qp->engine->port.settings;
}

static inline bool swr_qp_has_srq(const struct swr_qp *qp)
{
	return qp->rq != &qp->own_rq;
}

/* Under RCU. The QP may be dead. */
static inline struct swr_qp *swr_qp_find(struct swr_engine *engine, u32 qpn)
{
	struct swr_entry *entry;

	if (qpn == 1)
		return rcu_dereference(engine->gsi);
	entry = swr_table_find(&engine->qps, qpn);
	return entry ? container_of(entry, struct swr_qp, entry) : NULL;
}

/* The same, for whatever comes from a namespace: to that, the QPs of others do not exist. */
static inline struct swr_qp *swr_qp_find_in(struct swr_engine *engine, u32 qpn, u64 netns)
{
	struct swr_qp *qp = swr_qp_find(engine, qpn);

	return qp && (likely(qp->netns == netns) || qp->netns == SWR_ANY_NETNS) ? qp : NULL;
}

struct swr_qp *swr_qp_create(struct swr_engine *engine, const struct swr_qp_config *config);
void swr_qp_stop(struct swr_qp *qp);
void swr_qp_free(struct swr_qp *qp);
void swr_qps_release_routes(struct swr_engine *engine, u64 netns);

/* In a turn. */
void swr_qp_reset(struct swr_qp *qp);
void swr_qp_set_peer(struct swr_qp *qp, const struct swr_av *av, struct swr_peer **peer);

void swr_rq_break(struct swr_rq *rq, u32 fault);
int swr_rq_move(struct swr_rq *rq, const struct swr_ring *ring);

#endif

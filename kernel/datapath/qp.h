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
#include "transport/conn.h"

struct swr_sq {
	struct swr_ring ring;
	struct swr_send_limits limits;
	void *copies;		/* a struct swr_wqe for each entry of the ring */
	u32 copy_size;
	u32 retired;		/* these two count as the transport does */
	u32 fetched;
	bool dry;		/* this turn asked for more than was posted */
};

/* A QP's own receive queue, or a shared one. */
struct swr_rq {
	spinlock_t lock;	/* of a shared one: @ring and @limit */
	struct swr_ring ring;
	const void *pd;
	u32 max_sge;
	u32 limit;
	struct work_struct *limit_work;
};

/* A QP's leave to a peer on this host to read the buffers of its requests. */
struct swr_loan {
	spinlock_t lock;	/* held while the peer copies; inside either QP's lock */
	u32 number;		/* changes, under both locks, when the buffers are taken back */
};

struct swr_qp_stats {
	u64 tx_bytes;
	u64 rx_bytes;
	u64 resends;
	u64 cnps;
};

struct swr_qp {
	spinlock_t lock;	/* all that changes; taken with bottom halves off */
	bool dead;
	bool deferred;		/* the worker is due, and does the sending */
	bool overrun;		/* a CQ has refused a completion */
	u8 send_notify;		/* SWROCE_ARM_* that this turn's completions satisfy */
	u8 recv_notify;
	struct swr_turn turn;
	struct swr_conn conn;
	struct swr_sq sq;
	struct swr_rq *rq;
	struct swr_rqe *rqe;	/* the copy of the receive in hand */
	struct swr_cq *send_cq;
	struct swr_cq *recv_cq;
	struct swr_subject subject;
	struct swr_flow flow;
	struct swr_watch watch;
	struct swr_qp_stats stats;

	struct rb_root held[SWR_NR_SIDES];
	u32 held_bytes;
	struct mem_cgroup *memcg;	/* of its creator, who pays for them */
	struct swr_loan loan;
	struct llist_head inbox;	/* from a peer on this host; needs no lock to add to */

	struct swr_entry entry;
	struct swr_engine *engine;
	struct ib_qp *ibqp;
	const void *owner;	/* who may ring its doorbell; compared, never followed */
	struct swr_rq own_rq;

	u64 timer_at;		/* SWR_NEVER if the timer is off */
	struct hrtimer timer;
	struct work_struct work;
	unsigned long events;	/* enum swr_event, for the worker to deliver */
	struct rcu_head rcu;
};

struct swr_qp_config {
	struct ib_qp *ibqp;
	const void *owner;
	const void *pd;
	struct swr_send_limits limits;
	struct swr_ring sq;
	struct swr_ring rq;
	u32 max_recv_sge;
	struct swr_rq *srq;	/* in place of the two above */
	struct swr_cq *send_cq;
	struct swr_cq *recv_cq;
	bool gsi;
};

/* Under RCU. The QP may be dead. */
static inline struct swr_qp *swr_qp_find(struct swr_engine *engine, u32 qpn)
{
	struct swr_entry *entry;

	if (qpn == 1)
		return rcu_dereference(engine->gsi);
	entry = swr_table_find(&engine->qps, qpn);
	return entry ? container_of(entry, struct swr_qp, entry) : NULL;
}

struct swr_qp *swr_qp_create(struct swr_engine *engine, const struct swr_qp_config *config);
void swr_qp_destroy(struct swr_qp *qp);

/* Runs a turn now, or soon where the context forbids. Any context. */
void swr_qp_kick(struct swr_qp *qp);

/* The same for user space, which may be spared the next few. Fails if @qp is dead. */
bool swr_qp_doorbell(struct swr_qp *qp);

/* Runs a full turn now, even if the worker is due. Process context. */
void swr_qp_catch_up(struct swr_qp *qp);

/* Between these two the caller may change qp->conn's attributes and state. */
void swr_qp_lock(struct swr_qp *qp) __acquires(&qp->lock) __acquires(RCU);
void swr_qp_unlock(struct swr_qp *qp) __releases(&qp->lock) __releases(RCU);
void swr_qp_reset(struct swr_qp *qp);
void swr_qp_set_peer(struct swr_qp *qp, const struct swr_av *av);

int swr_rq_move(struct swr_rq *rq, const struct swr_ring *ring);

#endif

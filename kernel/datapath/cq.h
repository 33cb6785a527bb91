/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The producing end of a completion queue. */
#ifndef SWR_DATAPATH_CQ_H
#define SWR_DATAPATH_CQ_H

#include <rdma/ib_verbs.h>

#include "queue/ring.h"

/* What a kernel user's completion carries where user space sees reserved1. */
struct swr_cqe_extra {
	struct ib_qp *qp;	/* NULL once that QP is destroyed */
	u32 previous;		/* the index of its entry before this, so that it finds them all */
	u16 vlan;
};

static inline struct swr_cqe_extra *swr_cqe_extra(struct swroce_cqe *cqe)
{
	return (struct swr_cqe_extra *)cqe->reserved1;
}

struct swr_cq {
	spinlock_t lock;	/* @ring; taken with bottom halves off */
	struct swr_ring ring;
	bool kernel;
	bool timestamps;
	u32 fault;		/* the id of the injected one that has broken it, or 0 */
	int cpu;		/* where a kernel user's handler runs */
	struct ib_cq *ibcq;
	struct work_struct handler_work;
	struct work_struct overrun_work;
};

void swr_cq_init(struct swr_cq *cq, struct ib_cq *ibcq, const struct swr_ring *ring);
void swr_cq_stop(struct swr_cq *cq);
bool swr_cq_push(struct swr_cq *cq, struct swroce_cqe *cqe, u32 *index);
void swr_cq_break(struct swr_cq *cq, u32 fault);
bool swr_cq_has_entries(struct swr_cq *cq);
bool swr_cq_is_armed(struct swr_cq *cq);
void swr_cq_notify(struct swr_cq *cq, u32 arm_mask);
int swr_cq_move(struct swr_cq *cq, const struct swr_ring *ring, u32 most);

#endif

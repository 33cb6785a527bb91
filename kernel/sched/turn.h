/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A turn is one stretch of work on one QP by one CPU, under the QP's lock and
 * RCU, with bottom halves off. It batches the packets that it sends, the use
 * of the vector registers and the completion events.
 */
#ifndef SWR_SCHED_TURN_H
#define SWR_SCHED_TURN_H

#include "datapath/datapath.h"
#include "sched/budget.h"

void swr_turn_init(struct swr_qp *qp);
void swr_turn_stop(struct swr_qp *qp);

/* For one who has bottom halves off and is under RCU. */
void swr_turn_begin(struct swr_qp *qp, bool in_softirq) __acquires(&qp->lock);
void swr_turn_end(struct swr_qp *qp) __releases(&qp->lock);

/* Ends a turn in which nothing has happened that the QP would act on. */
static inline void swr_turn_leave(struct swr_qp *qp)
	__releases(&qp->lock)
{
	__this_cpu_write(swr_cpus.in_turn, false);
	spin_unlock(&qp->lock);
}

/* A turn in which the caller may change the QP's attributes and state. */
void swr_qp_lock(struct swr_qp *qp) __acquires(&qp->lock) __acquires(RCU);
void swr_qp_unlock(struct swr_qp *qp) __releases(&qp->lock) __releases(RCU);

/* Runs a turn now, or soon where the context forbids. Any context. */
void swr_qp_kick(struct swr_qp *qp);

/* Runs a full turn now, even if the QP is waiting for its worker. */
void swr_qp_catch_up(struct swr_qp *qp);

/* The worker's turn, of up to @packets for each side. */
void swr_qp_resume(struct swr_qp *qp, u32 packets);

#endif

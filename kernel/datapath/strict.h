/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The send queue of a strict QP: its work starts late, and is watched for what that shows. */
#ifndef SWR_DATAPATH_STRICT_H
#define SWR_DATAPATH_STRICT_H

#include "datapath/qp.h"

/* Requests are counted as sq.fetched is: @released <= @due <= @seen. */
struct swr_strict {
	u32 released;		/* the first that may not start */
	u32 due;		/* the same, once the ticks have passed */
	u32 seen;
	u32 rung;		/* what had been posted at the last doorbell */
	u32 reported;		/* the ring's index after the latest that had a completion */
	u32 fenced;		/* the latest that was seen to have a fence */
	u32 ticks;
	u32 digests[];		/* of what each was to send when it was seen, or 0 */
};

bool swr_strict_init(struct swr_qp *qp);

/* Under the QP's lock. */
void swr_strict_doorbell(struct swr_qp *qp);
bool swr_strict_end_turn(struct swr_qp *qp);
bool swr_strict_holds(struct swr_qp *qp);
void swr_strict_check(struct swr_qp *qp, const struct swr_wqe *wqe);
void swr_strict_complete(struct swr_qp *qp, struct swroce_cqe *cqe);
void swr_strict_poison(struct swroce_cqe *cqe);
void swr_strict_abandon(struct swr_qp *qp);
void swr_strict_reset(struct swr_qp *qp);

#endif

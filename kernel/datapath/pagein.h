/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Bringing in the pages of on-demand regions that a QP has found absent. */
#ifndef SWR_DATAPATH_PAGEIN_H
#define SWR_DATAPATH_PAGEIN_H

#include "datapath/qp.h"

/* Under the QP's lock. */
enum swr_outcome swr_access_failed(struct swr_qp *qp, const struct swr_span *span, u32 psn,
				   enum swr_outcome outcome);
bool swr_results_have_pages(struct swr_qp *qp, struct swr_burst *burst);
void swr_pagein_resume(struct swr_qp *qp);
void swr_pageins_forget(struct swr_qp *qp);

/* The same for the source of a burst, whose packet number @i it was. */
static inline void swr_burst_failed(struct swr_qp *qp, struct swr_burst *burst, u32 i,
				    enum swr_outcome outcome)
{
	outcome = swr_access_failed(qp, &burst->source, burst->psn + burst->first + i, outcome);
	burst->status = outcome == SWR_ABSENT ? SWR_BURST_ABSENT : SWROCE_WC_LOC_PROT_ERR;
}

#endif

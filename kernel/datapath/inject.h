/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Where injected faults meet a QP. admin/faults.c decides whether one is due. */
#ifndef SWR_DATAPATH_INJECT_H
#define SWR_DATAPATH_INJECT_H

#include "datapath/qp.h"

/* In a turn of a QP that watches for them. swr_inject_packet() is in datapath.h. */
void swr_inject_request(struct swr_qp *qp, struct swr_wqe *wqe);
void swr_inject_receive(struct swr_qp *qp);
void swr_inject_at_peer(struct swr_qp *qp, enum swroce_wc_status status);

/* Under the QP's lock. */
void swr_inject_watch(struct swr_qp *qp);

/* Sleeps. */
void swr_inject_sweep(struct swr_engine *engine, u32 fatal, u32 at_once);

#endif

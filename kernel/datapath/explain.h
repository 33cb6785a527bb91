/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* From what has happened to a QP, to an incident. Whatever takes a QP is for its turn. */
#ifndef SWR_DATAPATH_EXPLAIN_H
#define SWR_DATAPATH_EXPLAIN_H

#include "datapath/datapath.h"

struct swr_miss;

/* explain_key.c: these set the QP's cause. No cursor may be open. */
void swr_blame_span(struct swr_qp *qp, const struct swr_span *span, enum swr_outcome outcome);
void swr_blame_miss(struct swr_qp *qp, const struct swr_miss *miss);
void swr_blame_local_op(struct swr_qp *qp, const struct swroce_send_wqe *wr);
void swr_blame_invalidate(struct swr_qp *qp, u32 key);

/* explain_path.c */
struct swr_engine *swr_engine_of_peer(struct swr_qp *qp);
void swr_explain_further(struct swr_qp *qp, struct swr_incident *incident);

/* explain.c */
enum swroce_reason swr_report_request(struct swr_qp *qp, const struct swr_wqe *wqe,
				      const struct swr_cause *cause);
void swr_report_qp(struct swr_qp *qp, const struct swr_cause *cause);
void swr_qp_doom(struct swr_qp *qp, enum swr_event event, const struct swr_cause *cause);
void swr_report_wrong_source(struct swr_qp *qp, const struct swr_pkt *pkt,
			     const struct in6_addr *from);
void swr_report_stray(struct swr_engine *engine, const struct swr_pkt *pkt,
		      const struct in6_addr *from);

static inline u32 swr_dest_qpn_of(struct swr_qp *peer)
{
	/* No CPU holds two QPs' locks. One that is just being changed gives a wrong guess. */
	return data_race(swr_conn_attr(swr_qp_conn(peer))->dest_qpn);
}

static inline struct swr_cause swr_no_such_qp(const struct swr_engine *engine, u32 qpn)
{
	return swr_table_had(&engine->qps, qpn) ? SWR_CAUSE(DESTROYED_QP, .value = qpn) :
						  SWR_CAUSE(UNKNOWN_QP, .value = qpn);
}

static inline struct swr_cause swr_injected(u32 fault)
{
	return SWR_CAUSE(INJECTED, .value = fault);
}

#endif

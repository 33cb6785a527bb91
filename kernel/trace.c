// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "datapath/qp.h"
#include "transport/burst.h"

/* Only a live QP has events, so its verbs object is there. */
static inline u32 device_of(struct swr_conn *conn)
{
	return swr_conn_qp(conn)->ibqp->device->index;
}

static inline struct swr_conn_info info_of(const struct swr_conn *conn)
{
	struct swr_conn_info info;

	swr_conn_query(conn, &info);
	return info;
}

static inline u8 first_opcode(const struct swr_burst *burst)
{
	struct swr_burst copy = *burst;

	swr_burst_select(&copy, 0);
	return copy.pkt.opcode;
}

#define CREATE_TRACE_POINTS
#include "trace.h"

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A packet as the transport is given it, and where its payload is. */
#ifndef SWR_DATAPATH_INCOMING_H
#define SWR_DATAPATH_INCOMING_H

#include "datapath/datapath.h"

/* A payload that needs no check: from an out-of-order queue, or in its sender's memory. */
struct swr_origin {
	struct swr_span span;
	struct swr_table *keys;
	struct swr_subject who;
	struct swr_generation *generation;	/* if set, it must still have this number */
	u32 generation_number;
};

struct swr_incoming {
	struct swr_pkt pkt;
	struct swr_rx *rx;		/* if NULL, @origin has the payload */
	union {
		struct {
			const u8 *header;
			u8 spare[SWR_MAX_HEADER_LEN];
		};
		struct swr_origin origin;
	};
};

static inline const struct swr_incoming *swr_incoming(const struct swr_pkt *pkt)
{
	return container_of(pkt, struct swr_incoming, pkt);
}

static inline struct swr_reader swr_payload(const struct swr_incoming *in)
{
	return (struct swr_reader){ in->rx->at.piece, in->rx->at.offset + in->pkt.op.header_len };
}

/* Whether @qp takes packets with these addresses. @ifindex is 0 if they never left the host. */
static inline bool swr_qp_accepts(struct swr_qp *qp, const struct in6_addr *from,
				  const struct in6_addr *to, bool v1, int ifindex)
{
	const struct swr_av *av = &qp->flow.route.av;

	if (qp->dead)
		return false;
	if (ipv6_addr_equal(from, &av->dst) && ipv6_addr_equal(to, &av->src) && v1 == av->v1 &&
	    (!ifindex || ifindex == av->ifindex))
		return true;
	/* Before RTR it has no peer, and the transport counts the packet under its state. */
	return qp->type == SWR_QP_UD || swr_conn_state(swr_qp_conn(qp)) < SWR_STATE_RTR;
}

bool swr_incoming_verify(const struct swr_incoming *in);
void swr_place_middles(struct swr_qp *qp, struct swr_rx *rx, const struct swr_middles *middles);

#endif

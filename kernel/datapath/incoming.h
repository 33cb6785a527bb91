/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A packet as the transport is given it, and where its payload is. */
#ifndef SWR_DATAPATH_INCOMING_H
#define SWR_DATAPATH_INCOMING_H

#include "datapath/datapath.h"
#include "mem/cursor.h"

/* A payload that needs no check: from an out-of-order queue, or in its sender's memory. */
struct swr_origin {
	struct swr_span span;
	struct swr_table *keys;
	struct swr_subject who;
	struct swr_generation *generation;	/* if set, it must still have this number */
	u32 generation_number;
	u8 network;				/* these two of a parked datagram */
	const u8 *grh;
};

struct swr_incoming {
	struct swr_pkt pkt;
	struct swr_rx *rx;		/* if NULL, @origin has the payload */
	union {
		struct {
			const u8 *header;
			bool whole;	/* all of the packet follows @header */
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

/* Where payloads go, one after another. */
struct swr_target {
	struct swr_subject who;
	struct swr_cursor cursor;
};

static __always_inline void swr_target_open(struct swr_target *target, struct swr_qp *qp,
					    const struct swr_span *span, u32 length)
{
	target->who = (struct swr_subject){ span->pd ?: qp->subject.pd, qp->subject.qpn };
	swr_cursor_open(&target->cursor, &qp->engine->keys, &target->who, span, length);
}

static inline enum swr_isa swr_use_simd(void)
{
	return swr_simd_use(this_cpu_ptr(&swr_cpus.simd));
}

/* Whether @qp takes packets with these addresses. @ifindex is 0 if they never left the host. */
static inline bool swr_qp_accepts(struct swr_qp *qp, u64 netns, const struct in6_addr *from,
				  const struct in6_addr *to, bool v1, int ifindex)
{
	const struct swr_av *av = &qp->flow.route.av;

	if (qp->dead)
		return false;
	if (ipv6_addr_equal(from, &av->dst) && ipv6_addr_equal(to, &av->src) && v1 == av->v1 &&
	    netns == av->netns && (!ifindex || ifindex == av->ifindex))
		return true;
	/* Before RTR it has no peer, and the transport counts the packet under its state. */
	return qp->type == SWR_QP_UD || swr_conn_state(swr_qp_conn(qp)) < SWR_STATE_RTR;
}

bool swr_incoming_verify(const struct swr_incoming *in);
bool swr_take_middles(struct swr_qp *qp, const struct swr_incoming *in, bool *quiet);

#endif

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* From a received batch to its QPs. */
#include "datapath/incoming.h"
#include "datapath/mcast.h"
#include "sched/turn.h"

static void drop(const struct swr_incoming *in, enum swr_counter reason)
{
	swr_port_count(in->rx->to->port, swr_incoming_verify(in) ? reason : SWR_CNT_RX_ICRC, 1);
}

/* All packets of a batch have the same addresses, so this holds for a turn. */
static __always_inline bool is_source_ok(struct swr_qp *qp, const struct swr_rx *rx)
{
	return swr_qp_accepts(qp, &rx->from, &rx->to->gid, rx->to->v1,
			      rx->looped ? 0 : rx->to->ifindex);
}

static __always_inline void feed(struct swr_qp *qp, const struct swr_incoming *in, bool source_ok)
{
	if (unlikely(!source_ok)) {
		drop(in, qp->dead ? SWR_CNT_RX_UNKNOWN_QP : SWR_CNT_RX_BAD_SOURCE);
		return;
	}
	swr_qp_count_received(qp, in->pkt.len);
	swr_conn_receive(swr_qp_conn(qp), &qp->turn, &in->pkt);
}

/* Parses the current packet, or failing that the next that is well formed. */
static __always_inline bool parse(struct swr_incoming *in)
{
	struct swr_rx *rx = in->rx;

	do {
		swr_port_count(rx->to->port, SWR_CNT_RX_PACKETS, 1);
		if (likely(rx->size)) {
			in->header = swr_reader_peek(&rx->at,
						     min_t(u32, rx->size, SWR_MAX_HEADER_LEN),
						     in->spare);
			if (likely(swr_pkt_parse(&in->pkt, in->header, rx->size)))
				return true;
		}
		swr_port_count(rx->to->port, SWR_CNT_RX_MALFORMED, 1);
	} while (swr_rx_next(rx));
	return false;
}

static __always_inline bool parse_next(struct swr_incoming *in)
{
	return swr_rx_next(in->rx) && parse(in);
}

static void feed_group(struct swr_engine *engine, const struct swr_incoming *in)
{
	struct swr_group *group = swr_group_find(engine, &in->rx->to->gid);
	struct swr_member *member;

	if (!group || in->pkt.qpn != SWR_QPN_MULTICAST) {
		drop(in, SWR_CNT_RX_UNKNOWN_QP);
		return;
	}
	list_for_each_entry_rcu(member, &group->members, node) {
		swr_turn_begin(member->qp, true);
		feed(member->qp, in, is_source_ok(member->qp, in->rx));
		swr_turn_end(member->qp);
	}
}

/* A batch that is marked CE goes the long way, where each mark is counted. */
static void feed_middles(struct swr_qp *qp, const struct swr_incoming *in)
{
	struct swr_middles middles __uninitialized;

	if (!in->rx->congested && swr_conn_expect_middles(swr_qp_conn(qp), &in->pkt, &middles))
		swr_place_middles(qp, in->rx, &middles);
}

/* All consecutive packets for one QP make one turn, and so get one ACK. */
static bool feed_qp(struct swr_engine *engine, struct swr_incoming *in)
{
	u32 qpn = in->pkt.qpn;
	struct swr_qp *qp = swr_qp_find(engine, qpn);
	bool source_ok, more;

	if (unlikely(!qp)) {
		drop(in, SWR_CNT_RX_UNKNOWN_QP);
		return parse_next(in);
	}

	swr_turn_begin(qp, true);
	source_ok = is_source_ok(qp, in->rx);
	do {
		feed(qp, in, source_ok);
		if (in->rx->left > in->rx->size && !(in->pkt.op.flags & SWR_LAST) && source_ok)
			feed_middles(qp, in);
		more = parse_next(in);
	} while (more && in->pkt.qpn == qpn);
	swr_turn_end(qp);
	return more;
}

void swr_rx_deliver(struct swr_rx *rx)
{
	struct swr_engine *engine = container_of(rx->to->port, struct swr_engine, port);
	struct swr_incoming in __uninitialized;
	bool more;

	in.rx = rx;
	in.pkt.congested = rx->congested;
	more = parse(&in);
	swr_port_count(rx->to->port, SWR_CNT_RX_BATCHES, 1);
	__this_cpu_write(swr_cpus.rx, rx);
	if (unlikely(swr_gid_is_multicast(&rx->to->gid)))
		for (; more; more = parse_next(&in))
			feed_group(engine, &in);
	while (more)
		more = feed_qp(engine, &in);
	swr_simd_end(this_cpu_ptr(&swr_cpus.simd));
}

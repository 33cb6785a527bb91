// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* From a received batch to its QPs. */
#include "datapath/explain.h"
#include "datapath/incoming.h"
#include "datapath/mcast.h"
#include "sched/turn.h"

/* The packet is for no QP, or comes from another than the peer of @qp. */
static noinline void drop(const struct swr_incoming *in, struct swr_qp *qp)
{
	struct swr_port *port = in->rx->to->port;

	if (!swr_incoming_verify(in)) {
		swr_port_count(port, SWR_CNT_RX_ICRC, 1);
	} else if (qp && !qp->dead) {
		swr_port_count(port, SWR_CNT_RX_BAD_SOURCE, 1);
		swr_report_wrong_source(qp, &in->pkt, &in->rx->from);
	} else {
		swr_port_count(port, SWR_CNT_RX_UNKNOWN_QP, 1);
		swr_report_stray(swr_port_engine(port), &in->pkt, &in->rx->from);
	}
}

/* All packets of a batch have the same addresses, so this holds for a turn. */
static __always_inline bool is_source_ok(struct swr_qp *qp, const struct swr_rx *rx)
{
	return swr_qp_accepts(qp, rx->to->netns, &rx->from, &rx->to->gid, rx->to->v1,
			      rx->looped ? 0 : rx->to->ifindex);
}

static __always_inline void find_header(struct swr_incoming *in)
{
	struct swr_rx *rx = in->rx;

	in->header = swr_reader_whole(&rx->at, rx->size);
	in->whole = in->header;
	if (unlikely(!in->whole))
		in->header = swr_reader_peek(&rx->at, min_t(u32, rx->size, SWR_MAX_HEADER_LEN),
					     in->spare);
}

/* Finds the headers of the current packet, or failing that of the next that has a BTH. */
static __always_inline bool peek(struct swr_incoming *in)
{
	struct swr_rx *rx = in->rx;

	do {
		swr_port_count(rx->to->port, SWR_CNT_RX_PACKETS, 1);
		if (likely(rx->size >= SWR_BTH_LEN)) {
			find_header(in);
			return true;
		}
		swr_port_count(rx->to->port, SWR_CNT_RX_MALFORMED, 1);
	} while (swr_rx_next(rx));
	return false;
}

static __always_inline bool peek_next(struct swr_incoming *in)
{
	return swr_rx_next(in->rx) && peek(in);
}

static __always_inline bool parse(struct swr_incoming *in)
{
	if (likely(swr_pkt_parse(&in->pkt, in->header, in->rx->size)))
		return true;
	swr_port_count(in->rx->to->port, SWR_CNT_RX_MALFORMED, 1);
	return false;
}

static __always_inline void feed(struct swr_qp *qp, const struct swr_incoming *in, bool source_ok)
{
	if (unlikely(!source_ok)) {
		drop(in, qp);
		return;
	}
	swr_qp_count_received(qp, in->pkt.len);
	swr_conn_receive(swr_qp_conn(qp), &qp->turn, &in->pkt);
}

static noinline void feed_groups(struct swr_engine *engine, struct swr_incoming *in)
{
	struct swr_group *group = swr_group_find(engine, in->rx->to->netns, &in->rx->to->gid);
	struct swr_member *member;

	do {
		swr_port_count(&engine->port, SWR_CNT_RX_MULTICAST, 1);
		if (!parse(in))
			continue;
		if (!group || in->pkt.qpn != SWR_QPN_MULTICAST) {
			drop(in, NULL);
			continue;
		}
		list_for_each_entry_rcu(member, &group->members, node) {
			swr_turn_begin(member->qp, true);
			feed(member->qp, in, is_source_ok(member->qp, in->rx));
			swr_turn_end(member->qp);
		}
	} while (peek_next(in));
}

/* A batch that is marked CE goes the long way, where each mark is counted. */
static __always_inline bool may_be_middle(const struct swr_incoming *in)
{
	return swr_opcode_is_middle(in->header[0]) && in->whole && !in->rx->congested;
}

/* All consecutive packets for one QP make one turn, and so get one ACK. */
static bool feed_qp(struct swr_engine *engine, struct swr_incoming *in)
{
	u32 qpn = swr_bth_qpn(in->header);
	struct swr_qp *qp = swr_qp_find_in(engine, qpn, in->rx->to->netns);
	bool source_ok, more, quiet = true;

	if (unlikely(!qp)) {
		if (parse(in))
			drop(in, NULL);
		return peek_next(in);
	}

	swr_turn_begin(qp, true);
	source_ok = is_source_ok(qp, in->rx);
	do {
		if (!(may_be_middle(in) && source_ok && swr_take_middles(qp, in, &quiet)) &&
		    parse(in)) {
			feed(qp, in, source_ok);
			quiet = false;
		}
		more = peek_next(in);
	} while (more && swr_bth_qpn(in->header) == qpn);

	if (quiet)
		swr_turn_leave(qp);
	else
		swr_turn_end(qp);
	return more;
}

/* For the device of rx->to. */
void swr_receive_batch(struct swr_rx *rx)
{
	struct swr_engine *engine = swr_port_engine(rx->to->port);
	struct swr_incoming in __uninitialized;

	if (unlikely(swr_port_is_down(&engine->port)))
		return;

	in.rx = rx;
	in.pkt.congested = rx->congested;
	swr_port_count(rx->to->port, SWR_CNT_RX_BATCHES, 1);
	swr_port_count(rx->to->port, SWR_CNT_RX_OCTETS, rx->size + rx->left);
	__this_cpu_write(swr_cpus.rx, rx);
	if (unlikely(!peek(&in)))
		return;

	if (unlikely(swr_gid_is_multicast(&rx->to->gid)))
		feed_groups(engine, &in);
	else
		while (feed_qp(engine, &in))
			;
	swr_simd_end(this_cpu_ptr(&swr_cpus.simd));
}

void swr_rx_deliver(struct swr_rx *rx)
{
	if (unlikely(READ_ONCE(rx->to->has_twin)))
		swr_twins_receive(rx);
	else
		swr_receive_batch(rx);
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * RC between two QPs of one namespace, with one copy and no packets.
 *
 * No CPU holds two QPs' locks, so the sender leaves a descriptor for each burst
 * in its peer's inbox and takes the peer's turn after its own. The transport
 * sees the same packets as ever, with their payload still in the sender's
 * memory. No descriptor outlives the RCU section of the CPU that left it.
 */
#include <linux/slab.h>

#include "datapath/explain.h"
#include "datapath/incoming.h"
#include "datapath/pagein.h"

/* Bytes to copy in one go. Whoever wants to change either region spins meanwhile. */
#define MAX_COPY 65536U

struct loopback_desc {
	struct llist_node node;
	struct swr_burst burst;
	struct swr_origin origin;
	u32 octets;
	u64 netns;
	struct in6_addr from;
	struct in6_addr to;
	struct swroce_sge sge[];	/* or the inline bytes */
};

/* The peer, if packets to it would only go round through lo, and neither end needs packets. */
struct swr_qp *swr_loopback_peer(struct swr_qp *qp)
{
	const struct swr_address *address = swr_route_local_address(&qp->flow.route);
	u32 qpn = swr_conn_attr(swr_qp_conn(qp))->dest_qpn;
	struct swr_engine *engine;
	struct swr_qp *peer;

	if (!address || !swr_setting(swr_qp_settings(qp), direct))
		return NULL;
	engine = swr_engine_at(address, qpn);
	if (!swr_setting(&engine->port.settings, direct))
		return NULL;

	peer = swr_qp_find_in(engine, qpn, address->netns);
	if (peer && ((qp->watch | READ_ONCE(peer->watch)) & (SWR_WATCH_PACKETS | SWR_WATCH_STRICT)))
		return NULL;
	return peer;
}

/* How many of the burst's packets have their bytes. If not all, it sets the status. */
static u32 granted_packets(struct swr_qp *qp, struct swr_burst *burst)
{
	u32 bytes = swr_burst_bytes(burst), done;
	struct swr_cursor cursor __uninitialized;

	swr_cursor_open(&cursor, &qp->engine->keys, &qp->subject, &burst->source, bytes);
	done = swr_cursor_skip(&cursor, bytes);
	swr_cursor_close(&cursor);
	if (unlikely(done != bytes))
		swr_burst_failed(qp, burst, done >> burst->mtu_shift, cursor.fault);
	return done == bytes ? burst->count : done >> burst->mtu_shift;
}

static u32 packet_size(struct swr_burst *burst, u32 i)
{
	swr_burst_select(burst, i);
	return swr_pkt_size(&burst->pkt);
}

/* What the packets would measure from the BTH to the ICRC. Only the first and last differ. */
static u32 octets_of(struct swr_burst *burst)
{
	u32 octets = packet_size(burst, 0);

	if (burst->count > 1)
		octets += packet_size(burst, burst->count - 1);
	if (burst->count > 2)
		octets += (burst->count - 2) * packet_size(burst, 1);
	return octets;
}

static struct loopback_desc *pack(struct swr_qp *qp, const struct swr_burst *burst, u32 count)
{
	const struct swr_span *source = &burst->source;
	size_t tail = source->sge ? source->count * sizeof(*source->sge) : burst->length;
	struct loopback_desc *desc = kmalloc(sizeof(*desc) + tail, GFP_ATOMIC | __GFP_NOWARN);

	if (!desc)
		return NULL;

	desc->burst = *burst;
	desc->burst.count = count;
	desc->burst.wqe = NULL;
	desc->octets = octets_of(&desc->burst);
	desc->origin = (struct swr_origin){
		.span = *source,
		.keys = &qp->engine->keys,
		.who = qp->subject,
		.generation = burst->wqe ? &qp->generation : NULL,
		.generation_number = qp->generation.number,
	};
	desc->netns = qp->flow.route.av.netns;
	desc->from = qp->flow.route.av.src;
	desc->to = qp->flow.route.av.dst;
	if (source->sge) {
		memcpy(desc->sge, source->sge, tail);
		desc->origin.span.sge = desc->sge;
	} else if (tail) {
		memcpy(desc->sge, source->bytes, tail);
		desc->origin.span.bytes = (const u8 *)desc->sge;
	}
	return desc;
}

/* As swr_host_send(). The caller must take a turn on @peer before its RCU section ends. */
u32 swr_loopback_send(struct swr_qp *qp, struct swr_qp *peer, struct swr_burst *burst)
{
	u32 count = granted_packets(qp, burst);
	struct loopback_desc *desc = NULL;

	if (count && likely(!swr_port_is_down(&qp->engine->port)))
		desc = pack(qp, burst, count);
	if (desc) {
		swr_port_count(&qp->engine->port, SWR_CNT_TX_OCTETS, desc->octets);
		llist_add(&desc->node, &peer->inbox);
	}

	swr_port_count(&qp->engine->port, desc ? SWR_CNT_TX_PACKETS : SWR_CNT_TX_DROPPED, count);
	swr_qp_count_sent(qp, swr_burst_head_bytes(burst, count));
	return count;
}

/* A request is ending without its ACK. Its descriptors that are under way count as lost. */
void swr_loopback_invalidate(struct swr_qp *qp)
{
	lockdep_assert_held(&qp->lock);

	spin_lock(&qp->generation.lock);
	qp->generation.number++;
	spin_unlock(&qp->generation.lock);
}

/*
 * Places the middle packets from number @i on as one payload, if the transport
 * expects them. Returns how many that were.
 */
static u32 unpack_middles(struct swr_qp *qp, struct swr_incoming *in, struct swr_burst *burst,
			  u32 i)
{
	struct swr_conn *conn = swr_qp_conn(qp);
	u32 end = swr_burst_middles_end(burst);
	struct swr_middles middles;
	bool ack_req = false;

	if (i >= end)
		return 0;
	swr_burst_select(burst, i);
	if (!swr_conn_expect_middles(conn, burst->pkt.opcode, &middles) ||
	    burst->pkt.opcode != middles.opcode || burst->mtu_shift != middles.mtu_shift ||
	    swr_psn_diff(burst->pkt.psn, middles.psn) ||
	    ((burst->pkt.op.flags & SWR_HAS_XRCETH) && burst->pkt.srqn != middles.srqn))
		return 0;

	middles.packets = min3(middles.packets, end - i, MAX_COPY >> middles.mtu_shift);
	in->pkt = burst->pkt;
	in->pkt.len = middles.packets << middles.mtu_shift;
	if (swr_host_place(conn, &in->pkt, &middles.to, false) != SWR_DONE)
		return 0;

	in->origin.span.offset += in->pkt.len;
	for (end = i + middles.packets; i < end; i++)
		ack_req |= swr_burst_asks(burst, i);
	swr_conn_received_middles(conn, &qp->turn, &middles, middles.packets, ack_req);
	return middles.packets;
}

static void unpack(struct swr_qp *qp, struct loopback_desc *desc)
{
	struct swr_burst *burst = &desc->burst;
	struct swr_incoming in = { .origin = desc->origin };
	u32 i;

	swr_port_count(&qp->engine->port, SWR_CNT_RX_PACKETS, burst->count);
	swr_port_count(&qp->engine->port, SWR_CNT_RX_OCTETS, desc->octets);
	if (unlikely(!swr_qp_accepts(qp, desc->netns, &desc->from, &desc->to, false, 0))) {
		swr_port_count(&qp->engine->port,
			       qp->dead ? SWR_CNT_RX_UNKNOWN_QP : SWR_CNT_RX_BAD_SOURCE,
			       burst->count);
		swr_burst_select(burst, 0);
		if (!qp->dead)
			swr_report_wrong_source(qp, &burst->pkt, &desc->from);
		return;
	}

	swr_qp_count_received(qp, swr_burst_bytes(burst));
	burst->pkt.congested = false;
	for (i = 0; i < burst->count; i += 1 + unpack_middles(qp, &in, burst, i + 1)) {
		swr_burst_select(burst, i);
		in.pkt = burst->pkt;
		swr_conn_receive(swr_qp_conn(qp), &qp->turn, &in.pkt);
		in.origin.span.offset += in.pkt.len;
	}
}

/* In a turn, also of a dead QP. */
void swr_loopback_receive(struct swr_qp *qp)
{
	struct llist_node *all = llist_reverse_order(llist_del_all(&qp->inbox));
	struct loopback_desc *desc, *next;

	llist_for_each_entry_safe(desc, next, all, node) {
		if (likely(!swr_port_is_down(&qp->engine->port)))
			unpack(qp, desc);
		kfree(desc);
	}
	swr_simd_end(this_cpu_ptr(&swr_cpus.simd));
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* From a burst to packets in a batch, with one pass over the payload. */
#include "datapath/explain.h"
#include "datapath/pagein.h"
#include "mem/cursor.h"
#include "trace.h"

static const struct swr_ah *find_ah(struct swr_qp *qp, u64 handle)
{
	struct swr_entry *entry;
	struct swr_ah *ah;

	if (qp->sq.limits.kernel)
		return (const struct swr_ah *)(uintptr_t)handle;

	entry = handle <= U32_MAX ? swr_table_find(&qp->engine->ahs, handle) : NULL;
	if (!entry)
		return NULL;
	ah = container_of(entry, struct swr_ah, entry);
	return ah->pd == qp->subject.pd ? ah : NULL;
}

/* A UD QP keeps the route to its latest destination. */
static noinline_for_stack bool address_datagram(struct swr_qp *qp, struct swr_burst *burst)
{
	const struct swr_ah *ah = find_ah(qp, burst->wqe->wr.ud.ah);
	struct swr_flow *flow = &qp->flow;
	struct swr_av av;

	if (unlikely(!ah)) {
		swr_host_blame(swr_qp_conn(qp), SWROCE_REASON_BAD_ADDRESS_HANDLE, 0, 0);
		burst->status = SWROCE_WC_LOC_QP_OP_ERR;
		return false;
	}
	if (unlikely(burst->length > swr_port_mtu(flow->port))) {
		swr_host_blame(swr_qp_conn(qp), SWROCE_REASON_DATAGRAM_TOO_LONG, burst->length,
			       swr_port_mtu(flow->port));
		burst->status = SWROCE_WC_LOC_LEN_ERR;
		return false;
	}

	av = ah->av;
	av.src_port = rdma_get_udp_sport(av.flow_label, qp->subject.qpn, qp->subject.qpn);
	if (!memcmp(&av, &flow->route.av, sizeof(av)))
		return true;

	swr_transmit_flush(qp);
	if (flow->requeued.page)
		return false;
	swr_route_set(&flow->route, &av);
	swr_route_refresh(&flow->route);
	return swr_share_follow_route(qp);
}

static __always_inline struct swr_stretch from_source(u8 *to, const u8 *from, u32 length,
						      const struct swr_cursor *source)
{
	return (struct swr_stretch){ to, from, length, from, source->ahead };
}

/* Writes @length bytes of payload at @to, and after them the pad and the ICRC. */
static __always_inline bool write_payload(struct swr_crc *crc, enum swr_isa isa, u8 *to, u32 length,
					  struct swr_cursor *source)
{
	u32 pad = -length & 3, value, n;

	for (; length; length -= n, to += n) {
		const u8 *from;

		n = length;
		from = swr_cursor_next(source, &n);
		if (unlikely(!from))
			return false;
		swr_crc_add(SWR_CRC_GATHER, isa, crc, from_source(to, from, n, source));
	}

	value = swr_crc_value(isa, crc);
	if (pad) {
		put_unaligned_le32(0, to);
		value = crc32_le(value, to, pad);
	}
	put_unaligned_le32(~value, to + pad);
	return true;
}

/* The packet's headers are written. Adds the payload and the ICRC, and commits it. */
static __always_inline bool finish_packet(struct swr_cpu *cpu, struct swr_qp *qp, u32 header_len,
					  u32 size, u32 length, struct swr_cursor *source)
{
	struct swr_icrc_prefix *prefix = &qp->flow.route.prefix;
	u8 *to = swr_tx_packet(&cpu->tx);
	struct swr_crc crc __uninitialized;

	swr_icrc_prefix_fill(prefix, to, header_len, size, swr_tx_ip_id(&cpu->tx));
	crc = swr_icrc_begin(prefix);
	if (!write_payload(&crc, swr_simd_use(&cpu->simd), to + header_len, length, source))
		return false;
	swr_tx_commit(&cpu->tx, size, 1);
	return true;
}

static __always_inline bool write_packet(struct swr_cpu *cpu, struct swr_qp *qp,
					 const struct swr_pkt *pkt, u32 size, u32 length,
					 struct swr_cursor *source)
{
	swr_pkt_build(pkt, swr_tx_packet(&cpu->tx));
	return finish_packet(cpu, qp, pkt->op.header_len, size, length, source);
}

static noinline bool write_pieces(u32 value, enum swr_isa isa, u8 *to, u32 length,
				  struct swr_cursor *source)
{
	return write_payload(&(struct swr_crc){ value }, isa, to, length, source);
}

/*
 * Follows the middle packet that has just been written with @count more, of which
 * those ask for an ACK that have all bits of @ack_mask. Returns how many are left.
 */
static __always_inline u32 write_middles(struct swr_cpu *cpu, const struct swr_icrc_prefix *prefix,
					 u32 count, u32 mtu, u32 ack_mask,
					 struct swr_cursor *source, bool xrc)
{
	enum swr_isa isa = cpu->simd.isa;
	struct swr_icrc_series series = swr_icrc_series(isa, prefix, xrc);
	u32 size = swr_middle_len(xrc) + mtu + SWR_ICRC_LEN;
	u8 *to = swr_tx_packet(&cpu->tx);
	const u8 *first = to - size;
	struct swr_crc crc = {};

	for (; count; count--, to += size) {
		u8 *payload = to + swr_middle_len(xrc);
		bool asks;

		swr_icrc_series_step(&series, xrc);
		asks = !(~series.psn & ack_mask);
		crc.value = series.value ^ (unlikely(asks) ? swr_icrc_flips[xrc].ack_req : 0);
		swr_middle_follow(to, first, series.psn, asks, xrc);

		if (likely(swr_cursor_has(source, mtu))) {
			const u8 *from = swr_cursor_take(source, mtu);
			u32 value = swr_crc_end_with(SWR_CRC_GATHER, isa, &crc,
						     from_source(payload, from, mtu, source));

			put_unaligned_le32(~value, payload + mtu);
		} else if (!write_pieces(crc.value, isa, payload, mtu, source)) {
			break;
		}
	}
	return count;
}

static noinline u32 write_rc_middles(struct swr_cpu *cpu, const struct swr_icrc_prefix *prefix,
				     u32 count, u32 mtu, u32 ack_mask, struct swr_cursor *source)
{
	return write_middles(cpu, prefix, count, mtu, ack_mask, source, false);
}

static noinline u32 write_xrc_middles(struct swr_cpu *cpu, const struct swr_icrc_prefix *prefix,
				      u32 count, u32 mtu, u32 ack_mask, struct swr_cursor *source)
{
	return write_middles(cpu, prefix, count, mtu, ack_mask, source, true);
}

/* Adds what middle packets fit, from the burst's number @i on. Returns the next number. */
static u32 add_middles(struct swr_cpu *cpu, struct swr_qp *qp, struct swr_burst *burst, u32 i,
		       u32 size, struct swr_cursor *source)
{
	const struct swr_icrc_prefix *prefix = &qp->flow.route.prefix;
	u32 end = swr_burst_middles_end(burst), count, left, mask;

	if (i >= end || !swr_tx_fits(&cpu->tx, size))
		return i;

	/* They are as long as all before them: a shorter one would have ended the batch. */
	count = min(end - i, (cpu->tx.limit - cpu->tx.batch.length) / size);
	/* No PSN has all bits, as the series counts on from 24 of them. */
	mask = burst->ack_mask ?: ~0U;
	if (unlikely(burst->pkt.op.flags & SWR_HAS_XRCETH))
		left = write_xrc_middles(cpu, prefix, count, burst->pkt.len, mask, source);
	else
		left = write_rc_middles(cpu, prefix, count, burst->pkt.len, mask, source);
	if (unlikely(left))
		burst->status = SWROCE_WC_LOC_PROT_ERR;
	swr_tx_commit(&cpu->tx, size, count - left);
	return i + count - left;
}

/* For @packets of @burst, of that @size. If it fails, the flow will try again. */
static __always_inline bool make_room(struct swr_cpu *cpu, struct swr_qp *qp,
				      const struct swr_burst *burst, u32 size, u32 packets)
{
	if (swr_tx_fits(&cpu->tx, size))
		return true;
	if (cpu->tx.batch.segment)
		swr_transmit_flush(qp);
	return likely(!qp->flow.requeued.page) &&
	       swr_tx_start(&cpu->tx, &qp->flow, qp->turn.now, size, packets,
			    swr_batching_limit(qp, burst));
}

static u8 contents_of(const struct swr_burst *burst)
{
	return burst->kind == SWR_BURST_REQUEST ? SWR_BATCH_REQUESTS : SWR_BATCH_REPLIES;
}

/* An ACK needs no room in the band, but it must not overtake the replies before it. */
static noinline bool send_ack(struct swr_cpu *cpu, struct swr_qp *qp, const struct swr_burst *burst)
{
	const u32 size = SWR_ACK_LEN + SWR_ICRC_LEN;

	if (!swr_flow_in_order(&qp->flow, false, qp->turn.now))
		return false;
	/* It has a batch to itself, since nothing would tell us if it were lost with one. */
	if (unlikely(cpu->tx.batch.segment))
		swr_transmit_flush(qp);
	if (unlikely(qp->flow.requeued.page) ||
	    !swr_tx_start(&cpu->tx, &qp->flow, qp->turn.now, size, 1, 1))
		return false;

	swr_ack_build(swr_tx_packet(&cpu->tx), burst->service, burst->pkt.qpn, burst->psn,
		      burst->pkt.syndrome, burst->pkt.msn);
	return finish_packet(cpu, qp, SWR_ACK_LEN, size, 0, NULL);
}

/* A request or reply that is all header. */
static noinline bool send_header(struct swr_cpu *cpu, struct swr_qp *qp, struct swr_burst *burst)
{
	u32 size;

	swr_burst_select(burst, 0);
	if (unlikely(READ_ONCE(*qp->on_demand)) && !swr_results_have_pages(qp, burst))
		return false;
	size = burst->pkt.op.header_len + SWR_ICRC_LEN;
	if (!make_room(cpu, qp, burst, size, 1))
		return false;
	write_packet(cpu, qp, &burst->pkt, size, 0, NULL);
	cpu->tx.batch.contents |= contents_of(burst);
	return true;
}

static noinline u32 send_packets(struct swr_cpu *cpu, struct swr_qp *qp, struct swr_burst *burst)
{
	struct swr_cursor source __uninitialized;
	u32 i = 0;

	swr_cursor_open(&source, &qp->engine->keys, &qp->subject, &burst->source,
			swr_burst_bytes(burst));
	while (i < burst->count && likely(!burst->status)) {
		u32 size;

		swr_burst_select(burst, i);
		size = swr_pkt_size(&burst->pkt);
		if (!make_room(cpu, qp, burst, size, burst->count - i))
			break;
		if (unlikely(!write_packet(cpu, qp, &burst->pkt, size, burst->pkt.len, &source))) {
			burst->status = SWROCE_WC_LOC_PROT_ERR;
			break;
		}
		cpu->tx.batch.contents |= contents_of(burst);
		i++;
		if (!(burst->pkt.op.flags & SWR_ONLY))
			i = add_middles(cpu, qp, burst, i, size, &source);
	}
	swr_cursor_close(&source);

	if (unlikely(burst->status))
		swr_burst_failed(qp, burst, i, source.fault);
	swr_qp_count_sent(qp, swr_burst_head_bytes(burst, i));
	return i;
}

/* A batch of its own, because it has its own priority. It passes whatever is waiting. */
static noinline u32 send_cnp(struct swr_cpu *cpu, struct swr_qp *qp, struct swr_burst *burst)
{
	struct swr_cursor source;
	u32 size;

	swr_transmit_flush(qp);
	swr_route_refresh(&qp->flow.route);
	swr_burst_select(burst, 0);
	size = swr_pkt_size(&burst->pkt);
	if (!swr_tx_start(&cpu->tx, &qp->flow, qp->turn.now, size, 1, 1))
		return 0;

	swr_cursor_open(&source, NULL, NULL, &burst->source, burst->length);
	write_packet(cpu, qp, &burst->pkt, size, burst->length, &source);
	cpu->tx.batch.contents = SWR_BATCH_CNP;
	swr_transmit_flush(qp);
	return 1;
}

/* Refreshes the route. Returns the peer, if it is on this host and can do without packets. */
static struct swr_qp *find_way(struct swr_qp *qp)
{
	struct swr_qp *peer = NULL;

	swr_route_refresh(&qp->flow.route);
	/* The others free their buffers as they send, so nobody can read them later. */
	if (qp->flow.route.local_ifindex && qp->type == SWR_QP_RC)
		peer = swr_loopback_peer(qp);
	if (unlikely(qp->looped != !!peer)) {
		qp->looped = peer;
		swr_conn_attr(swr_qp_conn(qp))->fence_all = peer;
	}
	return peer;
}

static __always_inline u32 send_burst(struct swr_cpu *cpu, struct swr_qp *qp,
				      struct swr_burst *burst)
{
	if (!swr_flow_in_order(&qp->flow, burst->kind == SWR_BURST_REQUEST, qp->turn.now) ||
	    !swr_share_admit(qp, &qp->share, burst))
		return 0;
	return burst->length ? send_packets(cpu, qp, burst) : send_header(cpu, qp, burst);
}

/* A resend joins no batch, as that may be what has lost it. */
static noinline u32 resend_burst(struct swr_cpu *cpu, struct swr_qp *qp, struct swr_burst *burst)
{
	u32 taken;

	if (qp->flow.route.gso == SWR_GSO_AUTO)
		swr_transmit_flush(qp);
	taken = send_burst(cpu, qp, burst);
	swr_batching_resent(qp, burst, taken);
	return taken;
}

u32 swr_host_send(struct swr_conn *conn, struct swr_burst *burst)
{
	struct swr_cpu *cpu = this_cpu_ptr(&swr_cpus);
	struct swr_qp *qp = swr_conn_qp(conn);
	u32 taken;

	if (unlikely(burst->kind == SWR_BURST_CNP))
		return send_cnp(cpu, qp, burst);
	if (qp->type == SWR_QP_UD && !address_datagram(qp, burst))
		return 0;
	if (!cpu->peer && !cpu->tx.batch.segment)
		cpu->peer = find_way(qp);

	if (cpu->peer)
		taken = swr_loopback_send(qp, cpu->peer, burst);
	else if (burst->kind == SWR_BURST_ACK)
		taken = send_ack(cpu, qp, burst);
	else if (unlikely(burst->repeats))
		taken = resend_burst(cpu, qp, burst);
	else
		taken = send_burst(cpu, qp, burst);
	trace_swroce_send(conn, burst, taken);
	return taken;
}

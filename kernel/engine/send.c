// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* From a burst to packets in a batch, with one pass over the payload. */
#include "engine/turn.h"
#include "mem/cursor.h"

/* The stack below may want the vector registers itself. */
void swr_send_flush(struct swr_qp *qp)
{
	struct swr_cpu *cpu = this_cpu_ptr(&swr_cpus);

	swr_simd_end(&cpu->simd);
	if (cpu->tx.batch.segment)
		swr_tx_flush(&cpu->tx, &qp->flow, qp->turn.now);
}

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
static bool address_datagram(struct swr_qp *qp, struct swr_burst *burst)
{
	const struct swr_ah *ah = find_ah(qp, burst->wqe->wr.ud.ah);
	struct swr_flow *flow = &qp->flow;
	struct swr_av av;

	if (!ah || burst->length > swr_port_mtu(flow->port)) {
		burst->status = ah ? SWROCE_WC_LOC_LEN_ERR : SWROCE_WC_LOC_QP_OP_ERR;
		return false;
	}

	av = ah->av;
	av.src_port = rdma_get_udp_sport(av.flow_label, qp->subject.qpn, qp->subject.qpn);
	if (!memcmp(&av, &flow->route.av, sizeof(av)))
		return true;

	swr_send_flush(qp);
	if (flow->retry_at)
		return false;
	swr_route_set(&flow->route, &av);
	return true;
}

static bool write_packet(struct swr_cpu *cpu, const struct swr_pkt *pkt, u32 size,
			 struct swr_cursor *source)
{
	enum swr_isa isa = swr_simd_use(&cpu->simd, size);
	struct swr_tx *tx = &cpu->tx;
	u8 *to = swr_tx_packet(tx);
	u32 crc, left, n;

	swr_pkt_build(pkt, to);
	n = swr_icrc_prefix_fill(&tx->prefix, to, pkt->op.header_len, size, swr_tx_ip_id(tx));
	crc = swr_crc(isa, SWR_ICRC_SEED, tx->prefix.bytes, n);
	to += pkt->op.header_len;

	for (left = pkt->len; left; left -= n, to += n) {
		const u8 *from;

		n = left;
		from = swr_cursor_next(source, &n);
		if (unlikely(!from))
			return false;
		crc = swr_crc_gather(isa, crc, to, from, n);
	}

	n = swr_pkt_pad(pkt);
	if (n) {
		put_unaligned_le32(0, to);
		crc = crc32_le(crc, to, n);
	}
	put_unaligned_le32(~crc, to + n);
	swr_tx_commit(tx, size);
	return true;
}

static u32 send_packets(struct swr_cpu *cpu, struct swr_qp *qp, struct swr_burst *burst)
{
	struct swr_cursor source;
	u32 bytes = 0, i;

	swr_cursor_open(&source, &qp->engine->keys, &qp->subject, &burst->source,
			swr_burst_bytes(burst));
	for (i = 0; i < burst->count; i++) {
		u32 size;

		swr_burst_select(burst, i);
		size = swr_pkt_size(&burst->pkt);
		if (!swr_tx_fits(&cpu->tx, size)) {
			swr_send_flush(qp);
			if (!swr_tx_start(&cpu->tx, &qp->flow, qp->turn.now, size,
					  size * (burst->count - i)))
				break;
		}
		if (unlikely(!write_packet(cpu, &burst->pkt, size, &source))) {
			burst->status = SWROCE_WC_LOC_PROT_ERR;
			break;
		}
		bytes += burst->pkt.len;
		cpu->tx.batch.requests |= !!burst->wqe;
	}
	swr_cursor_close(&source);
	qp->stats.tx_bytes += bytes;
	swr_port_count(qp->flow.port, SWR_CNT_TX_BYTES, bytes);
	return i;
}

u32 swr_host_send(struct swr_conn *conn, struct swr_burst *burst)
{
	struct swr_cpu *cpu = this_cpu_ptr(&swr_cpus);
	struct swr_qp *qp = swr_conn_qp(conn);
	struct swr_qp *peer = cpu->peer;

	if (conn->attr.type == SWR_QP_UD)
		return address_datagram(qp, burst) ? send_packets(cpu, qp, burst) : 0;

	/* UC frees its buffers as it sends, so it cannot leave them to be read later. */
	if (!peer && !cpu->tx.batch.segment && conn->attr.type == SWR_QP_RC) {
		swr_route_refresh(&qp->flow.route);
		if (qp->flow.route.local_ifindex)
			peer = swr_direct_peer(qp);
		cpu->peer = peer;
		conn->attr.fence_all = peer;
	}
	return peer ? swr_direct_send(qp, peer, burst) : send_packets(cpu, qp, burst);
}

bool swr_host_backlogged(struct swr_conn *conn)
{
	return swr_flow_holds_requests(&swr_conn_qp(conn)->flow);
}

void swr_host_send_cnp(struct swr_conn *conn, const struct swr_pkt *cnp)
{
	struct swr_qp *qp = swr_conn_qp(conn);

	swr_send_flush(qp);
	swr_flow_send_cnp(&qp->flow, cnp);
}

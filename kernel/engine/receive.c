// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* From a received batch to its QPs, and from a packet's payload to memory. */
#include "engine/group.h"
#include "engine/turn.h"
#include "mem/cursor.h"

/* The packet that the transport has been given, and where the rest of it is. */
struct incoming {
	struct swr_pkt pkt;
	struct swr_rx *rx;
	const u8 *header;
	u8 spare[SWR_MAX_HEADER_LEN];
};

static const struct incoming *incoming_of(const struct swr_pkt *pkt)
{
	return container_of(pkt, struct incoming, pkt);
}

static struct swr_reader payload_of(const struct incoming *in)
{
	return (struct swr_reader){ in->rx->at.piece, in->rx->at.offset + in->pkt.op.header_len };
}

static enum swr_isa isa_for(const struct incoming *in)
{
	return swr_simd_use(this_cpu_ptr(&swr_cpus.simd), in->rx->size + in->rx->left);
}

static u32 crc_of_headers(const struct incoming *in, enum swr_isa isa)
{
	struct swr_rx *rx = in->rx;
	u32 n = swr_icrc_prefix_fill(&rx->prefix, in->header, in->pkt.op.header_len, rx->size,
				     rx->ip_id);

	return swr_crc(isa, SWR_ICRC_SEED, rx->prefix.bytes, n);
}

/* Adds @left more bytes to @crc, and compares it with the ICRC that follows them. */
static bool crc_ends_right(struct swr_reader *from, enum swr_isa isa, u32 crc, u32 left)
{
	u8 spare[SWR_ICRC_LEN];

	while (left) {
		u32 n = left;
		const u8 *run = swr_reader_next(from, &n);

		crc = swr_crc(isa, crc, run, n);
		left -= n;
	}
	return ~crc == get_unaligned_le32(swr_reader_peek(from, SWR_ICRC_LEN, spare));
}

static bool verify(const struct incoming *in)
{
	struct swr_reader from = payload_of(in);
	enum swr_isa isa = isa_for(in);

	return crc_ends_right(&from, isa, crc_of_headers(in, isa),
			      in->rx->size - in->pkt.op.header_len - SWR_ICRC_LEN);
}

bool swr_host_verify(struct swr_conn *conn, const struct swr_pkt *pkt)
{
	return verify(incoming_of(pkt));
}

/* Copies @left bytes, and adds them to *@crc if there is one. */
static __always_inline bool scatter(struct swr_cursor *to, struct swr_reader *from,
				    enum swr_isa isa, u32 left, u32 *crc)
{
	while (left) {
		u32 room = left;
		u8 *place = swr_cursor_next(to, &room);

		if (unlikely(!place))
			return false;

		left -= room;
		while (room) {
			u32 n = room;
			const u8 *run = swr_reader_next(from, &n);

			if (crc)
				*crc = swr_crc_scatter(isa, *crc, place, run, n);
			else
				swr_copy(isa, place, run, n);
			place += n;
			room -= n;
		}
	}
	return true;
}

enum swr_placed swr_host_place_unverified(struct swr_conn *conn, const struct swr_pkt *pkt,
					  const struct swr_span *to)
{
	const struct incoming *in = incoming_of(pkt);
	struct swr_qp *qp = swr_conn_qp(conn);
	struct swr_subject who = swr_span_subject(qp, to);
	struct swr_reader from = payload_of(in);
	enum swr_isa isa = isa_for(in);
	u32 crc = crc_of_headers(in, isa);
	struct swr_cursor cursor;
	bool copied;

	swr_cursor_open(&cursor, &qp->engine->keys, &who, to, pkt->len);
	copied = scatter(&cursor, &from, isa, pkt->len, &crc);
	swr_cursor_close(&cursor);
	if (unlikely(!copied))
		return SWR_PLACE_FAULT;

	return crc_ends_right(&from, isa, crc,
			      in->rx->size - pkt->op.header_len - pkt->len - SWR_ICRC_LEN) ?
	       SWR_PLACED : SWR_PLACE_CORRUPT;
}

bool swr_host_place(struct swr_conn *conn, const struct swr_pkt *pkt, const struct swr_span *to)
{
	u32 last = pkt->op.flags & SWR_LAST ? min_t(u32, pkt->len, sizeof(u64)) : 0;
	const struct incoming *in = incoming_of(pkt);
	struct swr_qp *qp = swr_conn_qp(conn);
	struct swr_subject who = swr_span_subject(qp, to);
	struct swr_reader from = payload_of(in);
	enum swr_isa isa = isa_for(in);
	struct swr_cursor cursor;
	bool copied;

	swr_cursor_open(&cursor, &qp->engine->keys, &who, to, pkt->len);
	copied = scatter(&cursor, &from, isa, pkt->len - last, NULL);
	if (copied && last) {
		/* Programs poll the end of a WRITE, and then trust the rest of it. */
		smp_wmb();
		copied = scatter(&cursor, &from, isa, last, NULL);
	}
	swr_cursor_close(&cursor);
	return copied;
}

bool swr_host_place_grh(struct swr_conn *conn, const struct swr_span *to, struct swroce_cqe *cqe)
{
	const struct swr_rx *rx = __this_cpu_read(swr_cpus.rx);
	u8 grh[SWR_GRH_LEN] __aligned(4);

	cqe->flags |= SWROCE_WC_GRH;
	cqe->network = rx->network;
	if (swr_conn_qp(conn)->recv_cq->kernel)
		swr_cqe_extra(cqe)->vlan = swr_rx_vlan(rx);

	swr_rx_grh(rx, grh);
	return swr_host_store(conn, to, grh, sizeof(grh));
}

static void drop(const struct incoming *in, enum swr_counter reason)
{
	swr_port_count(in->rx->to->port, verify(in) ? reason : SWR_CNT_RX_ICRC, 1);
}

static bool from_peer(const struct swr_qp *qp, const struct swr_rx *rx)
{
	const struct swr_av *av = &qp->flow.route.av;

	if (qp->conn.attr.type == SWR_QP_UD || qp->conn.state < SWR_STATE_RTR)
		return true;
	return ipv6_addr_equal(&rx->from, &av->dst) && ipv6_addr_equal(&rx->to->gid, &av->src) &&
	       rx->to->v1 == av->v1 && (rx->to->ifindex == av->ifindex || rx->looped);
}

static void feed(struct swr_qp *qp, const struct incoming *in)
{
	if (unlikely(qp->dead))
		drop(in, SWR_CNT_RX_UNKNOWN_QP);
	else if (unlikely(!from_peer(qp, in->rx)))
		drop(in, SWR_CNT_RX_BAD_SOURCE);
	else
		swr_conn_receive(&qp->conn, &qp->turn, &in->pkt);
}

/* Parses the current packet, or failing that the next that is well formed. */
static bool parse(struct incoming *in)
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

static bool parse_next(struct incoming *in)
{
	return swr_rx_next(in->rx) && parse(in);
}

static void feed_group(struct swr_engine *engine, const struct incoming *in)
{
	struct swr_group *group = swr_group_find(engine, &in->rx->to->gid);
	struct swr_member *member;

	if (!group || in->pkt.qpn != SWR_QPN_MULTICAST) {
		drop(in, SWR_CNT_RX_UNKNOWN_QP);
		return;
	}
	list_for_each_entry_rcu(member, &group->members, node) {
		swr_turn_begin(member->qp);
		feed(member->qp, in);
		swr_turn_end(member->qp);
	}
}

static struct swr_qp *find_qp(struct swr_engine *engine, u32 qpn)
{
	struct swr_entry *entry;

	if (qpn == 1)
		return rcu_dereference(engine->gsi);
	entry = swr_table_find(&engine->qps, qpn);
	return entry ? container_of(entry, struct swr_qp, entry) : NULL;
}

/* All consecutive packets for one QP make one turn, and so get one ACK. */
static bool feed_run(struct swr_engine *engine, struct incoming *in)
{
	u32 qpn = in->pkt.qpn;
	struct swr_qp *qp = find_qp(engine, qpn);
	bool more;

	if (unlikely(!qp)) {
		drop(in, SWR_CNT_RX_UNKNOWN_QP);
		return parse_next(in);
	}

	swr_turn_begin(qp);
	do {
		feed(qp, in);
		more = parse_next(in);
	} while (more && in->pkt.qpn == qpn);
	swr_turn_end(qp);
	return more;
}

void swr_rx_deliver(struct swr_rx *rx)
{
	struct swr_engine *engine = container_of(rx->to->port, struct swr_engine, port);
	struct incoming in = { .rx = rx };
	bool more = parse(&in);

	swr_port_count(rx->to->port, SWR_CNT_RX_BATCHES, 1);
	__this_cpu_write(swr_cpus.rx, rx);
	if (unlikely(swr_gid_is_multicast(&rx->to->gid)))
		for (; more; more = parse_next(&in))
			feed_group(engine, &in);
	while (more)
		more = feed_run(engine, &in);
	swr_simd_end(this_cpu_ptr(&swr_cpus.simd));
}

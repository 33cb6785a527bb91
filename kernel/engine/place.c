// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* From a packet's payload to memory, and the check of its ICRC. */
#include "engine/incoming.h"
#include "mem/cursor.h"

static enum swr_isa isa_for(const struct swr_incoming *in)
{
	return swr_simd_use(this_cpu_ptr(&swr_cpus.simd), in->rx->size + in->rx->left);
}

static u32 crc_of_headers(const struct swr_incoming *in, enum swr_isa isa)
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

bool swr_incoming_verify(const struct swr_incoming *in)
{
	struct swr_reader from = swr_payload(in);
	enum swr_isa isa = isa_for(in);

	return crc_ends_right(&from, isa, crc_of_headers(in, isa),
			      in->rx->size - in->pkt.op.header_len - SWR_ICRC_LEN);
}

bool swr_host_verify(struct swr_conn *conn, const struct swr_pkt *pkt)
{
	const struct swr_incoming *in = swr_incoming(pkt);

	return !in->rx || swr_incoming_verify(in);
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

/* Programs poll the end of a WRITE, and then trust the rest of it. */
static u32 bytes_to_place_last(const struct swr_pkt *pkt)
{
	return pkt->op.flags & SWR_LAST ? min_t(u32, pkt->len, sizeof(u64)) : 0;
}

static enum swr_placed transfer(struct swr_cursor *to, struct swr_cursor *from, enum swr_isa isa,
				u32 left)
{
	while (left) {
		u32 n = left;
		const u8 *run = swr_cursor_next(from, &n);

		if (unlikely(!run))
			return SWR_PLACE_CORRUPT;

		for (left -= n; n;) {
			u32 room = n;
			u8 *place = swr_cursor_next(to, &room);

			if (unlikely(!place))
				return SWR_PLACE_FAULT;
			swr_copy(isa, place, run, room);
			run += room;
			n -= room;
		}
	}
	return SWR_PLACED;
}

/* Two regions are locked at once here, so both cursors give way to a writer. */
static enum swr_placed place_from_origin(struct swr_qp *qp, const struct swr_incoming *in,
					 const struct swr_span *span)
{
	enum swr_isa isa = swr_simd_use(this_cpu_ptr(&swr_cpus.simd), in->pkt.len);
	u32 len = in->pkt.len, last = bytes_to_place_last(&in->pkt);
	struct swr_subject who = swr_span_subject(qp, span);
	const struct swr_origin *origin = &in->origin;
	struct swr_cursor from, to;
	enum swr_placed result;

	do {
		swr_cursor_open(&from, origin->keys, &origin->who, &origin->span, len);
		swr_cursor_open(&to, &qp->engine->keys, &who, span, len);
		from.gives_way = true;
		to.gives_way = true;
		result = transfer(&to, &from, isa, len - last);
		if (result == SWR_PLACED && last) {
			/* See bytes_to_place_last(). */
			smp_wmb();
			result = transfer(&to, &from, isa, last);
		}
		swr_cursor_close(&to);
		swr_cursor_close(&from);
	} while (unlikely(from.gave_way || to.gave_way));
	return result;
}

static enum swr_placed place_and_verify(struct swr_qp *qp, const struct swr_incoming *in,
					const struct swr_span *to)
{
	const struct swr_pkt *pkt = &in->pkt;
	struct swr_subject who = swr_span_subject(qp, to);
	struct swr_reader from = swr_payload(in);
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

enum swr_placed swr_host_place_unverified(struct swr_conn *conn, const struct swr_pkt *pkt,
					  const struct swr_span *to)
{
	const struct swr_incoming *in = swr_incoming(pkt);

	return in->rx ? place_and_verify(swr_conn_qp(conn), in, to) :
			place_from_origin(swr_conn_qp(conn), in, to);
}

static bool place_verified(struct swr_qp *qp, const struct swr_incoming *in,
			   const struct swr_span *to)
{
	const struct swr_pkt *pkt = &in->pkt;
	u32 last = bytes_to_place_last(pkt);
	struct swr_subject who = swr_span_subject(qp, to);
	struct swr_reader from = swr_payload(in);
	enum swr_isa isa = isa_for(in);
	struct swr_cursor cursor;
	bool copied;

	swr_cursor_open(&cursor, &qp->engine->keys, &who, to, pkt->len);
	copied = scatter(&cursor, &from, isa, pkt->len - last, NULL);
	if (copied && last) {
		/* See bytes_to_place_last(). */
		smp_wmb();
		copied = scatter(&cursor, &from, isa, last, NULL);
	}
	swr_cursor_close(&cursor);
	return copied;
}

enum swr_placed swr_host_place(struct swr_conn *conn, const struct swr_pkt *pkt,
			       const struct swr_span *to)
{
	const struct swr_incoming *in = swr_incoming(pkt);

	if (!in->rx)
		return place_from_origin(swr_conn_qp(conn), in, to);
	return place_verified(swr_conn_qp(conn), in, to) ? SWR_PLACED : SWR_PLACE_FAULT;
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


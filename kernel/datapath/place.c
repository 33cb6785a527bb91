// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* From a packet's payload to memory, and the check of its ICRC. */
#include "datapath/incoming.h"
#include "mem/cursor.h"

static enum swr_isa use_simd(void)
{
	return swr_simd_use(this_cpu_ptr(&swr_cpus.simd));
}

static struct swr_crc crc_of_headers(const struct swr_incoming *in)
{
	struct swr_rx *rx = in->rx;

	swr_icrc_prefix_fill(&rx->prefix, in->header, in->pkt.op.header_len, rx->size, rx->ip_id);
	return swr_icrc_begin(&rx->prefix);
}

/* Adds @left more bytes to @crc, and compares it with the ICRC that follows them. */
static __always_inline bool crc_ends_right(struct swr_reader *from, enum swr_isa isa,
					   struct swr_crc *crc, u32 left)
{
	u8 spare[SWR_ICRC_LEN];

	while (left) {
		u32 n = left;
		const u8 *run = swr_reader_next(from, &n);

		swr_crc_add(SWR_CRC_ALONE, isa, crc, NULL, run, n);
		left -= n;
	}
	return ~swr_crc_value(isa, crc) ==
	       get_unaligned_le32(swr_reader_peek(from, SWR_ICRC_LEN, spare));
}

bool swr_incoming_verify(const struct swr_incoming *in)
{
	struct swr_reader from = swr_payload(in);
	struct swr_crc crc = crc_of_headers(in);

	return crc_ends_right(&from, use_simd(), &crc,
			      in->rx->size - in->pkt.op.header_len - SWR_ICRC_LEN);
}

bool swr_host_verify(struct swr_conn *conn, const struct swr_pkt *pkt)
{
	const struct swr_incoming *in = swr_incoming(pkt);

	return !in->rx || swr_incoming_verify(in);
}

/* Copies @left bytes, and adds them to @crc if there is one. */
static __always_inline bool scatter(struct swr_cursor *to, struct swr_reader *from,
				    enum swr_isa isa, u32 left, struct swr_crc *crc)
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
				swr_crc_add(SWR_CRC_SCATTER, isa, crc, place, run, n);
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

static enum swr_placed transfer_last(struct swr_cursor *to, struct swr_cursor *from, u32 length)
{
	u8 bytes[sizeof(u64)];

	for (u32 done = 0, n; done < length; done += n) {
		const u8 *run;

		n = length - done;
		run = swr_cursor_next(from, &n);
		if (unlikely(!run))
			return SWR_PLACE_CORRUPT;
		memcpy(bytes + done, run, n);
	}
	return swr_cursor_publish(to, bytes, length) ? SWR_PLACED : SWR_PLACE_FAULT;
}

/* Two regions are locked at once here, so the second cursor may have to give way. */
static enum swr_placed copy_origin(struct swr_qp *qp, const struct swr_incoming *in,
				   const struct swr_span *span)
{
	enum swr_isa isa = use_simd();
	u32 len = in->pkt.len, last = bytes_to_place_last(&in->pkt);
	struct swr_subject who = swr_span_subject(qp, span);
	const struct swr_origin *origin = &in->origin;
	struct swr_cursor from __uninitialized, to __uninitialized;
	enum swr_placed result;

	do {
		swr_cursor_open(&from, origin->keys, &origin->who, &origin->span, len);
		swr_cursor_open(&to, &qp->engine->keys, &who, span, len);
		from.partner = &to;
		to.partner = &from;
		/* Only the first to enter lets a waiting writer pass, which a window needs. */
		if (len && (span->access & SWR_ACCESS_REMOTE) && !swr_cursor_refill(&to)) {
			swr_cursor_close(&to);
			return SWR_PLACE_FAULT;
		}
		result = transfer(&to, &from, isa, len - last);
		if (result == SWR_PLACED && last)
			result = transfer_last(&to, &from, last);
		swr_cursor_close(&to);
		swr_cursor_close(&from);
	} while (unlikely(from.gave_way || to.gave_way));
	return result;
}

static enum swr_placed place_from_origin(struct swr_qp *qp, const struct swr_incoming *in,
					 const struct swr_span *to)
{
	struct swr_loan *loan = in->origin.loan;
	enum swr_placed result;

	if (!loan)
		return copy_origin(qp, in, to);

	spin_lock(&loan->lock);
	result = loan->number == in->origin.loan_number ? copy_origin(qp, in, to) :
							  SWR_PLACE_CORRUPT;
	spin_unlock(&loan->lock);
	return result;
}

static enum swr_placed place_and_verify(struct swr_qp *qp, const struct swr_incoming *in,
					const struct swr_span *to)
{
	const struct swr_pkt *pkt = &in->pkt;
	struct swr_subject who = swr_span_subject(qp, to);
	struct swr_reader from = swr_payload(in);
	enum swr_isa isa = use_simd();
	struct swr_crc crc = crc_of_headers(in);
	struct swr_cursor cursor __uninitialized;
	bool copied;

	swr_cursor_open(&cursor, &qp->engine->keys, &who, to, pkt->len);
	copied = scatter(&cursor, &from, isa, pkt->len, &crc);
	swr_cursor_close(&cursor);
	if (unlikely(!copied))
		return SWR_PLACE_FAULT;

	return crc_ends_right(&from, isa, &crc,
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

static __always_inline bool place_last(struct swr_cursor *to, struct swr_reader *from, u32 length)
{
	u8 spare[sizeof(u64)] __uninitialized;

	return swr_cursor_publish(to, swr_reader_peek(from, length, spare), length);
}

static bool place_verified(struct swr_qp *qp, const struct swr_incoming *in,
			   const struct swr_span *to)
{
	const struct swr_pkt *pkt = &in->pkt;
	u32 last = bytes_to_place_last(pkt);
	struct swr_subject who = swr_span_subject(qp, to);
	struct swr_reader from = swr_payload(in);
	enum swr_isa isa = use_simd();
	struct swr_cursor cursor __uninitialized;
	bool copied;

	swr_cursor_open(&cursor, &qp->engine->keys, &who, to, pkt->len);
	copied = scatter(&cursor, &from, isa, pkt->len - last, NULL) &&
		 (!last || place_last(&cursor, &from, last));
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

/* One middle packet that lies in one piece at @bth. Returns false to leave it to the long way. */
static __always_inline bool place_middle(struct swr_rx *rx, const u8 *bth, u32 len, bool ours,
					 enum swr_isa isa, struct swr_cursor *to)
{
	u32 icrc = ~get_unaligned_le32(bth + SWR_BTH_LEN + len), n;
	struct swr_crc crc = swr_icrc_begin(&rx->prefix);
	const u8 *from = bth + SWR_BTH_LEN;

	if (!ours) {
		swr_crc_add(SWR_CRC_ALONE, isa, &crc, NULL, from, len);
		if (unlikely(crc.value != icrc))
			return false;
	}
	for (; len; len -= n, from += n) {
		u8 *place;

		n = len;
		place = swr_cursor_next(to, &n);
		if (unlikely(!place))
			return false;
		if (ours)
			swr_crc_add(SWR_CRC_SCATTER, isa, &crc, place, from, n);
		else
			swr_copy(isa, place, from, n);
	}
	return crc.value == icrc;
}

/* Takes the packets after the current one for as long as they are those of @run. */
void swr_place_middles(struct swr_qp *qp, struct swr_rx *rx, const struct swr_middles *run)
{
	u32 mtu = 1U << qp->conn.attr.mtu_shift, size = SWR_BTH_LEN + mtu + SWR_ICRC_LEN;
	u32 most = min(run->packets, rx->left / size), done;
	struct swr_subject who = swr_span_subject(qp, &run->to);
	struct swr_cursor cursor __uninitialized;
	enum swr_isa isa = use_simd();
	bool ack_req = false;

	if (min(rx->segment, rx->left) != size)
		return;

	swr_cursor_open(&cursor, &qp->engine->keys, &who, &run->to, most * mtu);
	for (done = 0; done < most; done++) {
		struct swr_reader next = { rx->at.piece, rx->at.offset + rx->size };
		u32 contiguous = size;
		const u8 *bth = swr_reader_next(&next, &contiguous);

		if (contiguous != size ||
		    !swr_middle_is(bth, run->opcode, qp->subject.qpn, run->psn + done))
			break;
		if (done)
			swr_icrc_prefix_next(&rx->prefix, bth, rx->ip_id + 1);
		else
			swr_icrc_prefix_fill(&rx->prefix, bth, SWR_BTH_LEN, size, rx->ip_id + 1);
		if (!place_middle(rx, bth, mtu, run->copy_before_verify, isa, &cursor))
			break;
		ack_req |= swr_middle_asks(bth);
		swr_rx_next(rx);
		rx->at = (struct swr_reader){ next.piece, next.offset - size };
	}
	swr_cursor_close(&cursor);
	if (!done)
		return;

	swr_port_count(rx->to->port, SWR_CNT_RX_PACKETS, done);
	swr_qp_count_received(qp, done * mtu);
	swr_conn_received_middles(&qp->conn, &qp->turn, run, done, ack_req);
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


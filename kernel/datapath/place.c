// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * From a payload to memory, and the check of its ICRC.
 *
 * Every payload but those of middles.c goes through place(). It is inlined into
 * its few callers, so that each has a loop with only its own kind of source and
 * check in it.
 */
#include "datapath/incoming.h"
#include "datapath/pagein.h"

/* Where a payload is. */
struct source {
	enum { FROM_BYTES, FROM_SKB, FROM_REGION } kind;
	const u8 *bytes;
	struct swr_reader *reader;
	struct swr_cursor *cursor;
};

/* Returns the next bytes and cuts *@length down to how many. Only a region can fail. */
static __always_inline const u8 *source_next(struct source *from, u32 *length)
{
	if (from->kind == FROM_REGION)
		return swr_cursor_next(from->cursor, length);
	if (from->kind == FROM_SKB)
		return swr_reader_next(from->reader, length);
	from->bytes += *length;
	return from->bytes - *length;
}

/* Returns all of the next @length bytes in one piece, which is in @spare if it has to be. */
static __always_inline const u8 *source_gather(struct source *from, u32 length, u8 *spare)
{
	if (from->kind == FROM_BYTES)
		return from->bytes;
	if (from->kind == FROM_SKB)
		return swr_reader_peek(from->reader, length, spare);

	for (u32 done = 0, n; done < length; done += n) {
		const u8 *bytes;

		n = length - done;
		bytes = source_next(from, &n);
		if (unlikely(!bytes))
			return NULL;
		memcpy(spare + done, bytes, n);
	}
	return spare;
}

/*
 * Copies @length bytes, and adds them to @crc if there is one.
 *
 * With @ends_message the last eight are stored after all others, because
 * programs poll the end of a WRITE and then trust the rest of it. Such a
 * payload must already be verified.
 *
 * A source that fails is a sender on this host whose buffer has gone. That is
 * no fault of the receiver, which treats the packet as lost.
 */
static __always_inline enum swr_outcome place(struct swr_cursor *to, struct source *from,
					      u32 length, bool ends_message, enum swr_isa isa,
					      struct swr_crc *crc)
{
	u32 last = ends_message ? min_t(u32, length, sizeof(u64)) : 0;
	u8 spare[sizeof(u64)] __uninitialized;
	const u8 *bytes;

	for (length -= last; length;) {
		u32 left = length;

		bytes = source_next(from, &left);
		if (from->kind == FROM_REGION && unlikely(!bytes))
			return SWR_TRY_LATER;

		for (length -= left; left;) {
			u32 n = left;
			u8 *extent = swr_cursor_next(to, &n);

			if (unlikely(!extent))
				return to->fault;
			if (crc)
				swr_crc_add(SWR_CRC_SCATTER, isa, crc,
					    (struct swr_stretch){ extent, bytes, n, bytes,
								  to->ahead });
			else
				swr_copy(isa, extent, bytes, n);
			bytes += n;
			left -= n;
		}
	}
	if (!last)
		return SWR_DONE;

	bytes = source_gather(from, last, spare);
	if (from->kind == FROM_REGION && unlikely(!bytes))
		return SWR_TRY_LATER;
	return swr_cursor_publish(to, bytes, last) ? SWR_DONE : to->fault;
}

static __always_inline struct swr_crc crc_of_headers(const struct swr_incoming *in)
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
		const u8 *bytes = swr_reader_next(from, &n);

		swr_crc_add(SWR_CRC_ALONE, isa, crc, swr_stretch_of(bytes, n));
		left -= n;
	}
	return ~swr_crc_value(isa, crc) ==
	       get_unaligned_le32(swr_reader_peek(from, SWR_ICRC_LEN, spare));
}

static noinline bool verify_pieces(const struct swr_incoming *in, struct swr_crc *crc, u32 length)
{
	struct swr_reader from = swr_payload(in);

	return crc_ends_right(&from, swr_use_simd(), crc, length);
}

bool swr_incoming_verify(const struct swr_incoming *in)
{
	u32 length = in->rx->size - in->pkt.op.header_len - SWR_ICRC_LEN;
	const u8 *from = in->header + in->pkt.op.header_len;
	struct swr_crc crc = crc_of_headers(in);
	enum swr_isa isa;

	if (unlikely(!in->whole))
		return verify_pieces(in, &crc, length);

	isa = swr_use_simd();
	swr_crc_add(SWR_CRC_ALONE, isa, &crc, swr_stretch_of(from, length));
	return ~swr_crc_value(isa, &crc) == get_unaligned_le32(from + length);
}

bool swr_host_verify(struct swr_conn *conn, const struct swr_pkt *pkt)
{
	const struct swr_incoming *in = swr_incoming(pkt);

	return !in->rx || swr_incoming_verify(in);
}

static __always_inline enum swr_outcome from_bytes(struct swr_qp *qp, const u8 *bytes, u32 length,
						   const struct swr_span *span, bool ends_message,
						   enum swr_isa isa)
{
	struct source from = { FROM_BYTES, .bytes = bytes };
	struct swr_target to __uninitialized;
	enum swr_outcome outcome;

	swr_target_open(&to, qp, span, length);
	outcome = place(&to.cursor, &from, length, ends_message, isa, NULL);
	swr_cursor_close(&to.cursor);
	return outcome;
}

static noinline enum swr_outcome from_skb(struct swr_qp *qp, const struct swr_incoming *in,
					  const struct swr_span *span, bool verified)
{
	const struct swr_pkt *pkt = &in->pkt;
	struct swr_reader reader = swr_payload(in);
	struct source from = { FROM_SKB, .reader = &reader };
	struct swr_target to __uninitialized;
	enum swr_isa isa = swr_use_simd();
	enum swr_outcome outcome;
	struct swr_crc crc;
	u32 pad;

	swr_target_open(&to, qp, span, pkt->len);
	if (verified) {
		outcome = place(&to.cursor, &from, pkt->len, pkt->op.flags & SWR_LAST, isa, NULL);
	} else {
		crc = crc_of_headers(in);
		pad = in->rx->size - pkt->op.header_len - pkt->len - SWR_ICRC_LEN;
		outcome = place(&to.cursor, &from, pkt->len, false, isa, &crc);
		if (outcome == SWR_DONE && unlikely(!crc_ends_right(&reader, isa, &crc, pad)))
			outcome = SWR_TRY_LATER;
	}
	swr_cursor_close(&to.cursor);
	return outcome;
}

/* Two regions are locked at once here, so either cursor may have to give way to a writer. */
static enum swr_outcome from_region(struct swr_qp *qp, const struct swr_incoming *in,
				    const struct swr_span *span)
{
	const struct swr_origin *origin = &in->origin;
	struct swr_cursor cursor __uninitialized;
	struct source from = { FROM_REGION, .cursor = &cursor };
	struct swr_target to __uninitialized;
	enum swr_isa isa = swr_use_simd();
	enum swr_outcome outcome;
	u32 length = in->pkt.len;

	do {
		swr_cursor_open(&cursor, origin->keys, &origin->who, &origin->span, length);
		swr_target_open(&to, qp, span, length);
		cursor.partner = &to.cursor;
		to.cursor.partner = &cursor;
		/* Only the first to lock lets a waiting writer pass, which a window needs. */
		if (length && (span->access & SWR_ACCESS_REMOTE) && !swr_cursor_refill(&to.cursor))
			outcome = to.cursor.fault;
		else
			outcome = place(&to.cursor, &from, length, in->pkt.op.flags & SWR_LAST, isa,
					NULL);
		swr_cursor_close(&to.cursor);
		swr_cursor_close(&cursor);
	} while (unlikely(cursor.fault == SWR_TRY_LATER || to.cursor.fault == SWR_TRY_LATER));
	return outcome;
}

static noinline enum swr_outcome from_origin(struct swr_qp *qp, const struct swr_incoming *in,
					     const struct swr_span *span)
{
	struct swr_generation *generation = in->origin.generation;
	enum swr_outcome outcome = SWR_TRY_LATER;

	if (!generation)
		return from_region(qp, in, span);

	spin_lock(&generation->lock);
	if (generation->number == in->origin.generation_number)
		outcome = from_region(qp, in, span);
	spin_unlock(&generation->lock);
	return outcome;
}

enum swr_outcome swr_host_place(struct swr_conn *conn, const struct swr_pkt *pkt,
				const struct swr_span *to, bool verified)
{
	const struct swr_incoming *in = swr_incoming(pkt);
	struct swr_qp *qp = swr_conn_qp(conn);
	enum swr_outcome outcome;

	if (!in->rx)
		outcome = from_origin(qp, in, to);
	else if (verified && likely(in->whole))
		outcome = from_bytes(qp, in->header + pkt->op.header_len, pkt->len, to,
				     pkt->op.flags & SWR_LAST, swr_use_simd());
	else
		outcome = from_skb(qp, in, to, verified);
	/* An unverified packet may be corrupt. If it is not, it comes here again. */
	if (unlikely(outcome) && verified)
		return swr_access_failed(qp, to, pkt->psn, outcome);
	return outcome;
}

enum swr_outcome swr_host_store(struct swr_conn *conn, const struct swr_pkt *pkt,
				const struct swr_span *span, const void *bytes, u32 len)
{
	struct swr_qp *qp = swr_conn_qp(conn);
	enum swr_outcome outcome = from_bytes(qp, bytes, len, span, false, SWR_ISA_NONE);

	return unlikely(outcome) ? swr_access_failed(qp, span, pkt->psn, outcome) : SWR_DONE;
}

enum swr_outcome swr_host_place_grh(struct swr_conn *conn, const struct swr_pkt *pkt,
				    const struct swr_span *to, struct swroce_cqe *cqe)
{
	const struct swr_incoming *in = swr_incoming(pkt);
	u8 grh[SWR_GRH_LEN] __aligned(4);

	cqe->flags |= SWROCE_WC_GRH;
	if (unlikely(!in->rx)) {
		cqe->network = in->origin.network;
		return swr_host_store(conn, pkt, to, in->origin.grh, SWR_GRH_LEN);
	}

	cqe->network = in->rx->network;
	if (swr_conn_qp(conn)->recv_cq->kernel)
		swr_cqe_extra(cqe)->vlan = swr_rx_vlan(in->rx);
	swr_rx_grh(in->rx, grh);
	return swr_host_store(conn, pkt, to, grh, sizeof(grh));
}

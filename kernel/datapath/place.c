// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * From a payload to memory, and the check of its ICRC.
 *
 * Every payload goes through place(). It is inlined into its few callers, so
 * that each has a loop with only its own kind of source and check in it.
 */
#include "datapath/incoming.h"
#include "mem/cursor.h"
#include "trace.h"

/* Where a payload is. */
struct source {
	enum { FROM_BYTES, FROM_SKB, FROM_REGION } kind;
	const u8 *bytes;
	struct swr_reader *reader;
	struct swr_cursor *cursor;
};

/* Where payloads go, one after another. */
struct target {
	struct swr_subject who;
	struct swr_cursor cursor;
};

static enum swr_isa use_simd(void)
{
	return swr_simd_use(this_cpu_ptr(&swr_cpus.simd));
}

static __always_inline void open_target(struct target *target, struct swr_qp *qp,
					const struct swr_span *span, u32 length)
{
	target->who = (struct swr_subject){ span->pd ?: qp->subject.pd, qp->subject.qpn };
	swr_cursor_open(&target->cursor, &qp->engine->keys, &target->who, span, length);
}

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
				swr_crc_add(SWR_CRC_SCATTER, isa, crc, extent, bytes, n);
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
		const u8 *bytes = swr_reader_next(from, &n);

		swr_crc_add(SWR_CRC_ALONE, isa, crc, NULL, bytes, n);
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

static __always_inline enum swr_outcome from_skb(struct swr_qp *qp, const struct swr_incoming *in,
						 const struct swr_span *span, bool verified)
{
	const struct swr_pkt *pkt = &in->pkt;
	struct swr_reader reader = swr_payload(in);
	struct source from = { FROM_SKB, .reader = &reader };
	struct target to __uninitialized;
	enum swr_isa isa = use_simd();
	enum swr_outcome outcome;
	struct swr_crc crc;
	u32 pad;

	open_target(&to, qp, span, pkt->len);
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
	struct target to __uninitialized;
	enum swr_isa isa = use_simd();
	enum swr_outcome outcome;
	u32 length = in->pkt.len;

	do {
		swr_cursor_open(&cursor, origin->keys, &origin->who, &origin->span, length);
		open_target(&to, qp, span, length);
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

	outcome = in->rx ? from_skb(qp, in, to, verified) : from_origin(qp, in, to);
	/* An unverified packet may be corrupt. If it is not, it comes here again. */
	if (unlikely(swr_is_denied(outcome)) && verified)
		trace_swroce_denied(conn, outcome);
	return outcome;
}

/* A middle packet that lies in one piece at @bth. Returns false to leave it to the transport. */
static __always_inline bool place_middle(struct swr_cursor *to, struct swr_rx *rx, const u8 *bth,
					 u32 length, bool copy_before_verify, enum swr_isa isa)
{
	u32 icrc = ~get_unaligned_le32(bth + SWR_BTH_LEN + length);
	struct source from = { FROM_BYTES, .bytes = bth + SWR_BTH_LEN };
	struct swr_crc crc = swr_icrc_begin(&rx->prefix);

	if (copy_before_verify)
		return place(to, &from, length, false, isa, &crc) == SWR_DONE && crc.value == icrc;

	swr_crc_add(SWR_CRC_ALONE, isa, &crc, NULL, from.bytes, length);
	return crc.value == icrc && place(to, &from, length, false, isa, NULL) == SWR_DONE;
}

/* Takes the packets after the current one for as long as they are the expected @middles. */
void swr_place_middles(struct swr_qp *qp, struct swr_rx *rx, const struct swr_middles *middles)
{
	u32 mtu = 1U << middles->mtu_shift, size = SWR_BTH_LEN + mtu + SWR_ICRC_LEN;
	u32 most = min(middles->packets, rx->left / size), done;
	struct target to __uninitialized;
	enum swr_isa isa = use_simd();
	bool ack_req = false;

	if (min(rx->segment, rx->left) != size)
		return;

	open_target(&to, qp, &middles->to, most * mtu);
	for (done = 0; done < most; done++) {
		struct swr_reader next = { rx->at.piece, rx->at.offset + rx->size };
		u32 contiguous = size;
		const u8 *bth = swr_reader_next(&next, &contiguous);

		if (contiguous != size ||
		    !swr_middle_is(bth, middles->opcode, qp->subject.qpn, middles->psn + done))
			break;
		if (done)
			swr_icrc_prefix_next(&rx->prefix, bth, rx->ip_id + 1);
		else
			swr_icrc_prefix_fill(&rx->prefix, bth, SWR_BTH_LEN, size, rx->ip_id + 1);
		if (!place_middle(&to.cursor, rx, bth, mtu, middles->copy_before_verify, isa))
			break;
		ack_req |= swr_middle_asks(bth);
		swr_rx_next(rx);
		rx->at = (struct swr_reader){ next.piece, next.offset - size };
	}
	swr_cursor_close(&to.cursor);
	if (!done)
		return;

	swr_port_count(rx->to->port, SWR_CNT_RX_PACKETS, done);
	swr_qp_count_received(qp, done * mtu);
	swr_conn_received_middles(swr_qp_conn(qp), &qp->turn, middles, done, ack_req);
}

bool swr_host_store(struct swr_conn *conn, const struct swr_span *span, const void *bytes, u32 len)
{
	struct source from = { FROM_BYTES, .bytes = bytes };
	enum swr_outcome outcome;
	struct target to;

	open_target(&to, swr_conn_qp(conn), span, len);
	outcome = place(&to.cursor, &from, len, false, SWR_ISA_NONE, NULL);
	swr_cursor_close(&to.cursor);
	if (unlikely(outcome))
		trace_swroce_denied(conn, outcome);
	return outcome == SWR_DONE;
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

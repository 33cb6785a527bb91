// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The short way for the middle packets of a message. The transport says what it
 * expects, and we check and place as many as have come. Whatever is in the least
 * amiss is left for the long way.
 *
 * A WRITE must be verified before it is placed. So each payload is copied in the
 * pass that checks the next one, where the CPU has time to spare for it.
 */
#include "datapath/incoming.h"

struct run {
	struct swr_rx *rx;
	const u8 *first;		/* the BTH of the first */
	u32 mtu;
	u32 most;
	bool ack_req;
	enum swr_isa isa;
	struct swr_target to;
};

/* Copies a payload from @source, and if there is a @crc adds to it as many bytes of @from. */
static noinline bool copy_pieces(struct run *run, const u8 *source, struct swr_crc *crc,
				 const u8 *from)
{
	struct swr_cursor *cursor = &run->to.cursor;

	for (u32 done = 0, n; done < run->mtu; done += n) {
		u8 *to;

		n = run->mtu - done;
		to = swr_cursor_next(cursor, &n);
		if (unlikely(!to))
			return false;
		if (crc)
			swr_crc_add(SWR_CRC_SCATTER, run->isa, crc,
				    (struct swr_stretch){ to, from + done, n, source + done,
							  cursor->ahead });
		else
			swr_copy(run->isa, to, source + done, n);
	}
	return true;
}

/* Returns how many packets it has placed. With @lags, each only once it is verified. */
static __always_inline u32 place_run(struct run *run, bool lags, bool xrc)
{
	struct swr_icrc_series series = swr_icrc_series(run->isa, &run->rx->prefix, xrc);
	struct swr_cursor *cursor = &run->to.cursor;
	const u8 *bth = run->first, *verified = NULL;
	u32 mtu = run->mtu, size = run->rx->size, done = 0;
	struct swr_reader at = run->rx->at;
	struct swr_crc crc = {};

	for (;;) {
		const u8 *from = bth + swr_middle_len(xrc), *source = lags ? verified : from;
		u32 value;

		crc.value = series.value;
		if (unlikely(swr_middle_asks(bth)))
			crc.value ^= swr_icrc_flips[xrc].ack_req;
		if (lags && unlikely(!verified)) {
			value = swr_crc_end_with(SWR_CRC_ALONE, run->isa, &crc,
						 swr_stretch_of(from, mtu));
		} else if (likely(swr_cursor_has(cursor, mtu))) {
			struct swr_stretch both = {
				swr_cursor_take(cursor, mtu), from, mtu, source, cursor->ahead
			};

			value = swr_crc_end_with(SWR_CRC_SCATTER, run->isa, &crc, both);
		} else if (copy_pieces(run, source, &crc, from)) {
			value = crc.value;
		} else {
			return done - lags;
		}
		if (unlikely(~value != get_unaligned_le32(from + mtu)))
			return done;

		if (unlikely(swr_middle_asks(bth)))
			run->ack_req = true;
		verified = from;
		if (++done == run->most)
			break;
		swr_icrc_series_step(&series, xrc);
		at.offset += size;
		bth = swr_reader_whole(&at, size);
		if (unlikely(!bth || !swr_middle_follows(bth, run->first, series.psn, xrc)))
			break;
	}
	if (!lags)
		return done;
	if (unlikely(!swr_cursor_has(cursor, mtu)))
		return done - !copy_pieces(run, verified, NULL, NULL);
	swr_copy(run->isa, swr_cursor_take(cursor, mtu), verified, mtu);
	return done;
}

static noinline u32 place_after_verifying(struct run *run)
{
	return place_run(run, true, false);
}

static noinline u32 place_while_verifying(struct run *run)
{
	return place_run(run, false, false);
}

static noinline u32 place_xrc(struct run *run, bool lags)
{
	swr_icrc_prefix_fill(&run->rx->prefix, run->first, swr_middle_len(true), run->rx->size,
			     run->rx->ip_id);
	return lags ? place_run(run, true, true) : place_run(run, false, true);
}

/*
 * Takes the current packet, which is in one piece, and those after it, for as long
 * as they are the middles that the QP expects. The last one taken is then the
 * current. Clears *@quiet if they give the QP something to do.
 */
bool swr_take_middles(struct swr_qp *qp, const struct swr_incoming *in, bool *quiet)
{
	struct swr_middles middles __uninitialized;
	struct run run __uninitialized;
	bool xrc = swr_opcodes[in->header[0]].flags & SWR_HAS_XRCETH;
	struct swr_rx *rx = in->rx;
	u32 done;

	if (!swr_conn_expect_middles(swr_qp_conn(qp), in->header[0], &middles))
		return false;
	run.mtu = 1U << middles.mtu_shift;
	if (rx->size != swr_middle_len(xrc) + run.mtu + SWR_ICRC_LEN ||
	    !swr_middle_is(in->header, middles.opcode, qp->subject.qpn, middles.psn) ||
	    (xrc && swr_middle_srqn(in->header) != middles.srqn))
		return false;

	run.rx = rx;
	run.first = in->header;
	run.most = rx->left ? min(middles.packets, rx->left / rx->size + 1) : 1;
	run.ack_req = false;
	run.isa = swr_use_simd();
	swr_target_open(&run.to, qp, &middles.to, run.most * run.mtu);
	if (unlikely(xrc)) {
		done = place_xrc(&run, !middles.copy_before_verify);
	} else {
		swr_icrc_prefix_fill(&rx->prefix, run.first, SWR_BTH_LEN, rx->size, rx->ip_id);
		done = middles.copy_before_verify ? place_while_verifying(&run) :
						    place_after_verifying(&run);
	}
	swr_cursor_close(&run.to.cursor);
	if (!done)
		return false;

	swr_rx_skip(rx, done - 1);
	swr_port_count(rx->to->port, SWR_CNT_RX_PACKETS, done - 1);
	swr_qp_count_received(qp, done * run.mtu);
	if (swr_conn_received_middles(swr_qp_conn(qp), &qp->turn, &middles, done, run.ack_req))
		*quiet = false;
	return true;
}

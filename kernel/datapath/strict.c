// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A request waits until its program waits for a completion, which the provider
 * says with a doorbell that has nothing new. Since a program need not ever do
 * that, it also starts after some ticks. They are counted and not timed, so that
 * a guest that is not running does not use them up.
 */
#include <linux/crc32.h>

#include "charged.h"
#include "datapath/explain.h"
#include "datapath/strict.h"
#include "mem/cursor.h"

#define TICK_NS		NSEC_PER_MSEC
#define TICKS		10
#define FEW_TICKS	2	/* for one who may be asleep on the CQ */
#define KERNEL_TICK_NS	(100 * NSEC_PER_USEC)

/* A digest covers so much at each end of a message, and a turn takes only so many. */
#define DIGEST_BYTES	SZ_16K
#define DIGEST_BUDGET	16

/* How far back a request is compared with the READs before it. */
#define LOOK_BACK	16

bool swr_strict_init(struct swr_qp *qp)
{
	qp->strict = swr_charged_array(1, struct_size(qp->strict, digests, qp->sq.ring.entries), 0);
	if (qp->strict)
		swr_strict_reset(qp);
	return qp->strict;
}

static u32 posted(const struct swr_sq *sq)
{
	return sq->retired + max(swr_ring_posted(&sq->ring), sq->fetched - sq->retired);
}

static u32 *digest_at(struct swr_qp *qp, u32 index)
{
	return &qp->strict->digests[index & (qp->sq.ring.entries - 1)];
}

static bool is_write(const struct swr_wqe *wqe)
{
	return wqe->wr.opcode == SWROCE_WR_WRITE || wqe->wr.opcode == SWROCE_WR_WRITE_IMM;
}

static bool is_atomic(const struct swr_wqe *wqe)
{
	return wqe->wr.opcode == SWROCE_WR_CMP_SWAP || wqe->wr.opcode == SWROCE_WR_FETCH_ADD;
}

static bool reads_buffers(const struct swr_wqe *wqe)
{
	return wqe->length && !(wqe->wr.flags & SWROCE_SEND_INLINE) &&
	       wqe->wr.opcode != SWROCE_WR_READ && !is_atomic(wqe);
}

static bool add_bytes(struct swr_qp *qp, const struct swr_wqe *wqe, u32 from, u32 left, u32 *crc)
{
	struct swr_span span = { .sge = wqe->sge, .count = wqe->wr.count, .offset = from };
	struct swr_cursor cursor;

	swr_cursor_open(&cursor, &qp->engine->keys, &qp->subject, &span, left);
	while (left) {
		u32 n = left;
		const u8 *bytes = swr_cursor_next(&cursor, &n);

		if (!bytes)
			break;
		*crc = crc32_le(*crc, bytes, n);
		left -= n;
	}
	swr_cursor_close(&cursor);
	return !left;
}

/* 0 if there is nothing to compare. */
static u32 digest_of(struct swr_qp *qp, const struct swr_wqe *wqe)
{
	u32 head = min_t(u32, wqe->length, DIGEST_BYTES), crc = ~0U;
	u32 tail = min_t(u32, wqe->length - head, DIGEST_BYTES);

	if (wqe->status || !reads_buffers(wqe) || !add_bytes(qp, wqe, 0, head, &crc) ||
	    !add_bytes(qp, wqe, wqe->length - tail, tail, &crc))
		return 0;
	return crc ?: 1;
}

/*
 * A request's copy is free until it is fetched. Behind a fence, a READ may yet
 * change any buffer, so no request that waits with one has a digest.
 */
static void see_posts(struct swr_qp *qp)
{
	struct swr_strict *strict = qp->strict;
	u32 end = posted(&qp->sq), budget = DIGEST_BUDGET;
	struct swr_sq *sq = &qp->sq;

	if (strict->fenced - sq->retired < strict->seen - sq->retired)
		budget = 0;
	for (; swr_before(strict->seen, end); strict->seen++) {
		const struct swroce_send_wqe *wr = swr_sq_slot(sq, strict->seen);
		struct swr_wqe *wqe = swr_sq_copy(sq, strict->seen);

		if (READ_ONCE(wr->flags) & SWROCE_SEND_FENCE) {
			strict->fenced = strict->seen;
			budget = 0;
		}
		*digest_at(qp, strict->seen) = 0;
		if (!budget)
			continue;
		budget--;
		swr_snapshot_send(wqe, wr, &sq->limits);
		*digest_at(qp, strict->seen) = digest_of(qp, wqe);
	}
}

static void release(struct swr_qp *qp, u32 end)
{
	qp->strict->released = end;
	qp->strict->due = end;
	qp->linger.until = SWR_NEVER;
}

void swr_strict_doorbell(struct swr_qp *qp)
{
	struct swr_strict *strict = qp->strict;

	see_posts(qp);
	if (strict->rung == strict->seen)
		release(qp, strict->seen);
	strict->rung = strict->seen;
}

/* A strict QP does not linger, so the ticks use that timer. Returns true if work may start. */
bool swr_strict_end_turn(struct swr_qp *qp)
{
	u64 tick = qp->sq.limits.kernel ? KERNEL_TICK_NS : TICK_NS;
	struct swr_strict *strict = qp->strict;
	bool ticked = qp->turn.now >= qp->linger.until, starts = false;

	see_posts(qp);
	if (ticked && !--strict->ticks) {
		release(qp, strict->due);
		starts = true;
	}
	if (strict->released == strict->due && strict->due != strict->seen) {
		strict->due = strict->seen;
		strict->ticks = qp->sq.limits.kernel || swr_cq_is_armed(qp->send_cq) ? FEW_TICKS :
										      TICKS;
		ticked = true;
	}
	if (ticked && strict->released != strict->due)
		qp->linger.until = ktime_get_ns() + tick;
	return starts;
}

/* Whether the next request, which has been posted, must wait. Flushing waits for nothing. */
bool swr_strict_holds(struct swr_qp *qp)
{
	if (swr_conn_state(swr_qp_conn(qp)) >= SWR_STATE_SQE) {
		see_posts(qp);
		release(qp, qp->strict->seen);
	}
	return qp->sq.fetched == qp->strict->released;
}

static bool overlap(u64 a, u64 a_length, u64 b, u64 b_length)
{
	return a_length && b_length && (a - b < b_length || b - a < a_length);
}

/* Whether @wqe sends what @read fetches, or changes what it is to fetch. */
static bool depends_on(const struct swr_wqe *wqe, const struct swr_wqe *read)
{
	if ((is_write(wqe) || is_atomic(wqe)) && read->wr.opcode == SWROCE_WR_READ &&
	    wqe->wr.rdma.rkey == read->wr.rdma.rkey &&
	    overlap(wqe->wr.rdma.addr, wqe->length, read->wr.rdma.addr, read->length))
		return true;

	for (u32 i = 0; reads_buffers(wqe) && i < wqe->wr.count; i++)
		for (u32 j = 0; j < read->wr.count; j++)
			if (wqe->sge[i].lkey == read->sge[j].lkey &&
			    overlap(wqe->sge[i].addr, wqe->sge[i].length, read->sge[j].addr,
				    read->sge[j].length))
				return true;
	return false;
}

static bool lacks_fence(struct swr_qp *qp, const struct swr_wqe *wqe, u32 index)
{
	const struct swr_wqe *before = wqe;

	for (u32 n = min_t(u32, index - qp->sq.retired, LOOK_BACK); n; n--) {
		if (before->wr.flags & SWROCE_SEND_FENCE)
			return false;
		before = swr_sq_copy(&qp->sq, --index);
		if ((before->wr.opcode == SWROCE_WR_READ || is_atomic(before)) &&
		    depends_on(wqe, before))
			return true;
	}
	return false;
}

/* @wqe has just been fetched, and is well formed. */
void swr_strict_check(struct swr_qp *qp, const struct swr_wqe *wqe)
{
	u32 index = qp->sq.fetched - 1, then = *digest_at(qp, index), now;

	if (lacks_fence(qp, wqe, index)) {
		swr_report_request(qp, wqe, &SWR_CAUSE(MISSING_FENCE));
		return;
	}
	now = then ? digest_of(qp, wqe) : 0;
	if (now && now != then)
		swr_report_request(qp, wqe, &SWR_CAUSE(BUFFER_CHANGED));
}

/* For a request that has left the ring. See SWROCE_RING_STRICT. */
void swr_strict_complete(struct swr_qp *qp, struct swroce_cqe *cqe)
{
	cqe->traits = SWROCE_CQE_HOLDS_SLOTS;
	cqe->first_slot = qp->strict->reported;
	qp->strict->reported = qp->sq.ring.index;
	/* Publishing the completion orders this before it. */
	WRITE_ONCE(qp->sq.ring.shared->reported, qp->sq.ring.index);
}

/* Of an error completion only wr_id, status, qp_num and vendor_err have a meaning. */
void swr_strict_poison(struct swroce_cqe *cqe)
{
	cqe->opcode = (cqe->opcode ^ SWROCE_WC_RECV) | 0x7f;
	cqe->flags = SWROCE_WC_WITH_IMM;
	cqe->byte_len = 0xdeadbeef;
	cqe->invalidated_rkey = 0xdeadbeef;
	cqe->src_qp = 0xdeadbeef;
}

/* The QP is about to be reset or destroyed. */
void swr_strict_abandon(struct swr_qp *qp)
{
	u32 waiting = posted(&qp->sq) - qp->sq.fetched;

	if (waiting && swr_conn_state(swr_qp_conn(qp)) == SWR_STATE_RTS)
		swr_report_qp(qp, &SWR_CAUSE(NEVER_STARTED, .value = waiting));
}

/* Its send ring has been emptied. */
void swr_strict_reset(struct swr_qp *qp)
{
	*qp->strict = (struct swr_strict){ .fenced = -1, .reported = qp->sq.ring.index };
	WRITE_ONCE(qp->sq.ring.shared->reported, qp->sq.ring.index);
	qp->linger.until = SWR_NEVER;
}

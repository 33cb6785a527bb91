// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The transport's accesses to registered memory, other than payloads. */
#include "datapath/explain.h"
#include "datapath/pagein.h"
#include "mem/cursor.h"

static noinline void blame_range(struct swr_qp *qp, const struct swroce_sge *range, u32 access,
				 enum swr_outcome outcome)
{
	swr_blame_span(qp, &(struct swr_span){ .sge = range, .count = 1, .access = access },
		       outcome);
}

static bool key_allows(struct swr_conn *conn, const struct swroce_sge *range, u32 access,
		       bool whole_region)
{
	struct swr_qp *qp = swr_conn_qp(conn);
	enum swr_outcome outcome;

	outcome = swr_keys_check(&qp->engine->keys, &qp->subject, range, access, whole_region);
	if (unlikely(outcome))
		blame_range(qp, range, access, outcome);
	return outcome == SWR_DONE;
}

bool swr_host_check(struct swr_conn *conn, const struct swroce_sge *range, u32 access)
{
	return key_allows(conn, range, access, false);
}

static u64 apply_atomic(atomic64_t *word, const struct swr_pkt *pkt)
{
	if (pkt->op.kind == SWR_KIND_CMP_SWAP)
		return atomic64_cmpxchg(word, pkt->compare, pkt->value);
	if (pkt->op.kind == SWR_KIND_FETCH_ADD)
		return atomic64_fetch_add(pkt->value, word);

	/* Whoever sees the value of an ATOMIC WRITE also sees the WRITEs before it. */
	atomic64_set_release(word, pkt->value);
	return 0;
}

enum swr_outcome swr_host_atomic(struct swr_conn *conn, const struct swr_pkt *pkt, u64 *original)
{
	struct swroce_sge range = { pkt->va, sizeof(u64), pkt->rkey };
	struct swr_span span = {
		.sge = &range,
		.count = 1,
		.access = pkt->op.kind == SWR_KIND_ATOMIC_WRITE ? SWR_ACCESS_REMOTE_WRITE :
								  SWR_ACCESS_REMOTE_ATOMIC,
	};
	struct swr_qp *qp = swr_conn_qp(conn);
	struct swr_cursor cursor;
	u32 n = sizeof(u64);
	bool usable;
	void *word;

	swr_cursor_open(&cursor, &qp->engine->keys, &qp->subject, &span, n);
	word = swr_cursor_next(&cursor, &n);
	/* In a zero-based region, an aligned address need not be an aligned word. */
	usable = word && n == sizeof(u64) && IS_ALIGNED((uintptr_t)word, sizeof(u64));
	if (usable)
		*original = apply_atomic(word, pkt);
	swr_cursor_close(&cursor);
	if (likely(usable))
		return SWR_DONE;
	if (!word)
		return swr_access_failed(qp, &span, pkt->psn, cursor.fault);
	swr_host_blame(conn, SWROCE_REASON_UNALIGNED_ATOMIC, (uintptr_t)word % sizeof(u64), 0);
	return SWR_DENIED_RANGE;
}

bool swr_host_flush(struct swr_conn *conn, const struct swr_pkt *pkt)
{
	struct swroce_sge range = { pkt->va, pkt->dma_len, pkt->rkey };

	/* Earlier WRITEs were stores by a CPU, so a barrier makes them visible. */
	smp_mb();
	return key_allows(conn, &range, swr_flush_needs(pkt), pkt->flush & SWR_FLUSH_REGION);
}

bool swr_host_invalidate(struct swr_conn *conn, u32 rkey)
{
	struct swr_qp *qp = swr_conn_qp(conn);

	if (swr_region_invalidate(&qp->engine->keys, &qp->subject, rkey, true))
		return true;
	swr_blame_invalidate(qp, rkey);
	return false;
}

enum swroce_wc_status swr_host_local_op(struct swr_conn *conn, const struct swr_wqe *wqe)
{
	struct swr_qp *qp = swr_conn_qp(conn);
	struct swr_table *keys = &qp->engine->keys;
	bool done;

	if (wqe->wr.opcode == SWR_WR_REG_MR)
		done = swr_region_register(keys, &qp->subject, &wqe->wr);
	else if (wqe->wr.opcode == SWROCE_WR_BIND_MW)
		done = swr_region_bind(keys, &qp->subject, &wqe->wr);
	else
		done = swr_region_invalidate(keys, &qp->subject, wqe->wr.invalidate_rkey, false);
	if (likely(done))
		return SWROCE_WC_SUCCESS;
	swr_blame_local_op(qp, &wqe->wr);
	return SWROCE_WC_MW_BIND_ERR;
}

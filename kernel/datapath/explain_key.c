// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Why a key was no good. The access has failed already, so this looks at the key afresh. */
#include "datapath/explain.h"
#include "mem/cursor.h"
#include "trace.h"

static enum swroce_reason wrong_key(const struct swr_grant *grant, u32 key, bool remote)
{
	if (!grant->valid || !grant->rkey_flip)
		return SWROCE_REASON_STALE_KEY;
	if (remote && key == grant->key)
		return SWROCE_REASON_LKEY_AS_RKEY;
	if (!remote && key == (grant->key ^ grant->rkey_flip))
		return SWROCE_REASON_RKEY_AS_LKEY;
	return SWROCE_REASON_STALE_KEY;
}

static enum swroce_reason judge(struct swr_qp *qp, const void *pd, struct swr_cause *cause)
{
	struct swr_region *region = swr_region_find(&qp->engine->keys, cause->key);
	struct swr_subject who = { pd ?: qp->subject.pd, qp->subject.qpn };
	bool remote = cause->access & SWR_ACCESS_REMOTE;
	struct swr_grant grant = {};

	if (region) {
		swr_region_read_lock(region);
		grant = region->grant;
		swr_region_read_unlock(region);
	}
	if (!grant.pd && swr_table_had(&qp->engine->keys, cause->key >> 8))
		return SWROCE_REASON_DEREGISTERED_KEY;
	/* Any other answer would let one user search for the keys of another. */
	if (!grant.pd || (grant.pd != who.pd && !uid_eq(region->user, qp->owner.uid)))
		return remote ? SWROCE_REASON_UNKNOWN_RKEY : SWROCE_REASON_UNKNOWN_LKEY;

	cause->has_region = grant.valid && grant.pd == who.pd;
	cause->region_address = grant.iova;
	cause->region_length = grant.length;
	cause->region_access = grant.access;
	switch (swr_grant_check(&grant, &who, cause->key, cause->address, cause->length,
				cause->access)) {
	case SWR_DENIED_KEY:
		cause->has_region = false;
		return wrong_key(&grant, cause->key, remote);
	case SWR_DENIED_PD:
		return SWROCE_REASON_WRONG_PD;
	case SWR_DENIED_QP:
		cause->value = grant.qpn;
		return SWROCE_REASON_WINDOW_OF_OTHER_QP;
	case SWR_DENIED_RIGHTS:
		return grant.remote_only && !remote ? SWROCE_REASON_RKEY_AS_LKEY :
						      SWROCE_REASON_REGION_LACKS_RIGHT;
	case SWR_DENIED_RANGE:
		return SWROCE_REASON_OUT_OF_BOUNDS;
	default:
		return SWROCE_REASON_NONE;
	}
}

/* Makes this access the cause, and returns whether its key denies it. */
static bool blame(struct swr_qp *qp, const void *pd, u32 key, u64 address, u64 length, u32 access)
{
	qp->cause = (struct swr_cause){
		.has_access = true,
		.key = key,
		.address = address,
		.length = length,
		.access = access,
	};
	qp->cause.reason = judge(qp, pd, &qp->cause);
	return qp->cause.reason;
}

void swr_blame_span(struct swr_qp *qp, const struct swr_span *span, enum swr_outcome outcome)
{
	const struct swroce_sge *sge = span->sge;
	u64 end = 0;

	trace_swroce_denied(swr_qp_conn(qp), outcome);
	qp->cause = (struct swr_cause){};
	for (; sge < span->sge + span->count; sge++) {
		end += sge->length;
		if (((sge->length && end > span->offset) || span->count == 1) &&
		    blame(qp, span->pd, sge->lkey, sge->addr, sge->length, span->access))
			return;
	}
	/* Every key is good now, so a page is absent, or one has just changed. */
	qp->cause.reason = outcome == SWR_DENIED_UNMAPPED ? SWROCE_REASON_UNMAPPED :
							    SWROCE_REASON_STALE_KEY;
}

void swr_blame_miss(struct swr_qp *qp, const struct swr_miss *miss)
{
	trace_swroce_denied(swr_qp_conn(qp), SWR_DENIED_UNMAPPED);
	qp->cause = SWR_CAUSE(NOT_MAPPED, .has_access = true, .key = miss->key,
			      .address = miss->address, .length = miss->length);
}

void swr_blame_invalidate(struct swr_qp *qp, u32 key)
{
	qp->cause = SWR_CAUSE(BAD_INVALIDATE, .has_access = true, .key = key);
}

void swr_blame_local_op(struct swr_qp *qp, const struct swroce_send_wqe *wr)
{
	if (wr->opcode == SWROCE_WR_LOCAL_INV)
		swr_blame_invalidate(qp, wr->invalidate_rkey);
	else if (wr->opcode == SWR_WR_REG_MR)
		qp->cause = SWR_CAUSE(BAD_REGISTRATION, .has_access = true,
				      .key = wr->bind.new_rkey, .length = wr->bind.length);
	else if (!wr->bind.length ||
		 !blame(qp, NULL, wr->bind.mr_lkey, wr->bind.addr, wr->bind.length,
			swr_bind_needs(wr)))
		qp->cause = SWR_CAUSE(BAD_BIND, .has_access = true, .key = wr->bind.mw_rkey);
}

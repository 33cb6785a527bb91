// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "queue/snapshot.h"

#define SENDS	(BIT(SWROCE_WR_SEND) | BIT(SWROCE_WR_SEND_IMM))
#define WRITES	(BIT(SWROCE_WR_WRITE) | BIT(SWROCE_WR_WRITE_IMM))
#define ATOMICS	(BIT(SWROCE_WR_CMP_SWAP) | BIT(SWROCE_WR_FETCH_ADD))
#define LOCALS	(BIT(SWROCE_WR_LOCAL_INV) | BIT(SWROCE_WR_BIND_MW))

#define MAY_INLINE	(SENDS | WRITES | BIT(SWROCE_WR_SEND_INV))
#define HAS_LIST	(MAY_INLINE | ATOMICS | BIT(SWROCE_WR_READ))

#define SEND_FLAGS \
	(SWROCE_SEND_FENCE | SWROCE_SEND_SIGNALED | SWROCE_SEND_SOLICITED | SWROCE_SEND_INLINE)

/* A bit for each opcode that such a QP takes. */
u32 swr_send_opcodes(enum swr_qp_type type, bool xrc, bool kernel)
{
	u32 locals = LOCALS | (kernel ? BIT(SWR_WR_REG_MR) : 0);

	if (type == SWR_QP_UD)
		return SENDS;
	if (type == SWR_QP_UC)
		return SENDS | WRITES | locals;
	return HAS_LIST | locals | (xrc ? 0 : BIT(SWROCE_WR_FLUSH) | BIT(SWROCE_WR_ATOMIC_WRITE));
}

/* Judges the fixed part of a request, which must be out of user space's reach. */
bool swr_send_is_valid(const struct swroce_send_wqe *wr, const struct swr_send_limits *limits)
{
	if (wr->opcode >= SWR_NR_WR_OPCODES || !(limits->opcodes & BIT(wr->opcode)) ||
	    (wr->flags & ~SEND_FLAGS))
		return false;
	/* One or both of the two types, and one of the two levels. */
	if (wr->opcode == SWROCE_WR_FLUSH &&
	    (!wr->flush.type || wr->flush.type > 3 || wr->flush.level > 1))
		return false;

	if (!(BIT(wr->opcode) & HAS_LIST))
		return true;
	if (wr->flags & SWROCE_SEND_INLINE)
		return (BIT(wr->opcode) & MAY_INLINE) && wr->count <= limits->max_inline;
	return wr->count <= limits->max_sge;
}

/* Returns the bytes that the list names. */
static u64 copy_list(struct swroce_sge *to, const struct swroce_sge *from, u32 count)
{
	u64 length = 0;

	for (; count; count--, to++, from++) {
		*to = *from;
		/* Or the compiler might read the ring again in place of the copy. */
		barrier();
		length += to->length;
	}
	return length;
}

static void reject(struct swr_wqe *wqe, enum swroce_wc_status status, enum swroce_reason reason)
{
	wqe->status = status;
	wqe->reason = reason;
}

static void copy_payload(struct swr_wqe *wqe, const void *tail)
{
	u64 length;

	if (wqe->wr.flags & SWROCE_SEND_INLINE) {
		memcpy(wqe->sge, tail, wqe->wr.count);
		wqe->length = wqe->wr.count;
		return;
	}

	length = copy_list(wqe->sge, tail, wqe->wr.count);
	if (BIT(wqe->wr.opcode) & ATOMICS) {
		wqe->length = sizeof(u64);
		if (length < sizeof(u64))
			reject(wqe, SWROCE_WC_LOC_LEN_ERR, SWROCE_REASON_ATOMIC_TOO_SHORT);
	} else if (length > SWROCE_MAX_MSG_SIZE) {
		reject(wqe, SWROCE_WC_LOC_LEN_ERR, SWROCE_REASON_MESSAGE_TOO_LONG);
	} else {
		wqe->length = length;
	}
}

/* A bad request gets a status, and is safe to look at all the same. */
void swr_snapshot_send(struct swr_wqe *wqe, const void *slot, const struct swr_send_limits *limits)
{
	const struct swroce_send_wqe *wr = slot;

	wqe->wr = *wr;
	barrier();
	wqe->length = 0;
	wqe->status = SWROCE_WC_SUCCESS;
	wqe->reason = SWROCE_REASON_NONE;

	if (unlikely(!swr_send_is_valid(&wqe->wr, limits))) {
		wqe->wr = (struct swroce_send_wqe){ .wr_id = wqe->wr.wr_id };
		reject(wqe, SWROCE_WC_LOC_QP_OP_ERR, SWROCE_REASON_MALFORMED_REQUEST);
		return;
	}

	if (limits->signal_all)
		wqe->wr.flags |= SWROCE_SEND_SIGNALED;
	if (BIT(wqe->wr.opcode) & HAS_LIST)
		copy_payload(wqe, wr + 1);
	else
		wqe->wr.count = 0;
}

void swr_snapshot_recv(struct swr_rqe *rqe, const void *slot, u32 max_sge)
{
	const struct swroce_recv_wqe *wr = slot;
	u32 count = READ_ONCE(wr->count);
	u64 length;

	rqe->wr_id = wr->wr_id;
	rqe->status = SWROCE_WC_SUCCESS;
	if (unlikely(count > max_sge || READ_ONCE(wr->reserved))) {
		rqe->status = SWROCE_WC_LOC_QP_OP_ERR;
		count = 0;
	}

	rqe->count = count;
	length = copy_list(rqe->sge, (const struct swroce_sge *)(wr + 1), count);
	rqe->length = min_t(u64, length, SWROCE_MAX_MSG_SIZE);
}

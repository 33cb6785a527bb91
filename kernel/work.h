/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Work requests as the kernel keeps them: private copies, already validated. */
#ifndef SWR_WORK_H
#define SWR_WORK_H

#include "pure.h"

#include <rdma/swroce-abi.h>

enum swr_qp_type {
	SWR_QP_RC,		/* or XRC, which adds only an SRQ's number to each request */
	SWR_QP_UC,
	SWR_QP_UD,
};

/* The values are those of enum ib_access_flags. Local reads need no right. */
enum {
	SWR_ACCESS_LOCAL_WRITE		= 1 << 0,
	SWR_ACCESS_REMOTE_WRITE		= 1 << 1,
	SWR_ACCESS_REMOTE_READ		= 1 << 2,
	SWR_ACCESS_REMOTE_ATOMIC	= 1 << 3,
	SWR_ACCESS_MW_BIND		= 1 << 4,
	SWR_ACCESS_ZERO_BASED		= 1 << 5,
	SWR_ACCESS_FLUSH_GLOBAL		= 1 << 8,
	SWR_ACCESS_FLUSH_PERSISTENT	= 1 << 9,

	SWR_ACCESS_REMOTE = SWR_ACCESS_REMOTE_WRITE | SWR_ACCESS_REMOTE_READ |
			    SWR_ACCESS_REMOTE_ATOMIC | SWR_ACCESS_FLUSH_GLOBAL |
			    SWR_ACCESS_FLUSH_PERSISTENT,
};

/* Fast registration, for kernel users alone. It uses the fields of a bind. */
#define SWR_WR_REG_MR		16
#define SWR_NR_WR_OPCODES	17
#define SWR_WC_REG_MR		16

struct swr_wqe {
	u32 length;		/* of the whole message */
	u16 status;		/* the error that this request will end in */
	u16 reason;		/* and why */
	u32 psn;		/* these two are set by the requester */
	u32 packets;
	struct swroce_send_wqe wr;
	struct swroce_sge sge[];	/* or the inline bytes */
};

struct swr_rqe {
	const void *pd;		/* of its queue, which for an SRQ need not be the QP's */
	u64 wr_id;
	u32 length;
	u16 count;
	u16 status;
	struct swroce_sge sge[];
};

/* Bytes named by keys, from @offset on. With no @sge they lie at @bytes. */
struct swr_span {
	const struct swroce_sge *sge;
	const u8 *bytes;
	const void *pd;		/* that the keys must belong to; if NULL, the QP's */
	u32 count;
	u32 offset;
	u32 access;		/* the rights that the keys must grant */
};

/* How an access to a span ends. */
enum swr_outcome {
	SWR_DONE,
	SWR_TRY_LATER,		/* nothing is wrong with the request: treat its packet as lost */
	SWR_ABSENT,		/* a page is not there yet */

	SWR_DENIED_KEY,		/* there is no such key, or it has been invalidated */
	SWR_DENIED_PD,
	SWR_DENIED_QP,		/* a memory window is bound to another */
	SWR_DENIED_RIGHTS,
	SWR_DENIED_RANGE,
	SWR_DENIED_UNMAPPED,	/* the key covers a page that cannot be had */
};

static inline bool swr_is_denied(enum swr_outcome outcome)
{
	return outcome > SWR_ABSENT;
}

#endif

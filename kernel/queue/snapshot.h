/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Copies a work request out of a ring, once, and validates the copy. */
#ifndef SWR_QUEUE_SNAPSHOT_H
#define SWR_QUEUE_SNAPSHOT_H

#include "work.h"

struct swr_send_limits {
	u16 max_sge;
	u16 max_inline;
	u32 opcodes;		/* from swr_send_opcodes() */
	bool signal_all;
	bool kernel;
};

/* The room that follows the fixed part of a send entry, in a ring or a copy. */
static inline u32 swr_send_tail_size(const struct swr_send_limits *limits)
{
	u32 list = limits->max_sge * sizeof(struct swroce_sge);

	return list > limits->max_inline ? list : (limits->max_inline + 15U) & ~15U;
}

u32 swr_send_opcodes(enum swr_qp_type type, bool xrc, bool kernel);
bool swr_send_is_valid(const struct swroce_send_wqe *wr, const struct swr_send_limits *limits);
void swr_snapshot_send(struct swr_wqe *wqe, const void *slot, const struct swr_send_limits *limits);
void swr_snapshot_recv(struct swr_rqe *rqe, const void *slot, u32 max_sge);

#endif

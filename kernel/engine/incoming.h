/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A packet as the transport is given it, and where its payload is. */
#ifndef SWR_ENGINE_INCOMING_H
#define SWR_ENGINE_INCOMING_H

#include "engine/turn.h"

/* A payload that needs no check: a held packet's, or one still in its sender's memory. */
struct swr_origin {
	struct swr_span span;
	struct swr_table *keys;
	struct swr_subject who;
	struct swr_loan *loan;		/* if set, it must still have this number */
	u32 loan_number;
};

struct swr_incoming {
	struct swr_pkt pkt;
	struct swr_rx *rx;		/* if NULL, @origin has the payload */
	union {
		struct {
			const u8 *header;
			u8 spare[SWR_MAX_HEADER_LEN];
		};
		struct swr_origin origin;
	};
};

static inline const struct swr_incoming *swr_incoming(const struct swr_pkt *pkt)
{
	return container_of(pkt, struct swr_incoming, pkt);
}

static inline struct swr_reader swr_payload(const struct swr_incoming *in)
{
	return (struct swr_reader){ in->rx->at.piece, in->rx->at.offset + in->pkt.op.header_len };
}

bool swr_incoming_verify(const struct swr_incoming *in);
void swr_place_run(struct swr_qp *qp, struct swr_rx *rx, const struct swr_run *run);

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Gathers a QP's packets into UDP GSO batches and hands them to IP.
 *
 * A packet that has been committed is sent or lost, and its sender need not
 * care which. A flow accepts nothing new while it has too much in the host's
 * queues. If the qdisc refuses a batch all the same, the flow keeps it, tries
 * again later, and accepts nothing in the meantime either.
 *
 * Everything here runs under RCU with bottom halves off, and under the lock of
 * the flow's owner.
 */
#ifndef SWR_NET_TX_H
#define SWR_NET_TX_H

#include "net/backlog.h"
#include "net/pages.h"
#include "net/routing.h"
#include "wire/packet.h"
#include "work.h"

/* Packets that lie end to end, all of @segment bytes but for a shorter last one. */
struct swr_batch {
	struct page *page;
	u32 offset;
	u32 length;
	u16 segment;
	u16 count;
	u16 ip_id;		/* of the first */
	bool requests;		/* are among them */
};

struct swr_flow {
	struct swr_port *port;
	struct swr_route route;
	u16 ip_id;
	bool drops_duplicates;	/* the receiver does */
	u16 refusals;		/* in a row */
	u32 requests_end;	/* backlog.charged after the latest request */
	struct swr_backlog backlog;
	u64 retry_at;		/* if not 0, the flow is stalled until then */
	struct swr_batch held;	/* with a reference on its page, if it has one */
};

/* One for each CPU. */
struct swr_tx {
	struct swr_batch batch;
	u32 limit;		/* on batch.length */
	u8 *data;		/* the batch's first byte */
	struct swr_icrc_prefix prefix;
	struct swr_pool pool;
};

void swr_flow_init(struct swr_flow *flow, struct swr_port *port, enum swr_qp_type type);
void swr_flow_release(struct swr_flow *flow);
void swr_flow_resume(struct swr_flow *flow, u64 now);
bool swr_flow_holds_requests(const struct swr_flow *flow);
void swr_flow_send_cnp(struct swr_flow *flow, const struct swr_pkt *cnp);

bool swr_tx_start(struct swr_tx *tx, struct swr_flow *flow, u64 now, u32 size, u32 expected);
void swr_tx_flush(struct swr_tx *tx, struct swr_flow *flow, u64 now);

/* Whether a packet of @size can join the batch. If not, flush it and start another. */
static inline bool swr_tx_fits(const struct swr_tx *tx, u32 size)
{
	return size <= tx->batch.segment && tx->batch.length + size <= tx->limit;
}

static inline u8 *swr_tx_packet(const struct swr_tx *tx)
{
	return tx->data + tx->batch.length;
}

static inline u16 swr_tx_ip_id(const struct swr_tx *tx)
{
	return tx->batch.ip_id + tx->batch.count;
}

static inline void swr_tx_commit(struct swr_tx *tx, u32 size)
{
	tx->batch.length += size;
	tx->batch.count++;
	if (size < tx->batch.segment)
		tx->limit = 0;
}

#endif

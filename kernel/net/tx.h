/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Gathers a QP's packets into UDP GSO batches and hands them to IP.
 *
 * A packet that has been committed is sent or lost, and its sender need not
 * care which. If the qdisc refuses a batch, the flow requeues it, tries again
 * later, and accepts nothing new in the meantime.
 *
 * Everything here runs under RCU with bottom halves off, and under the lock of
 * the flow's owner.
 */
#ifndef SWR_NET_TX_H
#define SWR_NET_TX_H

#include "net/order.h"
#include "net/pages.h"
#include "net/routing.h"
#include "net/wmem.h"
#include "wire/packet.h"
#include "work.h"

#define SWR_MAX_BATCH_PACKETS 64U

/* What a batch has in it. Bare ACKs are none of these. */
enum {
	SWR_BATCH_REQUESTS	= 1 << 0,
	SWR_BATCH_REPLIES	= 1 << 1,
	SWR_BATCH_CNP		= 1 << 2,
};

/* Packets that lie end to end, all of @segment bytes but for a shorter last one. */
struct swr_batch {
	struct page *page;
	u32 offset;
	u32 length;
	u16 segment;
	u16 count;
	u16 ip_id;		/* of the first */
	u8 contents;		/* SWR_BATCH_* */
};

struct swr_flow {
	struct swr_port *port;
	struct swr_route route;
	u16 ip_id;
	u8 type;			/* enum swr_qp_type */

	/* Keeping the order. */
	u32 sender_cpu;			/* whose transmit queue has our packets, plus one */
	bool uncharged;			/* @wmem will not tell when the latest has left it */
	struct swr_order requests_order;
	struct swr_order replies_order;

	/* What is still in the host. */
	struct swr_wmem wmem;
	u32 requests_end;		/* wmem.charged after the latest request */
	u32 replies_end;		/* and after the latest reply */

	/* Waiting. Nothing else says when to try again, so a timer has to. */
	u64 retry_at;			/* or 0 */
	u16 retries;			/* since a batch was last sent */
	bool dropping;			/* we gave up on a batch, and none has gone since */
	unsigned long dropped_at;	/* jiffies; when this host last dropped a batch, or 0 */
	u32 dropped_by;			/* the id of the fault that did it, or 0 */
	struct swr_batch requeued;	/* with a reference on its page, if it has one */
};

/* One for each CPU. */
struct swr_tx {
	struct swr_batch batch;
	u32 limit;		/* on batch.length */
	u8 *data;		/* the batch's first byte */
	struct swr_pool pool;
};

void swr_flow_init(struct swr_flow *flow, struct swr_port *port, enum swr_qp_type type);
void swr_flow_release(struct swr_flow *flow);
void swr_flow_resume(struct swr_flow *flow, u64 now);
void swr_flow_retry_later(struct swr_flow *flow, u64 now);

bool swr_tx_start(struct swr_tx *tx, struct swr_flow *flow, u64 now, u32 size, u32 coming,
		  u32 most);
void swr_tx_flush(struct swr_tx *tx, struct swr_flow *flow, u64 now);
void swr_tx_divert(struct swr_tx *tx, struct swr_flow *flow, u64 due);

static inline void swr_flow_note_drop(struct swr_flow *flow, u32 fault)
{
	flow->dropped_at = jiffies ?: 1;
	flow->dropped_by = fault;
}

/* Whether this CPU may send next in the stream. If not, the flow will try again. */
static inline bool swr_flow_in_order(struct swr_flow *flow, bool requests, u64 now)
{
	if (likely(swr_order_allows(requests ? &flow->requests_order : &flow->replies_order)))
		return true;
	swr_flow_retry_later(flow, now);
	return false;
}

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

static inline void swr_tx_commit(struct swr_tx *tx, u32 size, u32 packets)
{
	tx->batch.length += size * packets;
	tx->batch.count += packets;
	if (size < tx->batch.segment)
		tx->limit = 0;
}

#endif

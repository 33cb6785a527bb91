/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Order across the receive backlogs of CPUs.
 *
 * veth and lo hand a packet to the backlog of the CPU that sent it, and that
 * CPU gets round to it later. If another CPU sent the stream's next packet
 * meanwhile, it could arrive first. No socket is charged for a packet on lo,
 * so we do as RFS does when it moves a flow: note the backlog's tail, and let
 * another CPU send only when the head has passed it.
 */
#ifndef SWR_NET_ORDER_H
#define SWR_NET_ORDER_H

#include <linux/netdevice.h>

struct swr_order {
	const struct softnet_data *backlog;	/* that may have packets of ours, or NULL */
	u32 tail;
	u32 hops;
};

bool swr_order_drained(struct swr_order *order);

static inline void swr_order_mark(struct swr_order *order, const struct softnet_data *backlog)
{
#ifdef CONFIG_RPS
	order->tail = READ_ONCE(backlog->input_queue_tail);
#endif
}

/* After a packet of the stream has gone to IP. Bottom halves are off, so it is not yet received. */
static inline void swr_order_sent(struct swr_order *order)
{
	const struct softnet_data *backlog = this_cpu_ptr(&softnet_data);

	if (skb_queue_empty_lockless(&backlog->input_pkt_queue))
		return;
	order->backlog = backlog;
	order->hops = 0;
	swr_order_mark(order, backlog);
}

/* Whether this CPU may send the stream's next packet. */
static inline bool swr_order_allows(struct swr_order *order)
{
	return order->backlog == this_cpu_ptr(&softnet_data) || !order->backlog ||
	       swr_order_drained(order);
}

#endif

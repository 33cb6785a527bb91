// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "net/order.h"

/* A packet joins the backlog again for each veth that it crosses, as by a bridge. */
#define MAX_HOPS 4

/* An idle backlog proves that the packets are gone. This is for one that never gets idle. */
static bool has_passed_every_hop(struct swr_order *order)
{
#ifdef CONFIG_RPS
	if ((s32)(READ_ONCE(order->backlog->input_queue_head) - order->tail) < 0)
		return false;
	swr_order_mark(order, order->backlog);
	return ++order->hops == MAX_HOPS;
#else
	return false;
#endif
}

bool swr_order_drained(struct swr_order *order)
{
	if (test_bit(NAPI_STATE_SCHED, &order->backlog->backlog.state) &&
	    !has_passed_every_hop(order))
		return false;
	order->backlog = NULL;
	return true;
}

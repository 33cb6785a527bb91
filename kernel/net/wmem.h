/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What one flow has in the host's queues, so that a paused or slow queue holds
 * the flow back before it overflows.
 *
 * An skb can sit in a qdisc long after its QP, or the module, has gone. So it
 * is charged to a socket that does nothing else, and the stack alone has to do
 * with it when it is freed.
 */
#ifndef SWR_NET_BACKLOG_H
#define SWR_NET_BACKLOG_H

#include <net/sock.h>

struct swr_backlog {
	struct socket *sock;		/* NULL if the flow must never wait */
	u32 charged;			/* all bytes so far */
	struct wait_queue_entry wait;
	struct workqueue_struct *wq;
	struct work_struct *work;
};

int swr_backlog_init(struct swr_backlog *backlog, struct workqueue_struct *wq,
		     struct work_struct *work);
void swr_backlog_stop(struct swr_backlog *backlog);
bool swr_backlog_wait(struct swr_backlog *backlog, u32 limit);

static inline u32 swr_backlog_bytes(const struct swr_backlog *backlog)
{
	return backlog->sock ? sk_wmem_alloc_get(backlog->sock->sk) : 0;
}

/* If it returns true, the work will be queued once half of @limit has left. */
static inline bool swr_backlog_is_full(struct swr_backlog *backlog, u32 limit)
{
	return unlikely(swr_backlog_bytes(backlog) >= limit) && swr_backlog_wait(backlog, limit);
}

static inline void swr_backlog_charge(struct swr_backlog *backlog, struct sk_buff *skb)
{
	if (!backlog->sock)
		return;
	skb_set_owner_w(skb, backlog->sock->sk);
	backlog->charged += skb->truesize;
}

/* Whether any of what was charged up to @mark is still here. */
static inline bool swr_backlog_holds(const struct swr_backlog *backlog, u32 mark)
{
	return swr_backlog_bytes(backlog) > backlog->charged - mark;
}

#endif

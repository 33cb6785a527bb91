/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * How much of a flow is still inside the host: in a qdisc, or in a NIC's ring.
 *
 * An skb can sit there long after its QP, or the module, has gone, so it must
 * not have a destructor of ours. It is charged to a socket that does nothing
 * else, and we learn that it has left from that socket's wait queue, which we
 * can leave at any time. The stack also keeps such a charge across GSO.
 *
 * All counts are of skb->truesize, and those that only grow wrap at 2^32.
 */
#ifndef SWR_NET_WMEM_H
#define SWR_NET_WMEM_H

#include <linux/sizes.h>
#include <net/sock.h>

#define SWR_WMEM_ANY	SZ_512M

/* While segments leave in quick succession, we want to hear only of this much at a time. */
#define SWR_WMEM_STEP	SZ_16K

/* The sum over many flows. */
struct swr_wmem_total {
	atomic_t charged;
	atomic_t departed;
	unsigned long moved_at;		/* jiffies of the last departure */
};

struct swr_wmem {
	struct socket *sock;		/* NULL if the flow is not accounted */
	struct swr_wmem_total *total;	/* changes only while the flow is empty */
	u32 charged;			/* written by the flow's owner */
	u32 departed;			/* written under the lock of the wait queue */
	unsigned long moved_at;		/* jiffies of the last departure, or of a first charge */
	struct wait_queue_entry wait;
};

int swr_wmem_init(struct swr_wmem *wmem, struct swr_wmem_total *total, wait_queue_func_t on_free);
void swr_wmem_stop(struct swr_wmem *wmem);

static inline s32 swr_wmem_total_queued(const struct swr_wmem_total *total)
{
	return atomic_read(&total->charged) - atomic_read(&total->departed);
}

/* For the flow's owner. */
static inline u32 swr_wmem_queued(const struct swr_wmem *wmem)
{
	/* Pairs with swr_wmem_settle(), which has then finished with wmem->total. */
	return wmem->charged - smp_load_acquire(&wmem->departed);
}

/* Whether all that was charged up to @mark, a past value of wmem->charged, has left. */
static inline bool swr_wmem_has_left(const struct swr_wmem *wmem, u32 mark)
{
	/* As distances from the head, so that a mark of any age compares right. */
	return wmem->charged - mark >= swr_wmem_queued(wmem);
}

/* The stack wakes the queue while less than half of sk_sndbuf is in use, counting from 1. */
static inline void swr_wmem_wake_below(struct swr_wmem *wmem, u32 bytes)
{
	WRITE_ONCE(wmem->sock->sk->sk_sndbuf, 2 * (bytes + 1));
}

static inline void swr_wmem_charge(struct swr_wmem *wmem, struct sk_buff *skb)
{
	if (!swr_wmem_queued(wmem))
		WRITE_ONCE(wmem->moved_at, jiffies);
	swr_wmem_wake_below(wmem, SWR_WMEM_ANY);
	skb_set_owner_w(skb, wmem->sock->sk);
	atomic_add(skb->truesize, &wmem->total->charged);
	/* Whoever sees these bytes here also sees them in the socket, or gone from it. */
	smp_store_release(&wmem->charged, wmem->charged + skb->truesize);
}

/*
 * For the function given to swr_wmem_init(), which runs when one of the
 * flow's skbs has been freed. Returns the total that has just gone down, or NULL.
 *
 * The socket can hold more than we charged, as segments cost more than their
 * batch. That only delays the news: the last free finds the socket empty.
 */
static inline struct swr_wmem_total *swr_wmem_settle(struct swr_wmem *wmem)
{
	/* Pairs with swr_wmem_charge(). */
	u32 charged = smp_load_acquire(&wmem->charged);
	s32 queued = sk_wmem_alloc_get(wmem->sock->sk);
	u32 departed = charged - queued;
	s32 bytes = departed - wmem->departed;
	struct swr_wmem_total *total;

	/* If this undoes what a charge has just set, we still hear when the socket is empty. */
	if (queued && time_is_after_eq_jiffies(READ_ONCE(wmem->moved_at)))
		swr_wmem_wake_below(wmem, max(queued - SWR_WMEM_STEP, 1));
	if (bytes <= 0)
		return NULL;

	total = wmem->total;
	WRITE_ONCE(wmem->moved_at, jiffies);
	WRITE_ONCE(total->moved_at, jiffies);
	/* Pairs with swr_wmem_queued(). */
	smp_store_release(&wmem->departed, departed);
	/* Fully ordered: the caller sees a waiter, or the waiter sees the room. */
	atomic_add_return(bytes, &total->departed);
	return total;
}

#endif

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <net/ip.h>

#include "compat/compat.h"
#include "net/routing.h"
#include "net/v1.h"

#define MAX_PACKETS	4096
#define TIMER_BUDGET	64

struct delayed {
	u64 due;
	struct net *net;
	int ifindex;		/* these two for RoCE v1, which has no dst */
	u8 dst_mac[ETH_ALEN];
	bool ipv6;
};

static struct delayed *delayed(struct sk_buff *skb)
{
	BUILD_BUG_ON(sizeof(struct delayed) > sizeof(skb->cb));
	return (struct delayed *)skb->cb;
}

static void output(struct sk_buff *skb)
{
	struct delayed way = *delayed(skb);
	struct net_device *netdev;

	memset(skb->cb, 0, sizeof(skb->cb));
	if (skb_dst(skb)) {
		(way.ipv6 ? ip6_local_out : ip_local_out)(way.net, NULL, skb);
		return;
	}

	netdev = dev_get_by_index_rcu(way.net, way.ifindex);
	if (netdev)
		swr_v1_output(netdev, way.dst_mac, skb);
	else
		kfree_skb(skb);
}

/* Under the lock. A time that has passed would run again within the same softirq. */
static void set_timer(struct swr_delay_line *line)
{
	struct sk_buff *first = skb_peek(&line->packets);

	if (first)
		hrtimer_start(&line->timer, max(delayed(first)->due, ktime_get_ns()),
			      HRTIMER_MODE_ABS_SOFT);
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	struct swr_port *port = container_of(timer, struct swr_port, delay_line.timer);
	struct swr_delay_line *line = &port->delay_line;
	u64 now = ktime_get_ns();
	struct sk_buff *skb;

	rcu_read_lock();
	spin_lock(&line->packets.lock);
	for (u32 budget = TIMER_BUDGET; budget; budget--) {
		skb = skb_peek(&line->packets);
		if (!skb || delayed(skb)->due > now)
			break;
		__skb_unlink(skb, &line->packets);
		spin_unlock(&line->packets.lock);
		if (swr_port_is_down(port))
			kfree_skb(skb);
		else
			output(skb);
		spin_lock(&line->packets.lock);
	}
	set_timer(line);
	spin_unlock(&line->packets.lock);
	rcu_read_unlock();
	return HRTIMER_NORESTART;
}

/* Takes @skb, which is ready for @route. Returns false if it had to drop it. Bottom halves off. */
bool swr_delay_add(struct swr_delay_line *line, struct sk_buff *skb, const struct swr_route *route,
		   u64 due)
{
	const struct swr_address *source = swr_av_source(&route->av, route->port);
	struct sk_buff *before;
	bool taken;

	if (!source) {
		kfree_skb(skb);
		return false;
	}
	*delayed(skb) = (struct delayed){
		.due = due,
		.net = source->net,
		.ifindex = route->netdev->ifindex,
		.ipv6 = route->ipv6,
	};
	memcpy(delayed(skb)->dst_mac, route->av.dst_mac, ETH_ALEN);
	skb_dst_set(skb, dst_clone(route->dst));

	spin_lock(&line->packets.lock);
	taken = !line->stopped && skb_queue_len(&line->packets) < MAX_PACKETS;
	if (taken) {
		skb_queue_reverse_walk(&line->packets, before)
			if (delayed(before)->due <= due)
				break;
		__skb_queue_after(&line->packets, before, skb);
		if (skb_queue_is_first(&line->packets, skb))
			set_timer(line);
	}
	spin_unlock(&line->packets.lock);

	if (!taken)
		kfree_skb(skb);
	return taken;
}

void swr_delay_init(struct swr_delay_line *line)
{
	skb_queue_head_init(&line->packets);
	hrtimer_setup(&line->timer, on_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
}

/* Drops the packets of one namespace. */
void swr_delay_purge(struct swr_delay_line *line, const struct net *net)
{
	struct sk_buff *skb, *next;

	spin_lock_bh(&line->packets.lock);
	skb_queue_walk_safe(&line->packets, skb, next) {
		if (!net_eq(delayed(skb)->net, net))
			continue;
		__skb_unlink(skb, &line->packets);
		kfree_skb(skb);
	}
	spin_unlock_bh(&line->packets.lock);
}

/* For good. */
void swr_delay_stop(struct swr_delay_line *line)
{
	spin_lock_bh(&line->packets.lock);
	line->stopped = true;
	__skb_queue_purge(&line->packets);
	spin_unlock_bh(&line->packets.lock);
	hrtimer_cancel(&line->timer);
}

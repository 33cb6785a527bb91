/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Packets that an injected fault holds back, each until its time. */
#ifndef SWR_NET_DELAY_H
#define SWR_NET_DELAY_H

#include <linux/hrtimer.h>
#include <linux/skbuff.h>

struct net;
struct swr_route;

struct swr_delay_line {
	struct sk_buff_head packets;	/* soonest first; its lock also covers the rest */
	struct hrtimer timer;
	bool stopped;
};

void swr_delay_init(struct swr_delay_line *line);
void swr_delay_purge(struct swr_delay_line *line, const struct net *net);
void swr_delay_stop(struct swr_delay_line *line);
bool swr_delay_add(struct swr_delay_line *line, struct sk_buff *skb, const struct swr_route *route,
		   u64 due);

#endif

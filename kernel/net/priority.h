/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Which of the eight priorities of 802.1p, and so of PFC, a flow has. */
#ifndef SWR_NET_PRIORITY_H
#define SWR_NET_PRIORITY_H

#include "net/routing.h"

u8 swr_priority(struct net_device *netdev, const struct swr_av *av);
int swr_priorities_start(void);
void swr_priorities_stop(void);

#endif

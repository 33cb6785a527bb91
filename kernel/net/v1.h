/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* RoCE v1: a GRH and the transport headers straight on Ethernet, in one broadcast domain. */
#ifndef SWR_NET_V1_H
#define SWR_NET_V1_H

#include "net/routing.h"

#define SWR_GRH_NEXT_BTH 0x1b

bool swr_v1_enabled(void);
void swr_v1_start(void);
void swr_v1_stop(void);
struct net_device *swr_v1_exit(const struct swr_address *source, const struct swr_av *av);
int swr_v1_output(struct net_device *netdev, const u8 *dst_mac, struct sk_buff *skb);

#endif

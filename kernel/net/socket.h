/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* UDP port 4791 of one namespace, open while any port there needs it. Under RTNL. */
#ifndef SWR_NET_SOCKET_H
#define SWR_NET_SOCKET_H

#include <net/net_namespace.h>

struct swr_sockets *swr_sockets_get(struct net *net);
void swr_sockets_put(struct swr_sockets *sockets);

#endif

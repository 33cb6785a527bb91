/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What we keep in a network namespace. */
#ifndef SWR_NET_SOCKET_H
#define SWR_NET_SOCKET_H

#include <net/net_namespace.h>

int swr_nets_start(void);
void swr_nets_stop(void);

/* UDP port 4791, open while any port in @net needs it. Under RTNL. */
int swr_sockets_get(struct net *net);
void swr_sockets_put(struct net *net);

/*
 * A cached route points into its namespace. A pin does not keep the namespace
 * from being deleted, as a reference would, but makes its teardown wait.
 */
void swr_net_pin(struct net *net);
void swr_net_unpin(struct net *net);

#endif

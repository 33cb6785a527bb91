/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What we keep in a network namespace. */
#ifndef SWR_NET_SOCKET_H
#define SWR_NET_SOCKET_H

#include <net/net_namespace.h>

int swr_nets_start(void);
void swr_nets_stop(void);

/* Unlike its address, this is never that of a later namespace. It is not 0. */
static inline u64 swr_net_id(const struct net *net)
{
	return net->net_cookie;
}

/* UDP port 4791, open while any port needs it in @net. */
int swr_sockets_get(struct net *net);
void swr_sockets_put(struct net *net);

/*
 * A cached route points into its namespace. A pin does not keep the namespace
 * from being deleted, as a reference would, but makes its teardown wait.
 */
void swr_net_pin(struct net *net);
void swr_net_unpin(struct net *net);

/* Both of the above, for a port that has an address in a namespace other than its own. */
struct net *swr_net_enter(const struct net_device *netdev);
void swr_net_leave(struct net *net);

#endif

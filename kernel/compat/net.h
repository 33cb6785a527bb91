/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What differs between kernels in the network stack. */
#ifndef SWR_COMPAT_NET_H
#define SWR_COMPAT_NET_H

#include <linux/ethtool.h>
#include <linux/netdevice.h>

#include "compat/probed.h"

/* What the udp_tunnel functions take for a socket. */
#ifdef HAVE_TUNNEL_TAKES_SOCK
static inline struct sock *swr_tunnel(struct socket *sock)
{
	return sock->sk;
}
#else
static inline struct socket *swr_tunnel(struct socket *sock)
{
	return sock;
}
#endif

/*
 * Some netdevs have a lock of their own, which is held while notifiers hear of
 * NETDEV_UP, NETDEV_DOWN and NETDEV_CHANGE. Where netif_get_link_ksettings()
 * exists it needs that lock, and __ethtool_get_link_ksettings() takes it.
 */
#ifdef HAVE_NETIF_GET_LINK_KSETTINGS
#include <net/netdev_lock.h>

#define swr_netdev_lock netdev_lock_ops
#define swr_netdev_unlock netdev_unlock_ops
#else
#define netif_get_link_ksettings __ethtool_get_link_ksettings

static inline void swr_netdev_lock(struct net_device *netdev)
{
}

static inline void swr_netdev_unlock(struct net_device *netdev)
{
}
#endif

#endif

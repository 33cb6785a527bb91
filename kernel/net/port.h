/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A device's attachment to its netdev. */
#ifndef SWR_NET_PORT_H
#define SWR_NET_PORT_H

#include <linux/netdevice.h>
#include <linux/percpu.h>

#include "counters.h"
#include "net/delay.h"
#include "settings.h"

struct swr_counters {
	u64 value[SWR_NR_COUNTERS];
};

/* What can keep a port down. */
enum swr_outage {
	SWR_OUTAGE_LINK,
	SWR_OUTAGE_FAULT,
};

struct swr_port {
	struct net_device *netdev;	/* held until swr_port_destroy() */
	netdevice_tracker tracker;
	struct net *net;		/* pinned from swr_port_open() on */
	bool v1;			/* also speaks RoCE v1 */
	bool open;			/* under RTNL */
	bool impaired;			/* a fault may strike a packet, so each goes singly */
	u32 down;			/* the id of the fault that holds it down, or 0 */
	unsigned long outages;		/* a bit for each enum swr_outage */
	struct swr_settings settings;
	struct swr_counters __percpu *counters;
	struct swr_delay_line delay_line;
};

int swr_port_init(struct swr_port *port, struct net_device *netdev);
void swr_port_destroy(struct swr_port *port);
int swr_port_open(struct swr_port *port);
void swr_port_close(struct swr_port *port);
void swr_port_follow_link(struct swr_port *port);
u32 swr_port_mtu(const struct swr_port *port);
u64 swr_port_read_counter(const struct swr_port *port, enum swr_counter counter);

/* The netdev's own word. The port follows it at the netdev's next event. */
static inline bool swr_port_has_link(const struct swr_port *port)
{
	return netif_running(port->netdev) && netif_carrier_ok(port->netdev);
}

/* Such a port sends and receives nothing, not even within this host. */
static inline bool swr_port_is_down(const struct swr_port *port)
{
	return READ_ONCE(port->outages);
}

static inline void swr_port_count(struct swr_port *port, enum swr_counter counter, u32 n)
{
	this_cpu_add(port->counters->value[counter], n);
}

#endif

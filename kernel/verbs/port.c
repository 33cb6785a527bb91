// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The device's one port: its state and its GIDs. */
#include <rdma/ib_cache.h>
#include <rdma/ib_mad.h>

#include "compat/net.h"
#include "datapath/qp.h"
#include "verbs/device.h"
#include "wire/packet.h"

#define GID_TABLE_LEN 256	/* an address vector has one byte for the index */

/* ib_get_eth_speed() would log a line at each query of a netdev that has no speed. */
static const struct {
	u32 mbps;
	u8 width;
	u16 speed;
} rates[] = {
	{ 400000, IB_WIDTH_4X, IB_SPEED_NDR },
	{ 200000, IB_WIDTH_4X, IB_SPEED_HDR },
	{ 100000, IB_WIDTH_4X, IB_SPEED_EDR },
	{ 50000, IB_WIDTH_1X, IB_SPEED_HDR },
	{ 40000, IB_WIDTH_4X, IB_SPEED_QDR },
	{ 25000, IB_WIDTH_1X, IB_SPEED_EDR },
	{ 10000, IB_WIDTH_1X, IB_SPEED_QDR },
	{ 0, IB_WIDTH_1X, IB_SPEED_SDR },
};

/*
 * Follows the netdev, and tells the device's users if the port went up or down.
 * Under swr_netdev_lock(), as the notifier is.
 */
void swr_port_update(struct swr_device *dev)
{
	struct net_device *netdev = dev->engine.port.netdev;
	struct ethtool_link_ksettings link;
	bool active;

	ASSERT_RTNL();
	if (netif_get_link_ksettings(netdev, &link) || link.base.speed == (u32)SPEED_UNKNOWN)
		link.base.speed = 0;
	WRITE_ONCE(dev->speed, link.base.speed);

	swr_port_follow_link(&dev->engine.port);
	active = !swr_port_is_down(&dev->engine.port);
	if (active == dev->active)
		return;
	WRITE_ONCE(dev->active, active);
	swr_port_count(&dev->engine.port, SWR_CNT_LINK_DOWNED, !active);
	swr_device_event(dev, active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR);
}

static int query_port(struct ib_device *ibdev, u32 port_num, struct ib_port_attr *attr)
{
	struct swr_device *dev = swr_device(ibdev);
	const struct swr_port *port = &dev->engine.port;
	u32 mbps = READ_ONCE(dev->speed), i = 0;

	if (READ_ONCE(dev->active)) {
		attr->state = IB_PORT_ACTIVE;
		attr->phys_state = IB_PORT_PHYS_STATE_LINK_UP;
	} else {
		attr->state = IB_PORT_DOWN;
		attr->phys_state = netif_running(port->netdev) ? IB_PORT_PHYS_STATE_POLLING :
								 IB_PORT_PHYS_STATE_DISABLED;
	}

	while (rates[i].mbps > mbps)
		i++;
	attr->active_width = rates[i].width;
	attr->active_speed = rates[i].speed;
	attr->max_mtu = IB_MTU_4096;
	attr->active_mtu = ib_mtu_int_to_enum(swr_port_mtu(port));
	attr->phys_mtu = READ_ONCE(port->netdev->mtu);
	attr->max_msg_sz = SWROCE_MAX_MSG_SIZE;
	attr->port_cap_flags = IB_PORT_CM_SUP;
	attr->ip_gids = true;
	attr->gid_tbl_len = GID_TABLE_LEN;
	attr->pkey_tbl_len = 1;
	attr->max_vl_num = 1;
	attr->bad_pkey_cntr = swr_port_read_counter(port, SWR_CNT_RX_BAD_PKEY);
	attr->qkey_viol_cntr = swr_port_read_counter(port, SWR_CNT_RX_BAD_QKEY);
	return 0;
}

static int get_port_immutable(struct ib_device *ibdev, u32 port_num,
			      struct ib_port_immutable *immutable)
{
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
	if (swr_engine(ibdev)->port.v1)
		immutable->core_cap_flags |= RDMA_CORE_PORT_IBA_ROCE;
	immutable->gid_tbl_len = GID_TABLE_LEN;
	immutable->pkey_tbl_len = 1;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static enum rdma_link_layer get_link_layer(struct ib_device *ibdev, u32 port_num)
{
	return IB_LINK_LAYER_ETHERNET;
}

/*
 * Linux 6.1's SMC asks only this way. The port holds its netdev for as long as
 * the device exists, so another reference is safe to take.
 */
static struct net_device *get_netdev(struct ib_device *ibdev, u32 port_num)
{
	struct net_device *netdev = swr_engine(ibdev)->port.netdev;

	if (netdev->reg_state != NETREG_REGISTERED)
		return NULL;
	dev_hold(netdev);
	return netdev;
}

static int query_pkey(struct ib_device *ibdev, u32 port_num, u16 index, u16 *pkey)
{
	if (index)
		return -EINVAL;
	*pkey = SWR_DEFAULT_PKEY;
	return 0;
}

/* Returns the namespace of a stacked netdev that is not in the port's, or an error. */
static struct net *enter(struct ib_device *ibdev, const struct net_device *netdev)
{
	struct net *net;
	bool visible;

	rcu_read_lock();
	visible = rdma_dev_access_netns(ibdev, dev_net(netdev));
	rcu_read_unlock();
	/* If the port's own netdev has moved, the device is on its way out. */
	if (!visible || netdev == swr_engine(ibdev)->port.netdev)
		return ERR_PTR(-ENODEV);

	net = swr_net_enter(netdev);
	/* The netdev has come to the port's namespace meanwhile, and the port keeps that. */
	if (net == swr_engine(ibdev)->port.net)
		swr_net_leave(net);
	if (net == ERR_PTR(-EADDRINUSE))
		dev_warn_ratelimited(&ibdev->dev, "UDP port %u is in use in the namespace of %s\n",
				     ROCE_V2_UDP_DPORT, netdev->name);
	return net;
}

static int add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct net_device *netdev = rcu_dereference_protected(attr->ndev, true);
	struct swr_port *port = &swr_engine(attr->device)->port;
	bool foreign = !net_eq(dev_net(netdev), port->net);
	struct net *net = foreign ? enter(attr->device, netdev) : port->net;
	struct swr_address *address;

	/* A GID that we cannot serve stays unusable. Refusing it would log two lines. */
	*context = NULL;
	if (IS_ERR(net))
		return net == ERR_PTR(-ENOMEM) ? -ENOMEM : 0;

	address = swr_address_add(port, net, netdev, (const struct in6_addr *)&attr->gid,
				  attr->gid_type == IB_GID_TYPE_ROCE);
	if (IS_ERR(address)) {
		if (!net_eq(net, port->net))
			swr_net_leave(net);
		return PTR_ERR(address);
	}
	*context = address;
	return 0;
}

static int del_gid(const struct ib_gid_attr *attr, void **context)
{
	struct swr_engine *engine = swr_engine(attr->device);
	struct swr_address *address = *context;
	struct net *net;

	if (!address)
		return 0;
	net = address->net;
	swr_address_del(address);
	if (net_eq(net, engine->port.net))
		return 0;

	/* This may be the last that keeps the namespace, and the device stays. */
	swr_qps_release_routes(engine, swr_net_id(net));
	swr_delay_purge(&engine->port.delay_line, net);
	swr_net_leave(net);
	return 0;
}

const struct ib_device_ops swr_port_ops = {
	.add_gid = add_gid,
	.del_gid = del_gid,
	.get_link_layer = get_link_layer,
	.get_netdev = get_netdev,
	.get_port_immutable = get_port_immutable,
	.query_pkey = query_pkey,
	.query_port = query_port,
};

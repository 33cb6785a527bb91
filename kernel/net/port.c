// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/if_arp.h>
#include <linux/if_vlan.h>
#include <linux/rtnetlink.h>
#include <rdma/ib_verbs.h>

#include "net/port.h"
#include "net/socket.h"
#include "net/v1.h"
#include "wire/icrc.h"

/* The longest headers before a payload: IPv6, UDP, BTH, RETH and immediate data. */
#define OVERHEAD	(SWR_IPV6_LEN + SWR_UDP_LEN + SWR_BTH_LEN + 16 + 4 + SWR_ICRC_LEN)
#define MIN_PATH_MTU	256U

int swr_port_init(struct swr_port *port, struct net_device *netdev)
{
	port->counters = alloc_percpu(struct swr_counters);
	if (!port->counters)
		return -ENOMEM;

	port->netdev = netdev;
	port->settings = swr_default_settings();
	port->v1 = swr_v1_enabled() && netdev->type == ARPHRD_ETHER;
	swr_delay_init(&port->delay_line);
	netdev_hold(netdev, &port->tracker, GFP_KERNEL);
	return 0;
}

void swr_port_destroy(struct swr_port *port)
{
	if (port->net)
		swr_net_unpin(port->net);
	netdev_put(port->netdev, &port->tracker);
	free_percpu(port->counters);
}

/* "rdma link add" shows only an errno, so the log says why. */
static int check_netdev(struct net_device *netdev)
{
	if (netdev->reg_state != NETREG_REGISTERED)
		return -ENODEV;

	if (is_vlan_dev(netdev) && !net_eq(dev_net(vlan_dev_real_dev(netdev)), dev_net(netdev)))
		pr_err("%s: is a VLAN of another namespace's interface; use \"ip link add NAME link %s type macvlan\", and put the addresses and the link on that\n",
		       netdev->name, netdev->name);
	else if (is_vlan_dev(netdev))
		pr_err("%s: is a VLAN; use \"rdma link add NAME type swroce netdev %s\", which serves its VLANs too\n",
		       netdev->name, vlan_dev_real_dev(netdev)->name);
	else if (netdev->type == ARPHRD_INFINIBAND)
		pr_err("%s: is IP over InfiniBand; use the adapter's own RDMA device\n",
		       netdev->name);
	else if (netif_is_l3_master(netdev))
		pr_err("%s: is a VRF; add the link on one of \"ip link show master %s\"\n",
		       netdev->name, netdev->name);
	else if (netdev->mtu < MIN_PATH_MTU + OVERHEAD)
		pr_err("%s: MTU %u is too small; RoCE needs %u\n", netdev->name, netdev->mtu,
		       MIN_PATH_MTU + OVERHEAD);
	else
		return 0;
	return -EINVAL;
}

int swr_port_open(struct swr_port *port)
{
	struct net_device *netdev = port->netdev;
	int err;

	ASSERT_RTNL();
	err = check_netdev(netdev);
	if (err)
		return err;

	err = swr_sockets_get(dev_net(netdev));
	if (err == -EADDRINUSE)
		pr_err("%s: UDP port %u is in use in this namespace; is rdma_rxe loaded?\n",
		       netdev->name, ROCE_V2_UDP_DPORT);
	else if (err)
		pr_err("%s: cannot open UDP port %u: %pe\n", netdev->name, ROCE_V2_UDP_DPORT,
		       ERR_PTR(err));
	if (err)
		return err;

	port->open = true;
	port->net = dev_net(netdev);
	swr_net_pin(port->net);
	return 0;
}

void swr_port_close(struct swr_port *port)
{
	ASSERT_RTNL();
	swr_delay_stop(&port->delay_line);
	if (port->open)
		swr_sockets_put(port->net);
	port->open = false;
}

/* If the link has gone, this waits for the turns and deliveries that began before. */
void swr_port_follow_link(struct swr_port *port)
{
	ASSERT_RTNL();
	if (swr_port_has_link(port))
		clear_bit(SWR_OUTAGE_LINK, &port->outages);
	else if (!test_and_set_bit(SWR_OUTAGE_LINK, &port->outages))
		synchronize_net();
}

/* The largest path MTU that the link carries, in bytes. */
u32 swr_port_mtu(const struct swr_port *port)
{
	u32 link_mtu = READ_ONCE(port->netdev->mtu), mtu = SWR_MAX_MTU;

	while (mtu > MIN_PATH_MTU && mtu + OVERHEAD > link_mtu)
		mtu /= 2;
	return mtu;
}

u64 swr_port_read_counter(const struct swr_port *port, enum swr_counter counter)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(port->counters, cpu)->value[counter]);
	return sum;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/etherdevice.h>
#include <linux/moduleparam.h>
#include <rdma/ib_verbs.h>

#include "net/rx.h"
#include "net/v1.h"
#include "wire/packet.h"

/* It doubles the GID table, which moves the indexes that people have written down. */
static bool roce_v1;
module_param(roce_v1, bool, 0444);
MODULE_PARM_DESC(roce_v1, "Also speak RoCE v1, EtherType 0x8915 (default: no)");

bool swr_v1_enabled(void)
{
	return roce_v1;
}

/* The netdev by which a frame leaves: lo if it is for this host. Under RCU. */
struct net_device *swr_v1_exit(const struct swr_address *source, const struct swr_av *av)
{
	struct net_device *netdev = source->netdev;

	if (ether_addr_equal(av->dst_mac, netdev->dev_addr) || is_zero_ether_addr(av->dst_mac))
		return dev_net(netdev)->loopback_dev;
	return netdev;
}

/* @skb starts with the GRH. */
int swr_v1_output(struct net_device *netdev, const u8 *dst_mac, struct sk_buff *skb)
{
	ipv6_hdr(skb)->payload_len = htons(skb->len - SWR_GRH_LEN);
	skb->dev = netdev;
	skb->protocol = htons(ETH_P_IBOE);
	if (dev_hard_header(skb, netdev, ETH_P_IBOE, dst_mac, NULL, skb->len) < 0) {
		kfree_skb(skb);
		return -EINVAL;
	}
	return dev_queue_xmit(skb);
}

/* A frame on lo bears the MAC address of another netdev. */
static bool is_for_this_host(const struct sk_buff *skb)
{
	return skb->pkt_type == PACKET_HOST || (skb->dev->flags & IFF_LOOPBACK);
}

/* Also trims the padding of a short frame. */
static bool has_grh(struct sk_buff *skb)
{
	u32 length;

	if (skb_is_gso(skb) || !pskb_may_pull(skb, SWR_GRH_LEN))
		return false;

	length = SWR_GRH_LEN + ntohs(ipv6_hdr(skb)->payload_len);
	if (ipv6_hdr(skb)->version != 6 || ipv6_hdr(skb)->nexthdr != SWR_GRH_NEXT_BTH ||
	    length > skb->len)
		return false;

	skb_set_transport_header(skb, SWR_GRH_LEN);
	return !pskb_trim_rcsum(skb, length);
}

static int receive(struct sk_buff *skb, struct net_device *netdev, struct packet_type *type,
		   struct net_device *original)
{
	skb = skb_share_check(skb, GFP_ATOMIC);
	if (!skb || !is_for_this_host(skb) || !has_grh(skb)) {
		kfree_skb(skb);
		return NET_RX_DROP;
	}
	swr_rx_consume(dev_net(netdev), skb, SWROCE_NETWORK_ROCE_V1);
	return NET_RX_SUCCESS;
}

static struct packet_type frames __read_mostly = {
	.type = htons(ETH_P_IBOE),
	.func = receive,
};

void swr_v1_start(void)
{
	if (roce_v1)
		dev_add_pack(&frames);
}

void swr_v1_stop(void)
{
	if (roce_v1)
		dev_remove_pack(&frames);
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/if_arp.h>
#include <linux/if_vlan.h>
#include <net/inet_ecn.h>
#include <net/ip.h>
#include <net/l3mdev.h>
#include <net/route.h>

#include "net/rx.h"
#include "wire/packet.h"

/* Too large for the stack of a softirq. Used with bottom halves off. */
static DEFINE_PER_CPU(struct swr_rx, scratch);

void swr_reader_copy(struct swr_reader reader, void *to, u32 length)
{
	while (length) {
		u32 n = length;
		const u8 *extent = swr_reader_next(&reader, &n);

		memcpy(to, extent, n);
		to += n;
		length -= n;
	}
}

/* The current packet's IP header, as a UD receive shows it (IBA A17.4.5.2). */
void swr_rx_grh(const struct swr_rx *rx, u8 *grh)
{
	u32 udp_len = SWR_UDP_LEN + rx->size;

	if (rx->network == SWROCE_NETWORK_ROCE_V1) {
		memcpy(grh, rx->ip, SWR_GRH_LEN);
	} else if (rx->network == SWROCE_NETWORK_IPV6) {
		memcpy(grh, rx->ip, SWR_IPV6_LEN);
		((struct ipv6hdr *)grh)->payload_len = htons(udp_len);
	} else {
		struct iphdr *ip = (struct iphdr *)(grh + SWR_GRH_LEN - SWR_IPV4_LEN);

		memset(grh, 0, SWR_GRH_LEN - SWR_IPV4_LEN);
		memcpy((u8 *)ip, rx->ip, SWR_IPV4_LEN);
		ip->tot_len = htons(SWR_IPV4_LEN + udp_len);
		ip->id = htons(rx->ip_id);
		ip_send_check(ip);
	}
}

/*
 * The VLAN that the packet came in on, or 0xffff. The core finds the GID by it,
 * and takes a macvlan or the like to be in the VLAN that is right below it.
 */
u16 swr_rx_vlan(const struct swr_rx *rx)
{
	struct net_device *netdev = rx->to->netdev;
	struct list_head *lowers = &netdev->adj_list.lower;

	if (!is_vlan_dev(netdev))
		netdev = netdev_next_lower_dev_rcu(netdev, &lowers);
	return netdev && is_vlan_dev(netdev) ? vlan_dev_vlan_id(netdev) : 0xffff;
}

/* In a VRF, skb->dev is the VRF's own device, which also stands in for lo. */
static int arrival_ifindex(const struct sk_buff *skb, u8 network)
{
	int slave = 0;

	if (network == SWROCE_NETWORK_IPV4)
		slave = inet_sdif(skb);
	else if (network == SWROCE_NETWORK_IPV6)
		slave = inet6_sdif(skb);
	return slave ?: skb->dev->ifindex;
}

/* IPv6 shows a packet that a VRF has looped as having come by its address's netdev. */
static __always_inline bool is_looped(const struct sk_buff *skb)
{
	return (skb->dev->flags & IFF_LOOPBACK) ||
	       (netif_is_l3_master(skb->dev) && skb->protocol == htons(ETH_P_IP) &&
		inet_sdif(skb) == skb->dev->ifindex);
}

/* Two netdevs may have one address. The route, or the MAC address, tells which was meant. */
static int looped_ifindex(struct net *net, const struct sk_buff *skb, u8 network)
{
	const struct net_device *netdev;

	if (network != SWROCE_NETWORK_ROCE_V1)
		return network == SWROCE_NETWORK_IPV4 ? inet_iif(skb) : IP6CB(skb)->iif;

	netdev = dev_getbyhwaddr_rcu(net, ARPHRD_ETHER, eth_hdr(skb)->h_dest);
	return netdev ? netdev->ifindex : 0;
}

static const struct in6_addr *gid_of(const struct sk_buff *skb, u8 network, struct in6_addr *spare)
{
	if (network != SWROCE_NETWORK_IPV4)
		return &ipv6_hdr(skb)->daddr;
	swr_gid_set_ipv4(spare, ip_hdr(skb)->daddr);
	return spare;
}

static noinline const struct swr_address *looped_destination(struct net *net,
							     const struct sk_buff *skb,
							     const struct in6_addr *gid, u8 network)
{
	bool v1 = network == SWROCE_NETWORK_ROCE_V1;
	u64 netns = swr_net_id(net);

	return swr_address_find(netns, looped_ifindex(net, skb, network), gid, v1) ?:
	       swr_address_find_local(netns, l3mdev_master_ifindex_rcu(skb->dev), gid, v1);
}

/* NULL if the packet is not addressed to a port. */
const struct swr_address *swr_rx_destination(struct net *net, const struct sk_buff *skb, u8 network)
{
	bool v1 = network == SWROCE_NETWORK_ROCE_V1;
	struct in6_addr spare __uninitialized;
	const struct in6_addr *gid = gid_of(skb, network, &spare);
	int ifindex;

	if (is_looped(skb))
		return looped_destination(net, skb, gid, network);

	ifindex = arrival_ifindex(skb, network);
	return swr_address_find(swr_net_id(net), ifindex, gid, v1) ?:
	       swr_address_find_beside(net, ifindex, gid, v1);
}

/* Lists the head of @skb from @start on, and its fragments. Returns where the list ends. */
static __always_inline struct kvec *add_pieces(struct kvec *piece, const struct sk_buff *skb,
					       u32 start)
{
	int i;

	*piece++ = (struct kvec){ skb->data + start, skb_headlen(skb) - start };
	for (i = 0; i < skb_shinfo(skb)->nr_frags; i++) {
		const skb_frag_t *frag = &skb_shinfo(skb)->frags[i];

		/* Device memory has no page. */
		if (!skb_frag_page(frag))
			return NULL;
		*piece++ = (struct kvec){ skb_frag_address(frag), skb_frag_size(frag) };
	}
	return piece;
}

static bool has_room_for_list(const struct sk_buff *skb)
{
	u32 pieces = 1 + skb_shinfo(skb)->nr_frags;
	const struct sk_buff *part;

	skb_walk_frags(skb, part) {
		if (skb_has_frag_list(part))
			return false;
		pieces += 1 + skb_shinfo(part)->nr_frags;
	}
	return pieces <= SWR_MAX_PIECES;
}

static noinline bool map_fragments(struct swr_rx *rx, struct sk_buff *skb, u32 start)
{
	const struct sk_buff *part;
	struct kvec *piece;

	if (skb_has_frag_list(skb) && !has_room_for_list(skb) && skb_linearize(skb))
		return false;

	piece = add_pieces(rx->pieces, skb, start);
	for (part = skb_shinfo(skb)->frag_list; part && piece; part = part->next)
		piece = add_pieces(piece, part, 0);
	return piece;
}

static bool map_pieces(struct swr_rx *rx, struct sk_buff *skb)
{
	u32 start = skb_transport_offset(skb);

	if (rx->network != SWROCE_NETWORK_ROCE_V1)
		start += SWR_UDP_LEN;
	if (!skb_is_nonlinear(skb))
		rx->pieces[0] = (struct kvec){ skb->data + start, skb->len - start };
	else if (!map_fragments(rx, skb, start))
		return false;

	rx->at = (struct swr_reader){ .piece = rx->pieces };
	rx->left = skb->len - start;
	rx->segment = skb_shinfo(skb)->gso_size ?: rx->left;
	rx->size = min(rx->segment, rx->left);
	rx->left -= rx->size;
	return true;
}

static void read_ip_header(struct swr_rx *rx, const struct sk_buff *skb)
{
	rx->ip = skb_network_header(skb);
	rx->looped = is_looped(skb);
	if (rx->network == SWROCE_NETWORK_IPV4) {
		swr_gid_set_ipv4(&rx->from, ip_hdr(skb)->saddr);
		rx->ip_id = ntohs(ip_hdr(skb)->id);
		rx->congested = INET_ECN_is_ce(ip_hdr(skb)->tos);
	} else {
		rx->from = ipv6_hdr(skb)->saddr;
		rx->congested = rx->network == SWROCE_NETWORK_IPV6 &&
				INET_ECN_is_ce(ipv6_get_dsfield(ipv6_hdr(skb)));
	}

	if (rx->network == SWROCE_NETWORK_ROCE_V1)
		swr_icrc_prefix_init_v1(&rx->prefix, rx->ip);
	else
		swr_icrc_prefix_init(&rx->prefix, rx->ip, rx->network == SWROCE_NETWORK_IPV6);
}

/* tc can hand a packet back to the stack from inside our own transmit call. */
static void receive_later(struct sk_buff *skb)
{
	skb_push(skb, -skb_network_offset(skb));
	if (skb->ip_summed == CHECKSUM_COMPLETE)
		skb->ip_summed = CHECKSUM_NONE;
	skb_dst_force(skb);
	nf_reset_ct(skb);
	netif_rx(skb);
}

/*
 * Takes a UDP datagram to port 4791, or a RoCE v1 frame, whose lengths and
 * checksum are right, in softirq.
 */
void swr_rx_skb(const struct swr_address *to, struct sk_buff *skb, u8 network)
{
	u32 ip_len = network == SWROCE_NETWORK_IPV4 ? SWR_IPV4_LEN : SWR_IPV6_LEN;
	struct swr_rx *rx = this_cpu_ptr(&scratch);

	if (unlikely(swr_rx_would_recurse())) {
		receive_later(skb);
		return;
	}

	rx->to = to;
	rx->network = network;
	/* RoCE allows neither IP options nor extension headers. */
	if (skb_network_header_len(skb) != ip_len) {
		swr_port_count(to->port, SWR_CNT_RX_MALFORMED, 1);
	} else if (!map_pieces(rx, skb)) {
		swr_port_count(to->port, SWR_CNT_RX_NO_MEMORY, 1);
	} else {
		read_ip_header(rx, skb);
		swr_rx_deliver(rx);
	}
	napi_consume_skb(skb, 1);
}

/* The same for one that has nowhere else to go, whether or not it is for a port. */
void swr_rx_consume(struct net *net, struct sk_buff *skb, u8 network)
{
	const struct swr_address *to = swr_rx_destination(net, skb, network);
	struct in6_addr spare;

	if (likely(to)) {
		swr_rx_skb(to, skb, network);
		return;
	}

	to = swr_address_find_local(swr_net_id(net), l3mdev_master_ifindex_rcu(skb->dev),
				    gid_of(skb, network, &spare),
				    network == SWROCE_NETWORK_ROCE_V1);
	if (to && !swr_gid_is_multicast(&to->gid))
		swr_port_count(to->port, SWR_CNT_RX_BAD_NETDEV, skb_shinfo(skb)->gso_segs ?: 1);
	kfree_skb(skb);
}

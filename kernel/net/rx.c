// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/if_vlan.h>
#include <net/ip.h>

#include "net/rx.h"
#include "wire/packet.h"

/* Too large for the stack of a softirq. Used with bottom halves off. */
static DEFINE_PER_CPU(struct swr_rx, scratch);

void swr_reader_copy(struct swr_reader reader, void *to, u32 length)
{
	while (length) {
		u32 n = length;
		const u8 *run = swr_reader_next(&reader, &n);

		memcpy(to, run, n);
		to += n;
		length -= n;
	}
}

/* The current packet's IP header, as a UD receive shows it (IBA A17.4.5.2). */
void swr_rx_grh(const struct swr_rx *rx, u8 *grh)
{
	u32 udp_len = SWR_UDP_LEN + rx->size;

	if (rx->ipv6) {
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

/* The VLAN that the packet came in on, or 0xffff. */
u16 swr_rx_vlan(const struct swr_rx *rx)
{
	return is_vlan_dev(rx->to->netdev) ? vlan_dev_vlan_id(rx->to->netdev) : 0xffff;
}

static const struct swr_address *destination(struct net *net, const struct sk_buff *skb, bool ipv6)
{
	int ifindex = ipv6 ? inet6_sdif(skb) : inet_sdif(skb);
	struct in6_addr mapped;

	if (skb->dev->flags & IFF_LOOPBACK)
		ifindex = SWR_ANY_IFINDEX;
	else if (!ifindex)
		ifindex = skb->dev->ifindex;

	if (ipv6)
		return swr_address_find(net, ifindex, &ipv6_hdr(skb)->daddr);
	ipv6_addr_set_v4mapped(ip_hdr(skb)->daddr, &mapped);
	return swr_address_find(net, ifindex, &mapped);
}

static bool map_pieces(struct swr_rx *rx, struct sk_buff *skb)
{
	u32 start = skb_transport_offset(skb) + SWR_UDP_LEN;
	int i;

	if (skb_has_frag_list(skb) && skb_linearize(skb))
		return false;

	rx->pieces[0] = (struct kvec){ skb->data + start, skb_headlen(skb) - start };
	for (i = 0; i < skb_shinfo(skb)->nr_frags; i++) {
		const skb_frag_t *frag = &skb_shinfo(skb)->frags[i];

		/* Device memory has no page. */
		if (!skb_frag_page(frag))
			return false;
		rx->pieces[i + 1] = (struct kvec){ skb_frag_address(frag), skb_frag_size(frag) };
	}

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
	rx->looped = skb->dev->flags & IFF_LOOPBACK;
	if (rx->ipv6) {
		rx->from = ipv6_hdr(skb)->saddr;
	} else {
		ipv6_addr_set_v4mapped(ip_hdr(skb)->saddr, &rx->from);
		rx->ip_id = ntohs(ip_hdr(skb)->id);
	}
	swr_icrc_prefix_init(&rx->prefix, rx->ip, rx->ipv6);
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
 * Takes a UDP datagram to port 4791 whose length and checksum are right, in
 * softirq. Returns false, leaving it alone, if it is not addressed to a port.
 */
bool swr_rx_skb(struct net *net, struct sk_buff *skb)
{
	bool ipv6 = ip_hdr(skb)->version == 6;
	const struct swr_address *to = destination(net, skb, ipv6);
	struct swr_rx *rx = this_cpu_ptr(&scratch);

	if (!to)
		return false;
	if (unlikely(swr_rx_would_recurse())) {
		receive_later(skb);
		return true;
	}

	/* RoCEv2 allows neither IP options nor extension headers. */
	if (skb_network_header_len(skb) != (ipv6 ? SWR_IPV6_LEN : SWR_IPV4_LEN)) {
		swr_port_count(to->port, SWR_CNT_RX_MALFORMED, 1);
	} else if (!map_pieces(rx, skb)) {
		swr_port_count(to->port, SWR_CNT_RX_NO_MEMORY, 1);
	} else {
		rx->to = to;
		rx->ipv6 = ipv6;
		read_ip_header(rx, skb);
		swr_rx_deliver(rx);
	}
	napi_consume_skb(skb, 1);
	return true;
}

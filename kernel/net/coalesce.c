// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <net/dsfield.h>
#include <net/gro.h>
#include <net/ip6_checksum.h>

#include "net/address.h"
#include "net/coalesce.h"
#include "wire/icrc.h"

#define MAX_PACKETS	64
#define MAX_BYTES	65000

static u32 ip_len_of(const struct sock *sk)
{
	return sk->sk_family == AF_INET ? SWR_IPV4_LEN : SWR_IPV6_LEN;
}

/* Both versions end with the addresses, which the ports follow. */
static bool is_same_flow(const u8 *a, const u8 *b, u32 ip_len)
{
	u32 from = ip_len == SWR_IPV4_LEN ? offsetof(struct iphdr, saddr) :
					    offsetof(struct ipv6hdr, saddr);

	return !memcmp(a + from, b + from, ip_len - from + 2 * sizeof(__be16));
}

/* A mark of congestion must not spread to other packets, nor get lost among them. */
static bool continues(const void *first, u32 count, const void *next, u32 ip_len)
{
	const struct ipv6hdr *a6 = first, *b6 = next;
	const struct iphdr *a = first, *b = next;

	if (ip_len == SWR_IPV6_LEN)
		return !memcmp(a6, b6, sizeof(__be32)) && a6->hop_limit == b6->hop_limit;
	return a->tos == b->tos && a->ttl == b->ttl && a->frag_off == b->frag_off &&
	       (u16)(ntohs(b->id) - ntohs(a->id)) == count;
}

static bool is_for_us(const struct sk_buff *skb, const void *ip, u32 ip_len)
{
	const struct ipv6hdr *ip6 = ip;
	struct in6_addr gid;

	if (ip_len == SWR_IPV4_LEN)
		ipv6_addr_set_v4mapped(((const struct iphdr *)ip)->daddr, &gid);
	else if (ip6->version == 6 && ip6->nexthdr == IPPROTO_UDP)
		gid = ip6->daddr;
	else
		return false;
	return swr_address_find_local(swr_net_id(dev_net(skb->dev)), 0, &gid, false);
}

static void append(struct sk_buff *batch, struct sk_buff *skb)
{
	skb_orphan(skb);
	__skb_pull(skb, skb_gro_offset(skb));

	if (NAPI_GRO_CB(batch)->last == batch)
		skb_shinfo(batch)->frag_list = skb;
	else
		NAPI_GRO_CB(batch)->last->next = skb;
	NAPI_GRO_CB(batch)->last = skb;
	NAPI_GRO_CB(batch)->count++;
	NAPI_GRO_CB(skb)->same_flow = 1;
	batch->len += skb->len;
	batch->data_len += skb->len;
	/* A sender on this host is to get back just what it was charged. */
	if (!batch->destructor)
		batch->truesize += skb->truesize;
}

/*
 * The stack tells flows apart by whether they have a checksum, and one sender
 * may mix both. To keep its packets in order we hold at most one batch of it.
 */
static struct sk_buff *find_batch(struct list_head *head, const struct sk_buff *skb, u32 ip_at,
				  u32 ip_len)
{
	struct sk_buff *batch;

	list_for_each_entry(batch, head, list)
		if (batch->dev == skb->dev && skb_headlen(batch) >= ip_at + ip_len + SWR_UDP_LEN &&
		    is_same_flow(batch->data + ip_at, skb->data + ip_at, ip_len))
			return batch;
	return NULL;
}

/* Returns a batch that is to go up the stack now. The UDP header has been pulled. */
struct sk_buff *swr_gro_receive(struct sock *sk, struct list_head *head, struct sk_buff *skb)
{
	u32 offset = skb_gro_offset(skb), size = skb_gro_len(skb), ip_len = ip_len_of(sk);
	u32 ip_at = offset - SWR_UDP_LEN - ip_len, segment;
	struct sk_buff *batch;
	const u8 *ip;

	NAPI_GRO_CB(skb)->frag0 = NULL;
	NAPI_GRO_CB(skb)->frag0_len = 0;
	if (!pskb_may_pull(skb, offset)) {
		NAPI_GRO_CB(skb)->flush = 1;
		return NULL;
	}

	ip = skb->data + ip_at;
	batch = find_batch(head, skb, ip_at, ip_len);
	if (!size || ntohs(((const struct udphdr *)(ip + ip_len))->len) != size + SWR_UDP_LEN ||
	    skb_is_gso(skb) || skb_has_frag_list(skb) || skb_cloned(skb) ||
	    !is_for_us(skb, ip, ip_len))
		NAPI_GRO_CB(skb)->flush = 1;
	if (!batch || NAPI_GRO_CB(skb)->flush || NAPI_GRO_CB(batch)->flush ||
	    !NAPI_GRO_CB(batch)->same_flow || skb_cloned(batch))
		return batch;

	segment = skb_shinfo(batch)->gso_size;
	if (size > segment || batch->len + size > MAX_BYTES ||
	    !continues(batch->data + ip_at, NAPI_GRO_CB(batch)->count, ip, ip_len))
		return batch;

	append(batch, skb);
	return size < segment || NAPI_GRO_CB(batch)->count == MAX_PACKETS ? batch : NULL;
}

/* Makes it the same as a batch from a sender on this host, which the stack can cut up again. */
int swr_gro_complete(struct sock *sk, struct sk_buff *skb, int payload_offset)
{
	struct udphdr *udp = (struct udphdr *)(skb->data + payload_offset - SWR_UDP_LEN);
	const struct ipv6hdr *ip6 = (const void *)udp - SWR_IPV6_LEN;
	const struct iphdr *ip4 = (const void *)udp - SWR_IPV4_LEN;
	u32 len = ntohs(udp->len);

	udp->check = sk->sk_family == AF_INET ? ~udp_v4_check(len, ip4->saddr, ip4->daddr, 0) :
						~udp_v6_check(len, &ip6->saddr, &ip6->daddr, 0);
	skb->encapsulation = 0;
	skb->ip_summed = CHECKSUM_PARTIAL;
	skb->csum_start = (u8 *)udp - skb->head;
	skb->csum_offset = offsetof(struct udphdr, check);
	skb_shinfo(skb)->gso_type = SKB_GSO_UDP_L4;
	skb_shinfo(skb)->gso_segs = NAPI_GRO_CB(skb)->count;
	return 0;
}

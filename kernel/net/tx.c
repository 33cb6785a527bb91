// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <net/inet_ecn.h>
#include <net/ip.h>
#include <net/ip6_checksum.h>
#include <net/sch_generic.h>
#include <net/udp.h>

#include "net/tx.h"
#include "net/v1.h"

/* With all headers a batch stays below 64 KiB, the usual gso_max_size. */
#define MAX_BATCH_BYTES		65400U
#define MAX_BATCH_PACKETS	64U

/* More messages may follow a small one, so a batch does not start in the last bytes of a page. */
#define LEAST_ROOM		4096U

/* Up to here, a copy into the skb's head is cheaper than a page reference. */
#define COPY_BREAK		256

#define LEAST_PATH_MTU		512

/* The waits double from 16 us to 1 ms. A batch counts as lost after a second, QP1's sooner. */
#define FIRST_WAIT_NS		16000ULL
#define MAX_WAIT_SHIFT		6
#define MAX_REFUSALS		1024
#define MAX_GSI_REFUSALS	64

void swr_flow_init(struct swr_flow *flow, struct swr_port *port, enum swr_qp_type type)
{
	*flow = (struct swr_flow){
		.port = port,
		.ip_id = get_random_u32(),
		.drops_duplicates = type == SWR_QP_RC,
		.route.reacts_to_cnps = type != SWR_QP_UD,
	};
}

static void drop_held(struct swr_flow *flow)
{
	if (flow->held.page)
		put_page(flow->held.page);
	flow->held.page = NULL;
	flow->retry_at = 0;
	flow->refusals = 0;
}

void swr_flow_release(struct swr_flow *flow)
{
	drop_held(flow);
	swr_route_release(&flow->route);
}

static void stall(struct swr_flow *flow, u64 now)
{
	swr_port_count(flow->port, SWR_CNT_TX_BACKPRESSURE, 1);
	flow->retry_at = now + (FIRST_WAIT_NS << min_t(u32, flow->refusals, MAX_WAIT_SHIFT));
	flow->refusals++;
}

/* An skb with the route's headers, and room for @linear bytes after them. */
static struct sk_buff *new_skb(const struct swr_route *route, u32 linear)
{
	u32 headroom = LL_RESERVED_SPACE(route->netdev) + (route->dst ? route->dst->header_len : 0);
	u32 size = SKB_DATA_ALIGN(headroom + sizeof(route->header) + linear) +
		   SKB_DATA_ALIGN(sizeof(struct skb_shared_info));
	void *head = napi_alloc_frag(size);
	struct sk_buff *skb;

	if (!head)
		return NULL;
	skb = napi_build_skb(head, size);
	if (!skb) {
		skb_free_frag(head);
		return NULL;
	}

	skb_reserve(skb, headroom);
	skb_reset_network_header(skb);
	skb_set_transport_header(skb, route->ipv6 ? SWR_IPV6_LEN : SWR_IPV4_LEN);
	/* All of the template, because a fixed size copies fastest. */
	memcpy(__skb_put(skb, route->header_len), route->header, sizeof(route->header));
	skb->priority = route->priority;
	return skb;
}

static struct sk_buff *wrap(const struct swr_route *route, const struct swr_batch *batch)
{
	u32 linear = batch->length <= COPY_BREAK ? batch->length : 0;
	struct sk_buff *skb = new_skb(route, linear);

	if (!skb)
		return NULL;
	if (linear) {
		__skb_put_data(skb, page_address(batch->page) + batch->offset, linear);
	} else {
		get_page(batch->page);
		skb_add_rx_frag(skb, 0, batch->page, batch->offset, batch->length, batch->length);
	}
	return skb;
}

/* A lone packet has no UDP checksum, as from hardware. GSO cannot do without one. */
static void describe_segments(struct sk_buff *skb, const struct swr_route *route,
			      const struct swr_batch *batch)
{
	struct udphdr *udp = udp_hdr(skb);
	u32 len = ntohs(udp->len);

	skb_shinfo(skb)->gso_type = SKB_GSO_UDP_L4;
	skb_shinfo(skb)->gso_size = batch->segment;
	skb_shinfo(skb)->gso_segs = batch->count;
	skb->ip_summed = CHECKSUM_PARTIAL;
	skb->csum_start = skb_transport_header(skb) - skb->head;
	skb->csum_offset = offsetof(struct udphdr, check);
	udp->check = route->ipv6 ? ~udp_v6_check(len, &route->ip6.saddr, &route->ip6.daddr, 0) :
				   ~udp_v4_check(len, route->ip4.saddr, route->ip4.daddr, 0);
}

/* We write the IP header ourselves, because the ICRC has fixed the ID. */
static int output_ip(const struct swr_route *route, struct sk_buff *skb, u16 ip_id)
{
	struct net *net = dev_net(route->netdev);

	skb_dst_set_noref(skb, route->dst);
	if (route->ipv6)
		return ip6_local_out(net, NULL, skb);
	ip_hdr(skb)->id = htons(ip_id);
	return ip_local_out(net, NULL, skb);
}

static int output(struct swr_flow *flow, const struct swr_batch *batch)
{
	const struct swr_route *route = &flow->route;
	struct sk_buff *skb = wrap(route, batch);

	if (!skb)
		return -ENOMEM;
	/* What is left is an ACK or two, of which the peer decides how many there are. */
	if (batch->requests || batch->length > COPY_BREAK)
		swr_backlog_charge(&flow->backlog, skb);
	if (batch->requests)
		flow->requests_end = flow->backlog.charged;
	if (unlikely(route->av.v1))
		return swr_v1_output(route->netdev, route->av.dst_mac, skb);

	udp_hdr(skb)->len = htons(SWR_UDP_LEN + batch->length);
	if (batch->count > 1)
		describe_segments(skb, route, batch);
	return output_ip(route, skb, batch->ip_id);
}

bool swr_flow_holds_requests(const struct swr_flow *flow)
{
	return (flow->held.page && flow->held.requests) ||
	       swr_backlog_holds(&flow->backlog, flow->requests_end);
}

/* A CNP has a class and priority of its own, and waits for nothing of the flow's. */
void swr_flow_send_cnp(struct swr_flow *flow, const struct swr_pkt *cnp)
{
	const struct swr_settings *settings = &flow->port->settings;
	u8 class = swr_setting(settings, cnp_dscp) << 2 | INET_ECN_ECT_0;
	u32 size = swr_pkt_size(cnp), crc;
	struct swr_route *route = &flow->route;
	struct swr_icrc_prefix prefix;
	struct sk_buff *skb;
	u8 *bth;

	swr_route_refresh(route);
	skb = route->netdev && !route->av.v1 ? new_skb(route, size) : NULL;
	if (!skb)
		return;

	skb->priority = swr_setting(settings, cnp_priority);
	swr_route_set_class(route, skb_network_header(skb), class);
	udp_hdr(skb)->len = htons(SWR_UDP_LEN + size);

	bth = __skb_put_zero(skb, size);
	swr_pkt_build(cnp, bth);
	swr_icrc_prefix_init(&prefix, route->header, route->ipv6);
	swr_icrc_prefix_fill(&prefix, bth, SWR_BTH_LEN, size, flow->ip_id);
	crc = crc32_le(0, swr_icrc_prefix_start(&prefix), prefix.length);
	crc = crc32_le(crc, bth + SWR_BTH_LEN, cnp->len);
	put_unaligned_le32(~crc, bth + size - SWR_ICRC_LEN);
	output_ip(route, skb, flow->ip_id++);
}

/*
 * Whether a refused batch can go again without harm. Some of it may have got
 * through: a multicast is looped back first, and a device without a qdisc takes
 * the segments one by one.
 */
static bool may_repeat(const struct swr_flow *flow, const struct swr_batch *batch)
{
	const struct netdev_queue *queue = netdev_get_tx_queue(flow->route.netdev, 0);

	if (flow->drops_duplicates)
		return true;
	return !swr_gid_is_multicast(&flow->route.av.dst) &&
	       (batch->count == 1 || rcu_dereference_bh(queue->qdisc)->enqueue);
}

static bool exceeds_mtu(const struct swr_route *route, const struct swr_batch *batch)
{
	u32 length = route->header_len + batch->segment;

	if (!route->dst)
		return length > READ_ONCE(route->netdev->mtu);
	/* No path MTU is learnt below this. If one is set by hand, IP refuses the packet. */
	return length > LEAST_PATH_MTU && length > dst_mtu(route->dst);
}

/* Returns false if there is no room for the batch now. */
static bool transmit(struct swr_flow *flow, const struct swr_batch *batch)
{
	const struct swr_route *route = &flow->route;
	enum swr_counter outcome;
	int err;

	if (unlikely(!route->netdev)) {
		outcome = SWR_CNT_TX_NO_ROUTE;
	} else if (unlikely(exceeds_mtu(route, batch))) {
		outcome = SWR_CNT_TX_MTU_EXCEEDED;
	} else {
		err = output(flow, batch);
		if (err == -ENOMEM || err == -ENOBUFS || err == NET_XMIT_DROP) {
			if (may_repeat(flow, batch))
				return false;
			err = -ENOBUFS;
		}
		outcome = SWR_CNT_TX_PACKETS;
		if (unlikely(err < 0))
			outcome = err == -EMSGSIZE ? SWR_CNT_TX_MTU_EXCEEDED : SWR_CNT_TX_DROPPED;
		swr_port_count(flow->port, SWR_CNT_TX_BATCHES, err >= 0);
	}
	swr_port_count(flow->port, outcome, batch->count);
	return true;
}

/* Ends a stall, or prolongs it, once flow->retry_at has passed. */
void swr_flow_resume(struct swr_flow *flow, u64 now)
{
	u32 most = flow->backlog.sock ? MAX_REFUSALS : MAX_GSI_REFUSALS;

	if (flow->held.page) {
		swr_route_refresh(&flow->route);
		if (!transmit(flow, &flow->held)) {
			if (flow->refusals < most) {
				stall(flow, now);
				return;
			}
			swr_port_count(flow->port, SWR_CNT_TX_DROPPED, flow->held.count);
		}
	}
	drop_held(flow);
}

/*
 * Starts a batch for a packet of @size, the first of about @expected bytes.
 * The route has been refreshed in this turn. Returns false if the flow is stalled.
 */
bool swr_tx_start(struct swr_tx *tx, struct swr_flow *flow, u64 now, u32 size, u32 expected)
{
	u32 queue_limit = swr_setting(&flow->port->settings, queue_kib) * SZ_1K;
	struct swr_pool *pool = &tx->pool;
	u32 limit = size;

	if (unlikely(flow->retry_at))
		return false;
	if (swr_backlog_is_full(&flow->backlog, queue_limit)) {
		swr_port_count(flow->port, SWR_CNT_TX_BACKPRESSURE, 1);
		return false;
	}

	if (flow->route.may_batch)
		limit = min(MAX_BATCH_BYTES, size * MAX_BATCH_PACKETS);
	if (unlikely(!swr_pool_prepare(pool, min(max3(expected, size, LEAST_ROOM), limit)))) {
		stall(flow, now);
		return false;
	}

	tx->batch = (struct swr_batch){
		.page = pool->page,
		.offset = pool->used,
		.segment = size,
		.ip_id = flow->ip_id,
	};
	tx->data = page_address(pool->page) + pool->used;
	tx->limit = min(limit, pool->size - pool->used);
	if (unlikely(flow->route.av.v1))
		swr_icrc_prefix_init_v1(&tx->prefix, flow->route.header);
	else
		swr_icrc_prefix_init(&tx->prefix, flow->route.header, flow->route.ipv6);
	return true;
}

void swr_tx_flush(struct swr_tx *tx, struct swr_flow *flow, u64 now)
{
	struct swr_batch *batch = &tx->batch;
	bool in_use = batch->length > COPY_BREAK;

	if (batch->count) {
		flow->ip_id += batch->count;
		if (unlikely(!transmit(flow, batch))) {
			get_page(batch->page);
			flow->held = *batch;
			in_use = true;
			stall(flow, now);
		}
		if (in_use)
			tx->pool.used = ALIGN(batch->offset + batch->length, SMP_CACHE_BYTES);
	}
	*batch = (struct swr_batch){};
}

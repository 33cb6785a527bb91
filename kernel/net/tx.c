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

/* More messages may follow a small one, so a batch does not start in the last bytes of a page. */
#define LEAST_ROOM		4096U

/* Up to here, a copy into the skb's head is cheaper than a page reference. */
#define COPY_BREAK		256

#define LEAST_PATH_MTU		512

/* The waits double from 16 us to 1 ms. */
#define FIRST_WAIT_NS		16000ULL
#define MAX_WAIT_SHIFT		6

/* Retries that take about 20 ms, and a second. */
#define FEW_RETRIES		24
#define MANY_RETRIES		1024

/* A queue from which nothing has left for this long is taken to be paused. */
#define PAUSED_AFTER		DIV_ROUND_UP(HZ, 100)

void swr_flow_init(struct swr_flow *flow, struct swr_port *port, enum swr_qp_type type)
{
	*flow = (struct swr_flow){
		.port = port,
		.ip_id = get_random_u32(),
		.type = type,
		.route.port = port,
		.route.reliable = type == SWR_QP_RC,
		.route.reacts_to_cnps = type != SWR_QP_UD,
	};
}

static void drop_requeued(struct swr_flow *flow)
{
	if (flow->requeued.page)
		put_page(flow->requeued.page);
	flow->requeued.page = NULL;
	flow->retry_at = 0;
}

void swr_flow_release(struct swr_flow *flow)
{
	drop_requeued(flow);
	swr_route_release(&flow->route);
}

void swr_flow_retry_later(struct swr_flow *flow, u64 now)
{
	if (flow->retry_at)
		return;
	flow->retry_at = now + (FIRST_WAIT_NS << min_t(u32, flow->retries, MAX_WAIT_SHIFT));
	flow->retries += flow->retries < MANY_RETRIES;
}

static void stall(struct swr_flow *flow, u64 now)
{
	swr_port_count(flow->port, SWR_CNT_TX_BACKPRESSURE, 1);
	swr_flow_retry_later(flow, now);
}

/* An skb with the route's headers, and room for @linear bytes after them. */
static __always_inline struct sk_buff *new_skb(const struct swr_route *route, u32 linear)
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
	__skb_set_sw_hash(skb, route->hash, false);
	return skb;
}

static __always_inline struct sk_buff *wrap(const struct swr_route *route,
					    const struct swr_batch *batch)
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

/*
 * XPS picks a transmit queue by the sending CPU, and two queues drain
 * independently. As with TCP, the flow moves only when it has nothing in one.
 */
static void keep_queue(struct swr_flow *flow, struct sk_buff *skb)
{
	if (!swr_wmem_queued(&flow->wmem) && !flow->uncharged)
		flow->sender_cpu = smp_processor_id() + 1;
#ifdef CONFIG_XPS
	skb->sender_cpu = flow->sender_cpu;
#endif
}

/*
 * A lone short reply is as good as an ACK: one packet in, one small packet out.
 * But if the flow wants to move, we need to know when its queue has let go.
 *
 * A packet that waits for a neighbour is in nobody's way, and the neighbour has
 * a limit of its own. If it were charged, a few dead peers would stop the rest.
 */
static bool worth_charging(struct swr_flow *flow, const struct swr_batch *batch)
{
	struct swr_route *route = &flow->route;

	if (batch->length <= COPY_BREAK) {
		if (!(batch->contents & SWR_BATCH_REQUESTS) &&
		    flow->sender_cpu == smp_processor_id() + 1)
			return false;
		/* If the neighbour has failed since, a jiffy's small packets do little harm. */
		if (time_is_after_eq_jiffies(route->neighbour_seen_at))
			return true;
	}
	if (unlikely(!flow->wmem.sock || !swr_route_has_neighbour(route)))
		return false;
	route->neighbour_seen_at = jiffies;
	return true;
}

static void charge(struct swr_flow *flow, struct sk_buff *skb, const struct swr_batch *batch)
{
	flow->uncharged = !worth_charging(flow, batch);
	if (flow->uncharged)
		return;

	swr_wmem_charge(&flow->wmem, skb);
	if (batch->contents & SWR_BATCH_REQUESTS)
		flow->requests_end = flow->wmem.charged;
	if (batch->contents & SWR_BATCH_REPLIES)
		flow->replies_end = flow->wmem.charged;
}

/* The ICRC leaves out the traffic class. */
static void classify_as_cnp(const struct swr_flow *flow, struct sk_buff *skb)
{
	const struct swr_settings *settings = &flow->port->settings;

	skb->priority = swr_setting(settings, cnp_priority);
	swr_route_set_class(&flow->route, skb_network_header(skb),
			    swr_setting(settings, cnp_dscp) << 2 | INET_ECN_ECT_0);
}

static __always_inline void finish_udp(struct sk_buff *skb, const struct swr_route *route,
				       const struct swr_batch *batch)
{
	udp_hdr(skb)->len = htons(SWR_UDP_LEN + batch->length);
	if (batch->count > 1)
		describe_segments(skb, route, batch);
}

static int output(struct swr_flow *flow, const struct swr_batch *batch)
{
	const struct swr_route *route = &flow->route;
	struct sk_buff *skb = wrap(route, batch);
	int err;

	if (!skb)
		return -ENOMEM;

	keep_queue(flow, skb);
	/* The peer decides how many ACKs and CNPs there are, so they wait for no room. */
	if (batch->contents & (SWR_BATCH_REQUESTS | SWR_BATCH_REPLIES))
		charge(flow, skb, batch);
	else if (unlikely(batch->contents & SWR_BATCH_CNP))
		classify_as_cnp(flow, skb);

	if (unlikely(route->av.v1)) {
		err = swr_v1_output(route->netdev, route->av.dst_mac, skb);
	} else {
		finish_udp(skb, route, batch);
		err = output_ip(route, skb, batch->ip_id);
	}

	if (batch->contents & SWR_BATCH_REQUESTS)
		swr_order_sent(&flow->requests_order);
	if (batch->contents & SWR_BATCH_REPLIES)
		swr_order_sent(&flow->replies_order);
	return err;
}

/*
 * Whether a refused batch can go again without harm. Some of it may have got
 * through: a multicast is looped back first, and a device without a qdisc takes
 * the segments one by one.
 */
static bool may_repeat(const struct swr_flow *flow, const struct swr_batch *batch)
{
	const struct netdev_queue *queue = netdev_get_tx_queue(flow->route.netdev, 0);

	if (flow->dropping || (batch->contents & SWR_BATCH_CNP))
		return false;
	if (flow->type == SWR_QP_RC)
		return true;
	return !swr_gid_is_multicast(&flow->route.av.dst) &&
	       (batch->count == 1 || rcu_dereference_bh(queue->qdisc)->enqueue);
}

static __always_inline bool exceeds_mtu(const struct swr_route *route,
					const struct swr_batch *batch)
{
	u32 length = route->header_len + batch->segment;

	if (!route->dst)
		return length > READ_ONCE(route->netdev->mtu);
	/* No path MTU is learnt below this. If one is set by hand, IP refuses the packet. */
	return length > LEAST_PATH_MTU && length > dst_mtu(route->dst);
}

static __always_inline void count(struct swr_flow *flow, const struct swr_batch *batch,
				  enum swr_counter outcome)
{
	swr_port_count(flow->port, outcome, batch->count);
	if (unlikely(outcome != SWR_CNT_TX_PACKETS))
		return;
	swr_port_count(flow->port, SWR_CNT_TX_OCTETS, batch->length);
	if (flow->type == SWR_QP_UD && swr_gid_is_multicast(&flow->route.av.dst))
		swr_port_count(flow->port, SWR_CNT_TX_MULTICAST, batch->count);
}

/* Returns false if there is no room for the batch now. */
static __always_inline bool transmit(struct swr_flow *flow, const struct swr_batch *batch)
{
	const struct swr_route *route = &flow->route;
	enum swr_counter outcome;
	int err;

	if (unlikely(!route->netdev)) {
		outcome = SWR_CNT_TX_NO_ROUTE;
	} else if (unlikely(swr_port_is_down(flow->port))) {
		outcome = SWR_CNT_TX_DROPPED;
	} else if (unlikely(exceeds_mtu(route, batch))) {
		outcome = SWR_CNT_TX_MTU_EXCEEDED;
	} else {
		err = output(flow, batch);
		if (unlikely(err) && (err == -ENOMEM || err == -ENOBUFS || err == NET_XMIT_DROP)) {
			if (may_repeat(flow, batch))
				return false;
			err = -ENOBUFS;
		}
		outcome = SWR_CNT_TX_PACKETS;
		if (unlikely(err < 0)) {
			outcome = err == -EMSGSIZE ? SWR_CNT_TX_MTU_EXCEEDED : SWR_CNT_TX_DROPPED;
			swr_flow_note_drop(flow, 0);
		} else if (likely(!(batch->contents & SWR_BATCH_CNP))) {
			flow->dropping = false;
		}
		swr_port_count(flow->port, SWR_CNT_TX_BATCHES, err >= 0);
	}
	if (likely(!flow->retry_at))
		flow->retries = 0;
	count(flow, batch, outcome);
	return true;
}

/*
 * A refusal does not say whether the queue is full or a filter drops the batch.
 * Waiting costs a connected QP nothing, as all its packets go one way. Behind a
 * datagram there may be others for better places, so it waits long only for a
 * queue that is paused. So does a batch whose packets may pass one by one.
 */
static u32 retry_limit(const struct swr_flow *flow)
{
	const struct swr_wmem *wmem = &flow->wmem;
	bool paused = wmem->sock && swr_wmem_total_queued(wmem->total) > 0 &&
		      time_after(jiffies, READ_ONCE(wmem->total->moved_at) + PAUSED_AFTER);
	bool may_pass_singly = flow->requeued.count > 1 && flow->route.gso == SWR_GSO_AUTO;

	return (flow->type != SWR_QP_UD && !may_pass_singly) || paused ? MANY_RETRIES : FEW_RETRIES;
}

/* Called once flow->retry_at has passed. */
void swr_flow_resume(struct swr_flow *flow, u64 now)
{
	flow->retry_at = 0;
	if (!flow->requeued.page)
		return;

	if (!swr_flow_in_order(flow, true, now) || !swr_flow_in_order(flow, false, now))
		return;
	swr_route_refresh(&flow->route);
	if (!transmit(flow, &flow->requeued)) {
		if (flow->retries < retry_limit(flow)) {
			stall(flow, now);
			return;
		}
		swr_port_count(flow->port, SWR_CNT_TX_DROPPED, flow->requeued.count);
		swr_flow_note_drop(flow, 0);
		flow->dropping = true;
	}
	drop_requeued(flow);
}

/*
 * Starts a batch for up to @most packets of @size, of which @coming are at hand. The
 * route has been refreshed in this turn. If it fails, the flow will try again.
 */
bool swr_tx_start(struct swr_tx *tx, struct swr_flow *flow, u64 now, u32 size, u32 coming, u32 most)
{
	u32 limit = min(MAX_BATCH_BYTES, size * most);
	u32 expected = min(max(size * coming, LEAST_ROOM), limit);
	struct swr_pool *pool = &tx->pool;

	if (unlikely(!swr_pool_prepare(pool, size, expected))) {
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
	return true;
}

static void requeue(struct swr_flow *flow, const struct swr_batch *batch, u64 now)
{
	get_page(batch->page);
	flow->requeued = *batch;
	flow->retries = 0;
	stall(flow, now);
}

void swr_tx_flush(struct swr_tx *tx, struct swr_flow *flow, u64 now)
{
	struct swr_batch *batch = &tx->batch;
	bool in_use = batch->length > COPY_BREAK;

	if (batch->count) {
		flow->ip_id += batch->count;
		if (unlikely(!transmit(flow, batch))) {
			requeue(flow, batch, now);
			in_use = true;
		}
		if (in_use)
			tx->pool.used = ALIGN(batch->offset + batch->length, SMP_CACHE_BYTES);
	}
	*batch = (struct swr_batch){};
}

static bool delay(struct swr_flow *flow, const struct swr_batch *batch, u64 due)
{
	const struct swr_route *route = &flow->route;
	struct sk_buff *skb = wrap(route, batch);

	/* Or each packet could keep a page of 64 KiB. */
	if (!skb || skb_linearize(skb)) {
		kfree_skb(skb);
		return false;
	}
	if (batch->contents & SWR_BATCH_CNP)
		classify_as_cnp(flow, skb);
	if (!route->av.v1)
		finish_udp(skb, route, batch);
	if (!route->ipv6)
		ip_hdr(skb)->id = htons(batch->ip_id);
	return swr_delay_add(&flow->port->delay_line, skb, route, due);
}

/*
 * For an injected fault. The batch leaves at @due, or with 0 never. To its flow
 * it has left already, as if the network were at fault.
 */
void swr_tx_divert(struct swr_tx *tx, struct swr_flow *flow, u64 due)
{
	struct swr_batch *batch = &tx->batch;

	if (!flow->route.netdev || exceeds_mtu(&flow->route, batch))
		return;

	count(flow, batch,
	      due && !delay(flow, batch, due) ? SWR_CNT_TX_DROPPED : SWR_CNT_TX_PACKETS);
	flow->ip_id += batch->count;
	batch->count = 0;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The out-of-order queues: packets from beyond a gap, or those of UC and UD that
 * wait for a page, within limits for the QP and its device.
 */
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "datapath/incoming.h"

struct ooo_packet {
	struct rb_node node;
	struct swr_incoming in;
	u8 grh[SWR_GRH_LEN];
};

#define packet_of(rb) rb_entry(rb, struct ooo_packet, node)

/* As the allocator rounds it. */
static u32 cost_of(const struct swr_pkt *pkt)
{
	return roundup_pow_of_two(sizeof(struct ooo_packet)) +
	       (pkt->len ? roundup_pow_of_two(pkt->len) : 0);
}

static bool reserve(struct swr_qp *qp, u32 cost)
{
	const struct swr_settings *settings = swr_qp_settings(qp);
	atomic_t *total = &qp->engine->ooo_bytes;

	if (qp->ooo_bytes + cost > swr_setting(settings, hold_qp_kib) * SZ_1K)
		return false;
	if ((u32)atomic_add_return(cost, total) > swr_setting(settings, hold_device_kib) * SZ_1K) {
		atomic_sub(cost, total);
		return false;
	}
	qp->ooo_bytes += cost;
	return true;
}

static void release(struct swr_qp *qp, u32 cost)
{
	qp->ooo_bytes -= cost;
	atomic_sub(cost, &qp->engine->ooo_bytes);
}

static struct ooo_packet *copy(struct swr_qp *qp, const struct swr_incoming *in)
{
	const gfp_t gfp = GFP_NOWAIT | __GFP_NOWARN | __GFP_NOMEMALLOC | __GFP_ACCOUNT;
	struct mem_cgroup *before = set_active_memcg(qp->memcg);
	struct ooo_packet *packet = kmalloc(sizeof(*packet), gfp);
	u8 *payload = kmalloc(in->pkt.len, gfp);

	set_active_memcg(before);
	if (!packet || !payload) {
		kfree(packet);
		kfree(payload);
		return NULL;
	}
	swr_reader_copy(swr_payload(in), payload, in->pkt.len);
	packet->in = (struct swr_incoming){ .pkt = in->pkt, .origin.span.bytes = payload };
	return packet;
}

static int compare(const void *psn, const struct rb_node *node)
{
	return swr_psn_diff(*(const u32 *)psn, packet_of(node)->in.pkt.psn);
}

static bool is_before(struct rb_node *node, const struct rb_node *other)
{
	return compare(&packet_of(node)->in.pkt.psn, other) < 0;
}

static struct ooo_packet *keep(struct swr_qp *qp, const struct swr_incoming *in)
{
	struct ooo_packet *packet;

	if (reserve(qp, cost_of(&in->pkt))) {
		packet = copy(qp, in);
		if (packet)
			return packet;
		release(qp, cost_of(&in->pkt));
	}
	swr_port_count(&qp->engine->port, SWR_CNT_RX_HOLD_FULL, 1);
	return NULL;
}

bool swr_host_ooo_add(struct swr_conn *conn, enum swr_side side, const struct swr_pkt *pkt)
{
	const struct swr_incoming *in = swr_incoming(pkt);
	struct swr_qp *qp = swr_conn_qp(conn);
	struct ooo_packet *packet;

	if (!in->rx || rb_find(&pkt->psn, &qp->ooo_queue[side], compare))
		return false;

	packet = keep(qp, in);
	if (packet)
		rb_add(&packet->node, &qp->ooo_queue[side], is_before);
	return packet;
}

static bool is_never_before(struct rb_node *node, const struct rb_node *other)
{
	return false;
}

bool swr_host_park(struct swr_conn *conn, const struct swr_pkt *pkt)
{
	const struct swr_incoming *in = swr_incoming(pkt);
	struct swr_qp *qp = swr_conn_qp(conn);
	struct ooo_packet *packet = in->rx ? keep(qp, in) : NULL;

	if (!packet)
		return false;

	swr_rx_grh(in->rx, packet->grh);
	packet->in.origin.grh = packet->grh;
	packet->in.origin.network = in->rx->network;
	rb_add(&packet->node, &qp->ooo_queue[SWR_REQUESTS], is_never_before);
	return true;
}

const struct swr_pkt *swr_host_ooo_first(struct swr_conn *conn, enum swr_side side)
{
	struct rb_node *first = rb_first(&swr_conn_qp(conn)->ooo_queue[side]);

	return first ? &packet_of(first)->in.pkt : NULL;
}

static void free_packet(struct swr_qp *qp, struct ooo_packet *packet)
{
	release(qp, cost_of(&packet->in.pkt));
	kfree(packet->in.origin.span.bytes);
	kfree(packet);
}

void swr_host_ooo_drop(struct swr_conn *conn, enum swr_side side, u32 psn, u32 end)
{
	struct swr_qp *qp = swr_conn_qp(conn);
	struct rb_node *node, *next;

	for (node = rb_first(&qp->ooo_queue[side]); node && compare(&end, node) > 0; node = next) {
		next = rb_next(node);
		if (compare(&psn, node) > 0)
			continue;
		rb_erase(node, &qp->ooo_queue[side]);
		free_packet(qp, packet_of(node));
	}
}

void swr_host_unpark(struct swr_conn *conn)
{
	struct swr_qp *qp = swr_conn_qp(conn);
	struct rb_node *first = rb_first(&qp->ooo_queue[SWR_REQUESTS]);

	rb_erase(first, &qp->ooo_queue[SWR_REQUESTS]);
	free_packet(qp, packet_of(first));
}

void swr_ooo_purge(struct swr_qp *qp)
{
	struct ooo_packet *packet, *next;
	int side;

	for (side = 0; side < SWR_NR_SIDES; side++) {
		rbtree_postorder_for_each_entry_safe(packet, next, &qp->ooo_queue[side], node)
			free_packet(qp, packet);
		qp->ooo_queue[side] = RB_ROOT;
	}
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Packets from beyond a gap, within a limit for the QP and one for its device. */
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "datapath/incoming.h"

struct held {
	struct rb_node node;
	struct swr_incoming in;
};

#define held_of(rb) rb_entry(rb, struct held, node)

/* As the allocator rounds it. */
static u32 cost_of(const struct swr_pkt *pkt)
{
	return roundup_pow_of_two(sizeof(struct held)) +
	       (pkt->len ? roundup_pow_of_two(pkt->len) : 0);
}

static bool reserve(struct swr_qp *qp, u32 cost)
{
	const struct swr_settings *settings = qp->conn.settings;
	atomic_t *total = &qp->engine->held_bytes;

	if (qp->held_bytes + cost > swr_setting(settings, hold_qp_kib) * SZ_1K)
		return false;
	if ((u32)atomic_add_return(cost, total) > swr_setting(settings, hold_device_kib) * SZ_1K) {
		atomic_sub(cost, total);
		return false;
	}
	qp->held_bytes += cost;
	return true;
}

static void release(struct swr_qp *qp, u32 cost)
{
	qp->held_bytes -= cost;
	atomic_sub(cost, &qp->engine->held_bytes);
}

static struct held *copy(struct swr_qp *qp, const struct swr_incoming *in)
{
	const gfp_t gfp = GFP_NOWAIT | __GFP_NOWARN | __GFP_NOMEMALLOC | __GFP_ACCOUNT;
	struct mem_cgroup *before = set_active_memcg(qp->memcg);
	struct held *held = kmalloc(sizeof(*held), gfp);
	u8 *payload = kmalloc(in->pkt.len, gfp);

	set_active_memcg(before);
	if (!held || !payload) {
		kfree(held);
		kfree(payload);
		return NULL;
	}
	swr_reader_copy(swr_payload(in), payload, in->pkt.len);
	held->in = (struct swr_incoming){ .pkt = in->pkt, .origin.span.bytes = payload };
	return held;
}

static int compare(const void *psn, const struct rb_node *node)
{
	return swr_psn_diff(*(const u32 *)psn, held_of(node)->in.pkt.psn);
}

static bool is_before(struct rb_node *node, const struct rb_node *other)
{
	return compare(&held_of(node)->in.pkt.psn, other) < 0;
}

bool swr_host_ooo_add(struct swr_conn *conn, enum swr_side side, const struct swr_pkt *pkt)
{
	const struct swr_incoming *in = swr_incoming(pkt);
	struct swr_qp *qp = swr_conn_qp(conn);
	struct held *held;

	if (!in->rx || rb_find(&pkt->psn, &qp->held[side], compare))
		return false;

	if (reserve(qp, cost_of(pkt))) {
		held = copy(qp, in);
		if (held) {
			rb_add(&held->node, &qp->held[side], is_before);
			return true;
		}
		release(qp, cost_of(pkt));
	}
	swr_host_count(conn, SWR_CNT_RX_HOLD_FULL, 1);
	return false;
}

const struct swr_pkt *swr_host_ooo_first(struct swr_conn *conn, enum swr_side side)
{
	struct rb_node *first = rb_first(&swr_conn_qp(conn)->held[side]);

	return first ? &held_of(first)->in.pkt : NULL;
}

static void free_held(struct swr_qp *qp, struct held *held)
{
	release(qp, cost_of(&held->in.pkt));
	kfree(held->in.origin.span.bytes);
	kfree(held);
}

void swr_host_ooo_drop(struct swr_conn *conn, enum swr_side side, u32 psn, u32 end)
{
	struct swr_qp *qp = swr_conn_qp(conn);
	struct rb_node *node, *next;

	for (node = rb_first(&qp->held[side]); node && compare(&end, node) > 0; node = next) {
		next = rb_next(node);
		if (compare(&psn, node) > 0)
			continue;
		rb_erase(node, &qp->held[side]);
		free_held(qp, held_of(node));
	}
}

void swr_ooo_purge(struct swr_qp *qp)
{
	struct held *held, *next;
	int side;

	for (side = 0; side < SWR_NR_SIDES; side++) {
		rbtree_postorder_for_each_entry_safe(held, next, &qp->held[side], node)
			free_held(qp, held);
		qp->held[side] = RB_ROOT;
	}
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sched/turn.h"

/* A queue that has not moved for this long is a dead link, and ACK timers run again. */
#define DEAD_AFTER	(2 * HZ)

/* Half a tick of the band. */
#define STUCK_AFTER	DIV_ROUND_UP(HZ, 125)

static struct swr_band *band_of_route(const struct swr_qp *qp)
{
	const struct swr_route *route = &qp->flow.route;

	return &qp->engine->bands[route->local_ifindex ? SWR_LOCAL_BAND : route->priority & 7];
}

static u32 own_limit(const struct swr_qp *qp)
{
	return swr_setting(&qp->engine->port.settings, queue_kib) * SZ_1K;
}

/* One of the QP's skbs has been freed. Any context, and without the QP's lock. */
static int on_free(struct wait_queue_entry *wait, unsigned int mode, int flags, void *key)
{
	struct swr_qp *qp = container_of(wait, struct swr_qp, flow.wmem.wait);
	struct swr_wmem *wmem = &qp->flow.wmem;
	u32 before = wmem->departed, wake_below;
	struct swr_wmem_total *total = swr_wmem_settle(wmem);

	if (!total)
		return 0;

	/* The clock is not worth reading for a request that has hardly waited. */
	if (unlikely(jiffies - READ_ONCE(qp->share.timed_at) > 1) &&
	    READ_ONCE(qp->share.timed_end) - before - 1 < wmem->departed - before)
		WRITE_ONCE(qp->share.timed_left_at, ktime_get_ns());

	wake_below = READ_ONCE(qp->share.wake_below);
	if (unlikely(wake_below) && READ_ONCE(wmem->charged) - wmem->departed < wake_below &&
	    xchg(&qp->share.wake_below, 0))
		swr_worker_queue(qp, true);

	swr_band_kick(container_of(total, struct swr_band, total));
	return 0;
}

/*
 * Follows a route that has changed. Bytes are credited to the band that was
 * charged for them, so only an empty QP can move. Returns false if it must wait.
 */
bool swr_share_follow_route(struct swr_qp *qp)
{
	struct swr_band *band = band_of_route(qp);
	struct swr_share *share = &qp->share;

	if (share->band == band || !share->band)
		return true;

	swr_transmit_flush(qp);
	share->granted -= share->credit;
	share->credit = 0;
	if (swr_wmem_queued(&qp->flow.wmem)) {
		share->wants_more = true;
		return false;
	}

	swr_band_leave(share->band, &share->node);
	share->band = band;
	qp->flow.wmem.total = &band->total;
	share->waiting = false;
	share->served = false;
	share->uses_deficit = false;
	share->asked = false;
	return true;
}

/*
 * Room that a write-off has made is for QPs whose packets move. The exception is
 * a UD QP, whose next datagram may be for a better place than its last.
 */
static noinline bool is_stuck(const struct swr_qp *qp)
{
	const struct swr_wmem *wmem = &qp->flow.wmem;

	return qp->type != SWR_QP_UD && swr_wmem_queued(wmem) &&
	       time_after(jiffies, READ_ONCE(wmem->moved_at) + STUCK_AFTER);
}

/*
 * The band is full. A QP that would be first in line anyway does not wait, but
 * spends its quantum of this round now. So a lone message still leaves inside
 * its post. Such QPs together can overdraw the band by as much as its limit.
 */
static noinline s32 overdraft(struct swr_share *share)
{
	const struct swr_band *band = share->band;
	u32 round = READ_ONCE(band->round);

	if (share->waiting || swr_band_room(band) <= -(s32)swr_limit_bytes(&band->limit))
		return 0;
	if (share->round != round)
		share->deficit = min(share->deficit, 0) + READ_ONCE(band->quantum);
	share->round = round;
	share->uses_deficit = true;
	return share->deficit;
}

static __always_inline void grant_credit(struct swr_qp *qp)
{
	struct swr_share *share = &qp->share;
	s32 own_room = own_limit(qp) - swr_wmem_queued(&qp->flow.wmem);
	s32 room = swr_band_free_room(share->band);

	if (unlikely(share->served))
		room = max(room, share->deficit);
	else if (unlikely(room <= 0))
		room = overdraft(share);
	if (unlikely(swr_limit_has_stuck(&share->band->limit)) && is_stuck(qp))
		own_room = S32_MIN / 2;

	share->waits_for_own = own_room < room;
	share->credit = min(own_room, room);
	share->granted = share->credit;
	share->asked = true;
}

/* Any credit buys at least one packet. */
static noinline bool admit_last(struct swr_share *share, struct swr_burst *burst)
{
	u32 packets = max(share->credit, 0) / ((1U << burst->mtu_shift) + SWR_PACKET_OVERHEAD);

	packets = clamp(packets, 1U, burst->count);
	share->wants_more |= share->credit <= 0 || packets < burst->count;
	if (share->credit <= 0)
		return false;

	swr_burst_cut(burst, packets);
	share->granted += swr_burst_wire_bytes(burst, packets) - share->credit;
	share->credit = 0;
	return true;
}

static __always_inline bool admit(struct swr_qp *qp, struct swr_burst *burst, s32 bytes)
{
	struct swr_share *share = &qp->share;

	if (!share->asked)
		grant_credit(qp);
	if (unlikely(bytes >= share->credit))
		return admit_last(share, burst);
	share->credit -= bytes;
	return true;
}

static noinline bool admit_elsewhere(struct swr_qp *qp, struct swr_burst *burst, s32 bytes)
{
	return !qp->share.band || (swr_share_follow_route(qp) && admit(qp, burst, bytes));
}

/* For the first burst of a turn, and for one that the credit does not cover. */
bool swr_share_ask(struct swr_qp *qp, struct swr_burst *burst, s32 bytes)
{
	struct swr_share *share = &qp->share;

	if (unlikely(share->band != band_of_route(qp)))
		return admit_elsewhere(qp, burst, bytes);
	return admit(qp, burst, bytes);
}

/* At the start of a turn that the band has begun. */
void swr_share_visit(struct swr_qp *qp, const struct swr_visit *visit)
{
	struct swr_share *share = &qp->share;

	/* The QP may have changed bands since it was taken off the run queue. */
	if (share->band != visit->band)
		return;

	if (visit->was_old || share->round != visit->round || share->deficit <= 0)
		share->deficit = clamp_t(s32, share->deficit, 1 - visit->quantum, visit->quantum) +
				 visit->quantum;
	share->round = visit->round;
	/* If it has left the band and come back meanwhile, it is on the run queue again. */
	share->waiting = !list_empty(&share->node);
	share->served = true;
	share->uses_deficit = true;
}

static void wait_for_own_packets(struct swr_qp *qp, u32 below)
{
	/* Whoever frees an skb sees that we wait, or we see it gone. */
	smp_store_mb(qp->share.wake_below, below);
	if (swr_wmem_queued(&qp->flow.wmem) < below && xchg(&qp->share.wake_below, 0))
		swr_worker_queue(qp, false);
}

/* Ends a turn that drew on the deficit, or that left packets unsent for want of room. */
void swr_share_settle(struct swr_qp *qp)
{
	struct swr_share *share = &qp->share;
	bool served = share->served, had_quantum = share->uses_deficit;

	if (share->uses_deficit && share->asked)
		share->deficit -= share->granted - share->credit;
	share->uses_deficit = false;
	share->served = false;
	if (!share->wants_more)
		return;

	share->wants_more = false;
	if (!served && !share->waiting && !READ_ONCE(share->wake_below))
		swr_port_count(&qp->engine->port, SWR_CNT_TX_BACKPRESSURE, 1);

	if (share->band != band_of_route(qp)) {
		wait_for_own_packets(qp, 1);
	} else if (share->waits_for_own) {
		/* A QP that is stuck has less than that in the host, and waits for any of it. */
		wait_for_own_packets(qp, clamp(swr_wmem_queued(&qp->flow.wmem), 1U,
					       own_limit(qp) / 2));
	} else if (!share->waiting) {
		share->waiting = true;
		swr_band_wait(share->band, &share->node, share->round,
			      share->deficit > 0 && !had_quantum, served);
	}
}

static bool is_dead(unsigned long moved_at)
{
	return time_after(jiffies, moved_at + DEAD_AFTER);
}

bool swr_host_is_queued(struct swr_conn *conn, enum swr_side side)
{
	const struct swr_flow *flow = &swr_conn_qp(conn)->flow;
	u8 contents = side == SWR_REQUESTS ? SWR_BATCH_REQUESTS : SWR_BATCH_REPLIES;

	return (flow->requeued.page && (flow->requeued.contents & contents)) ||
	       !swr_wmem_has_left(&flow->wmem,
				  side == SWR_REQUESTS ? flow->requests_end : flow->replies_end);
}

u64 swr_host_queued_until(struct swr_conn *conn, u64 now, bool blocked)
{
	const struct swr_qp *qp = swr_conn_qp(conn);
	const struct swr_flow *flow = &qp->flow;
	const struct swr_wmem *wmem = &flow->wmem;

	if (swr_wmem_queued(wmem) && is_dead(READ_ONCE(wmem->moved_at)))
		return 0;
	if (!swr_wmem_has_left(wmem, qp->share.timed_end))
		return now;

	/* With none of our packets in it, it is not our queue that refuses the batch. */
	if (flow->requeued.page && (blocked || (flow->requeued.contents & SWR_BATCH_REQUESTS)))
		return swr_wmem_total_queued(wmem->total) > 0 ? now : 0;
	if (blocked)
		return qp->share.waiting && is_dead(swr_band_moved_at(qp->share.band)) ? 0 : now;
	return min(READ_ONCE(qp->share.timed_left_at), now);
}

/* A QP that is not @accounted has no band, and never waits for one. */
int swr_share_init(struct swr_qp *qp, bool accounted)
{
	struct swr_band *band = &qp->engine->bands[0];
	int err = accounted ? swr_wmem_init(&qp->flow.wmem, &band->total, on_free) : 0;

	INIT_LIST_HEAD(&qp->share.node);
	if (accounted && !err)
		qp->share.band = band;
	return err;
}

/* The QP is dead. After this neither its band nor its packets start a turn. */
void swr_share_stop(struct swr_qp *qp)
{
	struct swr_band *band = qp->share.band;

	if (!band)
		return;
	swr_wmem_stop(&qp->flow.wmem);
	swr_band_leave(band, &qp->share.node);
	local_bh_disable();
	swr_band_kick(band);
	local_bh_enable();
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "compat/compat.h"
#include "sched/turn.h"

/* A quantum is never less than the largest packet, so that every visit sends one. */
#define MIN_QUANTUM	(SWR_MAX_MTU + SWR_PACKET_OVERHEAD)
#define MAX_QUANTUM	SZ_128K

/*
 * Large quanta make large batches. But the peer of a QP that answers READs has
 * a timer running, so a round should take no more than this many times 2 ms.
 */
#define PACES_PER_ROUND	32

static u32 quantum_of(const struct swr_band *band)
{
	u32 quantum = min(band->limit.bytes / 4,
			  band->limit.pace * PACES_PER_ROUND / band->runq.length);

	return clamp_t(u32, quantum, MIN_QUANTUM, MAX_QUANTUM);
}

static u32 queued_in(const struct swr_band *band)
{
	return max(swr_wmem_total_queued(&band->total), 0);
}

/* Takes the next QP off the run queue, if there is room for it. Under RCU. */
static struct swr_qp *next_qp(struct swr_band *band, struct swr_visit *visit)
{
	struct list_head *node = NULL;

	spin_lock(&band->lock);
	if (!band->runq.length) {
		WRITE_ONCE(band->congested, false);
	} else if (swr_band_room(band) <= 0) {
		WRITE_ONCE(band->congested, true);
	} else {
		/* A round ends when each QP that was waiting as it began has been visited. */
		if (!band->round_left || list_empty(&band->runq.old)) {
			WRITE_ONCE(band->round, band->round + 1);
			band->round_left = band->runq.length;
		}
		visit->band = band;
		visit->quantum = quantum_of(band);
		WRITE_ONCE(band->quantum, visit->quantum);
		visit->round = band->round;
		visit->was_old = list_empty(&band->runq.new);
		band->round_left -= visit->was_old;
		node = swr_runq_take(&band->runq, false);
	}
	spin_unlock(&band->lock);
	return node ? container_of(node, struct swr_qp, share.node) : NULL;
}

/*
 * We have run out of CPU before the link has run out of room. If we kept all
 * sending to ourselves, one CPU would limit a link that several can fill.
 */
static void fall_behind(struct swr_band *band)
{
	spin_lock(&band->lock);
	if (swr_band_room(band) > (s32)band->limit.bytes / 2)
		WRITE_ONCE(band->congested, false);
	spin_unlock(&band->lock);
	tasklet_schedule(&band->tasklet);
}

static void serve(struct tasklet_struct *tasklet)
{
	struct swr_band *band = container_of(tasklet, struct swr_band, tasklet);
	struct swr_visit visit;
	struct swr_qp *qp;
	u32 visits = 0, spent_by_polls;

	spin_lock(&band->lock);
	if (band->congested)
		swr_limit_adapt(&band->limit, ktime_get_ns(), atomic_read(&band->total.departed),
				queued_in(band));
	spin_unlock(&band->lock);

	spent_by_polls = swr_budget_swap(0);
	rcu_read_lock();
	for (;;) {
		if (swr_budget_for_turn() < SWR_TURN_BUDGET || visits++ == SWR_TURN_BUDGET) {
			fall_behind(band);
			break;
		}
		qp = next_qp(band, &visit);
		if (!qp)
			break;
		swr_turn_begin(qp, true);
		swr_share_visit(qp, &visit);
		swr_turn_end(qp);
	}
	rcu_read_unlock();
	swr_budget_swap(spent_by_polls);
}

static void start_timer(struct swr_band *band)
{
	hrtimer_start_range_ns(&band->timer, ns_to_ktime(SWR_LIMIT_TICK_NS), NSEC_PER_MSEC,
			       HRTIMER_MODE_REL_SOFT);
}

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	struct swr_band *band = container_of(timer, struct swr_band, timer);

	spin_lock(&band->lock);
	band->ticking = band->runq.length;
	if (band->ticking) {
		/* Also for a little room, in case no more departures are going to add to it. */
		if (swr_limit_tick(&band->limit, ktime_get_ns(), atomic_read(&band->total.departed),
				   queued_in(band)) || swr_band_room(band) > 0)
			tasklet_schedule(&band->tasklet);
		start_timer(band);
	}
	spin_unlock(&band->lock);
	return HRTIMER_NORESTART;
}

/*
 * Adds a QP that was last visited in @round. It goes first if it has not had
 * its quantum of the present round, or has some of that left. So a quiet QP
 * passes the busy ones, but gets no more than they do by pausing.
 */
void swr_band_wait(struct swr_band *band, struct list_head *node, u32 round, bool has_deficit,
		   bool was_served)
{
	spin_lock(&band->lock);
	if (!band->congested && !was_served) {
		WRITE_ONCE(band->congested, true);
		WRITE_ONCE(band->waiting_since, jiffies);
		swr_limit_reached(&band->limit, ktime_get_ns(), atomic_read(&band->total.departed));
	}
	if (!band->ticking) {
		band->ticking = true;
		start_timer(band);
	}
	swr_runq_add(&band->runq, node, !was_served && (has_deficit || round != band->round));
	spin_unlock(&band->lock);

	/* The tasklet is running, and looks for itself. */
	if (was_served)
		return;
	/* Pairs with swr_wmem_settle(): we see the room, or whoever makes it sees us. */
	smp_mb();
	swr_band_kick(band);
}

void swr_band_leave(struct swr_band *band, struct list_head *node)
{
	spin_lock_bh(&band->lock);
	swr_runq_remove(&band->runq, node);
	if (!band->runq.length)
		WRITE_ONCE(band->congested, false);
	spin_unlock_bh(&band->lock);
}

/* The jiffies since when QPs have been waiting and nothing has left. */
unsigned long swr_band_moved_at(const struct swr_band *band)
{
	unsigned long since = READ_ONCE(band->waiting_since);
	unsigned long departure = READ_ONCE(band->total.moved_at);

	return time_after(departure, since) ? departure : since;
}

void swr_band_init(struct swr_band *band)
{
	spin_lock_init(&band->lock);
	band->total.moved_at = jiffies;
	band->waiting_since = jiffies;
	band->round = 1;
	band->quantum = MIN_QUANTUM;
	swr_limit_init(&band->limit);
	swr_runq_init(&band->runq);
	tasklet_setup(&band->tasklet, serve);
	hrtimer_setup(&band->timer, tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_SOFT);
}

/* No QP is left, so nothing starts either of them again. */
void swr_band_stop(struct swr_band *band)
{
	hrtimer_cancel(&band->timer);
	tasklet_kill(&band->tasklet);
}

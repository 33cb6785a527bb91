// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The decision that ends each round: what the window of an RC requester should be.
 *
 * While the queue on the path is short we explore, and when it is too long we
 * yield. If yielding does not shorten it, it belongs to traffic that heeds only
 * loss, such as TCP. Then we contend, and heed only loss ourselves for a while.
 */
#include "transport/congestion.h"

/* What a connection may keep in queues: two long bursts, so that neither end's CPU falls idle. */
#define QUEUE_TARGET_BYTES	(512 * 1024U)

/* The same for some rounds after a loss has made READs run again, as all that is queued will. */
#define THRIFTY_BYTES		(40 * 1024U)
#define THRIFTY_ROUNDS		48

/* Each halving of the window below a packet lets the queue be this much longer. */
#define TARGET_PER_HALVING_NS	2500000U

/* So our own kind leave a round trip shorter than this, however many they are. */
#define CROWD_RTT_NS		25000000U

/* How long we yield in vain before we contend; twice that if nothing has been lost. */
#define PATIENCE_NS		500000000ULL
#define PATIENCE_ROUNDS		16
#define MAX_CONTEST_DELAY_NS	400000000ULL
#define CONTEST_EPOCHS		4

/* A QP that has never seen the path without TCP starts far behind, so at first it grows double. */
#define NEWCOMER_ROUNDS		64
#define NEWCOMER_WINDOW		(8 * SWR_PACKET)

/* So many teeth in an epoch, each this long, are not the swings of a crowd. */
#define TEETH			2
#define TOOTH_ROUNDS		4
#define TOOTH_NS		150000000ULL

/* Rounds of slow growth, so that no QP seizes what all the others have just given up. */
#define WARY_AFTER_MARK		64
#define WARY_AFTER_YIELD	16

/* With more packets than this on the wire, marks come from our bursts. DCQCN spreads those. */
#define LONG_PIPE		64ULL

/* A larger window grows by a half each round, not twofold, to overshoot less. */
#define LARGE_WINDOW		(512 * SWR_PACKET)

/* What one round has shown. */
struct round {
	u64 now;
	u32 rtt;
	u32 delay;	/* in queues */
};

static void set_min_rtt(struct swr_congestion *cc, u32 rtt)
{
	cc->min_rtt = rtt;
	cc->target = max(SWR_TARGET_NS, rtt + min(rtt / 4, SWR_TARGET_NS)) - rtt;
}

/* An unused window may close to where pacing would hold up its full packets, and no further. */
void swr_congestion_shrink(struct swr_conn *conn, u64 by)
{
	struct swr_window *window = &conn->window;

	if (window->filled || window->exact > SWR_PACKET / 2)
		swr_window_set(conn, window->exact - by);
	window->growth = 0;
	conn->congestion.step = 0;
}

/* More than a packet comes with the ACKs of the next round, and so not in a burst. */
static void grow(struct swr_conn *conn, u64 by)
{
	if (!conn->window.filled)
		return;
	if (by <= SWR_PACKET)
		swr_window_set(conn, conn->window.exact + by);
	else
		conn->window.growth = by;
}

/* A packet of ours, or a response that we asked for, was marked CE. */
void swr_congestion_mark(struct swr_conn *conn)
{
	if ((u64)conn->window.size * conn->congestion.min_rtt > LONG_PIPE * conn->rtt.smooth)
		return;
	conn->congestion.marked = true;
	conn->window.troubled = true;
}

/* A loss in a READ of so many packets has made those behind it run again. */
void swr_congestion_rerun(struct swr_conn *conn, u32 packets)
{
	conn->congestion.read_packets = packets;
	conn->congestion.thrifty = THRIFTY_ROUNDS;
}

static void heed_mark(struct swr_conn *conn)
{
	u64 mbps = swr_setting(conn->settings, min_rate_mbps);
	u64 bytes = div_u64(mbps * conn->rtt.smooth, 8000);
	u64 least = bytes * SWR_PACKET >> conn->attr.mtu_shift, exact = conn->window.exact;

	conn->congestion.wary = WARY_AFTER_MARK;
	swr_congestion_shrink(conn, min(exact / 16, exact - min(exact, least)));
}

/* How long a contest may make the round trip, with room left before the QP would fail. */
static u32 contest_limit(const struct swr_conn *conn)
{
	u64 lifetime = swr_lifetime(conn);
	u64 limit = conn->congestion.min_rtt + MAX_CONTEST_DELAY_NS;

	return lifetime ? min(limit, lifetime / 2) : limit;
}

/* Until something is lost, this may be a lossless port that our own kind have filled. */
static u32 blind_limit(const struct swr_conn *conn)
{
	return contest_limit(conn) / 4 * 3;
}

static void begin_contest(struct swr_conn *conn, const struct round *round)
{
	struct swr_congestion *cc = &conn->congestion;
	u64 before = cc->yield.window;

	cc->yield.rounds = 0;
	cc->newcomer = cc->min_rtt > 2 * SWR_TARGET_NS ? NEWCOMER_ROUNDS : 0;
	if (swr_loss_is_proven(conn, round->now)) {
		cc->contest_rtt = contest_limit(conn);
		cc->step = before > 16 * SWR_PACKET ? before : ~0ULL;
		swr_window_set(conn, clamp(before, SWR_PACKET, 16 * SWR_PACKET));
	} else {
		cc->contest_rtt = min(blind_limit(conn), round->rtt + round->rtt / 2);
		cc->step = 0;
		swr_window_set(conn, clamp(before, SWR_PACKET / 3, SWR_PACED_WINDOW));
	}
}

static void end_contest(struct swr_congestion *cc)
{
	cc->contest_rtt = 0;
	cc->step = 0;
}

static bool still_contends(struct swr_conn *conn, const struct round *round)
{
	struct swr_congestion *cc = &conn->congestion;
	bool proven = swr_loss_is_proven(conn, round->now);

	if (!cc->contest_rtt)
		return false;
	if (proven)
		cc->contest_rtt = contest_limit(conn);
	else if (cc->contest_rtt > blind_limit(conn))
		cc->contest_rtt = 0;
	if (round->rtt >= cc->contest_rtt || conn->window.exact < SWR_PACKET / 4 ||
	    swr_loss_is_packed(conn, round->now) ||
	    (!proven && (round->rtt < CROWD_RTT_NS || round->delay < cc->target)))
		end_contest(cc);
	return cc->contest_rtt;
}

/* Here cc->step is a window to be regained quickly, unless a loss comes first. */
static void contend(struct swr_conn *conn, const struct round *round)
{
	struct swr_congestion *cc = &conn->congestion;
	u64 exact = conn->window.exact;
	u64 step = swr_loss_tcp_step(conn) << (cc->newcomer && exact >= NEWCOMER_WINDOW);
	u32 room = min_t(u64, cc->contest_rtt - round->rtt, 4ULL * round->rtt);

	cc->newcomer -= !!cc->newcomer;
	if (exact < cc->step)
		step = exact / 3 + SWR_PACKET;
	grow(conn, min(step, swr_scale(exact, room, round->rtt)));
}

/*
 * The wider of two windows gives way first. That makes a crowd fair, though its
 * members differ in what they take for the shortest round trip.
 */
static u32 target_of(const struct swr_conn *conn, u64 now)
{
	const struct swr_congestion *cc = &conn->congestion;
	u64 exact = conn->window.exact;
	u32 log = ilog2(exact), sixteenths;

	if (exact >= SWR_PACKET || now < cc->loss.rival_until)
		return cc->target - cc->target / 320 * min(conn->window.size - 1, 64U);
	sixteenths = (SWR_PACKET_SHIFT - log) * 16 - ((exact << 4 >> log) - 16);
	return cc->target + TARGET_PER_HALVING_NS / 16 * sixteenths;
}

static bool is_too_long(const struct swr_conn *conn, const struct round *round)
{
	const struct swr_congestion *cc = &conn->congestion;

	/* A buffer that overflows near the target keeps the queue short enough by itself. */
	if (swr_loss_is_proven(conn, round->now) &&
	    cc->loss.full_rtt < cc->min_rtt + cc->target + SWR_TARGET_NS)
		return false;
	if (swr_loss_is_packed(conn, round->now) && round->rtt < contest_limit(conn))
		return false;
	return round->rtt > cc->epoch.peak_rtt && round->delay > target_of(conn, round->now);
}

/* Counts a round in which we yield. One that is @far over the target counts four times. */
static bool yields_in_vain(struct swr_conn *conn, const struct round *round, bool far)
{
	bool proven = swr_loss_is_proven(conn, round->now), in_crowd;
	struct swr_congestion *cc = &conn->congestion;
	struct swr_yield *yield = &cc->yield;

	if (!yield->rounds)
		yield->window = conn->window.exact;
	if (!yield->rounds || round->rtt < yield->rtt - yield->rtt / 4)
		*yield = (struct swr_yield){
			.since = round->now,
			.window = yield->window,
			.first_rtt = round->rtt,
		};
	yield->last_rtt = round->rtt;
	yield->rtt = max(yield->rtt, round->rtt);
	yield->rounds = min(yield->rounds + (far ? 4 : 1), 3 * PATIENCE_ROUNDS);

	/* The queue was short as we began, so it may be that of QPs which began with us. */
	if (round->now < cc->settled_at)
		return false;

	/* A crowd is over its target in most rounds, so by chance in many in a row. */
	in_crowd = yield->window < SWR_PACKET / 2 && round->now >= cc->loss.rival_until &&
		   cc->min_rtt <= 2 * SWR_TARGET_NS;
	return yield->rounds >= (in_crowd ? 3 : 1) * PATIENCE_ROUNDS &&
	       round->now - yield->since >= (proven ? 1 : 2) * PATIENCE_NS &&
	       (proven ? round->rtt < contest_limit(conn) :
			 round->rtt >= CROWD_RTT_NS && round->rtt < blind_limit(conn));
}

static void yield_to_queue(struct swr_conn *conn, const struct round *round)
{
	struct swr_congestion *cc = &conn->congestion;
	u32 excess = round->delay - target_of(conn, round->now);
	u64 exact = conn->window.exact, cut = exact / 2;
	bool far = excess > cc->target / 2;

	/* So soon after an empty queue it may be jitter, unless we have just doubled the window. */
	if ((cc->was_empty & 6) && cc->step <= 16 * SWR_PACKET)
		return;
	if (yields_in_vain(conn, round, far)) {
		begin_contest(conn, round);
		return;
	}

	/* A wide window drains the queue, so that a newcomer sees the path without it. */
	if (swr_is_narrow(conn)) {
		cut = swr_scale(cut, excess, round->rtt);
		if (far)
			cc->wary = WARY_AFTER_YIELD;
	} else if (cc->drained) {
		cut = min(cut, swr_scale(exact, round->delay, round->rtt));
	}
	cc->drained = true;
	swr_congestion_shrink(conn, max(cut, exact / (far ? 4 : 16)));
}

/* A queue that grows while we yield, and then drops at once, is a tooth of TCP's saw. */
static bool ends_tooth(const struct swr_yield *yield, const struct round *round)
{
	return yield->rounds >= TOOTH_ROUNDS && round->now - yield->since > TOOTH_NS &&
	       yield->last_rtt > yield->first_rtt + yield->first_rtt / 32 &&
	       round->rtt < yield->last_rtt - yield->last_rtt / 6;
}

/* Short teeth would never use up our patience. So we stay in to their top, and share the loss. */
static void stop_yielding(struct swr_conn *conn, const struct round *round)
{
	struct swr_yield *yield = &conn->congestion.yield;
	struct swr_epoch *epoch = &conn->congestion.epoch;

	if (swr_is_narrow(conn) && ends_tooth(yield, round)) {
		if (yield->last_rtt - round->rtt > CROWD_RTT_NS)
			swr_window_set(conn, max(conn->window.exact, SWR_PACKET));
		if (yield->window >= SWR_PACKET / 2 && ++epoch->teeth == TEETH)
			epoch->peak_rtt = yield->rtt + yield->rtt / 8;
	}
	yield->rounds = 0;
}

/* What we took for the path was partly a queue. Help to drain the rest of it. */
static void follow_down(struct swr_conn *conn, u32 rtt, u32 old_min)
{
	if (swr_is_narrow(conn) && old_min > SWR_TARGET_NS / 10)
		rtt = 0;
	swr_window_set(conn, swr_scale(conn->window.exact, max(rtt, old_min / 2), old_min));
	conn->congestion.drained = false;
}

/* While the window holds no more than one READ, there is none behind it to run again. */
static u64 allowed_in_queues(const struct swr_conn *conn)
{
	const struct swr_congestion *cc = &conn->congestion;
	u32 packets = QUEUE_TARGET_BYTES >> conn->attr.mtu_shift;
	u32 thrifty = max(THRIFTY_BYTES >> conn->attr.mtu_shift, cc->read_packets / 2);

	if (cc->thrifty && conn->window.size > cc->read_packets)
		packets = min(packets, thrifty);
	return packets * SWR_PACKET;
}

/* Steps go with the root of the window, so that narrow ones gain on wide ones. */
static void explore(struct swr_conn *conn, const struct round *round)
{
	u64 allowed = allowed_in_queues(conn);
	u64 exact = conn->window.exact, queued = swr_scale(exact, round->delay, round->rtt);
	u64 step = min(swr_root(exact) / 16, exact / 4) + 1;
	u64 towards_loss = swr_loss_step(conn, round->now, round->rtt);
	struct swr_congestion *cc = &conn->congestion;
	u64 doubling = cc->step;

	cc->step = 0;
	cc->thrifty -= !!cc->thrifty;
	if (cc->wary && queued < allowed) {
		cc->wary--;
		grow(conn, min(step, max(swr_root(exact) / 64, SWR_PACKET / 400)));
	} else if (towards_loss) {
		grow(conn, towards_loss);
	} else if (queued > 2 * allowed) {
		swr_congestion_shrink(conn, (queued - allowed) / 2);
	} else if (queued < allowed) {
		if (cc->was_empty & 1) {
			step = max3(step, doubling, min(exact / 4, SWR_PACKET));
			if (conn->window.filled)
				doubling = min(2 * step, (exact + step) >> (exact >= LARGE_WINDOW));
			cc->step = doubling;
		}
		grow(conn, step);
	}
}

/* Returns the number of the epoch, by the wall clock. */
static u64 begin_epoch(struct swr_conn *conn, const struct round *round)
{
	u64 wall = swr_host_wall_time(conn, round->now);

	conn->congestion.epoch = (struct swr_epoch){
		.end = round->now + SWR_EPOCH_NS - wall % SWR_EPOCH_NS,
		.min_rtt = round->rtt,
	};
	return wall / SWR_EPOCH_NS;
}

/*
 * If the queue has not been empty for a whole epoch, the path may be another by
 * now. We drain our share and look, and after one more believe what we saw. A
 * contest ends for a while, to see whether anyone else is still in it.
 */
static noinline void next_epoch(struct swr_conn *conn, struct round *round)
{
	bool proven = swr_loss_is_proven(conn, round->now);
	struct swr_congestion *cc = &conn->congestion;
	struct swr_epoch last = cc->epoch;
	u64 number = begin_epoch(conn, round), exact = conn->window.exact;

	cc->epoch.looking = !last.saw_path;
	swr_loss_epoch(conn);
	if (cc->contest_rtt) {
		if (!proven || number % CONTEST_EPOCHS == 0)
			end_contest(cc);
	} else if (!last.saw_path) {
		u64 queued = swr_scale(exact, round->delay, round->rtt);

		swr_congestion_shrink(conn, min(queued, exact / 2));
		if (last.looking)
			set_min_rtt(cc, last.min_rtt);
		round->delay = min(round->delay, round->rtt - cc->min_rtt);
	}
}

static void observe(struct swr_conn *conn, struct round *round)
{
	struct swr_congestion *cc = &conn->congestion;
	bool empty;

	if (round->rtt < cc->min_rtt)
		set_min_rtt(cc, round->rtt);
	round->delay = round->rtt - cc->min_rtt;

	empty = round->delay < cc->target / 4;
	cc->was_empty = cc->was_empty << 1 | empty;
	cc->epoch.min_rtt = min(cc->epoch.min_rtt, round->rtt);
	/* Behind TCP or a crowd there is no use in looking. */
	cc->epoch.saw_path |= empty || round->now < cc->loss.rival_until ||
			      (round->now < cc->loss.overflow_until &&
			       swr_loss_is_crowded(conn, round->now));
	if (unlikely(round->now >= cc->epoch.end))
		next_epoch(conn, round);
}

void swr_congestion_decide(struct swr_conn *conn, u64 now, u32 rtt)
{
	struct swr_congestion *cc = &conn->congestion;
	struct round round = { .now = now, .rtt = rtt };
	u32 old_min = cc->min_rtt;
	bool contending;

	observe(conn, &round);
	swr_loss_round(conn, now, rtt);
	contending = still_contends(conn, &round);

	if (!contending && is_too_long(conn, &round)) {
		yield_to_queue(conn, &round);
	} else {
		if (cc->yield.rounds)
			stop_yielding(conn, &round);
		if (!contending && rtt < old_min - old_min / 16 && conn->window.filled)
			follow_down(conn, rtt, old_min);
		else if (cc->marked)
			heed_mark(conn);
		else if (contending)
			contend(conn, &round);
		else
			explore(conn, &round);
	}

	cc->marked = false;
	conn->window.filled = false;
	conn->window.troubled = cc->loss.debt;
}

/* The first round has ended. It decides nothing. */
void swr_congestion_begin(struct swr_conn *conn, u64 now, u32 rtt)
{
	set_min_rtt(&conn->congestion, swr_start_shortest_rtt(conn, now, rtt));
	if (conn->congestion.min_rtt <= SWR_TARGET_NS)
		conn->congestion.settled_at = now + SWR_SETTLING_NS;
	begin_epoch(conn, &(struct round){ .now = now, .rtt = rtt });
	swr_loss_begin(conn, now, rtt);
}

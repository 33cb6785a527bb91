// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Learns whether batches get through to a peer. A path may refuse their UDP
 * checksum, or a NIC may give all their packets one IPv4 ID, which breaks the
 * ICRC of all but the first. Either way the second packet is lost.
 *
 * So resends go singly, and each side of a QP watches one batch at a time. While
 * in doubt it sends nothing else in batches, and that one is a trial of two.
 * Documentation/networks.md has the rules.
 */
#include "datapath/datapath.h"

#define TRIAL_PACKETS	2

/* The waits between trials, once the strikes are complete: 2 s, 8 s and on to 512 s. */
#define FIRST_RETRY	(2 * HZ)
#define MAX_STRIKES	(SWR_BATCH_STRIKES + 4)

/* Nothing acknowledges a reply. But a peer that gets a later one first asks within this time. */
#define COMPLAINT_TIME	HZ

/* Some peers, such as rxe, ask only after a timeout. One such wait is as many as we can afford. */
#define DEAR_COMPLAINT	DIV_ROUND_UP(HZ, 32)

static void postpone(struct swr_record *record, u32 generation)
{
	if (record->strikes < SWR_BATCH_STRIKES)
		return;
	WRITE_ONCE(record->generation, generation);
	WRITE_ONCE(record->retry_at,
		   jiffies + (FIRST_RETRY << 2 * (record->strikes - SWR_BATCH_STRIKES)));
}

/* A change to the host's netdevs or settings may have been the cure. */
static bool is_trial_due(const struct swr_record *record, u32 generation)
{
	return READ_ONCE(record->strikes) < SWR_BATCH_STRIKES ||
	       READ_ONCE(record->generation) != generation ||
	       time_is_before_eq_jiffies(READ_ONCE(record->retry_at));
}

/* A batch has arrived if @strikes is 0. If not, the record gets one more, and at least so many. */
static void note(struct swr_record *record, u8 strikes, u32 generation)
{
	if (strikes)
		strikes = clamp(record->strikes + 1, (int)strikes, MAX_STRIKES);
	WRITE_ONCE(record->proven, !strikes);
	WRITE_ONCE(record->strikes, strikes);
	postpone(record, generation);
}

/* Batches that were under way together count once, or one outage would be many strikes. */
static noinline void tell_peer(struct swr_qp *qp, const struct swr_watch *watch, u8 strikes)
{
	struct swr_peer *peer = qp->peer;

	spin_lock(&peer->lock);
	if (peer->batches.strikes == watch->strikes) {
		note(&peer->batches, strikes, qp->flow.route.generation);
		if (peer->batches.strikes == SWR_BATCH_STRIKES)
			swr_port_count(qp->flow.port, SWR_CNT_BATCH_FALLBACKS, 1);
	}
	spin_unlock(&peer->lock);
}

/* Ends a watch. If its packet was lost, the single one that took its place has arrived. */
static void conclude(struct swr_qp *qp, struct swr_watch *watch)
{
	bool arrived = watch->state != SWR_WATCH_LOST;

	watch->state = SWR_WATCH_NONE;
	if (arrived)
		qp->batching.own.strikes = 0;
	if (!arrived || !READ_ONCE(qp->peer->batches.proven))
		tell_peer(qp, watch, !arrived);
}

/* New packets of that side are being sent. Returns whether it is free to watch another batch. */
static __always_inline bool review(struct swr_qp *qp, enum swr_side side)
{
	struct swr_watch *watch = &qp->batching.watches[side];

	if (watch->state == SWR_WATCH_NONE)
		return true;

	if (side == SWR_REQUESTS) {
		if (swr_conn_awaits(swr_qp_conn(qp), watch->second))
			return false;
	} else if (watch->state == SWR_WATCH_SENT) {
		watch->state = SWR_WATCH_FOLLOWED;
		watch->since = jiffies;
		return false;
	} else if (time_is_after_jiffies(watch->since + COMPLAINT_TIME)) {
		return false;
	}
	conclude(qp, watch);
	return true;
}

static enum swr_side side_of_burst(const struct swr_burst *burst)
{
	return burst->kind == SWR_BURST_REQUEST ? SWR_REQUESTS : SWR_RESPONSES;
}

/* The part of swr_batching_limit() for a route in doubt. */
u32 swr_batching_doubt(struct swr_qp *qp, const struct swr_burst *burst)
{
	enum swr_side side = side_of_burst(burst);
	const struct swr_record *own = &qp->batching.own, *shared = &qp->peer->batches;
	u32 generation = qp->flow.route.generation;

	if (burst->repeats)
		return 1;
	/* Proof takes a responder too long, so it trusts a route that has never failed. */
	if (side == SWR_RESPONSES && !own->strikes && !READ_ONCE(shared->strikes))
		return SWR_MAX_BATCH_PACKETS;
	if (!review(qp, side))
		return 1;
	if (swr_batching_is_proven(qp))
		return SWR_MAX_BATCH_PACKETS;
	if (is_trial_due(own, generation) && is_trial_due(shared, generation))
		return TRIAL_PACKETS;
	return 1;
}

static enum swr_side side_of(const u8 *bth)
{
	return swr_opcodes[bth[0]].kind < SWR_KIND_READ_RESP ? SWR_REQUESTS : SWR_RESPONSES;
}

/* The batch in @tx, of two packets or more, is about to leave. */
void swr_batching_watch(struct swr_qp *qp, const struct swr_tx *tx)
{
	const u8 *first = tx->data, *second = first + tx->batch.segment;
	enum swr_side side = side_of(second);
	struct swr_watch *watch = &qp->batching.watches[side];
	struct swr_peer *peer = qp->peer;

	if (!review(qp, side))
		return;

	watch->state = SWR_WATCH_SENT;
	watch->since = jiffies;
	watch->strikes = READ_ONCE(peer->batches.strikes);
	watch->first = swr_bth_psn(side_of(first) == side ? first : second);
	watch->second = swr_bth_psn(second);
	if (likely(watch->strikes < SWR_BATCH_STRIKES))
		return;

	/* One QP's trial does for all. */
	spin_lock(&peer->lock);
	postpone(&peer->batches, qp->flow.route.generation);
	spin_unlock(&peer->lock);
}

void swr_host_excuse_path(struct swr_conn *conn)
{
	struct swr_watch *watch = &swr_conn_qp(conn)->batching.watches[SWR_REQUESTS];

	if (watch->state != SWR_WATCH_LOST)
		watch->state = SWR_WATCH_NONE;
}

/* The peer's record waits for conclude(), as the path may be dead altogether. */
static void lose_request(struct swr_qp *qp, struct swr_watch *watch)
{
	note(&qp->batching.own, 1, qp->flow.route.generation);
	watch->state = SWR_WATCH_LOST;
}

/* Being asked again shows that the path is alive. */
static void lose_reply(struct swr_qp *qp, struct swr_watch *watch)
{
	u8 strikes = time_is_before_jiffies(watch->since + DEAR_COMPLAINT) ? SWR_BATCH_STRIKES : 1;

	note(&qp->batching.own, strikes, qp->flow.route.generation);
	watch->state = SWR_WATCH_NONE;
	tell_peer(qp, watch, strikes);
}

/* The first @packets of @burst have gone again. Repairs begin at the oldest that is missing. */
void swr_batching_resent(struct swr_qp *qp, const struct swr_burst *burst, u32 packets)
{
	enum swr_side side = side_of_burst(burst);
	struct swr_watch *watch = &qp->batching.watches[side];
	u32 psn = burst->psn + burst->first;
	s32 ahead = swr_psn_diff(watch->second, psn);

	if (!packets || watch->state == SWR_WATCH_NONE || watch->state == SWR_WATCH_LOST)
		return;

	if (side == SWR_REQUESTS ? !swr_conn_awaits(swr_qp_conn(qp), watch->second) : ahead < 0) {
		conclude(qp, watch);
	} else if (ahead && swr_psn_diff(watch->first, psn)) {
		/* Another loss may take the batch with it, and so its fate will say nothing. */
		watch->state = SWR_WATCH_NONE;
	} else if (ahead < packets) {
		if (side == SWR_REQUESTS)
			lose_request(qp, watch);
		else
			lose_reply(qp, watch);
	}
}

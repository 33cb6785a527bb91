// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The round trip time. One packet at a time is timed, and its answer ends a round.
 *
 * An ACK does not say which copy of a packet it is for, so a probe or a retry
 * puts a measure in doubt. On a path slower than the ACK timeout that happens to
 * every measure. But there the copy is answered too, and that settles it.
 */
#include "transport/congestion.h"

#define MAX_RTT_NS 1000000000ULL

static void start_over(struct swr_rtt *rtt, u32 ns)
{
	rtt->smooth = ns;
	rtt->variation = ns / 2;
}

/* The estimator of RFC 6298. */
static __always_inline void smooth(struct swr_rtt *rtt, u32 ns)
{
	u32 error = ns > rtt->smooth ? ns - rtt->smooth : rtt->smooth - ns;

	rtt->variation += error / 4 - rtt->variation / 4;
	rtt->smooth += ns / 8 - rtt->smooth / 8;
}

static noinline void take_first(struct swr_conn *conn, u64 now, u32 ns)
{
	start_over(&conn->rtt, ns);
	conn->rtt.latest = ns;
	conn->req.backoff = 0;
	swr_congestion_begin(conn, now, ns);
}

static noinline void decide(struct swr_conn *conn, u64 now, u32 ns)
{
	u32 min_rtt = conn->congestion.min_rtt;

	/* All that we have measured so far was a long queue. */
	if (ns < min_rtt / 2 && min_rtt > SWR_TARGET_NS) {
		start_over(&conn->rtt, ns);
		conn->congestion.loss.full_rtt = min(conn->congestion.loss.full_rtt, ns);
	}
	if (!conn->rtt.doubtful_ns)
		swr_loss_confirm(conn);
	swr_congestion_decide(conn, now, ns);
}

static __always_inline void take(struct swr_conn *conn, u64 now, u32 ns)
{
	const struct swr_congestion *cc = &conn->congestion;

	smooth(&conn->rtt, ns);
	conn->rtt.latest = ns;
	conn->req.backoff = 0;
	conn->window.growth = 0;
	if (conn->window.filled || conn->window.troubled || ns - cc->min_rtt > cc->target / 2)
		decide(conn, now, ns);
}

/* The timed packet has been acknowledged. */
void swr_rtt_end_round(struct swr_conn *conn, u64 now)
{
	struct swr_rtt *rtt = &conn->rtt;
	u32 ns = clamp(now - rtt->timed_at, 1ULL, MAX_RTT_NS);

	rtt->timing = false;
	rtt->doubtful_ns = 0;
	if (unlikely(rtt->doubtful))
		rtt->doubtful_ns = ns;
	else if (likely(rtt->smooth))
		take(conn, now, ns);
	else
		take_first(conn, now, ns);
}

/* An answer has come twice, so the last probe was needless. */
void swr_rtt_duplicate(struct swr_conn *conn, u64 now)
{
	struct swr_rtt *rtt = &conn->rtt;
	bool filled = conn->window.filled;

	swr_loss_undo(conn);
	if (!rtt->doubtful_ns)
		return;

	/* It can still be too long, if the original was lost and two probes were not. */
	if (rtt->smooth)
		take(conn, now, min(rtt->doubtful_ns, 2 * rtt->smooth));
	else
		take_first(conn, now, rtt->doubtful_ns);
	rtt->doubtful_ns = 0;
	/* The next round is under way already. */
	conn->window.filled = filled;
}

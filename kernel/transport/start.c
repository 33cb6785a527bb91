// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* How an RC requester starts, when it is new or has been idle, alone or beside many others. */
#include "transport/parts.h"

/* Small enough that a thousand hosts can start at once into a port that pauses. */
#define INITIAL_BYTES		16384U
#define MAX_INITIAL_PACKETS	32U

/*
 * The QPs that start towards one peer share an allowance of 128 KiB, which
 * comes back at 1 Gb/s. One that finds it spent waits for a single packet's
 * worth. A short first message is not worth the wait.
 */
#define START_NS_PER_BYTE	8ULL
#define START_ALLOWANCE_NS	(128 * 1024 * START_NS_PER_BYTE)
#define MAX_START_WAIT_NS	64000000ULL

/* The first request finds it idle, and swr_window_restart() narrows it to fit the MTU. */
void swr_window_reset(struct swr_conn *conn)
{
	conn->window = (struct swr_window){ .active_at = -(SWR_IDLE_NS + 1) };
	conn->rtt = (struct swr_rtt){};
	conn->congestion = (struct swr_congestion){};
	conn->undo.window = 0;
	swr_window_set(conn, MAX_INITIAL_PACKETS * SWR_PACKET);
}

/* Books the time for @bytes of the allowance, and returns how long after @now that begins. */
static u64 book(struct swr_start *start, u64 now, u32 bytes)
{
	u64 wait = max(start->booked_until, now) - now;

	if (wait < MAX_START_WAIT_NS)
		start->booked_until = now + wait + bytes * START_NS_PER_BYTE;
	return wait;
}

static void share_start(struct swr_conn *conn, u64 now, u32 length)
{
	u32 first = min(length, swr_mtu(conn)), rest = min(length, INITIAL_BYTES) - first;
	struct swr_start *start = swr_host_lock_start(conn);
	u64 wait = book(start, now, first);

	if (wait < START_ALLOWANCE_NS)
		book(start, now, rest);
	swr_host_unlock_start(conn);
	if (wait < START_ALLOWANCE_NS)
		return;

	swr_window_set(conn, min(conn->window.exact, SWR_PACKET));
	if (wait >= MAX_START_WAIT_NS)
		wait = swr_random_below(conn, MAX_START_WAIT_NS);
	if (wait > START_ALLOWANCE_NS)
		conn->req.paused_until = now + wait - START_ALLOWANCE_NS;
}

/*
 * There has been no progress for a while. If that is because the QP was idle,
 * others may have taken the path meanwhile, or be about to start with us.
 */
void swr_window_restart(struct swr_conn *conn, u64 now)
{
	const struct swr_wqe *wqe = swr_host_send_wqe(conn, conn->req.next);
	struct swr_window *window = &conn->window;
	u64 initial = min(INITIAL_BYTES >> conn->attr.mtu_shift, MAX_INITIAL_PACKETS) * SWR_PACKET;

	if (conn->attr.type != SWR_QP_RC) {
		window->active_at = now;
		return;
	}
	if (!wqe || conn->req.psn_unacked != conn->req.psn_new ||
	    now - window->active_at < SWR_IDLE_NS + 16ULL * conn->rtt.smooth)
		return;

	window->active_at = now;
	if (window->exact < initial)
		return;
	swr_window_set(conn, initial);
	if (wqe->length > SWR_SHORT_MESSAGE && !swr_host_is_local(conn))
		share_start(conn, now, wqe->length);
	/* It doubles each round, until there is a reason not to. */
	conn->congestion.step = window->exact;
}

/*
 * Of QPs that start together only the first finds the queues empty. If the rest
 * took their own first round trip, @rtt, for the path's, they would never yield.
 * Returns the shortest that any of them has had.
 */
u32 swr_start_shortest_rtt(struct swr_conn *conn, u64 now, u32 rtt)
{
	struct swr_start *start = swr_host_lock_start(conn);

	if (start->rtt && now < start->rtt_at + SWR_SETTLING_NS)
		rtt = min(rtt, start->rtt);
	else
		start->rtt_at = now;
	start->rtt = rtt;
	swr_host_unlock_start(conn);
	return rtt;
}

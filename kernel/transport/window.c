// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * How an RC requester keeps to its window. congestion.c decides what that should be.
 *
 * Thousands of QPs on one port must have less than a packet in flight each. So
 * a narrow window is kept by pacing: with a tenth of a packet, one goes every
 * ten round trips.
 */
#include "transport/parts.h"

/* A QP sends at least this often, however narrow its window. */
#define MAX_GAP_NS		1000000000ULL

/*
 * A packet that an ACK lets go takes the place of the one that has just left a
 * full buffer, and so the paced ones would get all the loss. There, more are paced.
 */
#define TIGHT_PACED_WINDOW	(16 * SWR_PACKET)

/* What goes between two requests for an ACK. */
#define MAX_BURST		64U
#define BURST_NS		2000000U

/* A burst is half the window, but on a slow path no more than a buffer can be hoped to take. */
static u32 burst_of(u32 size, u32 rtt)
{
	u32 packets = size / 2;

	if (rtt > 2 * BURST_NS)
		packets = div_u64((u64)size * BURST_NS, rtt);
	return rounddown_pow_of_two(clamp(packets, 2U, MAX_BURST));
}

void swr_window_set(struct swr_conn *conn, u64 exact)
{
	u64 most = swr_setting(conn->settings, max_window) * SWR_PACKET;
	u64 paced = conn->congestion.loss.tight ? TIGHT_PACED_WINDOW : SWR_PACED_WINDOW;
	struct swr_window *window = &conn->window;

	window->exact = clamp(exact, SWR_MIN_WINDOW, most);
	window->size = (window->exact + SWR_PACKET - 1) / SWR_PACKET;
	if (window->exact < paced) {
		window->limits |= SWR_PACED;
		window->ack_mask = 0;
	} else {
		window->limits &= ~SWR_PACED;
		window->ack_mask = burst_of(window->size, conn->rtt.smooth) - 1;
	}
}

/* The pace that a narrow window keeps, in bytes a millisecond, or 0 if it keeps none. */
u32 swr_window_rate(const struct swr_conn *conn)
{
	u64 bytes = conn->window.exact >> (SWR_PACKET_SHIFT - conn->attr.mtu_shift);

	if (!(conn->window.limits & SWR_PACED) || !conn->rtt.smooth)
		return 0;
	return clamp_t(u64, div_u64(bytes * 1000000, conn->rtt.smooth), 1, U32_MAX);
}

/* A dead peer shows only once a packet has gone, so one that expects haste gets it. */
static u64 longest_gap(const struct swr_conn *conn)
{
	return min(swr_lifetime(conn) ?: MAX_GAP_NS, MAX_GAP_NS);
}

/* The window's verdict while a packet must go alone or be paced. */
u32 swr_window_allows_one(struct swr_conn *conn, u64 now)
{
	struct swr_window *window = &conn->window;
	u64 gap;

	if (window->limits & SWR_ALONE)
		return !swr_in_flight(conn);

	/* A long queue has cut the window already, and must not stretch the gap as well. */
	gap = min(conn->rtt.smooth, conn->congestion.min_rtt + 2 * conn->congestion.target);
	gap = min(div64_u64(gap * window->paid, window->exact), longest_gap(conn));
	if (swr_in_flight(conn) < window->size) {
		if (now >= window->paid_at + gap)
			return 1;
		conn->req.paused_until = window->paid_at + gap;
	}
	window->filled = true;
	return 0;
}

/* A paced packet has gone, or been asked for. Chance keeps QPs from falling into step. */
void swr_window_pay(struct swr_conn *conn, u64 now, u32 length)
{
	u32 mtu = swr_mtu(conn);
	u32 part = (min(length, mtu) + SWR_PACKET_OVERHEAD) * ((u32)SWR_PACKET /
		   (mtu + SWR_PACKET_OVERHEAD));

	conn->window.paid = part - part / 8 + swr_random_below(conn, part / 4);
	conn->window.paid_at = now;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The window of an RC requester. It grows ever faster while the round trip
 * shows no queue, and shrinks when that holds too much of it. This is all that
 * slows us for a peer that sends no CNPs, until packets are lost.
 */
#include "transport/parts.h"

#define INITIAL_WINDOW		32U
#define MIN_WINDOW		4U

/* What a connection may keep in queues, or a receiving CPU would fall idle. */
#define QUEUE_TARGET_BYTES		(192 * 1024U)

#define MAX_RTT_NS		1000000000ULL
#define MIN_RTT_LIFE_NS		10000000000ULL

void swr_window_reset(struct swr_window *window)
{
	*window = (struct swr_window){
		.size = INITIAL_WINDOW,
		.growth = INITIAL_WINDOW,
		.step = 2 * INITIAL_WINDOW,
	};
}

static void shrink(struct swr_window *window, u32 packets)
{
	window->size = max(window->size - packets, MIN_WINDOW);
	window->growth = 0;
	window->step = 1;
}

void swr_window_cut(struct swr_window *window, u32 eighths)
{
	shrink(window, (window->size * eighths + 7) / 8);
}

/* The estimator of RFC 6298. */
static void smooth(struct swr_window *window, u32 rtt)
{
	u32 error = rtt > window->srtt ? rtt - window->srtt : window->srtt - rtt;

	if (!window->srtt) {
		window->srtt = rtt;
		window->rttvar = rtt / 2;
		return;
	}
	window->rttvar += error / 4 - window->rttvar / 4;
	window->srtt += rtt / 8 - window->srtt / 8;
}

/* The timed packet has been acknowledged, which ends a round. */
void swr_window_measured(struct swr_conn *conn, u64 now)
{
	struct swr_window *window = &conn->window;
	u32 rtt = clamp(now - window->timed_at, 1ULL, MAX_RTT_NS);
	u32 target = QUEUE_TARGET_BYTES >> conn->attr.mtu_shift, queued;

	smooth(window, rtt);
	if (rtt < window->min_rtt || !window->min_rtt) {
		window->min_rtt = rtt;
		window->min_rtt_until = now + MIN_RTT_LIFE_NS;
	}
	window->timing = false;
	window->growth = 0;
	if (!window->filled)
		return;

	window->filled = false;
	queued = div_u64((u64)window->size * (rtt - window->min_rtt), rtt);
	if (now >= window->min_rtt_until) {
		/* The path may be another by now. Drain our share of its queue, and look. */
		shrink(window, queued);
		window->min_rtt = 0;
	} else if (queued > 2 * target) {
		shrink(window, (queued - target) / 2);
	} else if (queued < target) {
		window->growth = window->step;
		window->step = min(2 * window->step, window->size + window->step);
	}
}

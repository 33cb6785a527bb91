// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * DCQCN: the receiver answers packets marked CE with CNPs, and the sender paces
 * itself by them. A CNP cuts the rate by alpha / 2, where alpha is the share of
 * periods that had one. Without CNPs the rate halves its distance to where it
 * was cut, and then that target rises, first by equal steps and then faster.
 *
 * The paper's constants suit one speed of link and a few senders, so here they
 * scale. A period lasts at least a round trip and a packet. A step is a part of
 * a packet a period, so that slow flows gain on fast ones. And a series of cuts,
 * which mostly waits for one queue to drain, lowers the target only a little.
 */
#include "transport/parts.h"

#define ALPHA_ONE		65536U
#define RECOVERY_STAGES		1
#define ADDITIVE_STAGES		32
#define STEPS_PER_PACKET	96

/* A period, for a connection that only responds and so knows no round trip. */
#define UNTIMED_PACKETS		8

/* A reader whose window is no wider slows the responder by asking for less, and sends no CNP. */
#define SELF_PACED_READS	64

/* Pacing ends once it has had no effect for this long. */
#define UNUSED_PERIODS		64
#define IDLE_NS			1000000000ULL

#define MAX_RATE		100000000U	/* 800 Gb/s */
#define NS_PER_MS		1000000
#define NS_PER_US		1000ULL

/* A paced burst carries this much time. A timer that is as late costs nothing. */
#define QUANTUM_NS		50000ULL

static noinline void send_cnp(struct swr_conn *conn)
{
	static const u8 operations[4] = { [SWR_ONLY] = SWR_OP_CNP };
	static const u8 reserved[SWR_CNP_LEN];
	struct swr_burst burst __uninitialized;

	swr_burst_init(&burst, conn, SWR_BURST_CNP, operations, 0);
	/* Its opcode is the same for every service. */
	burst.service = 0;
	burst.length = sizeof(reserved);
	burst.source.bytes = reserved;
	swr_host_send(conn, &burst);
}

void swr_rate_marked(struct swr_conn *conn, u64 now, bool response)
{
	swr_count(conn, SWR_CNT_ECN_MARKED);
	if (!swr_setting(conn->settings, ecn))
		return;
	if (response) {
		swr_congestion_mark(conn);
		if (conn->window.size <= SELF_PACED_READS)
			return;
	}
	if (now < conn->rate.next_cnp)
		return;

	conn->rate.next_cnp = now + swr_setting(conn->settings, cnp_interval_us) * NS_PER_US;
	send_cnp(conn);
	swr_count(conn, SWR_CNT_CNP_SENT);
}

static u64 period_ns(const struct swr_conn *conn)
{
	return max_t(u64, swr_setting(conn->settings, rate_period_us) * NS_PER_US,
		     conn->rate.limit ? conn->rate.rtt : conn->rtt.smooth);
}

static void set_limit(struct swr_conn *conn, u64 limit)
{
	u32 least = swr_setting(conn->settings, min_rate_mbps) * SWR_RATE_MBPS;

	conn->rate.limit = clamp_t(u64, limit, least, MAX_RATE);
	trace_swroce_rate(conn);
}

static void stop_pacing(struct swr_conn *conn)
{
	conn->rate.limit = 0;
	trace_swroce_rate(conn);
}

/* A flow whose packets are further apart than a period gets a step for each that has passed. */
static u32 additive_step(const struct swr_conn *conn, u64 elapsed)
{
	u64 period = period_ns(conn);
	u64 step = div64_u64((u64)swr_mtu(conn) * NS_PER_MS / STEPS_PER_PACKET, period);

	step = div64_u64(step * elapsed, period);
	return min_t(u64, step, conn->rate.target / 16) + 1;
}

static void increase(struct swr_conn *conn, u64 elapsed)
{
	struct swr_rate *rate = &conn->rate;
	u32 step = additive_step(conn, elapsed);

	if (++rate->stage > ADDITIVE_STAGES)
		step = max(step, min(rate->step + rate->step / 2 + 1, rate->target / 8));
	rate->step = step;
	if (rate->stage > RECOVERY_STAGES)
		rate->target = min(rate->target + rate->step, MAX_RATE);
	set_limit(conn, (rate->limit + rate->target + 1) / 2);
}

static void end_paced_period(struct swr_conn *conn, u64 elapsed)
{
	u32 shift = swr_setting(conn->settings, alpha_shift);
	struct swr_rate *rate = &conn->rate;

	rate->alpha -= rate->alpha >> shift;
	if (rate->notified) {
		rate->alpha += ALPHA_ONE >> shift;
		/* Or on a port that marks all the time, nothing would even the flows out. */
		rate->step = additive_step(conn, elapsed);
		rate->target = min(rate->target + rate->step, MAX_RATE);
		set_limit(conn, rate->limit + rate->step);
	} else if (rate->limited) {
		increase(conn, elapsed);
	}

	rate->unused = rate->notified || rate->limited ? 0 : rate->unused + 1;
	if (rate->unused == UNUSED_PERIODS)
		stop_pacing(conn);
	rate->notified = false;
	rate->limited = false;
}

static noinline void next_period(struct swr_conn *conn, u64 now, u64 period)
{
	struct swr_rate *rate = &conn->rate;
	u64 elapsed = now - rate->period_start;

	if (rate->limit && elapsed < IDLE_NS + period) {
		if (rate->packets < (conn->rtt.smooth ? 1 : UNTIMED_PACKETS))
			return;
		end_paced_period(conn, elapsed);
	} else if (rate->limit) {
		stop_pacing(conn);
	}

	/* A pause says nothing about how fast we send. */
	rate->last_start = elapsed < 4 * period || rate->limit ? rate->period_start : now;
	rate->last_bytes = rate->last_start == now ? 0 : rate->bytes;
	rate->period_start = now;
	rate->bytes = 0;
	rate->packets = 0;
}

void swr_rate_sent(struct swr_conn *conn, u64 now, const struct swr_burst *burst, u32 packets)
{
	u32 bytes = swr_burst_wire_bytes(burst, packets);
	struct swr_rate *rate = &conn->rate;
	u64 period = period_ns(conn);

	if (unlikely(now - rate->period_start >= period))
		next_period(conn, now, period);
	rate->bytes += bytes;
	rate->packets += packets;
	if (likely(!rate->limit))
		return;

	if (rate->next_send + QUANTUM_NS < now)
		rate->next_send = now - QUANTUM_NS;
	rate->next_send += div_u64((u64)bytes * NS_PER_MS, rate->limit);
}

u32 swr_rate_paced(struct swr_conn *conn, u64 now, u32 packets)
{
	struct swr_rate *rate = &conn->rate;
	u32 quantum = rate->limit / (u32)(NS_PER_MS / QUANTUM_NS) >> conn->attr.mtu_shift;

	if (now >= rate->next_send)
		return clamp(quantum, 1U, packets);

	rate->waiting = true;
	rate->limited = true;
	return 0;
}

/* The first CNP cuts what we have been sending, as there is no line rate to start from. */
static void start_pacing(struct swr_conn *conn, u64 now)
{
	struct swr_rate *rate = &conn->rate;
	u64 elapsed = max(now - rate->last_start, period_ns(conn));

	set_limit(conn, div64_u64((rate->last_bytes + rate->bytes) * NS_PER_MS, elapsed));
	rate->target = rate->limit;
	rate->alpha = ALPHA_ONE;
	rate->notified = false;
	rate->unused = 0;
	rate->next_send = now;
}

/*
 * Tells the window of a CNP for our requests. Among thousands of QPs, DCQCN is
 * slow to be fair and has too high a floor, so a narrow window takes over.
 */
static bool window_suffices(struct swr_conn *conn)
{
	u64 used = div_u64((u64)conn->rate.limit * conn->rtt.smooth, NS_PER_MS) * SWR_PACKET >>
		   conn->attr.mtu_shift;

	if (conn->attr.type != SWR_QP_RC || conn->requests_first || !conn->rate.packets ||
	    swr_reply_is_due(&conn->rsp))
		return false;

	if (used && used < SWR_PACED_WINDOW)
		swr_window_set(conn, min(used, conn->window.exact));
	swr_congestion_mark(conn);
	return conn->window.exact <= SWR_PACED_WINDOW;
}

void swr_rate_notified(struct swr_conn *conn, u64 now)
{
	struct swr_rate *rate = &conn->rate;

	swr_count(conn, SWR_CNT_CNP_HANDLED);
	if (window_suffices(conn)) {
		if (rate->limit)
			stop_pacing(conn);
		return;
	}
	/*
	 * Only now is the round trip that of a marking queue, and so the same for
	 * all flows. In between, the fastest would see it fall and run ahead.
	 */
	rate->rtt = max(conn->rtt.smooth, rate->limit ? rate->rtt - rate->rtt / 4 : 0);
	if (!rate->limit)
		start_pacing(conn, now);
	else if (rate->notified)
		return;

	rate->notified = true;
	if (rate->stage >= RECOVERY_STAGES || rate->target < rate->limit)
		rate->target = rate->limit;
	else
		rate->target -= (rate->target - rate->limit) / 8;
	rate->stage = 0;
	set_limit(conn, rate->limit - (u64)rate->limit * rate->alpha / (2 * ALPHA_ONE));
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What a loss means for the window. There are three kinds of path:
 *
 * - One that loses packets with no queue. That costs little, and the window
 *   grows back as fast as ever.
 * - One whose buffer overflows now and then. We do about as TCP does.
 * - One so crowded that its buffer is always full. TCP's growth would lose half
 *   of all packets there, so we grow by a small part of a packet at a time.
 */
#include "transport/congestion.h"

/* A shorter round trip may be all the work of the two hosts, and proves no full buffer. */
#define SHORT_RTT_NS		250000U

/* A narrow window's debt rises with each loss, and falls by one with each packet delivered. */
#define DEBT_PER_LOSS		3
#define HEAVY_DEBT		8
#define MAX_DEBT		32

/*
 * A crowd that backs off loses little. If we go on losing more than one packet
 * in so many, it is the link that is bad. That is reckoned as debt is.
 */
#define DOUBT_PER_LOSS		12
#define BAD_LINK		(20 * DOUBT_PER_LOSS)

/* Rounds after an overflow in which even an empty queue is no reason to hurry. */
#define CAUTION			3
#define CAUTION_AFTER_BURST	32

/* With steps that grew on beyond this round trip, we would take two thirds from CUBIC. */
#define CUBIC_RTT_NS		100000000U

/* No member of a crowd keeps a window of so many packets. */
#define WIDE_RIVAL		16

/* A crowd grows by a packet in so many, and so loses about 0.45% divided by its window. */
#define CROWD_STEPS		360

/* That is slow to even windows out. So the first rounds grow as TCP does, unless loss is heavy. */
#define CATCH_UP		255

/* Whether @rtt is so many eighths of the way from the shortest round trip to the longest. */
static bool is_past(const struct swr_congestion *cc, u32 rtt, u32 eighths)
{
	return cc->loss.full_rtt > max(cc->min_rtt, SHORT_RTT_NS) &&
	       rtt > cc->min_rtt + (cc->loss.full_rtt - cc->min_rtt) / 8 * eighths;
}

/* Whether the queue has been seen to make up such a part of the longest round trip. */
static bool is_deep(const struct swr_congestion *cc, u32 part)
{
	return cc->min_rtt < cc->loss.full_rtt - cc->loss.full_rtt / part;
}

static bool is_bad_link(const struct swr_conn *conn)
{
	const struct swr_congestion *cc = &conn->congestion;

	return cc->loss.doubt >= BAD_LINK && !(is_deep(cc, 2) && is_past(cc, conn->rtt.smooth, 6));
}

static bool is_brimming(const struct swr_loss *loss)
{
	return loss->usual_rtt > loss->full_rtt - loss->full_rtt / 16;
}

/*
 * A buffer that was full before we came looks like none, except that loss is
 * heavy at first, and that round trips gather at the long end of their range.
 * Those that only jitter do not.
 */
bool swr_loss_is_crowded(const struct swr_conn *conn, u64 now)
{
	const struct swr_congestion *cc = &conn->congestion;
	u32 rtt = conn->rtt.smooth;

	if (cc->loss.debt >= HEAVY_DEBT)
		return true;
	if (is_bad_link(conn))
		return false;
	if (now < cc->loss.crowded_until)
		return is_past(cc, rtt, 3) && is_past(cc, cc->loss.usual_rtt, 5);
	if (!is_past(cc, rtt, 6))
		return false;
	return is_deep(cc, 4) ||
	       (is_deep(cc, 16) && is_brimming(&cc->loss) && is_past(cc, cc->loss.usual_rtt, 6));
}

/* Whether a crowd holds the buffer so full that it cannot be TCP. Then only loss can govern. */
bool swr_loss_is_packed(const struct swr_conn *conn, u64 now)
{
	return swr_loss_is_proven(conn, now) && conn->window.size < WIDE_RIVAL &&
	       is_brimming(&conn->congestion.loss) && swr_loss_is_crowded(conn, now);
}

/* A round's growth that keeps up with CUBIC, which gains on Reno as round trips get longer. */
u64 swr_loss_tcp_step(const struct swr_conn *conn)
{
	u32 rtt = min(conn->rtt.smooth, CUBIC_RTT_NS);
	u64 exact = conn->window.exact;

	return max(swr_scale(swr_root(exact), int_sqrt64(rtt), 40000),
		   min(SWR_PACKET / 2, exact / 4)) + 1;
}

/* How little of the longest round trip is usually to spare: 0 for 18% or more, up to 16 for 13%. */
static u32 tightness(const struct swr_loss *loss)
{
	u32 room = loss->full_rtt - min(loss->usual_rtt, loss->full_rtt);

	return 68 - clamp_t(u64, div_u64(384ULL * room, loss->full_rtt ?: 1), 52, 68);
}

/* The growth for this round if an overflow governs it, or else 0. */
u64 swr_loss_step(const struct swr_conn *conn, u64 now, u32 rtt)
{
	const struct swr_congestion *cc = &conn->congestion;
	u64 exact = max(conn->window.exact, SWR_PACKET), step, least;
	u32 full = cc->loss.full_rtt;

	if (now >= cc->loss.overflow_until)
		return 0;
	if (swr_is_narrow(conn) ? !is_past(cc, conn->rtt.smooth, 2) && cc->loss.debt < HEAVY_DEBT :
				  !is_past(cc, cc->loss.caution ? full : rtt, 2))
		return 0;

	step = swr_loss_tcp_step(conn);
	if (cc->loss.catch_up || !swr_loss_is_crowded(conn, now) ||
	    conn->rtt.smooth < full - full / 5)
		return step;

	/* TCP leaves room each time it backs off, and a crowd does not. */
	if (is_brimming(&cc->loss))
		exact = min(exact, SWR_PACED_WINDOW);
	least = swr_scale(swr_root(exact), exact >> (SWR_PACKET_SHIFT - 4), 16 * CROWD_STEPS);
	return min(step, least + step * (16 - tightness(&cc->loss)) / 16);
}

/* The first round has ended. If it took a probe that was needed, we may have begun in a crowd. */
void swr_loss_begin(struct swr_conn *conn, u64 now, u32 rtt)
{
	struct swr_loss *loss = &conn->congestion.loss;

	conn->undo.window = 0;
	if (!loss->debt)
		return;
	loss->crowded_until = now + 2 * SWR_EPOCH_NS;
	loss->overflow_until = loss->crowded_until;
	loss->full_rtt = rtt;
	loss->lost_rtt = rtt;
	conn->congestion.step = 0;
}

void swr_loss_round(struct swr_conn *conn, u64 now, u32 rtt)
{
	struct swr_loss *loss = &conn->congestion.loss;

	/* The queue has gone far beyond where we thought that it overflowed. */
	if (rtt > loss->lost_rtt + loss->lost_rtt / 2 + SWR_TARGET_NS / 2)
		loss->proof = 0;
	if (loss->full_rtt && !conn->rtt.doubtful_ns)
		loss->full_rtt = max(loss->full_rtt, rtt);
	if (loss->usual_rtt && loss->debt < HEAVY_DEBT)
		loss->usual_rtt += rtt / 32 - loss->usual_rtt / 32;
	else
		loss->usual_rtt = conn->rtt.smooth;
	loss->catch_up = loss->debt < HEAVY_DEBT ? loss->catch_up - !!loss->catch_up : 0;
	loss->debt -= min_t(u32, loss->debt, conn->window.size);
	loss->doubt -= min_t(u32, loss->doubt, conn->window.size);
	loss->caution -= !!loss->caution;
	loss->tight = now < loss->overflow_until && swr_loss_is_crowded(conn, now) &&
		      tightness(loss) == 16;
}

/* A crowd that took its port for a bad link would keep it so. So all think again together. */
void swr_loss_epoch(struct swr_conn *conn)
{
	struct swr_loss *loss = &conn->congestion.loss;

	loss->doubt = min_t(u16, loss->doubt, BAD_LINK / 2);
}

/* What we took for a loss was only a delay. */
void swr_loss_undo(struct swr_conn *conn)
{
	/* A first answer this late may have met a crowd, so that window stays narrow. */
	if (!conn->rtt.smooth) {
		conn->congestion.loss.debt = 0;
	} else if (conn->undo.window) {
		conn->congestion = conn->undo.congestion;
		swr_window_set(conn, conn->undo.window);
	}
	conn->undo.window = 0;
}

/* A later packet has been answered, so no duplicate will undo the last cut. */
void swr_loss_confirm(struct swr_conn *conn)
{
	struct swr_loss *loss = &conn->congestion.loss;

	loss->proof += conn->undo.window && loss->proof < 2;
	conn->undo.window = 0;
}

/* Chance peaks are forgotten as losses show where the buffer really ends. */
static void learn_depth(struct swr_loss *loss, u32 rtt)
{
	u32 full = loss->full_rtt;

	if (!full)
		loss->full_rtt = rtt;
	else if (full > rtt)
		loss->full_rtt -= (full - rtt) / (full > rtt + rtt / 2 ? 2 : 16);
}

static bool is_overflow(const struct swr_congestion *cc, u32 rtt)
{
	return cc->contest_rtt || rtt > cc->min_rtt + cc->target / 2 ||
	       (is_deep(cc, 16) && is_past(cc, rtt, 6));
}

/* Takes note of the loss, and returns how many eighths of the window it costs. */
static u32 judge(struct swr_conn *conn, u64 now, enum swr_loss_kind kind)
{
	u32 rtt = max(conn->rtt.latest, conn->rtt.smooth);
	const struct swr_requester *req = &conn->req;
	struct swr_congestion *cc = &conn->congestion;
	struct swr_loss *loss = &cc->loss;
	u32 eighths = req->resending ? 4 : kind <= SWR_LOSS_BURST ? 1 : 2;
	bool crowded;

	learn_depth(loss, rtt);
	crowded = swr_loss_is_crowded(conn, now);
	if (crowded)
		loss->crowded_until = now + 2 * SWR_EPOCH_NS;
	if (kind <= SWR_LOSS_BURST)
		loss->proof = 2;
	else if (now >= loss->overflow_until)
		loss->proof = 0;
	loss->caution = max_t(u8, loss->caution,
			      kind == SWR_LOSS_BURST ? CAUTION_AFTER_BURST : CAUTION);

	if (!crowded && kind != SWR_LOSS_BURST && !is_overflow(cc, rtt)) {
		if (!is_past(cc, rtt, 4))
			loss->overflow_until = 0;
		return eighths;
	}

	if (now >= loss->overflow_until)
		loss->catch_up = CATCH_UP;
	loss->overflow_until = now + 2 * SWR_EPOCH_NS;
	loss->lost_rtt = rtt;
	if (kind <= SWR_LOSS_BURST && conn->window.size >= WIDE_RIVAL)
		loss->rival_until = loss->overflow_until;
	if (req->psn_unacked - loss->cut_psn < loss->cut_psns && !req->resending)
		return 0;
	if (crowded && conn->window.exact <= SWR_PACKET && tightness(loss))
		return 4;
	/* A reader pays once more, as the READs behind the lost packet run again. */
	if (req->reads.count &&
	    (!crowded || (conn->window.size >= WIDE_RIVAL && !is_brimming(loss))))
		return eighths;
	return max(eighths, 2U);
}

/* On a bad link, debt rises only if more than half of the packets are lost. */
static void add_debt(struct swr_conn *conn)
{
	struct swr_loss *loss = &conn->congestion.loss;
	u32 was_doubt = loss->doubt;

	if (swr_is_narrow(conn))
		loss->debt = min(loss->debt + (is_bad_link(conn) ? 1 : DEBT_PER_LOSS), MAX_DEBT);
	/* A QP that cannot get into a swamped port tries many times, which says nothing more. */
	if (conn->rtt.smooth && !conn->req.resending)
		loss->doubt = min(loss->doubt + DOUBT_PER_LOSS, 2 * BAD_LINK);
	if (was_doubt < BAD_LINK && is_bad_link(conn))
		loss->debt = 0;
}

/* The oldest packet in flight is lost. So were the copies of it, if req.resending is set. */
void swr_loss_cut(struct swr_conn *conn, u64 now, enum swr_loss_kind kind)
{
	struct swr_loss *loss = &conn->congestion.loss;
	struct swr_window *window = &conn->window;
	const struct swr_requester *req = &conn->req;
	u32 eighths;

	if (kind <= SWR_LOSS_BURST) {
		conn->undo.window = 0;
	} else if (kind == SWR_LOSS_SILENCE && !conn->undo.window) {
		conn->undo.congestion = conn->congestion;
		conn->undo.window = window->exact;
	}
	/* Silence that goes on is more likely a dead path than a fuller one. */
	if (req->resending && window->exact <= SWR_PACKET / 8)
		return;

	window->troubled = true;
	add_debt(conn);
	/* Until a round trip is known, silence may only mean a long path. */
	if (!conn->rtt.smooth) {
		swr_window_set(conn, min(window->exact, SWR_PACKET));
		return;
	}

	eighths = judge(conn, now, kind);
	if (!eighths)
		return;
	loss->cut_psn = req->psn_unacked;
	loss->cut_psns = req->psn_new - req->psn_unacked;
	swr_congestion_shrink(conn, window->exact * eighths / 8);
	if (is_bad_link(conn) && loss->debt < HEAVY_DEBT &&
	    conn->rtt.smooth < conn->congestion.min_rtt + conn->congestion.target / 2)
		swr_window_set(conn, max(window->exact, SWR_PACED_WINDOW));
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * When an RC requester that gets no answer sends again, and when it gives up.
 *
 * After a few round trips we probe with a repair, which leaves the ACK timer and
 * the retry count alone. Silence that goes on may be a dead ECMP path, so later
 * probes and retries each take another.
 *
 * Both timers measure the peer's silence, so neither counts the time for which
 * a request waits in this host.
 */
#include "transport/recovery.h"

#define MAX_BACKOFF	12
#define LAST_PROBES	16	/* to a timeout, in the second half of the retries */
#define SILENT_PATH_NS	32000000ULL

static bool is_about_to_fail(const struct swr_conn *conn)
{
	return 2 * conn->req.retries > conn->attr.retry_cnt && conn->attr.timeout;
}

/*
 * Finding a path that works both ways takes many tries, and so does getting into
 * a port that is swamped. So a QP that is about to fail stops backing off.
 */
u64 swr_later_probe_wait(struct swr_conn *conn, u64 wait)
{
	const struct swr_requester *req = &conn->req;

	if (is_about_to_fail(conn))
		wait = swr_ack_timeout(conn) / LAST_PROBES;
	else if (req->backoff < MAX_BACKOFF)
		wait <<= req->backoff;
	else
		return SWR_NEVER;
	return wait + (wait >> 9) * swr_random_below(conn, 256);
}

/* Sends the oldest packet again, to learn how far the peer has got. */
void swr_recovery_probe(struct swr_conn *conn)
{
	swr_count(conn, SWR_CNT_PROBES);
	conn->req.repair_len = 0;
	swr_start_repair(conn, 1, true);
}

/* The repair got through, and the packets that went before it did not. */
static bool rest_is_lost(const struct swr_requester *req)
{
	return req->recovering && !req->resending && !swr_repair_is_under_way(req);
}

/*
 * A retry is one packet, and leaves at a random time within its timeout, or the
 * QPs that lost packets together would lose them together again.
 */
static void retry(struct swr_conn *conn, u64 now)
{
	const struct swr_rtt *rtt = &conn->rtt;
	struct swr_requester *req = &conn->req;
	u64 timeout = swr_ack_timeout(conn), spare = timeout - min_t(u64, rtt->smooth, timeout);
	u64 silence = timeout * req->timeouts, longest = rtt->smooth + 4ULL * rtt->variation;
	bool overdue = silence > swr_usual_wait(rtt);

	if (rest_is_lost(req) && max(silence, now - req->retried_at) > longest) {
		swr_loss_cut(conn, now, SWR_LOSS_REST);
		swr_go_back(conn);
	} else {
		if (silence > longest)
			swr_loss_cut(conn, now, SWR_LOSS_SILENCE);
		req->repair_len = overdue && rtt->smooth;
		swr_start_repair(conn, 1, true);
		swr_stop_timers(req);
	}
	if (overdue)
		swr_host_change_path(conn);

	if (is_about_to_fail(conn) && swr_setting(conn->settings, min_probe_us))
		spare /= LAST_PROBES;
	req->retry_delay = swr_random_below(conn, min_t(u64, spare / 2, U32_MAX));
	req->retried_at = now + req->retry_delay;
	req->paused_until = req->retried_at;
	req->backoff += !req->backoff;
}

static void time_out(struct swr_conn *conn, u64 now)
{
	u64 queued_until = swr_host_queued_until(conn, now, conn->req.blocked);

	if (queued_until) {
		swr_restart_ack_timer(conn, queued_until);
		if (conn->req.ack_deadline > now)
			return;
	}

	swr_count(conn, SWR_CNT_ACK_TIMEOUT);
	if (!swr_may_retry(conn, true))
		return;
	conn->req.timeouts++;

	/* On a path slower than the timeout, a retry would only lengthen the queue. */
	if (swr_in_flight(conn) && !is_about_to_fail(conn) &&
	    min(conn->rtt.latest, conn->rtt.smooth) > swr_ack_timeout(conn) * conn->req.timeouts) {
		conn->req.retry_delay = 0;
		swr_restart_ack_timer(conn, now);
	} else {
		retry(conn, now);
	}
}

static void probe(struct swr_conn *conn, u64 now)
{
	struct swr_requester *req = &conn->req;

	/* Until a packet is timed again, in case it is the round trip that has grown. */
	req->backoff += req->backoff < MAX_BACKOFF;
	swr_restart_probe_timer(conn, now);
	if (!swr_in_flight(conn) || swr_host_is_queued(conn, SWR_REQUESTS))
		return;

	if (rest_is_lost(req)) {
		swr_loss_cut(conn, now, SWR_LOSS_REST);
		swr_go_back(conn);
		return;
	}
	/* No later packet will show this loss. */
	if (conn->window.size <= SWR_PACED_WINDOW / SWR_PACKET || !conn->rtt.smooth)
		swr_loss_cut(conn, now, SWR_LOSS_SILENCE);
	if (req->resending && (req->retries || req->probe_deadline - now > 2 * SILENT_PATH_NS))
		swr_host_change_path(conn);
	swr_recovery_probe(conn);
}

/* Does whatever is due. */
void swr_recovery_expire(struct swr_conn *conn, u64 now)
{
	struct swr_requester *req = &conn->req;

	if (now >= req->gap.due) {
		req->gap.due = SWR_NEVER;
		swr_recovery_gap(conn, now, SWR_CNT_IMPLIED_NAK);
	}
	if (now >= req->ack_deadline)
		time_out(conn, now);
	if (now >= req->probe_deadline)
		probe(conn, now);
	if (now >= req->paused_until) {
		req->paused_until = SWR_NEVER;
		req->not_ready = false;
	}
}

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What recovery.c and silence.c share. The timers restart with every ACK, so they are inline. */
#ifndef SWR_TRANSPORT_RECOVERY_H
#define SWR_TRANSPORT_RECOVERY_H

#include "transport/parts.h"

#define SWR_FIRST_PROBE_NS 10000000ULL	/* with no round trip to go by */

/* recovery.c */
void swr_go_back(struct swr_conn *conn);
void swr_start_repair(struct swr_conn *conn, u32 packets, bool probing);
bool swr_may_retry(struct swr_conn *conn, bool silent);

/* silence.c */
u64 swr_later_probe_wait(struct swr_conn *conn, u64 wait);

static inline void swr_restart_ack_timer(struct swr_conn *conn, u64 from)
{
	u64 timeout = swr_ack_timeout(conn);
	/* The timeout may have been lowered since the delay was drawn. */
	u64 spent = min_t(u64, conn->req.retry_delay, timeout / 2);

	conn->req.ack_deadline = timeout ? from + timeout - spent : SWR_NEVER;
}

/* How long an answer may take with nothing lost. */
static inline u64 swr_usual_wait(const struct swr_rtt *rtt)
{
	return rtt->smooth ? 2ULL * rtt->smooth + 4ULL * rtt->variation : SWR_FIRST_PROBE_NS;
}

static __always_inline void swr_restart_probe_timer(struct swr_conn *conn, u64 now)
{
	u64 least = swr_setting(conn->settings, min_probe_us) * 1000ULL;
	u64 wait = max(swr_usual_wait(&conn->rtt), least);

	if (unlikely(conn->req.backoff || !conn->rtt.smooth))
		wait = swr_later_probe_wait(conn, wait);
	conn->req.probe_deadline = least && wait != SWR_NEVER ? now + wait : SWR_NEVER;
}

static inline void swr_stop_timers(struct swr_requester *req)
{
	req->ack_deadline = SWR_NEVER;
	req->probe_deadline = SWR_NEVER;
	req->paused_until = SWR_NEVER;
	req->not_ready = false;
	req->gap.due = SWR_NEVER;
	req->blocked = false;
}

static inline bool swr_repair_is_under_way(const struct swr_requester *req)
{
	return req->recovering && swr_before(req->psn_unacked, req->psn_repair_end);
}

#endif

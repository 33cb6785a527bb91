// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* When an RC requester sends again, and when it gives up: go-back-N. */
#include "transport/parts.h"

/*
 * The peer may be software too, and answers when its CPU gets round to it. The
 * specification lets a device have a shortest ACK timeout; ours is 8.4 ms.
 */
#define MIN_TIMEOUT 11

static void restart_ack_timer(struct swr_conn *conn, u64 now)
{
	u32 timeout = conn->attr.timeout;

	conn->req.ack_deadline = timeout ? now + (4096ULL << max_t(u32, timeout, MIN_TIMEOUT)) :
					   SWR_NEVER;
}

/* Codes 1 to 31 run 0.01, 0.02, 0.03, 0.04, 0.06, 0.08, 0.12 ms and on; 0 comes last. */
static u64 rnr_wait_ns(u32 code)
{
	if (code == 1)
		return 10000;
	if (!code)
		code = 32;
	return (code & 1 ? 15000ULL : 10000ULL) << (code / 2);
}

static void go_back(struct swr_requester *req)
{
	req->next = req->head;
	req->psn_next = req->psn_unacked;
	req->resending = true;
}

static void retry(struct swr_conn *conn, u64 now)
{
	struct swr_requester *req = &conn->req;

	if (req->retries >= conn->attr.retry_cnt) {
		swr_completer_fail(conn, SWROCE_WC_RETRY_EXC_ERR);
		return;
	}
	req->retries++;
	go_back(req);
	restart_ack_timer(conn, now);
}

void swr_recovery_sending(struct swr_conn *conn, u64 now)
{
	if (conn->req.ack_deadline == SWR_NEVER)
		restart_ack_timer(conn, now);
}

void swr_recovery_progress(struct swr_conn *conn, u64 now)
{
	struct swr_requester *req = &conn->req;

	req->retries = 0;
	req->rnr_retries = 0;
	req->resending = false;
	req->rnr_deadline = SWR_NEVER;
	if (req->psn_unacked == req->psn_new)
		req->ack_deadline = SWR_NEVER;
	else
		restart_ack_timer(conn, now);
}

/* The oldest packet, or its response, is lost. Every packet behind it may say so. */
void swr_recovery_gap(struct swr_conn *conn, u64 now, enum swr_counter cause)
{
	if (conn->req.resending)
		return;
	swr_host_count(conn, cause);
	retry(conn, now);
}

void swr_recovery_rnr(struct swr_conn *conn, u64 now, u8 timer)
{
	struct swr_requester *req = &conn->req;

	if (req->rnr_deadline != SWR_NEVER)
		return;

	swr_host_count(conn, SWR_CNT_RNR_NAK);
	if (conn->attr.rnr_retry != SWR_RNR_FOREVER && req->rnr_retries++ >= conn->attr.rnr_retry) {
		swr_completer_fail(conn, SWROCE_WC_RNR_RETRY_EXC_ERR);
		return;
	}
	go_back(req);
	req->retries = 0;
	req->ack_deadline = SWR_NEVER;
	req->rnr_deadline = now + rnr_wait_ns(timer);
}

/* swr_conn_deadline() has passed. */
void swr_recovery_expire(struct swr_conn *conn, u64 now)
{
	if (conn->req.rnr_deadline != SWR_NEVER) {
		conn->req.rnr_deadline = SWR_NEVER;
		return;
	}
	swr_host_count(conn, SWR_CNT_ACK_TIMEOUT);
	retry(conn, now);
}

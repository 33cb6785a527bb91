/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The state of a connection. Only the transport, and the tests of it, may include this. */
#ifndef SWR_TRANSPORT_STATE_H
#define SWR_TRANSPORT_STATE_H

#include "transport/conn.h"

#define SWR_READ_CHUNK 64	/* packets that one READ request asks for */

/* A packet is missing from a stream, and may yet turn out to be only late. */
struct swr_gap {
	u64 due;		/* when to stop waiting for it */
	u32 reo_wnd;		/* how long to wait, in ns; grows when a packet was only late */
	u32 psn;		/* the last that we gave up on, if @reported */
	bool reported;
	bool ooo_queued;	/* the host has packets from beyond it */
};

/* How many packets may be in flight, READ responses included. A round is one timed packet. */
struct swr_window {
	u32 size;
	u32 growth;		/* still to come in this round */
	u32 step;		/* the growth of the next */
	bool filled;		/* it has kept a packet waiting in this round */
	bool shut;		/* it is keeping one waiting now */

	bool timing;
	u32 timed_psn;
	u64 timed_at;
	u32 srtt;		/* these three are in ns, and 0 until the first round ends */
	u32 rttvar;
	u32 min_rtt;
	u64 min_rtt_until;
};

/* DCQCN, for all that a connection sends. */
struct swr_rate {
	u32 limit;		/* 0: not paced */
	u32 target;
	u32 step;
	u32 alpha;
	u32 rtt;		/* in ns, when CNPs come */
	u32 stage;		/* periods since the last cut */
	u32 unused;		/* periods in a row in which @limit did not matter */
	bool limited;		/* both in this period */
	bool notified;
	bool waiting;		/* for @next_send */
	u64 next_send;
	u64 next_cnp;

	/* What was sent in this period, and in the one before. */
	u64 period_start;
	u64 bytes;
	u32 packets;
	u64 last_start;
	u64 last_bytes;
};

struct swr_requester {
	/* Send queue indices: head <= next <= started. */
	u32 head;		/* the oldest that is not complete */
	u32 next;		/* the one that holds psn_next */
	u32 started;		/* the first that has no PSNs yet */

	/* psn_unacked <= psn_next <= psn_new; a resend steps psn_next back. */
	u32 psn_unacked;
	u32 psn_next;
	u32 psn_new;

	/* A repair resends up to @psn_repair_end, and leaves psn_next where it is. */
	u32 psn_repair;
	u32 psn_repair_end;
	u32 repair_len;		/* how many packets it was for; 0 for a probe */
	u32 psn_recover;	/* all before this was sent before the repair */
	bool recovering;	/* and not all of that is acknowledged */
	u8 backoff;		/* of the probe timer */

	u8 reads;		/* requests in flight that a plain ACK cannot answer */
	u8 retries;		/* both since the last progress */
	u8 rnr_retries;
	bool heard_duplicate;	/* likewise; then the furthest had @psn_duplicate */
	bool resending;		/* this loss has had its resend */
	bool needs_ack_req;	/* the latest packet had no AckReq */
	bool refused;		/* the host had no room in this turn */
	bool blocked;		/* no answer can come until the host takes a packet */
	bool timers_started;	/* in this turn */
	bool draining;
	u32 psn_duplicate;
	u64 ack_deadline;
	u64 rnr_deadline;
	u64 probe_deadline;
	struct swr_gap gap;
};

/* The answer to a READ or an atomic, kept so that a duplicate gets it again. */
struct swr_reply {
	u64 va;			/* or the original value of an atomic */
	u32 rkey;
	u32 length;
	u32 psn;		/* of the packet that carries @va */
	u32 sent;		/* packets, from @psn on */
	u32 psn_begin;		/* the PSNs of the request as it first came */
	u32 psn_end;
	u32 msn;
	u8 kind;		/* of the request */
	bool pending;
	bool answered;		/* sent whole at least once */
};

struct swr_responder {
	u32 psn;		/* expected next */
	u32 msn;

	/* The SEND or WRITE that is coming in, if @kind names one. */
	u8 kind;
	u32 received;
	struct swroce_sge target;
	const struct swr_rqe *rqe;	/* taken and not yet completed */

	/* A ring of SWR_MAX_RD_ATOMIC; none before @reply_next is pending. */
	struct swr_reply *replies;
	u32 reply_next;
	u32 reply_end;
	u32 psn_replied;	/* of the latest packet of a reply */
	struct swr_reply patch;	/* a part of a READ that the peer has missed */
	struct swr_gap gap;

	u8 syndrome;		/* of the ACK or NAK that follows the replies */
	bool ack_pending;
	bool after_rd_atomic;	/* the last request executed was a READ or an atomic */
	u32 psn_duplicate;	/* then what an ACK names */
	bool nak_sent;		/* stay silent until @psn arrives */
	bool not_ready;		/* and that NAK was an RNR */
	bool repairing;		/* the peer knows of a loss, so no gap is a late packet */
	bool established;
	u8 failure;		/* enum swr_verdict: fail once its NAK is out */
};

struct swr_conn {
	enum swr_state state;
	/* The last send was a response, so requests go first next and neither starves. */
	bool requests_first;
	u64 deadline;		/* as of the end of the last turn */
	struct swr_attr attr;
	const struct swr_settings *settings;
	struct swr_window window;
	struct swr_rate rate;
	struct swr_requester req;
	struct swr_responder rsp;
};

static inline u64 swr_earlier(u64 a, u64 b)
{
	return a < b ? a : b;
}

/* When swr_conn_run() is next due if nothing else happens, or SWR_NEVER. */
static inline u64 swr_conn_deadline(const struct swr_conn *conn)
{
	const struct swr_requester *req = &conn->req;
	u64 due = swr_earlier(req->ack_deadline, req->probe_deadline);

	due = swr_earlier(due, req->rnr_deadline);
	due = swr_earlier(due, swr_earlier(req->gap.due, conn->rsp.gap.due));
	return conn->rate.waiting ? swr_earlier(due, conn->rate.next_send) : due;
}

#endif

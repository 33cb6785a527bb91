/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The state of a connection. Only the transport, and the tests of it, may include this. */
#ifndef SWR_TRANSPORT_STATE_H
#define SWR_TRANSPORT_STATE_H

#include "transport/conn.h"

/* Windows are reckoned in parts of a packet. */
#define SWR_PACKET_SHIFT	24
#define SWR_PACKET		BIT_ULL(SWR_PACKET_SHIFT)
#define SWR_MIN_WINDOW		(SWR_PACKET >> 16)
#define SWR_PACED_WINDOW	(4 * SWR_PACKET)	/* a narrower one is paced */

#define SWR_SHORT_MESSAGE	256		/* bytes */
#define SWR_SHORT_MESSAGES	32

/* A window that has not been used for this long says nothing of the path. */
#define SWR_IDLE_NS		200000000ULL

/* QPs that begin within this time are one crowd, which takes as long to find its shares. */
#define SWR_SETTLING_NS		3000000000ULL

/* A packet is missing from a stream, and may yet turn out to be only late. */
struct swr_gap {
	u64 due;		/* when to stop waiting for it */
	u32 reo_wnd;		/* how long to wait, in ns; grows when a packet was only late */
	u32 psn;		/* the last that we gave up on, if @reported */
	bool reported;
	bool ooo_queued;	/* the host has packets from beyond it */
};

/* Why it is not enough that a packet fits the window. */
enum {
	SWR_SHUT	= 1 << 0,	/* it is keeping one waiting, until a burst fits */
	SWR_PACED	= 1 << 1,
	SWR_ALONE	= 1 << 2,	/* the peer was not ready, and may still not be */
};

/* How many packets may be in flight, READ responses included. */
struct swr_window {
	u64 exact;		/* in parts of a packet, as are @growth and @paid */
	u64 growth;		/* still to come in this round */
	u32 size;		/* @exact in whole packets, rounded up */
	u32 ack_mask;
	bool filled;		/* it has kept a packet waiting in this round */
	bool troubled;		/* by a mark or a loss, so this round needs a decision anyway */
	u8 limits;
	u32 paid;		/* the size of the latest paced packet */
	u64 paid_at;
	u64 active_at;		/* when there was last progress */
};

/* See rtt.c. Times here and below are in ns. */
struct swr_rtt {
	u64 timed_at;
	u32 timed_psn;
	bool timing;
	bool doubtful;		/* a probe may be what gets answered */
	u32 latest;		/* these three are 0 until the first round ends */
	u32 smooth;
	u32 variation;
	u32 doubtful_ns;	/* a measure that waits for a duplicate answer, or 0 */
};

/* See loss.c. */
struct swr_loss {
	u64 overflow_until;	/* a full buffer has dropped a packet lately */
	u64 crowded_until;	/* and it seemed to be full all the time */
	u64 rival_until;	/* and our window was too wide then for one of a crowd */
	u32 full_rtt;		/* about the longest; 0 until a packet is lost */
	u32 lost_rtt;		/* at the latest overflow */
	u32 usual_rtt;		/* a long average */
	u32 cut_psn;		/* what was in flight at the last cut */
	u32 cut_psns;
	u16 doubt;		/* that backing off helps */
	bool tight;		/* a crowd leaves next to no room in the buffer */
	u8 debt;
	u8 caution;		/* both in rounds */
	u8 catch_up;
	u8 proof;		/* of a real loss: 2 for a gap, and 1 for each silence */
};

/* Rounds in a row in which the queue was too long, and not draining. */
struct swr_yield {
	u64 since;
	u64 window;		/* before them */
	u32 first_rtt;
	u32 last_rtt;
	u32 rtt;		/* the longest */
	u32 rounds;
};

struct swr_epoch {
	u64 end;
	u32 min_rtt;
	u32 peak_rtt;		/* of a rival's saw, or 0 */
	u8 teeth;
	bool saw_path;		/* a round met no queue */
	bool looking;		/* none in the epoch before did */
};

/* See congestion.c. */
struct swr_congestion {
	u32 min_rtt;
	u32 target;		/* for the delay in queues */
	u64 step;		/* the next growth, while that doubles */
	u64 settled_at;		/* before then we begin no contest */
	u32 contest_rtt;	/* while we contend, the longest round trip that we may cause */
	u32 read_packets;	/* of the READ that has made us @thrifty */
	bool marked;		/* in this round */
	bool drained;		/* we have yielded since @min_rtt last fell */
	u8 was_empty;		/* a bit for the queue in each round, the latest lowest */
	u8 wary;		/* these three in rounds */
	u8 newcomer;
	u8 thrifty;
	struct swr_yield yield;
	struct swr_epoch epoch;
	struct swr_loss loss;
};

/* How things were before a cut for silence, which may prove needless. */
struct swr_undo {
	u64 window;		/* or 0 */
	struct swr_congestion congestion;
};

/* See reads.c. */
struct swr_reads {
	u32 *ends;		/* a ring of SWR_MAX_RD_ATOMIC PSNs, each just past a request */
	u8 first;
	u8 count;
	u8 splits;		/* how many of the oldest are borders within one first request */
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

	/* Before any progress, the peer may have said that it waits for another PSN. */
	u32 psn_first;
	u32 psn_wanted;
	bool psn_disputed;

	/* A repair resends up to @psn_repair_end, and leaves psn_next where it is. */
	u32 psn_repair;
	u32 psn_repair_end;
	u32 repair_len;		/* how many packets it was for; 0 for a probe */
	u32 psn_recover;	/* all before this was sent before the repair */
	bool probing;		/* it is for silence, and not for a gap */
	bool recovering;	/* and not all of that is acknowledged */
	u32 discards;		/* responses still on their way that a repair has made useless */
	u8 backoff;		/* of the probe timer */

	u8 retries;		/* these three since the last progress */
	u8 timeouts;
	u8 rnr_retries;
	bool heard_duplicate;	/* likewise; then the furthest had @psn_duplicate */
	bool resending;		/* this loss has had its resend */
	bool needs_ack_req;	/* the latest packet had no AckReq */
	bool refused;		/* the host had no room in this turn */
	bool blocked;		/* no answer can come until the host takes a packet */
	bool timers_started;	/* in this turn */
	bool not_ready;		/* @paused_until is for RNR, or for pages */
	bool awaits_pages;	/* and it is for pages */
	bool draining;
	u32 psn_duplicate;
	u64 ack_deadline;
	u64 probe_deadline;
	u64 paused_until;	/* for RNR, pacing, or to be out of step with others */
	u64 retried_at;		/* when the latest retry was to leave */
	u32 rnr_wait;		/* the latest, in ns; 0 after progress */
	u32 retry_delay;	/* the part of this timeout that passed before its retry */
	struct swr_reads reads;
	struct swr_gap gap;
};

/* The answer to a READ or an atomic, kept so that a duplicate gets it again. */
struct swr_reply {
	u64 va;			/* or the original value of an atomic */
	u32 rkey;
	u32 srqn;		/* XRC's, whose PD the key is of */
	u32 length;
	u32 psn;		/* of the packet that carries @va */
	u32 sent;		/* packets, from @psn on */
	u32 psn_begin;		/* the PSNs of the request as it first came */
	u32 psn_end;
	u32 msn;
	u8 kind;		/* of the request */
	bool pending;
	bool answered;		/* sent whole at least once */
	bool repeated;		/* asked for again */
};

struct swr_responder {
	u32 psn;		/* expected next */
	u32 msn;

	/* A first request that is early each time it comes has not just overtaken a lost one. */
	u32 psn_first;
	u32 psn_early;
	u8 times_early;

	/* The SEND or WRITE that is coming in, if @kind names one. */
	u8 kind;
	u32 received;
	u32 srqn;		/* XRC's, also of @rqe */
	struct swroce_sge target;
	const struct swr_rqe *rqe;	/* taken and not yet completed */

	/* A ring of SWR_MAX_RD_ATOMIC; none before @reply_next is pending. */
	struct swr_reply *replies;
	u32 reply_next;
	u32 reply_end;
	u32 psn_replied;	/* of the latest packet of a reply */
	u32 psn_fresh;		/* no reply from here on has been sent yet */
	u32 reply_released;	/* if strict, those from here on wait for @held_until */
	u64 held_until;
	u64 waiting_since;	/* for the page of the response @psn_waiting */
	u32 psn_waiting;
	struct swr_reply patch;	/* a part of a READ that the peer has missed */
	struct swr_gap gap;

	u8 syndrome;		/* of the ACK or NAK that follows the replies */
	bool ack_pending;
	bool after_rd_atomic;	/* the last request executed was a READ or an atomic */
	u32 psn_duplicate;	/* then what an ACK names */
	u32 psn_repeated;	/* of the latest duplicate */
	u64 repeated_since;	/* when a duplicate was last further on than the one before */
	u64 repeated_at;	/* when the latest came */
	bool parked;		/* UC or UD packets wait for a page */
	bool nak_sent;		/* stay silent until @psn arrives */
	bool not_ready;		/* and that NAK was an RNR */
	bool repairing;		/* the peer knows of a loss, so no gap is a late packet */
	bool established;
	u8 failure;		/* enum swr_verdict: fail once its NAK is out */
};

/* What only RC needs. */
struct swr_rings {
	struct swr_reply replies[SWR_MAX_RD_ATOMIC];
	u32 read_ends[SWR_MAX_RD_ATOMIC];
};

struct swr_conn {
	enum swr_state state;
	/* The last send was a response, so requests go first next and neither starves. */
	bool requests_first;
	u8 service;		/* SWR_SERVICE_* */
	u64 deadline;		/* as of the end of the last turn */
	struct swr_attr attr;
	const struct swr_settings *settings;
	struct swr_window window;
	struct swr_rtt rtt;
	struct swr_congestion congestion;
	struct swr_rate rate;
	struct swr_requester req;
	struct swr_responder rsp;
	struct swr_undo undo;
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

	due = swr_earlier(due, swr_earlier(req->paused_until, conn->rsp.held_until));
	due = swr_earlier(due, swr_earlier(req->gap.due, conn->rsp.gap.due));
	return conn->rate.waiting ? swr_earlier(due, conn->rate.next_send) : due;
}

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* How the files of the transport call each other. */
#ifndef SWR_TRANSPORT_PARTS_H
#define SWR_TRANSPORT_PARTS_H

#include "transport/host.h"
#include "transport/state.h"

#ifdef __KERNEL__
#include "trace.h"
#endif

static inline u32 swr_mtu(const struct swr_conn *conn)
{
	return 1U << conn->attr.mtu_shift;
}

/* With XRC, makes the SRQ that a request names the source of its receive and its PD. */
static inline bool swr_select(struct swr_conn *conn, u32 srqn)
{
	return likely(!conn->attr.xrc) || swr_host_select(conn, srqn);
}

static inline void swr_count(struct swr_conn *conn, enum swr_counter counter)
{
	swr_host_count(conn, counter, 1);
}

static inline void swr_count_resent(struct swr_conn *conn, const struct swr_burst *burst,
				    u32 packets)
{
	if (!packets)
		return;
	trace_swroce_resend(conn, burst, packets);
	swr_host_count(conn, SWR_CNT_RESENT_PACKETS, packets);
}

/* For a packet that is dropped, and costs the QP nothing. */
static inline void swr_note_packet(struct swr_conn *conn, const struct swr_pkt *pkt,
				   enum swroce_reason reason, u32 value, u32 limit)
{
	swr_host_blame(conn, reason, value, limit);
	swr_host_report_packet(conn, pkt->opcode, pkt->psn, false);
}

/* For a payload of @len bytes where a full packet or a shorter last one belongs. */
static inline void swr_blame_mtu(struct swr_conn *conn, u32 len)
{
	swr_host_blame(conn, len > swr_mtu(conn) ? SWROCE_REASON_SENDER_MTU_LARGER :
						   SWROCE_REASON_SENDER_MTU_SMALLER,
		       len, swr_mtu(conn));
}

static inline u32 swr_in_flight(const struct swr_conn *conn)
{
	return conn->req.psn_next - conn->req.psn_unacked;
}

/* @limit is below 2^32. */
static inline u32 swr_random_below(struct swr_conn *conn, u64 limit)
{
	return swr_host_random(conn) * limit >> 32;
}

/*
 * In ns, or 0 for none. The peer may be software too, and answers when its CPU
 * gets round to it. The specification lets a device have a shortest timeout;
 * ours is 8.4 ms.
 */
static inline u64 swr_ack_timeout(const struct swr_conn *conn)
{
	return conn->attr.timeout ? 4096ULL << max_t(u32, conn->attr.timeout, 11) : 0;
}

/* How long a silent peer is borne, or 0 for ever. */
static inline u64 swr_lifetime(const struct swr_conn *conn)
{
	return swr_ack_timeout(conn) * (conn->attr.retry_cnt + 1);
}

/* Sets all but the fields of the extension headers and the source of the payload. */
static inline void swr_burst_init(struct swr_burst *burst, const struct swr_conn *conn,
				  enum swr_burst_kind kind, const u8 *operations, u32 psn)
{
	burst->pkt.pkey = SWR_DEFAULT_PKEY;
	burst->pkt.qpn = conn->attr.dest_qpn;
	burst->source = (struct swr_span){};
	burst->wqe = NULL;
	burst->operations = operations;
	burst->psn = psn;
	burst->length = 0;
	burst->first = 0;
	burst->count = 1;
	burst->kind = kind;
	burst->service = conn->service;
	burst->mtu_shift = conn->attr.mtu_shift;
	burst->solicited = false;
	burst->repeats = false;
	burst->ack_mask = 0;
	burst->ack_at_end = false;
	burst->status = SWROCE_WC_SUCCESS;
}

/* requester.c: decides what to send next. */
enum swr_answer {
	SWR_ANSWER_NONE,	/* the request never leaves this host */
	SWR_ANSWER_ACK,
	SWR_ANSWER_READ_RESP,
	SWR_ANSWER_ORIGINAL,
	SWR_ANSWER_EMPTY,	/* a READ response with no bytes */
};

struct swr_request_type {
	u8 operations[4];
	u8 answer;
	u8 wc_opcode;
};

extern const struct swr_request_type swr_request_types[SWR_NR_WR_OPCODES];

static inline enum swr_answer swr_answer_to(const struct swr_wqe *wqe)
{
	return (enum swr_answer)swr_request_types[wqe->wr.opcode].answer;
}

void swr_requester_run(struct swr_conn *conn, struct swr_turn *turn);

/* request.c: the packets of a work request. */
void swr_request_message(struct swr_burst *burst, const struct swr_conn *conn,
			 const struct swr_wqe *wqe, u32 psn, u32 count);
void swr_request_rd_atomic(struct swr_burst *burst, const struct swr_conn *conn,
			   const struct swr_wqe *wqe, u32 psn, u32 count);

/* completer.c: turns responses into completions. */
bool swr_completer_target(struct swr_conn *conn, const struct swr_pkt *pkt, struct swr_span *to);
void swr_completer_receive(struct swr_conn *conn, u64 now, const struct swr_pkt *pkt, bool placed);
bool swr_completer_expect(struct swr_conn *conn, struct swr_middles *middles);
void swr_completer_progress(struct swr_conn *conn, u64 now, u32 psns);
void swr_completer_retire(struct swr_conn *conn);
void swr_completer_condemn(struct swr_conn *conn, struct swr_wqe *wqe,
			   enum swroce_wc_status status);
void swr_completer_fail(struct swr_conn *conn, enum swroce_wc_status status);
void swr_completer_flush(struct swr_conn *conn, struct swr_turn *turn);

/* recovery.c: decides when to send again and when to give up. */
void swr_recovery_sending(struct swr_conn *conn, u64 now);
void swr_recovery_refused(struct swr_conn *conn, u64 now);
void swr_recovery_progress(struct swr_conn *conn, u64 now, u32 psns);
void swr_recovery_gap(struct swr_conn *conn, u64 now, enum swr_counter cause);
void swr_recovery_probe(struct swr_conn *conn);
void swr_recovery_duplicate(struct swr_conn *conn, u32 psn);
void swr_recovery_acked(struct swr_conn *conn, u64 now);
void swr_recovery_split_answered(struct swr_conn *conn);
void swr_recovery_rnr(struct swr_conn *conn, u64 now, u8 timer);
void swr_recovery_await_pages(struct swr_conn *conn, u64 now);
void swr_recovery_expire(struct swr_conn *conn, u64 now);
void swr_recovery_stop(struct swr_conn *conn);

/* gap.c: packets that come early. */
bool swr_gap_queue(struct swr_conn *conn, enum swr_side side, const struct swr_pkt *pkt);
const struct swr_pkt *swr_gap_first(struct swr_conn *conn, enum swr_side side);
void swr_gap_keep(struct swr_conn *conn, enum swr_side side, u32 end);
void swr_gap_forget(struct swr_conn *conn, enum swr_side side);
void swr_gap_report(struct swr_gap *gap, u32 psn);
void swr_gap_duplicate(struct swr_gap *gap, u32 psn);

/* reads.c: the requests that take a place of max_rd_atomic. */
u32 swr_reads_rest(const struct swr_reads *reads, u32 psn);
u32 swr_reads_split(struct swr_reads *reads, u32 psn, u32 packets);

static inline void swr_reads_add(struct swr_reads *reads, u32 end)
{
	reads->ends[(reads->first + reads->count++) % SWR_MAX_RD_ATOMIC] = end;
}

static inline u32 swr_reads_oldest_end(const struct swr_reads *reads)
{
	return reads->ends[reads->first % SWR_MAX_RD_ATOMIC];
}

/* rtt.c: the round trip time. */
void swr_rtt_end_round(struct swr_conn *conn, u64 now);
void swr_rtt_duplicate(struct swr_conn *conn, u64 now);

static inline void swr_rtt_time(struct swr_rtt *rtt, u64 now, u32 psn)
{
	rtt->timing = true;
	rtt->timed_psn = psn;
	rtt->timed_at = now;
}

/* congestion.c and loss.c: what the window should be. */
enum swr_loss_kind {
	SWR_LOSS_GAP,
	SWR_LOSS_BURST,		/* a gap that is one of many, close together */
	SWR_LOSS_REST,		/* all in flight behind a packet that was repaired */
	SWR_LOSS_SILENCE,
};

void swr_congestion_mark(struct swr_conn *conn);
void swr_congestion_rerun(struct swr_conn *conn, u32 packets);
void swr_loss_cut(struct swr_conn *conn, u64 now, enum swr_loss_kind kind);

/* start.c: what it is before the path is known. */
void swr_window_reset(struct swr_conn *conn);
void swr_window_restart(struct swr_conn *conn, u64 now);
u32 swr_start_shortest_rtt(struct swr_conn *conn, u64 now, u32 rtt);

/* window.c: keeps to it. */
u32 swr_window_rate(const struct swr_conn *conn);
void swr_window_set(struct swr_conn *conn, u64 exact);
u32 swr_window_allows_one(struct swr_conn *conn, u64 now);
void swr_window_pay(struct swr_conn *conn, u64 now, u32 length);

/* rate.c: DCQCN. */
void swr_rate_marked(struct swr_conn *conn, u64 now, bool response);
void swr_rate_notified(struct swr_conn *conn, u64 now);
u32 swr_rate_paced(struct swr_conn *conn, u64 now, u32 packets);
void swr_rate_sent(struct swr_conn *conn, u64 now, const struct swr_burst *burst, u32 packets);

/* How many of @packets may go now. If none, the deadline says when. */
static inline u32 swr_rate_allows(struct swr_conn *conn, u64 now, u32 packets)
{
	return likely(!conn->rate.limit) ? packets : swr_rate_paced(conn, now, packets);
}

/* message.c: delivers the packets of a SEND or WRITE, once they are in order. */
enum swr_verdict {
	SWR_ACCEPTED,
	SWR_LOST,		/* it turned out not to be there */
	SWR_PAGING,		/* a page is absent */
	SWR_NOT_READY,		/* no receive is posted */
	SWR_INVALID,		/* the peer broke the protocol */
	SWR_DENIED,		/* the peer's key is no good */
	SWR_TOO_LONG,		/* with these two the receive has completed in error */
	SWR_BAD_RECEIVE,
};

static inline enum swr_verdict swr_invalid(struct swr_conn *conn, enum swroce_reason reason,
					   u32 value, u32 limit)
{
	swr_host_blame(conn, reason, value, limit);
	return SWR_INVALID;
}

static inline enum swr_verdict swr_lacks_right(struct swr_conn *conn, u32 right)
{
	return swr_invalid(conn, SWROCE_REASON_QP_LACKS_RIGHT, right, conn->attr.access);
}

/* For an access that has not been done. */
static inline enum swr_verdict swr_verdict_of(enum swr_outcome outcome, enum swr_verdict denied)
{
	if (swr_is_denied(outcome))
		return denied;
	return outcome == SWR_ABSENT ? SWR_PAGING : SWR_LOST;
}

bool swr_message_target(struct swr_conn *conn, const struct swr_pkt *pkt, struct swr_span *to);
enum swr_verdict swr_message_receive(struct swr_conn *conn, const struct swr_pkt *pkt, bool placed);
bool swr_message_expect(struct swr_conn *conn, struct swr_middles *middles);
bool swr_message_take_recv(struct swr_conn *conn);
void swr_message_complete(struct swr_conn *conn, const struct swr_pkt *pkt, struct swroce_cqe *cqe);
void swr_message_fail(struct swr_conn *conn, enum swroce_wc_status status);
void swr_message_flush(struct swr_conn *conn, struct swr_turn *turn);

static inline struct swr_span swr_recv_span(const struct swr_rqe *rqe, u32 offset)
{
	return (struct swr_span){
		.sge = rqe->sge,
		.pd = rqe->pd,
		.count = rqe->count,
		.offset = offset,
		.access = SWR_ACCESS_LOCAL_WRITE,
	};
}

/* responder.c: orders and executes RC requests. */
void swr_responder_receive(struct swr_conn *conn, struct swr_turn *turn, const struct swr_pkt *pkt,
			   bool placed);
void swr_responder_expire(struct swr_conn *conn, u64 now);

/* reply.c: sends what the responder owes, in order. */
u32 swr_reply_count_owed(struct swr_conn *conn);
struct swr_reply *swr_reply_claim(struct swr_conn *conn);
void swr_reply_queue(struct swr_conn *conn, struct swr_reply *reply, u8 kind);
void swr_reply_again(struct swr_conn *conn, const struct swr_pkt *pkt, u32 psn);
void swr_reply_run(struct swr_conn *conn, struct swr_turn *turn);

static inline bool swr_reply_is_due(const struct swr_responder *rsp)
{
	return rsp->ack_pending || rsp->reply_next != rsp->reply_end || rsp->patch.pending;
}

/* unreliable.c: receives for UC and UD. */
void swr_unreliable_receive(struct swr_conn *conn, const struct swr_pkt *pkt, bool placed);
void swr_unreliable_resume(struct swr_conn *conn);

#endif

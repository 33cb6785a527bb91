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

static inline u8 swr_service(const struct swr_conn *conn)
{
	if (conn->attr.type == SWR_QP_RC)
		return SWR_SERVICE_RC;
	return conn->attr.type == SWR_QP_UC ? SWR_SERVICE_UC : SWR_SERVICE_UD;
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

static inline u32 swr_in_flight(const struct swr_conn *conn)
{
	return conn->req.psn_next - conn->req.psn_unacked;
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
	burst->service = swr_service(conn);
	burst->mtu_shift = conn->attr.mtu_shift;
	burst->solicited = false;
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

/*
 * A long READ goes out as several requests, so that the window can pace its
 * responses. Their borders are fixed, because a resend must not reach past the
 * request that the responder remembers.
 */
static inline u32 swr_rest_of_chunk(const struct swr_wqe *wqe, u32 psn)
{
	u32 done = psn - wqe->psn;

	return min(wqe->packets - done, SWR_READ_CHUNK - done % SWR_READ_CHUNK);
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
void swr_completer_fail(struct swr_conn *conn, enum swroce_wc_status status);
void swr_completer_flush(struct swr_conn *conn, struct swr_turn *turn);

/* recovery.c: decides when to send again and when to give up. */
void swr_recovery_sending(struct swr_conn *conn, u64 now);
void swr_recovery_refused(struct swr_conn *conn, u64 now);
void swr_recovery_progress(struct swr_conn *conn, u64 now, u32 psns);
void swr_recovery_gap(struct swr_conn *conn, u64 now, enum swr_counter cause);
void swr_recovery_probe(struct swr_conn *conn);
void swr_recovery_duplicate(struct swr_conn *conn, u32 psn);
void swr_recovery_acked(struct swr_conn *conn);
void swr_recovery_rnr(struct swr_conn *conn, u64 now, u8 timer);
void swr_recovery_expire(struct swr_conn *conn, u64 now);
void swr_recovery_stop(struct swr_conn *conn);

/* gap.c: packets that come early. */
bool swr_gap_queue(struct swr_conn *conn, enum swr_side side, const struct swr_pkt *pkt);
const struct swr_pkt *swr_gap_first(struct swr_conn *conn, enum swr_side side);
void swr_gap_keep(struct swr_conn *conn, enum swr_side side, u32 end);
void swr_gap_forget(struct swr_conn *conn, enum swr_side side);
void swr_gap_report(struct swr_gap *gap, u32 psn);
void swr_gap_duplicate(struct swr_gap *gap, u32 psn);

/* window.c: the round trip time, and the window that follows from it and from loss. */
void swr_window_reset(struct swr_window *window);
void swr_window_measured(struct swr_conn *conn, u64 now);
void swr_window_cut(struct swr_window *window, u32 eighths);

static inline void swr_window_time(struct swr_window *window, u64 now, u32 psn)
{
	window->timing = true;
	window->timed_psn = psn;
	window->timed_at = now;
}

/* rate.c: DCQCN. */
void swr_rate_marked(struct swr_conn *conn, u64 now);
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
	SWR_NOT_READY,		/* no receive is posted */
	SWR_INVALID,		/* the peer broke the protocol */
	SWR_DENIED,		/* the peer's key is no good */
	SWR_TOO_LONG,		/* with these two the receive has completed in error */
	SWR_BAD_RECEIVE,
};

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
struct swr_reply *swr_reply_claim(struct swr_conn *conn);
void swr_reply_queue(struct swr_conn *conn, struct swr_reply *reply, u8 kind);
void swr_reply_again(struct swr_conn *conn, const struct swr_pkt *pkt, u32 psn);
void swr_reply_run(struct swr_conn *conn, struct swr_turn *turn);

static inline bool swr_reply_is_due(const struct swr_responder *rsp)
{
	return rsp->ack_pending || rsp->reply_next != rsp->reply_end || rsp->patch.pending;
}

/* unreliable.c: receives for UC and UD. */
void swr_uc_receive(struct swr_conn *conn, const struct swr_pkt *pkt, bool placed);
void swr_ud_receive(struct swr_conn *conn, const struct swr_pkt *pkt);

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The transport state of one QP, and the calls that drive it.
 *
 * Nothing here locks, allocates or reads a clock. The caller serialises all
 * calls on a connection and works in turns: it feeds in any packets with
 * swr_conn_receive(), calls swr_conn_run(), and comes back at
 * swr_conn_deadline(). All effects go through transport/host.h.
 */
#ifndef SWR_TRANSPORT_CONN_H
#define SWR_TRANSPORT_CONN_H

#include "wire/packet.h"
#include "work.h"

#define SWR_MAX_RD_ATOMIC	128
#define SWR_WINDOW		128	/* packets in flight, READ responses included */
#define SWR_READ_CHUNK		64	/* packets that one READ request asks for */
#define SWR_RNR_FOREVER		7
#define SWR_NEVER		(~0ULL)

/* The values are those of enum ib_qp_state. */
enum swr_state {
	SWR_STATE_RESET,
	SWR_STATE_INIT,
	SWR_STATE_RTR,
	SWR_STATE_RTS,
	SWR_STATE_SQD,
	SWR_STATE_SQE,
	SWR_STATE_ERR,
};

/* The attributes of the QP, in the units of the verbs. The owner sets them. */
struct swr_attr {
	u32 qpn;
	u32 dest_qpn;
	u32 qkey;
	u32 access;
	u8 type;		/* enum swr_qp_type */
	u8 mtu_shift;
	u8 timeout;
	u8 retry_cnt;
	u8 rnr_retry;
	u8 min_rnr_timer;
	u8 max_rd_atomic;
	u8 max_dest_rd_atomic;
	bool shared_rq;
	bool notify_drained;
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

	u8 reads;		/* requests in flight that a plain ACK cannot answer */
	u8 retries;		/* both since the last progress */
	u8 rnr_retries;
	bool resending;		/* this loss has had its resend */
	bool draining;
	u64 ack_deadline;
	u64 rnr_deadline;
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

	u8 syndrome;		/* of the ACK or NAK that follows the replies */
	bool ack_pending;
	bool nak_sent;		/* stay silent until @psn arrives */
	bool established;
	u8 failure;		/* enum swr_verdict: fail once its NAK is out */
};

struct swr_conn {
	enum swr_state state;
	struct swr_attr attr;
	struct swr_requester req;
	struct swr_responder rsp;
};

/* One turn of work: the time in ns, and how many packets each side may still send. */
struct swr_turn {
	u64 now;
	u32 requests;
	u32 replies;
};

void swr_conn_reset(struct swr_conn *conn, struct swr_reply *replies);
void swr_conn_set_send_psn(struct swr_conn *conn, u32 psn);
void swr_conn_set_recv_psn(struct swr_conn *conn, u32 psn);
void swr_conn_set_state(struct swr_conn *conn, enum swr_state state);
void swr_conn_receive(struct swr_conn *conn, struct swr_turn *turn, const struct swr_pkt *pkt);
bool swr_conn_run(struct swr_conn *conn, struct swr_turn *turn);

/* When swr_conn_run() is next due if nothing else happens, or SWR_NEVER. */
static inline u64 swr_conn_deadline(const struct swr_conn *conn)
{
	const struct swr_requester *req = &conn->req;

	return req->rnr_deadline != SWR_NEVER ? req->rnr_deadline : req->ack_deadline;
}

#endif

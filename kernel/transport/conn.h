/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The transport of one QP, as its owner sees it.
 *
 * Nothing here locks, allocates or reads a clock. The caller serialises all
 * calls on a connection and works in turns: it feeds in any packets with
 * swr_conn_receive(), calls swr_conn_run(), and comes back at the deadline
 * which that sets. All effects go through transport/host.h.
 */
#ifndef SWR_TRANSPORT_CONN_H
#define SWR_TRANSPORT_CONN_H

#include "settings.h"
#include "wire/packet.h"
#include "work.h"

#define SWR_MAX_RD_ATOMIC	128
#define SWR_RATE_MBPS		125	/* rates are in bytes a millisecond */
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
	bool xrc;		/* this and @type are for good */
	u8 mtu_shift;
	u8 timeout;
	u8 retry_cnt;
	u8 rnr_retry;
	u8 min_rnr_timer;
	u8 max_rd_atomic;
	u8 max_dest_rd_atomic;
	bool shared_rq;
	bool notify_drained;
	bool fence_all;		/* payloads are read only on arrival, so nothing may overtake */
	bool strict;		/* forgive nothing that an adapter need not */
};

/* A connection has two streams of packets each way. Order matters only within one. */
enum swr_side {
	SWR_REQUESTS,
	SWR_RESPONSES,
	SWR_NR_SIDES
};

/* What a device's QPs to one peer share as they start. It begins as zeros. See start.c. */
struct swr_start {
	u64 booked_until;
	u64 rtt_at;
	u32 rtt;
};

/* Opaque. Its owner provides swr_conn_size() zeroed bytes, aligned for a u64. */
struct swr_conn;

/* One turn of work. Times are in ns. */
struct swr_turn {
	u64 now;
	u32 requests;		/* packets that each side may still send */
	u32 replies;

	/* Set by swr_conn_run(). */
	enum swr_state state;
	bool paced;		/* @deadline may be for pacing, so the timer must be exact */
	bool timers_started;	/* the ACK timer now waits for all requests sent so far */
	u64 deadline;		/* of the next turn if nothing else happens, or SWR_NEVER */
};

/*
 * The middle packets that would come next in the message that is arriving. The
 * host may check and place any number of them by itself, in order, and then
 * report them all with swr_conn_received_middles().
 */
struct swr_middles {
	struct swr_span to;
	u32 psn;
	u32 packets;
	u32 srqn;		/* if they have an XRCETH */
	u8 opcode;
	u8 mtu_shift;
	bool copy_before_verify;	/* allowed, as @to is not yet the application's */
};

/* What users may see of a connection. */
struct swr_conn_info {
	u32 send_psn;		/* the first that has not been used */
	u32 unacked_psn;
	u32 recv_psn;
	u32 rtt_ns;
	u32 window;		/* in packets; 0 unless RC */
	u32 rate;		/* 0 if not paced */
	u32 target_rate;
	u32 alpha;
	bool draining;
};

size_t swr_conn_size(void);
size_t swr_conn_rings_size(enum swr_qp_type type);
void swr_conn_init(struct swr_conn *conn, const struct swr_attr *attr,
		   const struct swr_settings *settings, void *rings);
void swr_conn_reset(struct swr_conn *conn);

struct swr_attr *swr_conn_attr(struct swr_conn *conn);
u8 swr_conn_service(const struct swr_conn *conn);
enum swr_state swr_conn_state(const struct swr_conn *conn);
u32 swr_conn_messages_received(const struct swr_conn *conn);
bool swr_conn_awaits(const struct swr_conn *conn, u32 psn);
void swr_conn_query(const struct swr_conn *conn, struct swr_conn_info *info);
void swr_conn_set_send_psn(struct swr_conn *conn, u32 psn);
void swr_conn_set_recv_psn(struct swr_conn *conn, u32 psn);
void swr_conn_set_state(struct swr_conn *conn, enum swr_state state);
void swr_conn_fail(struct swr_conn *conn, enum swr_state state);

void swr_conn_receive(struct swr_conn *conn, struct swr_turn *turn, const struct swr_pkt *pkt);
bool swr_conn_expect_middles(struct swr_conn *conn, u8 opcode, struct swr_middles *middles);
bool swr_conn_received_middles(struct swr_conn *conn, struct swr_turn *turn,
			       const struct swr_middles *middles, u32 packets, bool ack_req);
void swr_conn_pages_arrived(struct swr_conn *conn);
bool swr_conn_run(struct swr_conn *conn, struct swr_turn *turn);

#endif

/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the files that decide the window share: rtt.c measures, congestion.c
 * ends each round in a decision, and loss.c judges what a loss means.
 * Documentation/congestion.md gives the reasons for their rules.
 */
#ifndef SWR_TRANSPORT_CONGESTION_H
#define SWR_TRANSPORT_CONGESTION_H

#include "transport/parts.h"

/* Queues may stretch a round trip to this, and a longer one by a quarter, up to this. */
#define SWR_TARGET_NS	10000000U

/* 8.6 s. All hosts whose clocks are right begin an epoch together. */
#define SWR_EPOCH_NS	BIT_ULL(33)

static inline u64 swr_scale(u64 window, u32 by, u32 over)
{
	return mul_u64_u32_div(window, by, over);
}

static inline u64 swr_root(u64 window)
{
	return (u64)int_sqrt64(window) << (SWR_PACKET_SHIFT / 2);
}

static inline bool swr_is_narrow(const struct swr_conn *conn)
{
	return conn->window.exact <= SWR_PACED_WINDOW;
}

/* congestion.c */
void swr_congestion_begin(struct swr_conn *conn, u64 now, u32 rtt);
void swr_congestion_decide(struct swr_conn *conn, u64 now, u32 rtt);
void swr_congestion_shrink(struct swr_conn *conn, u64 by);

/* loss.c */
void swr_loss_begin(struct swr_conn *conn, u64 now, u32 rtt);
void swr_loss_round(struct swr_conn *conn, u64 now, u32 rtt);
void swr_loss_epoch(struct swr_conn *conn);
void swr_loss_undo(struct swr_conn *conn);
void swr_loss_confirm(struct swr_conn *conn);
bool swr_loss_is_crowded(const struct swr_conn *conn, u64 now);
bool swr_loss_is_packed(const struct swr_conn *conn, u64 now);
u64 swr_loss_tcp_step(const struct swr_conn *conn);
u64 swr_loss_step(const struct swr_conn *conn, u64 now, u32 rtt);

/* Whether a full buffer has dropped a packet lately, beyond doubt. */
static inline bool swr_loss_is_proven(const struct swr_conn *conn, u64 now)
{
	return conn->congestion.loss.proof >= 2 && now < conn->congestion.loss.overflow_until;
}

#endif

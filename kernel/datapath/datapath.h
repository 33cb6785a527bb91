/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* How the files of the data path, and the turns that run them, call each other. */
#ifndef SWR_DATAPATH_DATAPATH_H
#define SWR_DATAPATH_DATAPATH_H

#include "datapath/qp.h"
#include "mem/simd.h"
#include "net/rx.h"
#include "transport/host.h"

struct swr_cpu {
	bool in_turn;
	const struct swr_rx *rx;	/* while a batch is being received */
	struct swr_qp *peer;		/* on this host, with descriptors from this turn */
	struct swr_simd simd;
	struct swr_tx tx;
};

DECLARE_PER_CPU(struct swr_cpu, swr_cpus);

static inline struct swr_crc swr_icrc_begin(const struct swr_icrc_prefix *prefix)
{
	return (struct swr_crc){ 0, prefix->length, swr_icrc_prefix_start(prefix) };
}

static __always_inline struct swr_icrc_series swr_icrc_series(enum swr_isa isa,
							      const struct swr_icrc_prefix *prefix,
							      bool xrc)
{
	struct swr_crc crc = swr_icrc_begin(prefix);

	return swr_icrc_series_at(prefix, swr_crc_value(isa, &crc), xrc);
}

static inline void swr_qp_count_sent(struct swr_qp *qp, u32 bytes)
{
	qp->stats.tx_bytes += bytes;
	swr_port_count(qp->flow.port, SWR_CNT_TX_BYTES, bytes);
}

static inline void swr_qp_count_received(struct swr_qp *qp, u32 bytes)
{
	qp->stats.rx_bytes += bytes;
	swr_port_count(qp->flow.port, SWR_CNT_RX_BYTES, bytes);
}

/* batching.c */
u32 swr_batching_doubt(struct swr_qp *qp, const struct swr_burst *burst);
void swr_batching_watch(struct swr_qp *qp, const struct swr_tx *tx);
void swr_batching_resent(struct swr_qp *qp, const struct swr_burst *burst, u32 packets);

static inline bool swr_batching_is_proven(const struct swr_qp *qp)
{
	return READ_ONCE(qp->peer->batches.proven) && !qp->batching.own.strikes;
}

/* How many packets a batch may have that starts within @burst. */
static inline u32 swr_batching_limit(struct swr_qp *qp, const struct swr_burst *burst)
{
	if (qp->flow.route.gso != SWR_GSO_AUTO)
		return qp->flow.route.gso == SWR_GSO_ALWAYS ? SWR_MAX_BATCH_PACKETS : 1;
	if (likely(!burst->repeats && swr_batching_is_proven(qp)))
		return SWR_MAX_BATCH_PACKETS;
	return swr_batching_doubt(qp, burst);
}

/* inject.c */
void swr_inject_packet(struct swr_qp *qp, struct swr_tx *tx);

/* The stack below may want the vector registers itself. */
static inline void swr_transmit_flush(struct swr_qp *qp)
{
	struct swr_cpu *cpu = this_cpu_ptr(&swr_cpus);

	swr_simd_end(&cpu->simd);
	if (!cpu->tx.batch.segment)
		return;
	if (unlikely(qp->watch & SWR_WATCH_PACKETS))
		swr_inject_packet(qp, &cpu->tx);
	if (cpu->tx.batch.count > 1 && qp->flow.route.gso == SWR_GSO_AUTO)
		swr_batching_watch(qp, &cpu->tx);
	swr_tx_flush(&cpu->tx, &qp->flow, qp->turn.now);
}

/* queues.c */
bool swr_queues_advertise(struct swr_qp *qp);
void swr_queues_notify(struct swr_qp *qp);
void swr_queues_close(struct swr_qp *qp);
void swr_queues_reset(struct swr_qp *qp);

/* loopback.c */
struct swr_qp *swr_loopback_peer(struct swr_qp *qp);
u32 swr_loopback_send(struct swr_qp *qp, struct swr_qp *peer, struct swr_burst *burst);
void swr_loopback_invalidate(struct swr_qp *qp);
void swr_loopback_receive(struct swr_qp *qp);

/* receive.c */
void swr_receive_batch(struct swr_rx *rx);

/* twins.c */
struct swr_engine *swr_twin_engine(const struct swr_address *address, u32 qpn);
void swr_twins_receive(struct swr_rx *rx);

/* The device that a packet to @address and @qpn is for. Under RCU. */
static inline struct swr_engine *swr_engine_at(const struct swr_address *address, u32 qpn)
{
	if (unlikely(READ_ONCE(address->has_twin)))
		return swr_twin_engine(address, qpn);
	return swr_port_engine(address->port);
}

/* ooo.c */
void swr_ooo_purge(struct swr_qp *qp);

#endif

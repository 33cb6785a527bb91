// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The counters of "rdma statistic". Their names are ABI, and mlx5's where they mean the same. */
#include <net/netlink.h>
#include <rdma/restrack.h>
#include <uapi/rdma/rdma_netlink.h>

#include "verbs/objects.h"

static const struct rdma_stat_desc counter_names[SWR_NR_NAMED_COUNTERS] = {
	[SWR_CNT_TX_PACKETS].name		= "tx_packets",
	[SWR_CNT_TX_BATCHES].name		= "tx_batches",
	[SWR_CNT_TX_NO_ROUTE].name		= "tx_no_route",
	[SWR_CNT_TX_MTU_EXCEEDED].name		= "tx_mtu_exceeded",
	[SWR_CNT_TX_BACKPRESSURE].name		= "tx_backpressure",
	[SWR_CNT_TX_DROPPED].name		= "tx_dropped",
	[SWR_CNT_RX_PACKETS].name		= "rx_packets",
	[SWR_CNT_RX_BATCHES].name		= "rx_batches",
	[SWR_CNT_RX_MALFORMED].name		= "rx_malformed",
	[SWR_CNT_RX_ICRC].name			= "rx_icrc_errors",
	[SWR_CNT_RX_UNKNOWN_QP].name		= "rx_unknown_qp",
	[SWR_CNT_RX_BAD_SOURCE].name		= "rx_bad_source",
	[SWR_CNT_RX_BAD_NETDEV].name		= "rx_bad_netdev",
	[SWR_CNT_RX_BAD_PKEY].name		= "rx_bad_pkey",
	[SWR_CNT_RX_BAD_QKEY].name		= "rx_bad_qkey",
	[SWR_CNT_RX_BAD_STATE].name		= "rx_bad_state",
	[SWR_CNT_RX_BAD_TRANSPORT].name		= "rx_bad_transport",
	[SWR_CNT_RX_NO_MEMORY].name		= "rx_no_memory",
	[SWR_CNT_RX_UC_REFUSED].name		= "rx_uc_refused",
	[SWR_CNT_CNP_IGNORED].name		= "rp_cnp_ignored",
	[SWR_CNT_OUT_OF_BUFFER].name		= "out_of_buffer",
	[SWR_CNT_OUT_OF_SEQUENCE].name		= "out_of_sequence",
	[SWR_CNT_DUPLICATE_REQUEST].name	= "duplicate_request",
	[SWR_CNT_STALE_RESPONSE].name		= "stale_response",
	[SWR_CNT_SEQ_NAK].name			= "packet_seq_err",
	[SWR_CNT_IMPLIED_NAK].name		= "implied_nak_seq_err",
	[SWR_CNT_RNR_NAK].name			= "rnr_nak_retry_err",
	[SWR_CNT_ACK_TIMEOUT].name		= "local_ack_timeout_err",
	[SWR_CNT_TX_BYTES].name			= "tx_bytes",
	[SWR_CNT_RX_BYTES].name			= "rx_bytes",
	[SWR_CNT_RESENT_PACKETS].name		= "resent_packets",
	[SWR_CNT_PROBES].name			= "probes",
	[SWR_CNT_RX_HOLD_FULL].name		= "rx_hold_full",
	[SWR_CNT_ECN_MARKED].name		= "np_ecn_marked_roce_packets",
	[SWR_CNT_CNP_SENT].name			= "np_cnp_sent",
	[SWR_CNT_CNP_HANDLED].name		= "rp_cnp_handled",
	[SWR_CNT_PATH_CHANGES].name		= "path_changes",
	[SWR_CNT_BATCH_FALLBACKS].name		= "batch_fallbacks",
	[SWR_CNT_QP_FAILURES].name		= "qp_failures",
	[SWR_CNT_ERROR_COMPLETIONS].name	= "error_completions",
	[SWR_CNT_REFUSED_VERBS].name		= "refused_verbs",
	[SWR_CNT_INJECTED_FAULTS].name		= "injected_faults",
	[SWR_CNT_PAGE_FAULTS].name		= "page_faults",
};

static struct rdma_hw_stats *alloc_hw_port_stats(struct ib_device *ibdev, u32 port_num)
{
	/* Summing is cheap, so the core need not cache it. */
	return rdma_alloc_hw_stats_struct(counter_names, SWR_NR_NAMED_COUNTERS, 0);
}

static int get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port_num,
			int index)
{
	int i;

	for (i = 0; i < SWR_NR_NAMED_COUNTERS; i++)
		stats->value[i] = swr_port_read_counter(&swr_engine(ibdev)->port, i);
	return SWR_NR_NAMED_COUNTERS;
}

/* For "rdma resource show qp -dd". */
static int fill_res_qp_entry(struct sk_buff *msg, struct ib_qp *ibqp)
{
	struct nlattr *table = nla_nest_start_noflag(msg, RDMA_NLDEV_ATTR_DRIVER);
	struct swr_qp *qp = swr_ib_qp(ibqp)->qp;
	struct swr_qp_stats stats;
	struct swr_conn_info info;

	if (!table)
		return -EMSGSIZE;

	spin_lock_bh(&qp->lock);
	stats = qp->stats;
	swr_conn_query(swr_qp_conn(qp), &info);
	spin_unlock_bh(&qp->lock);

	if (rdma_nl_put_driver_u32(msg, "rtt_us", DIV_ROUND_UP(info.rtt_ns, NSEC_PER_USEC)) ||
	    rdma_nl_put_driver_u32(msg, "window", info.window) ||
	    rdma_nl_put_driver_u32(msg, "rate_mbps", info.rate / SWR_RATE_MBPS) ||
	    rdma_nl_put_driver_u64(msg, "resends", stats.resends) ||
	    rdma_nl_put_driver_u64(msg, "cnps", stats.cnps) ||
	    rdma_nl_put_driver_u64(msg, "tx_bytes", stats.tx_bytes) ||
	    rdma_nl_put_driver_u64(msg, "rx_bytes", stats.rx_bytes)) {
		nla_nest_cancel(msg, table);
		return -EMSGSIZE;
	}
	nla_nest_end(msg, table);
	return 0;
}

const struct ib_device_ops swr_counter_ops = {
	.fill_res_qp_entry = fill_res_qp_entry,
	.alloc_hw_port_stats = alloc_hw_port_stats,
	.get_hw_stats = get_hw_stats,
};

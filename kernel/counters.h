/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a device counts. The names are ABI: they appear in "rdma statistic". */
#ifndef SWR_COUNTERS_H
#define SWR_COUNTERS_H

#define SWR_COUNTER_LIST(X)						\
	X(TX_PACKETS,		"tx_packets")				\
	X(TX_BATCHES,		"tx_batches")				\
	X(TX_NO_ROUTE,		"tx_no_route")				\
	X(TX_MTU_EXCEEDED,	"tx_mtu_exceeded")			\
	X(TX_BACKPRESSURE,	"tx_backpressure")			\
	X(TX_DROPPED,		"tx_dropped")				\
	X(RX_PACKETS,		"rx_packets")				\
	X(RX_BATCHES,		"rx_batches")				\
	X(RX_MALFORMED,		"rx_malformed")				\
	X(RX_ICRC,		"rx_icrc_errors")			\
	X(RX_UNKNOWN_QP,	"rx_unknown_qp")			\
	X(RX_BAD_SOURCE,	"rx_bad_source")			\
	X(RX_BAD_PKEY,		"rx_bad_pkey")				\
	X(RX_BAD_QKEY,		"rx_bad_qkey")				\
	X(RX_BAD_STATE,		"rx_bad_state")				\
	X(RX_BAD_TRANSPORT,	"rx_bad_transport")			\
	X(RX_NO_MEMORY,		"rx_no_memory")				\
	X(RX_UC_REFUSED,	"rx_uc_refused")			\
	X(RX_CNP,		"rp_cnp_ignored")			\
	X(OUT_OF_BUFFER,	"out_of_buffer")			\
	X(OUT_OF_SEQUENCE,	"out_of_sequence")			\
	X(DUPLICATE_REQUEST,	"duplicate_request")			\
	X(STALE_RESPONSE,	"stale_response")			\
	X(SEQ_NAK,		"packet_seq_err")			\
	X(IMPLIED_NAK,		"implied_nak_seq_err")			\
	X(RNR_NAK,		"rnr_nak_retry_err")			\
	X(ACK_TIMEOUT,		"local_ack_timeout_err")

#define SWR_COUNTER_ID(id, name) SWR_CNT_##id,

enum swr_counter {
	SWR_COUNTER_LIST(SWR_COUNTER_ID)
	SWR_NR_COUNTERS
};

#endif

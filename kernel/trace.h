/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Tracepoints. trace.c defines them, and the functions that they call. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM swroce

#if !defined(SWR_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define SWR_TRACE_H

#include <linux/tracepoint.h>

#include "admin/incidents.h"
#include "transport/burst.h"
#include "transport/conn.h"

DECLARE_EVENT_CLASS(swroce_burst,
	TP_PROTO(struct swr_conn *conn, const struct swr_burst *burst, u32 packets),
	TP_ARGS(conn, burst, packets),
	TP_STRUCT__entry(
		__field(u32, dev)
		__field(u32, qpn)
		__field(u32, opcode)
		__field(u32, psn)
		__field(u32, packets)
		__field(u32, bytes)
	),
	TP_fast_assign(
		__entry->dev = device_of(conn);
		__entry->qpn = swr_conn_attr(conn)->qpn;
		__entry->opcode = first_opcode(burst);
		__entry->psn = (burst->psn + burst->first) & SWR_PSN_MASK;
		__entry->packets = packets;
		__entry->bytes = swr_burst_head_bytes(burst, packets);
	),
	TP_printk("dev=%u qpn=%u opcode=0x%02x psn=%u packets=%u bytes=%u", __entry->dev,
		  __entry->qpn, __entry->opcode, __entry->psn, __entry->packets, __entry->bytes)
);

DEFINE_EVENT_CONDITION(swroce_burst, swroce_send,
	TP_PROTO(struct swr_conn *conn, const struct swr_burst *burst, u32 packets),
	TP_ARGS(conn, burst, packets),
	TP_CONDITION(packets)
);

DEFINE_EVENT(swroce_burst, swroce_resend,
	TP_PROTO(struct swr_conn *conn, const struct swr_burst *burst, u32 packets),
	TP_ARGS(conn, burst, packets)
);

TRACE_EVENT(swroce_receive,
	TP_PROTO(struct swr_conn *conn, u8 opcode, u32 psn, u32 packets, u32 bytes),
	TP_ARGS(conn, opcode, psn, packets, bytes),
	TP_STRUCT__entry(
		__field(u32, dev)
		__field(u32, qpn)
		__field(u32, opcode)
		__field(u32, psn)
		__field(u32, packets)
		__field(u32, bytes)
	),
	TP_fast_assign(
		__entry->dev = device_of(conn);
		__entry->qpn = swr_conn_attr(conn)->qpn;
		__entry->opcode = opcode;
		__entry->psn = psn & SWR_PSN_MASK;
		__entry->packets = packets;
		__entry->bytes = bytes;
	),
	TP_printk("dev=%u qpn=%u opcode=0x%02x psn=%u packets=%u bytes=%u", __entry->dev,
		  __entry->qpn, __entry->opcode, __entry->psn, __entry->packets, __entry->bytes)
);

TRACE_EVENT(swroce_nak,
	TP_PROTO(struct swr_conn *conn, u8 syndrome),
	TP_ARGS(conn, syndrome),
	TP_STRUCT__entry(
		__field(u32, dev)
		__field(u32, qpn)
		__field(u32, syndrome)
		__field(u32, psn)
	),
	TP_fast_assign(
		__entry->dev = device_of(conn);
		__entry->qpn = swr_conn_attr(conn)->qpn;
		__entry->syndrome = syndrome;
		__entry->psn = info_of(conn).unacked_psn;
	),
	TP_printk("dev=%u qpn=%u syndrome=0x%02x psn=%u", __entry->dev, __entry->qpn,
		  __entry->syndrome, __entry->psn)
);

#define swr_show_denial(outcome) \
	__print_symbolic(outcome, { 3, "key" }, { 4, "pd" }, { 5, "qp" }, { 6, "rights" }, \
			 { 7, "range" }, { 8, "unmapped" })

TRACE_EVENT(swroce_denied,
	TP_PROTO(struct swr_conn *conn, enum swr_outcome outcome),
	TP_ARGS(conn, outcome),
	TP_STRUCT__entry(
		__field(u32, dev)
		__field(u32, qpn)
		__field(u32, reason)
	),
	TP_fast_assign(
		__entry->dev = device_of(conn);
		__entry->qpn = swr_conn_attr(conn)->qpn;
		__entry->reason = outcome;
	),
	TP_printk("dev=%u qpn=%u reason=%s", __entry->dev, __entry->qpn,
		  swr_show_denial(__entry->reason))
);

TRACE_EVENT(swroce_incident,
	TP_PROTO(u32 dev, const struct swr_incident *incident),
	TP_ARGS(dev, incident),
	TP_STRUCT__entry(
		__field(u32, dev)
		__field(u32, qpn)
		__field(u32, reason)
		__field(u32, status)
		__field(u32, error)
		__field(bool, fatal)
	),
	TP_fast_assign(
		__entry->dev = dev;
		__entry->qpn = incident->qpn;
		__entry->reason = incident->cause.reason;
		__entry->status = incident->status;
		__entry->error = incident->error;
		__entry->fatal = incident->fatal;
	),
	TP_printk("dev=%u qpn=%u reason=%u status=%u errno=%u fatal=%d", __entry->dev, __entry->qpn,
		  __entry->reason, __entry->status, __entry->error, __entry->fatal)
);

#define swr_show_state(state) \
	__print_symbolic(state, { 0, "RESET" }, { 1, "INIT" }, { 2, "RTR" }, { 3, "RTS" }, \
			 { 4, "SQD" }, { 5, "SQE" }, { 6, "ERR" })

TRACE_EVENT(swroce_state,
	TP_PROTO(struct swr_conn *conn, enum swr_state to),
	TP_ARGS(conn, to),
	TP_STRUCT__entry(
		__field(u32, dev)
		__field(u32, qpn)
		__field(u32, from)
		__field(u32, to)
	),
	TP_fast_assign(
		__entry->dev = device_of(conn);
		__entry->qpn = swr_conn_attr(conn)->qpn;
		__entry->from = swr_conn_state(conn);
		__entry->to = to;
	),
	TP_printk("dev=%u qpn=%u from=%s to=%s", __entry->dev, __entry->qpn,
		  swr_show_state(__entry->from), swr_show_state(__entry->to))
);

TRACE_EVENT(swroce_rate,
	TP_PROTO(struct swr_conn *conn),
	TP_ARGS(conn),
	TP_STRUCT__entry(
		__field(u32, dev)
		__field(u32, qpn)
		__field(u32, mbps)
		__field(u32, target)
		__field(u32, alpha)
	),
	TP_fast_assign(
		__entry->dev = device_of(conn);
		__entry->qpn = swr_conn_attr(conn)->qpn;
		__entry->mbps = info_of(conn).rate / SWR_RATE_MBPS;
		__entry->target = info_of(conn).target_rate / SWR_RATE_MBPS;
		__entry->alpha = info_of(conn).alpha;
	),
	TP_printk("dev=%u qpn=%u mbps=%u target=%u alpha=%u", __entry->dev, __entry->qpn,
		  __entry->mbps, __entry->target, __entry->alpha)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>

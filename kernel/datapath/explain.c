// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "datapath/explain.h"

static struct swr_incident incident_of(struct swr_qp *qp, enum swroce_subject subject,
				       const struct swr_cause *cause)
{
	struct swr_incident incident = {
		.cause = *cause,
		.owner = qp->owner,
		.subject = subject,
		.qpn = qp->entry.id,
	};

	if (qp->type != SWR_QP_UD && swr_conn_state(swr_qp_conn(qp)) >= SWR_STATE_RTR) {
		incident.peer = qp->flow.route.av.dst;
		incident.peer_qpn = swr_conn_attr(swr_qp_conn(qp))->dest_qpn;
	}
	return incident;
}

/*
 * A QP can fail only so often. Anything else can repeat with every packet, and so
 * is recorded once for each reason, and not at all for the packets that come
 * after a failure.
 */
static bool is_news(struct swr_qp *qp, enum swroce_reason reason, bool fatal)
{
	if (fatal) {
		set_bit(SWROCE_REASON_QP_NOT_READY, qp->reported);
		return true;
	}
	return !test_bit(reason, qp->reported) && !test_and_set_bit(reason, qp->reported);
}

void swr_host_blame(struct swr_conn *conn, enum swroce_reason reason, u32 value, u32 limit)
{
	swr_conn_qp(conn)->cause = (struct swr_cause){
		.reason = reason,
		.value = value,
		.limit = limit,
	};
}

enum swroce_reason swr_report_request(struct swr_qp *qp, const struct swr_wqe *wqe,
				      const struct swr_cause *cause)
{
	struct swr_incident incident;

	if (!is_news(qp, cause->reason, wqe->status && qp->type == SWR_QP_RC) && !wqe->status)
		return cause->reason;

	incident = incident_of(qp, SWROCE_SUBJECT_REQUEST, cause);
	incident.wr_id = wqe->wr.wr_id;
	incident.opcode = wqe->wr.opcode;
	incident.bytes = wqe->length;
	incident.status = wqe->status;
	incident.fatal = wqe->status;
	swr_explain_further(qp, &incident);
	swr_incident_add(qp->engine, &incident);
	return incident.cause.reason;
}

enum swroce_reason swr_host_report_request(struct swr_conn *conn, const struct swr_wqe *wqe)
{
	struct swr_qp *qp = swr_conn_qp(conn);

	return swr_report_request(qp, wqe, &qp->cause);
}

void swr_host_report_packet(struct swr_conn *conn, u8 opcode, u32 psn, bool fatal)
{
	struct swr_qp *qp = swr_conn_qp(conn);
	u8 status = qp->failed_recv_status;
	struct swr_incident incident;
	const struct swr_rx *rx;

	qp->failed_recv_status = 0;
	if (!is_news(qp, qp->cause.reason, fatal))
		return;

	incident = incident_of(qp, SWROCE_SUBJECT_PACKET, &qp->cause);
	incident.opcode = opcode;
	incident.psn = psn & SWR_PSN_MASK;
	incident.wr_id = qp->failed_recv;
	incident.status = status;
	incident.fatal = fatal;
	/* A datagram is of the batch that is being received, unless it has been parked. */
	rx = __this_cpu_read(swr_cpus.rx);
	if (qp->type == SWR_QP_UD && (opcode & SWR_SERVICE_MASK) == SWR_SERVICE_UD && rx)
		incident.peer = rx->from;
	swr_incident_add(qp->engine, &incident);
}

static void report_qp(struct swr_qp *qp, const struct swr_cause *cause, bool fatal)
{
	struct swr_incident incident;

	if (!is_news(qp, cause->reason, fatal))
		return;
	incident = incident_of(qp, SWROCE_SUBJECT_QP, cause);
	incident.fatal = fatal;
	swr_incident_add(qp->engine, &incident);
}

void swr_report_qp(struct swr_qp *qp, const struct swr_cause *cause)
{
	report_qp(qp, cause, false);
}

/* The QP fails with @event once the transport has done with this turn. */
void swr_qp_doom(struct swr_qp *qp, enum swr_event event, const struct swr_cause *cause)
{
	if (qp->doom)
		return;
	report_qp(qp, cause, swr_conn_state(swr_qp_conn(qp)) != SWR_STATE_ERR);
	qp->doom = event + 1;
}

static void report_from(struct swr_engine *engine, struct swr_incident *incident,
			const struct swr_pkt *pkt, const struct in6_addr *from)
{
	incident->opcode = pkt->opcode;
	incident->psn = pkt->psn & SWR_PSN_MASK;
	incident->peer = *from;
	incident->peer_qpn = 0;
	swr_incident_add(engine, incident);
}

void swr_report_wrong_source(struct swr_qp *qp, const struct swr_pkt *pkt,
			     const struct in6_addr *from)
{
	struct swr_cause cause = SWR_CAUSE(WRONG_SOURCE, .expected_peer = qp->flow.route.av.dst);
	struct swr_incident incident = incident_of(qp, SWROCE_SUBJECT_PACKET, &cause);

	if (is_news(qp, cause.reason, false))
		report_from(qp->engine, &incident, pkt, from);
}

/* A packet for no QP. Anyone can send them, and late responses are part of any disconnect. */
void swr_report_stray(struct swr_engine *engine, const struct swr_pkt *pkt,
		      const struct in6_addr *from)
{
	struct swr_incident incident;

	if (pkt->op.kind >= SWR_KIND_READ_RESP || READ_ONCE(engine->last_stray) == pkt->qpn ||
	    !__ratelimit(&engine->strays))
		return;

	WRITE_ONCE(engine->last_stray, pkt->qpn);
	incident = (struct swr_incident){
		.cause = swr_no_such_qp(engine, pkt->qpn),
		.owner = SWR_NOBODY,
		.subject = SWROCE_SUBJECT_PACKET,
	};
	report_from(engine, &incident, pkt, from);
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What this host knows beyond the wire. Silence may have its cause in our own
 * port or route. And where the peer is in this namespace and has the same user,
 * we can say what a NAK cannot.
 */
#include <net/l3mdev.h>

#include "datapath/explain.h"

/* The device that has the address of a connected QP's peer, if it is in this namespace. */
struct swr_engine *swr_engine_of_peer(struct swr_qp *qp)
{
	const struct swr_av *av = &qp->flow.route.av;
	const struct swr_address *from, *to;

	from = swr_address_find(av->netns, av->ifindex, &av->src, av->v1);
	to = from ? swr_address_find_local(av->netns, l3mdev_master_ifindex_rcu(from->netdev),
					   &av->dst, av->v1) : NULL;
	return to ? swr_engine_at(to, swr_conn_attr(swr_qp_conn(qp))->dest_qpn) : NULL;
}

/* The bytes from the IP header on of the request's longest packet, but for extension headers. */
static u32 longest_packet(struct swr_qp *qp, const struct swr_incident *incident)
{
	u32 mtu = 1U << swr_conn_attr(swr_qp_conn(qp))->mtu_shift;

	return qp->flow.route.header_len + SWR_BTH_LEN + min(incident->bytes, mtu) + SWR_ICRC_LEN;
}

static bool has_dropped_lately(struct swr_qp *qp)
{
	u64 timeout = 4096ULL << swr_conn_attr(swr_qp_conn(qp))->timeout;

	return qp->flow.dropped_at &&
	       time_before(jiffies, qp->flow.dropped_at + HZ + nsecs_to_jiffies(timeout));
}

/* The wire falls silent with the carrier, up to a second before the port hears of it. */
static bool lacks_link(const struct swr_port *port)
{
	return test_bit(SWR_OUTAGE_LINK, &port->outages) || !swr_port_has_link(port);
}

static bool blame_our_side(struct swr_qp *qp, struct swr_incident *incident)
{
	struct swr_route *route = &qp->flow.route;
	const struct swr_port *port = qp->flow.port;
	struct swr_cause *cause = &incident->cause;
	u32 link_mtu = 0;

	swr_route_refresh(route);
	if (route->netdev)
		link_mtu = route->dst ? dst_mtu(route->dst) : READ_ONCE(route->netdev->mtu);

	if (READ_ONCE(port->down))
		*cause = swr_injected(READ_ONCE(port->down));
	else if (qp->flow.dropped_by && has_dropped_lately(qp))
		*cause = swr_injected(qp->flow.dropped_by);
	else if (lacks_link(port))
		*cause = SWR_CAUSE(PORT_DOWN);
	else if (!route->netdev)
		*cause = SWR_CAUSE(NO_ROUTE);
	else if (longest_packet(qp, incident) > link_mtu)
		*cause = SWR_CAUSE(MTU_ABOVE_LINK, .limit = link_mtu,
				   .value = 1U << swr_conn_attr(swr_qp_conn(qp))->mtu_shift);
	else if (has_dropped_lately(qp))
		*cause = SWR_CAUSE(DROPPED_BY_HOST);
	else if (!swr_route_has_neighbour(route))
		*cause = SWR_CAUSE(NO_NEIGHBOUR);
	else
		return false;
	return true;
}

static bool blame_peer_qp(struct swr_qp *qp, struct swr_qp *peer, struct swr_cause *cause)
{
	enum swr_state state = swr_conn_state(swr_qp_conn(peer));
	const struct swr_av *ours = &qp->flow.route.av;
	/* As for swr_dest_qpn_of(). */
	struct swr_av theirs = data_race(peer->flow.route.av);
	u8 service = swr_conn_service(swr_qp_conn(peer));
	u32 dest_qpn = swr_dest_qpn_of(peer);

	if (service != swr_conn_service(swr_qp_conn(qp)))
		*cause = SWR_CAUSE(WRONG_TRANSPORT, .value = swr_conn_service(swr_qp_conn(qp)),
				   .limit = service);
	else if (state < SWR_STATE_RTR || state == SWR_STATE_ERR)
		*cause = SWR_CAUSE(QP_NOT_READY, .value = state);
	else if (!ipv6_addr_equal(&theirs.dst, &ours->src) ||
		 !ipv6_addr_equal(&theirs.src, &ours->dst) || theirs.v1 != ours->v1)
		*cause = SWR_CAUSE(WRONG_SOURCE, .expected_peer = theirs.dst);
	else if (dest_qpn != qp->entry.id)
		*cause = SWR_CAUSE(CONNECTED_ELSEWHERE, .value = dest_qpn);
	else
		return false;
	return true;
}

static bool blame_peer(struct swr_qp *qp, struct swr_engine *engine, struct swr_incident *incident)
{
	struct swr_qp *peer = swr_qp_find_in(engine, incident->peer_qpn, qp->flow.route.av.netns);

	if (READ_ONCE(engine->port.down))
		incident->cause = swr_injected(READ_ONCE(engine->port.down));
	else if (lacks_link(&engine->port))
		incident->cause = SWR_CAUSE(PORT_DOWN);
	else if (!peer)
		incident->cause = swr_no_such_qp(engine, incident->peer_qpn);
	else
		return swr_same_user(&peer->owner, &qp->owner) &&
		       blame_peer_qp(qp, peer, &incident->cause);
	return true;
}

/* Gives the incident of a request a better cause than the transport's, if there is one. */
void swr_explain_further(struct swr_qp *qp, struct swr_incident *incident)
{
	struct swr_engine *engine;

	switch (incident->cause.reason) {
	case SWROCE_REASON_PACKET_LOST:
	case SWROCE_REASON_NO_ANSWER:
		if (blame_our_side(qp, incident))
			return;
		engine = swr_engine_of_peer(qp);
		incident->at_peer = engine && blame_peer(qp, engine, incident);
		return;
	case SWROCE_REASON_PEER_DENIED_ACCESS:
	case SWROCE_REASON_PEER_FOUND_INVALID:
	case SWROCE_REASON_PEER_FAILED:
		engine = swr_engine_of_peer(qp);
		incident->at_peer = engine &&
				    swr_incident_recall(engine, incident->peer_qpn, incident);
		return;
	}
}

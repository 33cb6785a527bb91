// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What congestion control asks of the host about the way to a QP's peer. */
#include <linux/random.h>

#include "datapath/datapath.h"

bool swr_host_is_local(struct swr_conn *conn)
{
	struct swr_route *route = &swr_conn_qp(conn)->flow.route;

	swr_route_refresh(route);
	return route->local_ifindex;
}

struct swr_start *swr_host_lock_start(struct swr_conn *conn)
	__acquires(&swr_conn_qp(conn)->peer->lock)
{
	struct swr_peer *peer = swr_conn_qp(conn)->peer;

	spin_lock(&peer->lock);
	return &peer->start;
}

void swr_host_unlock_start(struct swr_conn *conn)
	__releases(&swr_conn_qp(conn)->peer->lock)
{
	spin_unlock(&swr_conn_qp(conn)->peer->lock);
}

/* The ICRC covers the source port, so packets that are already made must leave first. */
void swr_host_change_path(struct swr_conn *conn)
{
	struct swr_qp *qp = swr_conn_qp(conn);
	struct swr_route *route = &qp->flow.route;

	swr_transmit_flush(qp);
	if (qp->flow.requeued.page || route->av.v1 || route->local_ifindex)
		return;

	swr_route_reroll(route, get_random_u32());
	swr_route_refresh(route);
	swr_host_count(conn, SWR_CNT_PATH_CHANGES, 1);
}

u64 swr_host_wall_time(struct swr_conn *conn, u64 now)
{
	return ktime_get_real_ns();
}

u32 swr_host_random(struct swr_conn *conn)
{
	return get_random_u32();
}

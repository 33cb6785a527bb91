// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Packets that come early. The host keeps them for us, so that one that is late
 * costs nothing and one that is lost costs only itself.
 *
 * A gap counts as a loss at once, until the path shows that it reorders: the
 * missing packet then comes twice, and the next gap gets twice the time.
 */
#include "transport/parts.h"

#define MIN_REO_WND_NS		32000U
#define MAX_REO_WND_NS		8000000U

/* More than all queued PSNs can span, and less than half of all. */
#define REACH			(4 * SWR_MAX_WINDOW)

static struct swr_gap *gap_of(struct swr_conn *conn, enum swr_side side)
{
	return side == SWR_REQUESTS ? &conn->rsp.gap : &conn->req.gap;
}

bool swr_gap_queue(struct swr_conn *conn, enum swr_side side, const struct swr_pkt *pkt)
{
	bool queued = swr_host_ooo_add(conn, side, pkt);

	gap_of(conn, side)->ooo_queued |= queued;
	return queued;
}

const struct swr_pkt *swr_gap_first(struct swr_conn *conn, enum swr_side side)
{
	struct swr_gap *gap = gap_of(conn, side);
	const struct swr_pkt *pkt = gap->ooo_queued ? swr_host_ooo_first(conn, side) : NULL;

	gap->ooo_queued = pkt;
	return pkt;
}

/* Drops the queued packets from @end on. */
void swr_gap_keep(struct swr_conn *conn, enum swr_side side, u32 end)
{
	if (gap_of(conn, side)->ooo_queued)
		swr_host_ooo_drop(conn, side, end, end + REACH);
}

void swr_gap_forget(struct swr_conn *conn, enum swr_side side)
{
	const struct swr_pkt *first = swr_gap_first(conn, side);
	struct swr_gap *gap = gap_of(conn, side);

	if (first)
		swr_gap_keep(conn, side, first->psn);
	gap->ooo_queued = false;
	gap->due = SWR_NEVER;
}

/* We have given up waiting for @psn. */
void swr_gap_report(struct swr_gap *gap, u32 psn)
{
	gap->due = SWR_NEVER;
	gap->psn = psn;
	gap->reported = true;
	gap->reo_wnd -= gap->reo_wnd / 16;
}

void swr_gap_duplicate(struct swr_gap *gap, u32 psn)
{
	if (!gap->reported || swr_psn_diff(psn, gap->psn))
		return;
	gap->reported = false;
	gap->reo_wnd = clamp(2 * gap->reo_wnd, MIN_REO_WND_NS, MAX_REO_WND_NS);
}

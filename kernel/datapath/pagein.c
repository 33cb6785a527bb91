// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A QP has at most one page-in under way for what it reads, and one for what it
 * writes. Each is slow work, which nobody waits for, and ends with a turn.
 */
#include <linux/delay.h>

#include "datapath/explain.h"
#include "datapath/pagein.h"
#include "mem/cursor.h"
#include "sched/slow.h"
#include "sched/turn.h"

/* A page-in takes the rest of the scatter entry, up to this. */
#define MOST_BYTES		SZ_4M
/* How much of a receive will be used is not known, so it takes as much again as has come. */
#define LEAST_RECEIVE_BYTES	SZ_64K

#define NO_MEMORY_WAIT_MS	10

struct swr_pagein {
	struct swr_slow_work work;
	struct swr_qp *qp;	/* under RCU; NULL once that has lost interest */
	struct swr_miss miss;	/* with a reference on its paging */
	u32 psn;
	struct rcu_head rcu;
};

/* Returns false if the first page cannot be had. The others are for whoever gets that far. */
static bool fill(const struct swr_miss *miss)
{
	enum swr_fill how = miss->write ? SWR_FILL_WRITE : SWR_FILL_READ;
	u32 done = 0;
	long n;

	do {
		n = swr_paging_fill(miss->paging, miss->address + done, miss->length - done, how);
		done += max(n, 0L);
	} while (n > 0 && done < miss->length);

	if (n == -ENOMEM)
		msleep(NO_MEMORY_WAIT_MS);
	return done || !n || n == -ENOMEM;
}

/* Lets whatever has met an absent page try again. */
void swr_pagein_resume(struct swr_qp *qp)
{
	qp->lacks_pagein = false;
	__this_cpu_write(swr_cpus.rx, NULL);
	swr_conn_pages_arrived(swr_qp_conn(qp));
	swr_simd_end(this_cpu_ptr(&swr_cpus.simd));
}

static void finish(struct swr_qp *qp, const struct swr_pagein *pagein, bool mapped)
{
	struct swr_paging_side *side = &qp->paging[pagein->miss.write];

	if (side->pagein != pagein)
		return;
	side->pagein = NULL;
	if (!mapped) {
		side->unmapped = true;
		side->address = pagein->miss.address;
		side->psn = pagein->psn;
	}
	swr_pagein_resume(qp);
}

static void run(struct swr_slow_work *work)
{
	struct swr_pagein *pagein = container_of(work, struct swr_pagein, work);
	bool mapped = !READ_ONCE(pagein->qp) || fill(&pagein->miss);
	struct swr_qp *qp;

	swr_paging_put(pagein->miss.paging);
	rcu_read_lock();
	qp = READ_ONCE(pagein->qp);
	if (qp) {
		swr_qp_lock(qp);
		finish(qp, pagein, mapped);
		swr_qp_unlock(qp);
	}
	rcu_read_unlock();
	kfree_rcu(pagein, rcu);
}

static bool start(struct swr_qp *qp, const struct swr_span *span, const struct swr_miss *miss,
		  u32 psn)
{
	struct swr_pagein *pagein = kmalloc(sizeof(*pagein), GFP_ATOMIC | __GFP_NOWARN);
	u32 most = MOST_BYTES;

	if (!pagein || !kref_get_unless_zero(&miss->paging->ref)) {
		kfree(pagein);
		return false;
	}

	if (span->pd)
		most = clamp_t(u32, span->offset, LEAST_RECEIVE_BYTES, MOST_BYTES);
	*pagein = (struct swr_pagein){ .qp = qp, .miss = *miss, .psn = psn };
	pagein->miss.length = min(miss->length, most);
	qp->paging[miss->write].pagein = pagein;
	swr_slow_queue(&pagein->work, miss->paging->region->user, run);
	swr_port_count(&qp->engine->port, SWR_CNT_PAGE_FAULTS, 1);
	return true;
}

/*
 * Follows up a walk for the packet @psn that has ended in @outcome, and whose cursor
 * is closed. A denial gets its cause. So does an absent page, and becomes a denial,
 * if this very packet has had it looked for in vain.
 */
enum swr_outcome swr_access_failed(struct swr_qp *qp, const struct swr_span *span, u32 psn,
				   enum swr_outcome outcome)
{
	const struct swr_miss *miss = this_cpu_ptr(&swr_misses);
	struct swr_paging_side *side = &qp->paging[miss->write];

	if (swr_is_denied(outcome))
		swr_blame_span(qp, span, outcome);
	if (outcome != SWR_ABSENT)
		return outcome;

	if (side->unmapped && side->address == miss->address && !swr_psn_diff(side->psn, psn)) {
		side->unmapped = false;
		swr_blame_miss(qp, miss);
		return SWR_DENIED_UNMAPPED;
	}
	if (!side->pagein && !start(qp, span, miss, psn)) {
		qp->lacks_pagein = true;
		swr_worker_queue(qp, false);
	}
	return SWR_ABSENT;
}

/*
 * Whether the results of the request in @burst have somewhere to go, so that they
 * need not be asked for twice. If not, it sets the status. A bad key is left for them
 * to find, as it is with pinned pages.
 */
bool swr_results_have_pages(struct swr_qp *qp, struct swr_burst *burst)
{
	const struct swr_wqe *wqe = burst->wqe;
	enum swr_kind kind = burst->pkt.op.kind;
	struct swr_cursor cursor;
	struct swr_span span;
	u32 left;

	if (kind < SWR_KIND_READ || kind > SWR_KIND_FETCH_ADD || burst->repeats)
		return true;

	span = (struct swr_span){
		.sge = wqe->sge,
		.count = wqe->wr.count,
		.offset = (burst->psn - wqe->psn) << burst->mtu_shift,
		.access = SWR_ACCESS_LOCAL_WRITE,
	};
	left = kind == SWR_KIND_READ ? min_t(u32, burst->pkt.dma_len, MOST_BYTES) : sizeof(u64);
	swr_cursor_open(&cursor, &qp->engine->keys, &qp->subject, &span, left);
	swr_cursor_skip(&cursor, left);
	swr_cursor_close(&cursor);
	if (cursor.fault != SWR_ABSENT)
		return true;

	burst->source = span;
	swr_burst_failed(qp, burst, 0, SWR_ABSENT);
	return false;
}

/* The QP is being reset or destroyed. */
void swr_pageins_forget(struct swr_qp *qp)
{
	qp->lacks_pagein = false;
	rcu_read_lock();
	for (int i = 0; i < ARRAY_SIZE(qp->paging); i++) {
		struct swr_pagein *pagein = qp->paging[i].pagein;

		if (pagein) {
			WRITE_ONCE(pagein->qp, NULL);
			swr_slow_release(&pagein->work);
		}
		qp->paging[i] = (struct swr_paging_side){};
	}
	rcu_read_unlock();
}

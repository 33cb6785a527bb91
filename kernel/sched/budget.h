/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What one CPU may send from NAPI polls and timers before it lets others run.
 *
 * A peer can ask for gigabytes with a few READ requests, so the limit is on all
 * QPs together. Only a tasklet refills it, and no tasklet runs in the middle of
 * a NAPI poll. ACKs and CNPs are not counted, as a packet that is received
 * causes at most one of each.
 */
#ifndef SWR_SCHED_BUDGET_H
#define SWR_SCHED_BUDGET_H

#include <linux/interrupt.h>
#include <linux/percpu.h>

/* Both in packets. A turn may send its number as requester, and again as responder. */
#define SWR_POLL_BUDGET	512U
#define SWR_TURN_BUDGET	192U

struct swr_budget {
	u32 spent;
	struct tasklet_struct refill;
};

DECLARE_PER_CPU(struct swr_budget, swr_budgets);

void swr_budgets_start(void);
void swr_budgets_stop(void);

/* What a turn in softirq gets for each side. */
static inline u32 swr_budget_for_turn(void)
{
	return min((SWR_POLL_BUDGET - __this_cpu_read(swr_budgets.spent)) / 2, SWR_TURN_BUDGET);
}

/*
 * Our tasklets run after the NAPI polls, which would often leave them nothing.
 * So each has a budget of its own, in place of theirs. Returns what was spent.
 */
static inline u32 swr_budget_swap(u32 spent)
{
	return this_cpu_xchg(swr_budgets.spent, spent);
}

/* A refill costs a run of the softirqs, so it waits until turns would get less than usual. */
static inline void swr_budget_spend(u32 packets)
{
	if (__this_cpu_add_return(swr_budgets.spent, packets) >
	    SWR_POLL_BUDGET - 2 * SWR_TURN_BUDGET)
		tasklet_hi_schedule(this_cpu_ptr(&swr_budgets.refill));
}

#endif

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sched/budget.h"

DEFINE_PER_CPU(struct swr_budget, swr_budgets);

static void refill(struct tasklet_struct *tasklet)
{
	container_of(tasklet, struct swr_budget, refill)->spent = 0;
}

void __init swr_budgets_start(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		tasklet_setup(per_cpu_ptr(&swr_budgets.refill, cpu), refill);
}

void swr_budgets_stop(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		tasklet_kill(per_cpu_ptr(&swr_budgets.refill, cpu));
}

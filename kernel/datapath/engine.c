// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "compat/workqueue.h"
#include "sched/turn.h"
#include "net/priority.h"

#define STRAYS_PER_SECOND 10

struct workqueue_struct *swr_wq;
struct workqueue_struct *swr_completion_wq;

DEFINE_PER_CPU(struct swr_cpu, swr_cpus);

int __init swr_engines_start(void)
{
	int err;

	swr_simd_detect();
	swr_budgets_start();

	/* Storage runs over us, so both must make progress under memory pressure. */
	swr_wq = alloc_workqueue("swroce", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!swr_wq)
		return -ENOMEM;
	swr_completion_wq = alloc_workqueue("swroce_cq",
					    WQ_PERCPU | WQ_HIGHPRI | WQ_MEM_RECLAIM, 0);
	err = swr_completion_wq ? swr_priorities_start() : -ENOMEM;
	if (!err)
		return 0;

	if (swr_completion_wq)
		destroy_workqueue(swr_completion_wq);
	destroy_workqueue(swr_wq);
	return err;
}

void swr_engines_stop(void)
{
	int cpu;

	swr_priorities_stop();
	destroy_workqueue(swr_completion_wq);
	destroy_workqueue(swr_wq);
	swr_budgets_stop();
	for_each_possible_cpu(cpu)
		swr_pool_drain(&per_cpu(swr_cpus, cpu).tx.pool);
}

int swr_engine_init(struct swr_engine *engine, struct net_device *netdev)
{
	int err;

	mutex_init(&engine->groups_lock);
	INIT_LIST_HEAD(&engine->groups);
	mutex_init(&engine->all_qps_lock);
	INIT_LIST_HEAD(&engine->all_qps);
	swr_faults_init(&engine->faults);
	ratelimit_state_init(&engine->strays, HZ, STRAYS_PER_SECOND);
	ratelimit_set_flags(&engine->strays, RATELIMIT_MSG_ON_RELEASE);
	swr_poller_init(&engine->poller);
	for (int i = 0; i < SWR_NR_BANDS; i++)
		swr_band_init(&engine->bands[i]);

	err = swr_table_init(&engine->qps, SWR_MAX_QP);
	if (err)
		return err;
	err = swr_table_init(&engine->keys, SWR_MAX_KEYS);
	if (err)
		goto destroy_qps;
	err = swr_table_init(&engine->ahs, SWR_MAX_AH);
	if (err)
		goto destroy_keys;
	err = swr_table_init(&engine->srqs, SWR_MAX_SRQ);
	if (err)
		goto destroy_ahs;
	err = swr_peers_init(&engine->peers);
	if (err)
		goto destroy_srqs;
	err = swr_incidents_init(&engine->incidents);
	if (err)
		goto destroy_peers;
	err = swr_port_init(&engine->port, netdev);
	if (!err)
		return 0;

	swr_incidents_destroy(&engine->incidents);
destroy_peers:
	swr_peers_destroy(&engine->peers);
destroy_srqs:
	swr_table_destroy(&engine->srqs);
destroy_ahs:
	swr_table_destroy(&engine->ahs);
destroy_keys:
	swr_table_destroy(&engine->keys);
destroy_qps:
	swr_table_destroy(&engine->qps);
	return err;
}

/* All objects and addresses are gone, but a packet may have found one just before. */
void swr_engine_destroy(struct swr_engine *engine)
{
	swr_poller_stop(&engine->poller);
	for (int i = 0; i < SWR_NR_BANDS; i++)
		swr_band_stop(&engine->bands[i]);
	synchronize_net();
	swr_faults_destroy(engine);
	swr_incidents_destroy(&engine->incidents);
	/* The addresses' cached routes must go before the namespace can. */
	rcu_barrier();
	swr_port_destroy(&engine->port);
	swr_peers_destroy(&engine->peers);
	swr_table_destroy(&engine->srqs);
	swr_table_destroy(&engine->ahs);
	swr_table_destroy(&engine->keys);
	swr_table_destroy(&engine->qps);
}

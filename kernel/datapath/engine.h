/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the QPs of one device share. */
#ifndef SWR_DATAPATH_ENGINE_H
#define SWR_DATAPATH_ENGINE_H

#include <linux/mutex.h>
#include <linux/ratelimit.h>
#include <linux/sizes.h>
#include <linux/workqueue.h>

#include "admin/faults.h"
#include "admin/incidents.h"
#include "datapath/peer.h"
#include "net/port.h"
#include "net/routing.h"
#include "sched/band.h"
#include "sched/poller.h"
#include "table.h"

struct ib_device;

#define SWR_MAX_QP	65536
#define SWR_MAX_SRQ	SWR_MAX_QP
#define SWR_MAX_KEYS	SZ_1M
#define SWR_MAX_AH	SZ_1M

struct swr_engine {
	struct swr_port port;
	const struct ib_device *ibdev;
	struct swr_table qps;
	struct swr_table keys;
	struct swr_table ahs;		/* of user space; kernel users post pointers */
	struct swr_table srqs;		/* those of XRC */
	struct swr_qp __rcu *gsi;	/* QP1 */
	struct swr_poller poller;
	struct swr_band bands[SWR_NR_BANDS];
	struct swr_peers peers;
	atomic_t ooo_bytes;		/* in the out-of-order queues of all QPs */

	struct mutex groups_lock;	/* writers of @groups */
	struct list_head groups;
	u32 nr_groups;

	struct mutex all_qps_lock;	/* @all_qps; outside any QP's lock */
	struct list_head all_qps;
	struct swr_faults faults;
	struct swr_incidents incidents;
	struct ratelimit_state strays;	/* reports of packets for no QP */
	u32 last_stray;			/* its QP number */
};

static inline struct swr_engine *swr_port_engine(struct swr_port *port)
{
	return container_of(port, struct swr_engine, port);
}

/* An address handle never changes, and is freed after a grace period. */
struct swr_ah {
	struct swr_entry entry;
	const void *pd;
	struct swr_av av;
	struct rcu_head rcu;
};

/* Deferred turns and asynchronous events run on the first, completion handlers on the second. */
extern struct workqueue_struct *swr_wq;
extern struct workqueue_struct *swr_completion_wq;

int swr_engines_start(void);
void swr_engines_stop(void);
int swr_engine_init(struct swr_engine *engine, struct net_device *netdev);
void swr_engine_destroy(struct swr_engine *engine);

#endif

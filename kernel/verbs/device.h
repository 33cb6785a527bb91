/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The ib_device. Each kind of object has a file here, which brings its own operations. */
#ifndef SWR_VERBS_DEVICE_H
#define SWR_VERBS_DEVICE_H

#include <rdma/ib_verbs.h>
#include <rdma/swroce-abi.h>
#include <rdma/uverbs_ioctl.h>

#include "datapath/engine.h"

#define SWR_PORT	1
#define SWR_MAX_WR	32768
#define SWR_MAX_CQE	SZ_1M
#define SWR_MAX_CQ	(2 * SWR_MAX_QP)
#define SWR_MAX_PD	SZ_1M
#define SWR_MAX_DM_SIZE	SZ_4M
#define SWR_MAX_FAST_PAGES 4096

/* The pure code has its own names for some of the core's values. */
#define SWR_SAME_VALUE(ours, theirs) static_assert((int)(ours) == (int)(theirs))

struct swr_device {
	struct ib_device ibdev;
	struct swr_engine engine;
	u32 max_rd_atomic;	/* or 0 for the default */
	struct work_struct removal;

	/* How many more there may be. The engine's tables count the rest. */
	atomic_t pd_room;
	atomic_t cq_room;
	atomic_t srq_room;

	/* Written under RTNL. */
	struct list_head node;
	bool active;
	u32 speed;		/* in Mb/s */
};

static inline struct swr_device *swr_device(struct ib_device *ibdev)
{
	return container_of(ibdev, struct swr_device, ibdev);
}

static inline struct swr_engine *swr_engine(struct ib_device *ibdev)
{
	return &swr_device(ibdev)->engine;
}

static inline struct swr_device *swr_engine_device(struct swr_engine *engine)
{
	return container_of(engine, struct swr_device, engine);
}

static inline bool swr_take_room(atomic_t *room)
{
	return atomic_dec_if_positive(room) >= 0;
}

/*
 * Whether a command's driver data has the right sizes. More input is fine as
 * long as it is zero: a newer provider is asking for nothing new.
 */
static inline bool swr_udata_fits(struct ib_udata *udata, size_t in, size_t out)
{
	if (!udata)
		return true;
	return udata->inlen >= in && udata->outlen >= out &&
	       (udata->inlen == in || ib_is_udata_cleared(udata, in, udata->inlen - in));
}

void swr_device_describe(struct swr_device *dev);
void swr_device_event(struct swr_device *dev, enum ib_event_type type);
void swr_port_update(struct swr_device *dev);
void swr_link_update(struct swr_device *dev);

int swr_links_start(void);
void swr_links_stop(void);
int swr_netlink_start(void);
void swr_netlink_stop(void);

extern const struct ib_device_ops swr_ah_ops;
extern const struct ib_device_ops swr_context_ops;
extern const struct ib_device_ops swr_counter_ops;
extern const struct ib_device_ops swr_cq_ops;
extern const struct ib_device_ops swr_dm_ops;
extern const struct ib_device_ops swr_dmabuf_ops;
extern const struct ib_device_ops swr_mcast_ops;
extern const struct ib_device_ops swr_mr_ops;
extern const struct ib_device_ops swr_mw_ops;
extern const struct ib_device_ops swr_odp_ops;
extern const struct ib_device_ops swr_pma_ops;
extern const struct ib_device_ops swr_port_ops;
extern const struct ib_device_ops swr_post_ops;
extern const struct ib_device_ops swr_qp_attr_ops;
extern const struct ib_device_ops swr_qp_ops;
extern const struct ib_device_ops swr_srq_ops;
extern const struct ib_device_ops swr_sysfs_ops;
extern const struct ib_device_ops swr_xrcd_ops;
extern const struct uapi_definition swr_methods[];

#endif

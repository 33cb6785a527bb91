/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What differs between kernels. Each HAVE_ comes from compiling a file in probes/. */
#ifndef SWR_COMPAT_COMPAT_H
#define SWR_COMPAT_COMPAT_H

#include <linux/hrtimer.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

#include "compat/probed.h"

#ifdef HAVE_CREATE_CQ_ATTRS
#define swr_create_cq_args uverbs_attr_bundle

static inline struct ib_udata *swr_create_cq_udata(struct uverbs_attr_bundle *attrs)
{
	return attrs ? &attrs->driver_udata : NULL;
}
#else
#define swr_create_cq_args ib_udata

static inline struct ib_udata *swr_create_cq_udata(struct ib_udata *udata)
{
	return udata;
}
#endif

#ifdef HAVE_RESIZE_USER_CQ
#define swr_cq_entries u32
#else
#define swr_cq_entries int
#define resize_user_cq resize_cq
#endif

/* The last parameters of reg_user_mr. There is never a DMA handle, as we cannot allocate one. */
#ifdef HAVE_REG_MR_DMAH
#define SWR_REG_MR_UDATA struct ib_dmah *dmah, struct ib_udata *udata
#else
#define SWR_REG_MR_UDATA struct ib_udata *udata
#endif

/* The same for reg_user_mr_dmabuf. */
#if defined(HAVE_REG_DMABUF_UDATA)
#define SWR_REG_DMABUF_REST struct ib_udata *udata
#elif defined(HAVE_REG_MR_DMAH)
#define SWR_REG_DMABUF_REST struct ib_dmah *dmah, struct uverbs_attr_bundle *attrs
#else
#define SWR_REG_DMABUF_REST struct uverbs_attr_bundle *attrs
#endif

#ifndef HAVE_VMAP_UNLOCKED
#define dma_buf_vmap_unlocked dma_buf_vmap
#define dma_buf_vunmap_unlocked dma_buf_vunmap
#endif

#ifndef HAVE_UMEM_GET_VA
#define ib_umem_get_va ib_umem_get
#endif

/* A newer core raises port events too, unless told that the driver does. */
#ifdef HAVE_REPORT_PORT_EVENT
static inline void swr_ignore_port_event(struct ib_device *ibdev, struct net_device *netdev,
					 unsigned long event)
{
}

static inline void swr_claim_port_events(struct ib_device *ibdev)
{
	ibdev->ops.report_port_event = swr_ignore_port_event;
}
#else
static inline void swr_claim_port_events(struct ib_device *ibdev)
{
}
#endif

#ifdef HAVE_FLUSH
#define SWR_DEVICE_FLUSH_CAPS (IB_DEVICE_FLUSH_GLOBAL | IB_DEVICE_ATOMIC_WRITE)
#else
#define SWR_DEVICE_FLUSH_CAPS 0
#endif

#ifdef HAVE_ODP_FLUSH
#define SWR_ODP_FLUSH_CAPS (IB_ODP_SUPPORT_FLUSH | IB_ODP_SUPPORT_ATOMIC_WRITE)
#else
#define SWR_ODP_FLUSH_CAPS 0
#endif

#ifndef HAVE_NAME_ASSIGNED_BY_USER
static inline void ib_mark_name_assigned_by_user(struct ib_device *ibdev)
{
}
#endif

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#endif

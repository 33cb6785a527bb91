/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What differs between kernels. Each HAVE_ comes from compiling a file in probes/. */
#ifndef SWR_COMPAT_COMPAT_H
#define SWR_COMPAT_COMPAT_H

#include <linux/hrtimer.h>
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

#ifdef HAVE_FLUSH
#define SWR_DEVICE_FLUSH_CAPS (IB_DEVICE_FLUSH_GLOBAL | IB_DEVICE_ATOMIC_WRITE)
#else
#define SWR_DEVICE_FLUSH_CAPS 0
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

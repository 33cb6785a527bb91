/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Newer kernels warn about a workqueue that is per-CPU by default, and about the old names. */
#ifndef SWR_COMPAT_WORKQUEUE_H
#define SWR_COMPAT_WORKQUEUE_H

#include <linux/workqueue.h>

#include "compat/probed.h"

#ifndef HAVE_WQ_PERCPU
#define WQ_PERCPU 0
#endif

#ifndef HAVE_SYSTEM_DFL_WQ
#define system_dfl_wq system_unbound_wq
#endif

#endif

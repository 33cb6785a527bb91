// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Probes cannot bridge what older kernels lack: QPs that the core allocates, and FOLL_NOFAULT. */
#include <linux/cpumask.h>
#include <rdma/ib_verbs.h>

/* Kconfig says so too, but a build outside the tree does not read it. */
static_assert(IS_ENABLED(CONFIG_64BIT) && !IS_ENABLED(CONFIG_PREEMPT_RT));

/* Of all that we use, this came last. */
void *probe = cpumask_nth;

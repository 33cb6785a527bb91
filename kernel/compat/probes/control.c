// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Must compile everywhere. If it does not, the other probes mean nothing. */
#include <rdma/ib_verbs.h>

const struct ib_device_ops probe;

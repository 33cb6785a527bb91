// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <rdma/ib_verbs.h>

int resize(struct ib_cq *cq, unsigned int entries, struct ib_udata *udata);

const struct ib_device_ops probe = { .resize_user_cq = resize };

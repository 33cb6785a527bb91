// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <rdma/ib_verbs.h>

struct ib_mr *reg(struct ib_pd *pd, u64 offset, u64 length, u64 iova, int fd, int access,
		  struct ib_udata *udata);

const struct ib_device_ops probe = { .reg_user_mr_dmabuf = reg };

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <rdma/ib_verbs.h>

void *probe = ib_mark_name_assigned_by_user;

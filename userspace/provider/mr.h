// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <infiniband/verbs.h>

namespace swroce {

ibv_mr* reg_mr(ibv_pd* pd, void* address, size_t length, uint64_t iova, int access);
int rereg_mr(ibv_mr* ibv, int flags, ibv_pd* pd, void* address, size_t length, int access);
int dereg_mr(ibv_mr* ibv);
ibv_mr* import_mr(ibv_pd* pd, uint32_t handle);
void unimport_mr(ibv_mr* ibv);

}  // namespace swroce

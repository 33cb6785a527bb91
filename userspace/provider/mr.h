// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <infiniband/verbs.h>

namespace swroce {

ibv_mr* reg_mr(ibv_pd* pd, void* address, size_t length, uint64_t iova, int access);
ibv_mr* reg_dmabuf_mr(ibv_pd* pd, uint64_t offset, size_t length, uint64_t iova, int fd,
                      int access);
int advise_mr(ibv_pd* pd, ibv_advise_mr_advice advice, uint32_t flags, ibv_sge* list,
              uint32_t count);
int rereg_mr(ibv_mr* ibv, int flags, ibv_pd* pd, void* address, size_t length, int access);
int dereg_mr(ibv_mr* ibv);
ibv_mr* import_mr(ibv_pd* pd, uint32_t handle);
void unimport_mr(ibv_mr* ibv);

}  // namespace swroce

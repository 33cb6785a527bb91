// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <infiniband/verbs.h>

namespace swroce {

struct Xrcd {
    ibv_xrcd ibv;
    uint32_t handle;
};

ibv_xrcd* open_xrcd(ibv_context* context, ibv_xrcd_init_attr* attr);
int close_xrcd(ibv_xrcd* ibv);

}  // namespace swroce

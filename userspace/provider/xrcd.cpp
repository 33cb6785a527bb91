// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "xrcd.h"

#include "command.h"

namespace swroce {

ibv_xrcd* open_xrcd(ibv_context* context, ibv_xrcd_init_attr* attr) {
    constexpr uint32_t kNeeded = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS;

    if (attr->comp_mask != kNeeded) return fail(attr->comp_mask & ~kNeeded ? EOPNOTSUPP : EINVAL);

    auto xrcd = make<Xrcd>();
    const ib_uverbs_open_xrcd request = {.fd = static_cast<uint32_t>(attr->fd),
                                         .oflags = static_cast<uint32_t>(attr->oflags)};
    ib_uverbs_open_xrcd_resp response = {};

    if (!xrcd || command(context, IB_USER_VERBS_CMD_OPEN_XRCD, request, &response)) return nullptr;
    *xrcd = {.ibv = {.context = context}, .handle = response.xrcd_handle};
    return &xrcd.release()->ibv;
}

int close_xrcd(ibv_xrcd* ibv) {
    const int error = command(ibv->context, IB_USER_VERBS_CMD_CLOSE_XRCD,
                              ib_uverbs_close_xrcd{.xrcd_handle = as<Xrcd>(ibv).handle});

    if (!destroyed(error)) return error;
    dispose(as<Xrcd>(ibv));
    return 0;
}

}  // namespace swroce

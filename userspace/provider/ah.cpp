// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "ah.h"

namespace swroce {

ibv_ah* create_ah(ibv_pd* pd, ibv_ah_attr* attr) {
    auto ah = make<Ah>();
    if (!ah) return nullptr;

    ib_uverbs_create_ah request = {.user_handle = address_of(ah.get()), .pd_handle = pd->handle};
    ib_uverbs_create_ah_resp response = {};
    swroce_create_ah_resp driver = {};

    copy_route(request.attr.grh, attr->grh);
    copy_link(request.attr, *attr);
    if (command(pd->context, IB_USER_VERBS_CMD_CREATE_AH, request, &response, &driver))
        return nullptr;
    ah->ibv.handle = response.ah_handle;
    ah->id = driver.id;
    return &ah.release()->ibv;
}

int destroy_ah(ibv_ah* ibv) {
    const int error = command(ibv->context, IB_USER_VERBS_CMD_DESTROY_AH,
                              ib_uverbs_destroy_ah{.ah_handle = ibv->handle});

    if (!destroyed(error)) return error;
    dispose(as<Ah>(ibv));
    return 0;
}

}  // namespace swroce

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "mw.h"

#include "command.h"
#include "send.h"

namespace swroce {

ibv_mw* alloc_mw(ibv_pd* pd, ibv_mw_type type) {
    if (type != IBV_MW_TYPE_1 && type != IBV_MW_TYPE_2) return fail(EINVAL);

    auto mw = make<ibv_mw>();
    const ib_uverbs_alloc_mw request = {.pd_handle = pd->handle,
                                        .mw_type = static_cast<uint8_t>(type)};
    ib_uverbs_alloc_mw_resp response = {};

    if (!mw || command(pd->context, IB_USER_VERBS_CMD_ALLOC_MW, request, &response)) return nullptr;
    *mw = {.context = pd->context,
           .pd = pd,
           .rkey = response.rkey,
           .handle = response.mw_handle,
           .type = type};
    return mw.release();
}

// A window of type 1 takes its new key at once. If the bind fails, the caller restores the old.
int bind_mw(ibv_qp* qp, ibv_mw* mw, ibv_mw_bind* bind) {
    if (bind->bind_info.mw_access_flags & IBV_ACCESS_ZERO_BASED) return report(EINVAL);

    ibv_send_wr request = {
        .wr_id = bind->wr_id, .opcode = IBV_WR_BIND_MW, .send_flags = bind->send_flags};
    ibv_send_wr* bad = nullptr;

    request.bind_mw = {.mw = mw, .rkey = ibv_inc_rkey(mw->rkey), .bind_info = bind->bind_info};
    if (const int error = post_send(qp, &request, &bad)) return error;
    mw->rkey = request.bind_mw.rkey;
    return 0;
}

int dealloc_mw(ibv_mw* mw) {
    const int error = command(mw->context, IB_USER_VERBS_CMD_DEALLOC_MW,
                              ib_uverbs_dealloc_mw{.mw_handle = mw->handle});

    if (!destroyed(error)) return error;
    dispose(*mw);
    return 0;
}

}  // namespace swroce

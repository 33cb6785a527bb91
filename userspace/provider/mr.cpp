// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "mr.h"

#include <algorithm>

#include "command.h"
#include "libibverbs.h"

namespace swroce {

ibv_mr* reg_mr(ibv_pd* pd, void* address, size_t length, uint64_t iova, int access) {
    auto mr = make<lib::Mr>();
    const ib_uverbs_reg_mr request = {
        .start = address_of(address),
        .length = length,
        .hca_va = iova,
        .pd_handle = pd->handle,
        .access_flags = static_cast<uint32_t>(access),
    };
    ib_uverbs_reg_mr_resp response = {};

    if (!mr || command(pd->context, IB_USER_VERBS_CMD_REG_MR, request, &response)) return nullptr;
    *mr = {.ibv = {.handle = response.mr_handle, .lkey = response.lkey, .rkey = response.rkey},
           .origin = lib::Mr::kRegistered,
           .access = access};
    return &mr.release()->ibv;
}

ibv_mr* reg_dmabuf_mr(ibv_pd* pd, uint64_t offset, size_t length, uint64_t iova, int fd,
                      int access) {
    auto mr = make<lib::Mr>();
    Method<9> method(UVERBS_OBJECT_MR, UVERBS_METHOD_REG_DMABUF_MR);

    if (!mr || method.create(UVERBS_ATTR_REG_DMABUF_MR_HANDLE)
                   .handle(UVERBS_ATTR_REG_DMABUF_MR_PD_HANDLE, pd->handle)
                   .in(UVERBS_ATTR_REG_DMABUF_MR_OFFSET, offset)
                   .in(UVERBS_ATTR_REG_DMABUF_MR_LENGTH, length)
                   .in(UVERBS_ATTR_REG_DMABUF_MR_IOVA, iova)
                   .in(UVERBS_ATTR_REG_DMABUF_MR_FD, fd)
                   .in(UVERBS_ATTR_REG_DMABUF_MR_ACCESS_FLAGS, access)
                   .out(UVERBS_ATTR_REG_DMABUF_MR_RESP_LKEY, mr->ibv.lkey)
                   .out(UVERBS_ATTR_REG_DMABUF_MR_RESP_RKEY, mr->ibv.rkey)
                   .run(pd->context))
        return nullptr;
    mr->ibv.handle = method.created();
    mr->origin = lib::Mr::kDmaBuf;
    return &mr.release()->ibv;
}

int advise_mr(ibv_pd* pd, ibv_advise_mr_advice advice, uint32_t flags, ibv_sge* list,
              uint32_t count) {
    // The ioctl has 16 bits for the length of an attribute.
    constexpr uint32_t kMost = UINT16_MAX / sizeof(ibv_sge);

    if (!count) return report(EINVAL);
    for (uint32_t done = 0, part = 0; done < count; done += part) {
        part = std::min(count - done, kMost);
        if (const int error = Method<4>(UVERBS_OBJECT_MR, UVERBS_METHOD_ADVISE_MR)
                                  .handle(UVERBS_ATTR_ADVISE_MR_PD_HANDLE, pd->handle)
                                  .constant(UVERBS_ATTR_ADVISE_MR_ADVICE, advice)
                                  .in(UVERBS_ATTR_ADVISE_MR_FLAGS, flags)
                                  .array(UVERBS_ATTR_ADVISE_MR_SGE_LIST, list + done,
                                         static_cast<uint16_t>(part * sizeof(ibv_sge)))
                                  .run(pd->context))
            return error;
    }
    return 0;
}

int rereg_mr(ibv_mr* ibv, int flags, ibv_pd* pd, void* address, size_t length, int access) {
    if (flags & IBV_REREG_MR_CHANGE_PD && !pd) return report(EINVAL);

    const ib_uverbs_rereg_mr request = {
        .mr_handle = ibv->handle,
        .flags = static_cast<uint32_t>(flags),
        .start = address_of(address),
        .length = length,
        .hca_va = address_of(address),
        .pd_handle = flags & IBV_REREG_MR_CHANGE_PD ? pd->handle : 0,
        .access_flags = static_cast<uint32_t>(access),
    };
    ib_uverbs_rereg_mr_resp response = {};

    if (const int error = command(ibv->context, IB_USER_VERBS_CMD_REREG_MR, request, &response))
        return error;
    ibv->lkey = response.lkey;
    ibv->rkey = response.rkey;
    if (flags & IBV_REREG_MR_CHANGE_ACCESS) as<lib::Mr>(ibv).access = access;
    return 0;
}

int dereg_mr(ibv_mr* ibv) {
    const int error = command(ibv->context, IB_USER_VERBS_CMD_DEREG_MR,
                              ib_uverbs_dereg_mr{.mr_handle = ibv->handle});

    if (!destroyed(error)) return error;
    dispose(as<lib::Mr>(ibv));
    return 0;
}

ibv_mr* import_mr(ibv_pd* pd, uint32_t handle) {
    auto mr = make<lib::Mr>();
    uint64_t length = 0;

    if (!mr || Method<4>(UVERBS_OBJECT_MR, UVERBS_METHOD_QUERY_MR)
                   .handle(UVERBS_ATTR_QUERY_MR_HANDLE, handle)
                   .out(UVERBS_ATTR_QUERY_MR_RESP_LKEY, mr->ibv.lkey)
                   .out(UVERBS_ATTR_QUERY_MR_RESP_RKEY, mr->ibv.rkey)
                   .out(UVERBS_ATTR_QUERY_MR_RESP_LENGTH, length)
                   .run(pd->context))
        return nullptr;
    mr->ibv.context = pd->context;
    mr->ibv.pd = pd;
    mr->ibv.handle = handle;
    mr->ibv.length = length;
    mr->origin = lib::Mr::kImported;
    return &mr.release()->ibv;
}

void unimport_mr(ibv_mr* ibv) {
    dispose(as<lib::Mr>(ibv));
}

}  // namespace swroce

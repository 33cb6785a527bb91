// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Device memory. It is mapped as a ring is, so a copy needs no system call.
#include "dm.h"

#include "command.h"
#include "context.h"
#include "libibverbs.h"
#include "ring.h"

namespace swroce {
namespace {

struct Dm {
    // An adapter copies whole words only, so a program that is tested here must too.
    [[nodiscard]] int check(uint64_t offset, size_t count) const {
        if (offset > length || count > length - offset) return report(EFAULT);
        return report((offset | count) % sizeof(uint32_t) ? EINVAL : 0);
    }
    [[nodiscard]] std::byte* at(uint64_t offset) const { return &ring.at<std::byte>(0) + offset; }

    ibv_dm ibv;
    Ring ring;
    size_t length;
};

int copy_in(ibv_dm* ibv, uint64_t offset, const void* from, size_t length) {
    const int error = as<Dm>(ibv).check(offset, length);

    if (!error) memcpy(as<Dm>(ibv).at(offset), from, length);
    return error;
}

int copy_out(void* to, ibv_dm* ibv, uint64_t offset, size_t length) {
    const int error = as<Dm>(ibv).check(offset, length);

    if (!error) memcpy(to, as<Dm>(ibv).at(offset), length);
    return error;
}

int free_in_kernel(ibv_context* context, uint32_t handle) {
    return Method<1>(UVERBS_OBJECT_DM, UVERBS_METHOD_DM_FREE)
        .handle(UVERBS_ATTR_FREE_DM_HANDLE, handle)
        .run(context);
}

}  // namespace

ibv_dm* import_dm(ibv_context* context, uint32_t handle) {
    auto dm = make<Dm>();
    swroce_ring_info info = {};

    if (!dm || Method<2>(UVERBS_OBJECT_DM, SWROCE_METHOD_DM_LOCATE)
                   .handle(SWROCE_ATTR_DM_LOCATE_HANDLE, handle)
                   .out(SWROCE_ATTR_DM_LOCATE_RING, info)
                   .run(context))
        return nullptr;
    if (const int error = dm->ring.map(as<Context>(context).arenas, info)) return fail(error);

    dm->length = info.stride;
    dm->ibv = {.context = context,
               .memcpy_to_dm = copy_in,
               .memcpy_from_dm = copy_out,
               .comp_mask = IBV_DM_MASK_HANDLE,
               .handle = handle};
    return &dm.release()->ibv;
}

void unimport_dm(ibv_dm* ibv) {
    dispose(as<Dm>(ibv));
}

ibv_dm* alloc_dm(ibv_context* context, ibv_alloc_dm_attr* attr) {
    Method<3> method(UVERBS_OBJECT_DM, UVERBS_METHOD_DM_ALLOC);

    if (attr->comp_mask) return fail(EINVAL);
    if (method.create(UVERBS_ATTR_ALLOC_DM_HANDLE)
            .in(UVERBS_ATTR_ALLOC_DM_LENGTH, attr->length)
            .in(UVERBS_ATTR_ALLOC_DM_ALIGNMENT, attr->log_align_req)
            .run(context))
        return nullptr;
    if (ibv_dm* dm = import_dm(context, method.created())) return dm;

    const int error = errno;
    free_in_kernel(context, method.created());
    return fail(error);
}

int free_dm(ibv_dm* ibv) {
    const int error = free_in_kernel(ibv->context, ibv->handle);

    if (!destroyed(error)) return error;
    unimport_dm(ibv);
    return 0;
}

ibv_mr* reg_dm_mr(ibv_pd* pd, ibv_dm* dm, uint64_t offset, size_t length, unsigned access) {
    auto mr = make<lib::Mr>();
    Method<8> method(UVERBS_OBJECT_MR, UVERBS_METHOD_DM_MR_REG);

    if (!mr || method.create(UVERBS_ATTR_REG_DM_MR_HANDLE)
                   .handle(UVERBS_ATTR_REG_DM_MR_PD_HANDLE, pd->handle)
                   .handle(UVERBS_ATTR_REG_DM_MR_DM_HANDLE, dm->handle)
                   .in(UVERBS_ATTR_REG_DM_MR_OFFSET, offset)
                   .in(UVERBS_ATTR_REG_DM_MR_LENGTH, length)
                   .in(UVERBS_ATTR_REG_DM_MR_ACCESS_FLAGS, access)
                   .out(UVERBS_ATTR_REG_DM_MR_RESP_LKEY, mr->ibv.lkey)
                   .out(UVERBS_ATTR_REG_DM_MR_RESP_RKEY, mr->ibv.rkey)
                   .run(pd->context))
        return nullptr;
    mr->ibv.context = pd->context;
    mr->ibv.pd = pd;
    mr->ibv.length = length;
    mr->ibv.handle = method.created();
    // Of this kind, the library does not undo a protection against fork that it never made.
    mr->origin = lib::Mr::kDmaBuf;
    return &mr.release()->ibv;
}

}  // namespace swroce

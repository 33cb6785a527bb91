// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "pd.h"

#include "command.h"

namespace swroce {

void DomainRef::hold(ibv_pd* pd) {
    pd_ = &as<Pd>(pd);
    pd_->users++;
}

ibv_pd* alloc_pd(ibv_context* context) {
    auto pd = make<Pd>();
    ib_uverbs_alloc_pd_resp response = {};

    if (!pd || command(context, IB_USER_VERBS_CMD_ALLOC_PD, ib_uverbs_alloc_pd{}, &response))
        return nullptr;
    pd->ibv = {.context = context, .handle = response.pd_handle};
    return &pd.release()->ibv;
}

// The rings are the kernel's memory, so the allocators are accepted and have nothing to allocate.
ibv_pd* alloc_parent_domain(ibv_context* context, ibv_parent_domain_init_attr* attr) {
    constexpr uint32_t kKnown =
        IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS | IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT;

    if (!attr->pd || attr->pd->context != context || as<Pd>(attr->pd).base ||
        (attr->td && attr->td->context != context) || attr->comp_mask & ~kKnown)
        return fail(EINVAL);

    auto parent = make<Pd>();
    if (!parent) return nullptr;
    parent->ibv = *attr->pd;
    parent->base = &as<Pd>(attr->pd);
    parent->base->users++;
    if (attr->td) {
        parent->td = &as<Td>(attr->td);
        parent->td->users++;
    }
    return &parent.release()->ibv;
}

int dealloc_pd(ibv_pd* ibv) {
    auto& pd = as<Pd>(ibv);

    if (pd.users) return report(EBUSY);
    if (pd.base) {
        pd.base->users--;
        if (pd.td) pd.td->users--;
    } else {
        const int error = command(ibv->context, IB_USER_VERBS_CMD_DEALLOC_PD,
                                  ib_uverbs_dealloc_pd{.pd_handle = ibv->handle});
        if (!destroyed(error)) return error;
    }
    dispose(pd);
    return 0;
}

// The kernel has no way to query a PD. It checks the handle at each use.
ibv_pd* import_pd(ibv_context* context, uint32_t handle) {
    auto pd = make<Pd>();

    if (!pd) return nullptr;
    pd->ibv = {.context = context, .handle = handle};
    return &pd.release()->ibv;
}

void unimport_pd(ibv_pd* ibv) {
    dispose(as<Pd>(ibv));
}

ibv_td* alloc_td(ibv_context* context, ibv_td_init_attr* attr) {
    if (attr->comp_mask) return fail(EINVAL);

    auto td = make<Td>();
    if (!td) return nullptr;
    td->ibv.context = context;
    return &td.release()->ibv;
}

int dealloc_td(ibv_td* ibv) {
    auto& td = as<Td>(ibv);

    if (td.users) return report(EBUSY);
    dispose(td);
    return 0;
}

}  // namespace swroce

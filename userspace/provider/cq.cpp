// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "cq.h"

#include <mutex>

#include "command.h"
#include "context.h"

namespace swroce {
namespace {

constexpr uint64_t kTimestamps =
    uint64_t{IBV_WC_EX_WITH_COMPLETION_TIMESTAMP} | IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK;

int destroy_in_kernel(ibv_context* context, uint32_t handle, ib_uverbs_destroy_cq_resp& response) {
    return command(context, IB_USER_VERBS_CMD_DESTROY_CQ, ib_uverbs_destroy_cq{.cq_handle = handle},
                   &response);
}

int create_in_kernel(Cq& cq, ibv_context* context, const ibv_cq_init_attr_ex& attr) {
    const swroce_create_cq_cmd request = {
        .flags = attr.wc_flags & kTimestamps ? uint32_t{SWROCE_CQ_TIMESTAMP} : 0};
    swroce_create_cq_resp response = {};
    Method<9> method(UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_CREATE);

    method.create(UVERBS_ATTR_CREATE_CQ_HANDLE)
        .in(UVERBS_ATTR_CREATE_CQ_CQE, attr.cqe)
        .in(UVERBS_ATTR_CREATE_CQ_USER_HANDLE, address_of(&cq))
        .in(UVERBS_ATTR_CREATE_CQ_COMP_VECTOR, attr.comp_vector)
        .handle(UVERBS_ATTR_CREATE_CQ_EVENT_FD, context->async_fd)
        .out(UVERBS_ATTR_CREATE_CQ_RESP_CQE, cq.ibv.cqe)
        .in(UVERBS_ATTR_UHW_IN, request)
        .out(UVERBS_ATTR_UHW_OUT, response);
    if (attr.channel) method.handle(UVERBS_ATTR_CREATE_CQ_COMP_CHANNEL, attr.channel->fd);
    if (const int error = method.run(context)) return error;
    cq.ibv.handle = method.created();

    const int error = cq.ring.map(as<Context>(context).arenas, response.ring);
    if (error) {
        ib_uverbs_destroy_cq_resp unused = {};
        destroy_in_kernel(context, cq.ibv.handle, unused);
    }
    return error;
}

}  // namespace

ibv_cq_ex* create_cq_ex(ibv_context* context, ibv_cq_init_attr_ex* attr) {
    const uint32_t flags = attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS ? attr->flags : 0;
    const bool has_domain = attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_PD;

    if (attr->comp_mask & ~uint32_t{IBV_CQ_INIT_ATTR_MASK_FLAGS | IBV_CQ_INIT_ATTR_MASK_PD} ||
        (has_domain && (!attr->parent_domain || !as<Pd>(attr->parent_domain).base)))
        return fail(EINVAL);
    if (flags & ~uint32_t{IBV_CREATE_CQ_ATTR_SINGLE_THREADED} ||
        attr->wc_flags & ~(kTimestamps | IBV_WC_STANDARD_FLAGS))
        return fail(EOPNOTSUPP);

    auto cq = make<Cq>();
    if (!cq) return nullptr;
    if (const int error = create_in_kernel(*cq, context, *attr)) return fail(error);

    if (has_domain) cq->domain.hold(attr->parent_domain);
    if (flags & IBV_CREATE_CQ_ATTR_SINGLE_THREADED || cq->domain.single_threaded()) {
        cq->poll_lock.disable();
        cq->arm_lock.disable();
    }
    install_poll_calls(cq->ex);
    return &cq.release()->ex;
}

ibv_cq* create_cq(ibv_context* context, int entries, ibv_comp_channel* channel, int vector) {
    if (entries < 0 || vector < 0) return fail(EINVAL);

    ibv_cq_init_attr_ex attr = {.cqe = static_cast<uint32_t>(entries),
                                .channel = channel,
                                .comp_vector = static_cast<uint32_t>(vector)};
    return ibv_cq_ex_to_cq(create_cq_ex(context, &attr));
}

int resize_cq(ibv_cq* ibv, int entries) {
    if (entries < 0) return report(EINVAL);

    auto& cq = as<Cq>(ibv);
    const ib_uverbs_resize_cq request = {.cq_handle = ibv->handle,
                                         .cqe = static_cast<uint32_t>(entries)};
    ib_uverbs_resize_cq_resp response = {};
    swroce_create_cq_resp driver = {};
    const std::lock_guard no_poll(cq.poll_lock);
    const std::lock_guard no_arm(cq.arm_lock);

    // The kernel checks the same, but does not know of the stash.
    if (cq.stash.size() && cq.stash.size() + cq.ring.tail() - cq.ring.head() > request.cqe)
        return report(EINVAL);
    if (const int error =
            command(ibv->context, IB_USER_VERBS_CMD_RESIZE_CQ, request, &response, &driver))
        return error;
    SWROCE_COPY(*ibv, response, cqe);
    return report(cq.ring.map(as<Context>(ibv->context).arenas, driver.ring));
}

int destroy_cq(ibv_cq* ibv) {
    ib_uverbs_destroy_cq_resp response = {};
    const int error = destroy_in_kernel(ibv->context, ibv->handle, response);

    if (!destroyed(error)) return error;
    await_acks(*ibv, ibv->comp_events_completed, response.comp_events_reported);
    await_acks(*ibv, ibv->async_events_completed, response.async_events_reported);
    dispose(as<Cq>(ibv));
    return 0;
}

}  // namespace swroce

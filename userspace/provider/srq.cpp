// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "srq.h"

#include <mutex>

#include "command.h"
#include "context.h"
#include "xrcd.h"

namespace swroce {
namespace {

int destroy_in_kernel(ibv_context* context, uint32_t handle, ib_uverbs_destroy_srq_resp& response) {
    return command(context, IB_USER_VERBS_CMD_DESTROY_SRQ,
                   ib_uverbs_destroy_srq{.srq_handle = handle}, &response);
}

ibv_srq_type type_of(const ibv_srq_init_attr_ex& init) {
    return init.comp_mask & IBV_SRQ_INIT_ATTR_TYPE ? init.srq_type : IBV_SRQT_BASIC;
}

int check(const ibv_srq_init_attr_ex& init) {
    constexpr uint32_t kOfXrc = IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ;

    if (init.comp_mask & ~(IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD | kOfXrc) ||
        (type_of(init) != IBV_SRQT_BASIC && type_of(init) != IBV_SRQT_XRC))
        return EOPNOTSUPP;
    if (!(init.comp_mask & IBV_SRQ_INIT_ATTR_PD) || !init.pd) return EINVAL;
    if (type_of(init) == IBV_SRQT_XRC && (~init.comp_mask & kOfXrc || !init.xrcd || !init.cq))
        return EINVAL;
    return 0;
}

}  // namespace

ibv_srq* create_srq_ex(ibv_context* /*context*/, ibv_srq_init_attr_ex* init) {
    if (const int error = check(*init)) return fail(error);

    ibv_pd* pd = init->pd;
    auto srq = make<Srq>();
    if (!srq) return nullptr;
    srq->ibv = {.context = pd->context,
                .srq_context = init->srq_context,
                .pd = pd,
                .mutex = PTHREAD_MUTEX_INITIALIZER,
                .cond = PTHREAD_COND_INITIALIZER};

    ibv_srq_attr granted = init->attr;
    swroce_create_srq_resp response = {};
    Method<14> method(UVERBS_OBJECT_SRQ, UVERBS_METHOD_SRQ_CREATE);

    method.create(UVERBS_ATTR_CREATE_SRQ_HANDLE)
        .handle(UVERBS_ATTR_CREATE_SRQ_PD_HANDLE, pd->handle)
        .handle(UVERBS_ATTR_CREATE_SRQ_EVENT_FD, pd->context->async_fd)
        .constant(UVERBS_ATTR_CREATE_SRQ_TYPE, type_of(*init))
        .in(UVERBS_ATTR_CREATE_SRQ_USER_HANDLE, address_of(srq.get()))
        .in(UVERBS_ATTR_CREATE_SRQ_MAX_WR, init->attr.max_wr)
        .in(UVERBS_ATTR_CREATE_SRQ_MAX_SGE, init->attr.max_sge)
        .in(UVERBS_ATTR_CREATE_SRQ_LIMIT, init->attr.srq_limit)
        .out(UVERBS_ATTR_CREATE_SRQ_RESP_MAX_WR, granted.max_wr)
        .out(UVERBS_ATTR_CREATE_SRQ_RESP_MAX_SGE, granted.max_sge)
        .out(UVERBS_ATTR_UHW_OUT, response);
    if (type_of(*init) == IBV_SRQT_XRC)
        method.handle(UVERBS_ATTR_CREATE_SRQ_XRCD_HANDLE, as<Xrcd>(init->xrcd).handle)
            .handle(UVERBS_ATTR_CREATE_SRQ_CQ_HANDLE, init->cq->handle)
            .out(UVERBS_ATTR_CREATE_SRQ_RESP_SRQ_NUM, srq->number);
    if (method.run(pd->context)) return nullptr;
    srq->ibv.handle = method.created();

    if (const int error = srq->queue.ring.map(as<Context>(pd->context).arenas, response.ring)) {
        ib_uverbs_destroy_srq_resp unused = {};
        destroy_in_kernel(pd->context, srq->ibv.handle, unused);
        return fail(error);
    }
    srq->queue.max_sge = granted.max_sge;
    srq->queue.poster = {pd->context, nullptr, SWROCE_VERB_POST_SRQ_RECV};
    srq->domain.hold(pd);
    if (srq->domain.single_threaded()) srq->queue.lock.disable();
    init->attr = granted;
    return &srq.release()->ibv;
}

ibv_srq* create_srq(ibv_pd* pd, ibv_srq_init_attr* init) {
    ibv_srq_init_attr_ex extended = {.srq_context = init->srq_context,
                                     .attr = init->attr,
                                     .comp_mask = IBV_SRQ_INIT_ATTR_PD,
                                     .pd = pd};
    ibv_srq* srq = create_srq_ex(pd->context, &extended);

    init->attr = extended.attr;
    return srq;
}

int get_srq_num(ibv_srq* ibv, uint32_t* number) {
    if (!as<Srq>(ibv).number) return report(EOPNOTSUPP);
    *number = as<Srq>(ibv).number;
    return 0;
}

int modify_srq(ibv_srq* ibv, ibv_srq_attr* attr, int mask) {
    const ib_uverbs_modify_srq request = {.srq_handle = ibv->handle,
                                          .attr_mask = static_cast<uint32_t>(mask),
                                          .max_wr = attr->max_wr,
                                          .srq_limit = attr->srq_limit};

    if (!(mask & IBV_SRQ_MAX_WR))
        return command(ibv->context, IB_USER_VERBS_CMD_MODIFY_SRQ, request);

    ReceiveQueue& queue = as<Srq>(ibv).queue;
    swroce_create_srq_resp response = {};
    const std::lock_guard no_post(queue.lock);

    if (const int error =
            command(ibv->context, IB_USER_VERBS_CMD_MODIFY_SRQ, request, nullptr, &response))
        return error;
    attr->max_wr = response.ring.entries;
    return report(queue.ring.map(as<Context>(ibv->context).arenas, response.ring));
}

int query_srq(ibv_srq* ibv, ibv_srq_attr* attr) {
    ib_uverbs_query_srq_resp response = {};

    if (const int error = command(ibv->context, IB_USER_VERBS_CMD_QUERY_SRQ,
                                  ib_uverbs_query_srq{.srq_handle = ibv->handle}, &response))
        return error;
    *attr = {
        .max_wr = response.max_wr, .max_sge = response.max_sge, .srq_limit = response.srq_limit};
    return 0;
}

int destroy_srq(ibv_srq* ibv) {
    ib_uverbs_destroy_srq_resp response = {};
    const int error = destroy_in_kernel(ibv->context, ibv->handle, response);

    if (!destroyed(error)) return error;
    await_acks(*ibv, ibv->events_completed, response.events_reported);
    dispose(as<Srq>(ibv));
    return 0;
}

int post_srq_recv(ibv_srq* ibv, ibv_recv_wr* request, ibv_recv_wr** bad) {
    return report(as<Srq>(ibv).queue.post(request, bad).error);
}

}  // namespace swroce

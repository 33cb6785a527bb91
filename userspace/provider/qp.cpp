// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "qp.h"

#include "context.h"
#include "cq.h"
#include "send.h"
#include "wqe.h"
#include "xrcd.h"

namespace swroce {
namespace {

static_assert(sizeof(ibv_qp_cap) == sizeof(ib_uverbs_qp_cap));

uint32_t opcodes_of(ibv_qp_type type) {
    switch (type) {
    case IBV_QPT_RC:
        return kRcOpcodes;
    case IBV_QPT_XRC_SEND:
        return kXrcOpcodes;
    case IBV_QPT_UC:
        return kUcOpcodes;
    case IBV_QPT_UD:
        return kUdOpcodes;
    default:
        return 0;
    }
}

uint32_t create_flags_of(const ibv_qp_init_attr_ex& init) {
    return init.comp_mask & IBV_QP_INIT_ATTR_CREATE_FLAGS ? init.create_flags : 0;
}

int check(const ibv_qp_init_attr_ex& init) {
    constexpr uint32_t kSupported = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_XRCD |
                                    IBV_QP_INIT_ATTR_CREATE_FLAGS | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
    const bool is_target = init.qp_type == IBV_QPT_XRC_RECV;
    const uint32_t opcodes = opcodes_of(init.qp_type);

    if ((!opcodes && !is_target) || init.comp_mask & ~kSupported ||
        create_flags_of(init) & ~uint32_t{IBV_QP_CREATE_BLOCK_SELF_MCAST_LB})
        return EOPNOTSUPP;
    if (is_target) return init.comp_mask & IBV_QP_INIT_ATTR_XRCD && init.xrcd ? 0 : EINVAL;
    if (init.comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS &&
        init.send_ops_flags & ~wr_calls_for(opcodes))
        return EOPNOTSUPP;
    if (!(init.comp_mask & IBV_QP_INIT_ATTR_PD) || !init.pd || !init.send_cq) return EINVAL;
    return init.recv_cq || init.qp_type == IBV_QPT_XRC_SEND ? 0 : EINVAL;
}

// Its rings are closed until they are mapped, and those that an XRC QP lacks stay so.
Owned<Qp> make_qp(ibv_context* context, void* qp_context, ibv_qp_type type) {
    auto qp = make<Qp>();

    if (!qp) return nullptr;
    qp->ibv() = {.context = context,
                 .qp_context = qp_context,
                 .state = IBV_QPS_RESET,
                 .qp_type = type,
                 .mutex = PTHREAD_MUTEX_INITIALIZER,
                 .cond = PTHREAD_COND_INITIALIZER};
    qp->sq.poster = {context, &qp->ibv(), SWROCE_VERB_POST_SEND};
    qp->rq.poster = {context, &qp->ibv(), SWROCE_VERB_POST_RECV};
    return qp;
}

// Programs fill in also what their type of QP has no use for.
void take_objects(ibv_qp& qp, const ibv_qp_init_attr_ex& init) {
    if (qp.qp_type == IBV_QPT_XRC_RECV) return;
    qp.pd = init.pd;
    qp.send_cq = init.send_cq;
    if (qp.qp_type == IBV_QPT_XRC_SEND) return;
    qp.recv_cq = init.recv_cq;
    qp.srq = init.srq;
}

int destroy_in_kernel(const ibv_qp& qp, ib_uverbs_destroy_qp_resp& response) {
    return command(qp.context, IB_USER_VERBS_CMD_DESTROY_QP,
                   ib_uverbs_destroy_qp{.qp_handle = qp.handle}, &response);
}

int create_in_kernel(Qp& qp, const ibv_qp_init_attr_ex& init, ibv_qp_cap& granted) {
    ibv_qp& ibv = qp.ibv();
    const uint32_t flags =
        create_flags_of(init) |
        (init.sq_sig_all && ibv.pd ? uint32_t{IB_UVERBS_QP_CREATE_SQ_SIG_ALL} : 0);
    swroce_create_qp_resp response = {};
    Method<13> method(UVERBS_OBJECT_QP, UVERBS_METHOD_QP_CREATE);

    method.create(UVERBS_ATTR_CREATE_QP_HANDLE)
        .handle(UVERBS_ATTR_CREATE_QP_EVENT_FD, ibv.context->async_fd)
        .constant(UVERBS_ATTR_CREATE_QP_TYPE, init.qp_type)
        .in(UVERBS_ATTR_CREATE_QP_USER_HANDLE, address_of(&qp))
        .in(UVERBS_ATTR_CREATE_QP_CAP, init.cap)
        .in(UVERBS_ATTR_CREATE_QP_FLAGS, flags)
        .out(UVERBS_ATTR_CREATE_QP_RESP_CAP, granted)
        .out(UVERBS_ATTR_CREATE_QP_RESP_QP_NUM, ibv.qp_num);
    if (ibv.pd)
        method.handle(UVERBS_ATTR_CREATE_QP_PD_HANDLE, ibv.pd->handle)
            .handle(UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE, ibv.send_cq->handle)
            .out(UVERBS_ATTR_UHW_OUT, response);
    else
        method.handle(UVERBS_ATTR_CREATE_QP_XRCD_HANDLE, as<Xrcd>(init.xrcd).handle);
    if (ibv.recv_cq) method.handle(UVERBS_ATTR_CREATE_QP_RECV_CQ_HANDLE, ibv.recv_cq->handle);
    if (ibv.srq) method.handle(UVERBS_ATTR_CREATE_QP_SRQ_HANDLE, ibv.srq->handle);
    if (const int error = method.run(ibv.context)) return error;
    ibv.handle = method.created();

    Arenas& arenas = as<Context>(ibv.context).arenas;
    int error = qp.sq.ring.map(arenas, response.sq);
    if (!error) error = qp.rq.ring.map(arenas, response.rq);
    if (error) {
        ib_uverbs_destroy_qp_resp unused = {};
        destroy_in_kernel(ibv, unused);
    }
    return error;
}

template <class Request>
int change_membership(uint32_t number, const ibv_qp& qp, const ibv_gid& gid, uint16_t lid) {
    Request request = {.qp_handle = qp.handle, .mlid = lid};

    memcpy(request.gid, gid.raw, sizeof(request.gid));
    return command(qp.context, number, request);
}

}  // namespace

ibv_qp* create_qp_ex(ibv_context* context, ibv_qp_init_attr_ex* init) {
    if (const int error = check(*init)) return fail(error);

    auto qp = make_qp(context, init->qp_context, init->qp_type);
    if (!qp) return nullptr;
    take_objects(qp->ibv(), *init);

    ibv_qp_cap granted = {};
    if (const int error = create_in_kernel(*qp, *init, granted)) return fail(error);
    init->cap = granted;
    if (init->qp_type == IBV_QPT_XRC_RECV) return &qp.release()->ibv();

    qp->sq.opcodes = opcodes_of(init->qp_type);
    qp->sq.max_sge = granted.max_send_sge;
    qp->sq.max_inline = granted.max_inline_data;
    qp->sq.signal_all = init->sq_sig_all;
    qp->rq.max_sge = granted.max_recv_sge;
    qp->doorbell = doorbell_of(qp->ibv().qp_num);
    qp->domain.hold(init->pd);
    if (qp->domain.single_threaded()) {
        qp->sq.lock.disable();
        qp->rq.lock.disable();
    }
    if (init->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) install_wr_calls(qp->base);
    return &qp.release()->ibv();
}

ibv_qp* create_qp(ibv_pd* pd, ibv_qp_init_attr* init) {
    ibv_qp_init_attr_ex extended = {.qp_context = init->qp_context,
                                    .send_cq = init->send_cq,
                                    .recv_cq = init->recv_cq,
                                    .srq = init->srq,
                                    .cap = init->cap,
                                    .qp_type = init->qp_type,
                                    .sq_sig_all = init->sq_sig_all,
                                    .comp_mask = IBV_QP_INIT_ATTR_PD,
                                    .pd = pd};
    ibv_qp* qp = create_qp_ex(pd->context, &extended);

    init->cap = extended.cap;
    return qp;
}

ibv_qp* open_qp(ibv_context* context, ibv_qp_open_attr* attr) {
    constexpr uint32_t kNeeded =
        IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE;

    if (attr->comp_mask & ~(kNeeded | IBV_QP_OPEN_ATTR_CONTEXT)) return fail(EOPNOTSUPP);
    if (~attr->comp_mask & kNeeded || !attr->xrcd || attr->qp_type != IBV_QPT_XRC_RECV)
        return fail(EINVAL);

    auto qp =
        make_qp(context, attr->comp_mask & IBV_QP_OPEN_ATTR_CONTEXT ? attr->qp_context : nullptr,
                attr->qp_type);
    const ib_uverbs_open_qp request = {.user_handle = address_of(qp.get()),
                                       .pd_handle = as<Xrcd>(attr->xrcd).handle,
                                       .qpn = attr->qp_num,
                                       .qp_type = IBV_QPT_XRC_RECV};
    ib_uverbs_create_qp_resp response = {};

    if (!qp || command(context, IB_USER_VERBS_CMD_OPEN_QP, request, &response)) return nullptr;
    qp->ibv().handle = response.qp_handle;
    qp->ibv().qp_num = response.qpn;
    qp->ibv().state = IBV_QPS_UNKNOWN;
    return &qp.release()->ibv();
}

void discard_completions(ibv_qp& qp) {
    if (qp.send_cq) discard_completions(as<Cq>(qp.send_cq), qp.qp_num);
    if (qp.recv_cq && qp.recv_cq != qp.send_cq) discard_completions(as<Cq>(qp.recv_cq), qp.qp_num);
}

int destroy_qp(ibv_qp* ibv) {
    ib_uverbs_destroy_qp_resp response = {};
    const int error = destroy_in_kernel(*ibv, response);

    if (!destroyed(error)) return error;
    await_acks(*ibv, ibv->events_completed, response.events_reported);
    discard_completions(*ibv);
    dispose(as<Qp>(ibv));
    return 0;
}

int attach_mcast(ibv_qp* ibv, const ibv_gid* gid, uint16_t lid) {
    return change_membership<ib_uverbs_attach_mcast>(IB_USER_VERBS_CMD_ATTACH_MCAST, *ibv, *gid,
                                                     lid);
}

int detach_mcast(ibv_qp* ibv, const ibv_gid* gid, uint16_t lid) {
    const int error =
        change_membership<ib_uverbs_detach_mcast>(IB_USER_VERBS_CMD_DETACH_MCAST, *ibv, *gid, lid);

    return destroyed(error) ? 0 : error;
}

// The kernel asks for a doorbell here only on a QP in error, to flush the request.
int post_recv(ibv_qp* ibv, ibv_recv_wr* request, ibv_recv_wr** bad) {
    auto& qp = as<Qp>(ibv);
    const auto posted = qp.rq.post(request, bad);

    if (posted.wants_doorbell && qp.ring_doorbell()) [[unlikely]] {
        *bad = request;
        return errno;
    }
    return report(posted.error);
}

}  // namespace swroce

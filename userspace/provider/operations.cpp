// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "operations.h"

#include <cstdio>
#include <mutex>

#include "ah.h"
#include "context.h"
#include "cq.h"
#include "device.h"
#include "dm.h"
#include "lock.h"
#include "mr.h"
#include "mw.h"
#include "pd.h"
#include "qp.h"
#include "refusal.h"
#include "send.h"
#include "srq.h"
#include "xrcd.h"

namespace swroce {
namespace {

// The library copies most slots into the public context, for inline callers and old binaries.
// It promises to stop doing so for a verb whose signature changes.
void bind_published(Operations& operations, ibv_context* context) {
    const ibv_context_ops& ops = context->ops;
    const verbs_context& extended = *verbs_get_ctx(context);

#define BIND(verb, field) operations.bind(#verb, Probe::slot_of(field), verb)
#define REPORT(verb, name, field) \
    operations.bind(#verb, Probe::slot_of(field), Reporting<SWROCE_VERB_##name, verb>::call)
    BIND(query_device, extended.query_device_ex);
    BIND(query_clock, extended.query_rt_values);
    REPORT(alloc_pd, ALLOC_PD, ops._compat_alloc_pd);
    REPORT(dealloc_pd, DEALLOC_PD, ops._compat_dealloc_pd);
    BIND(alloc_parent_domain, extended.alloc_parent_domain);
    BIND(alloc_td, extended.alloc_td);
    BIND(dealloc_td, extended.dealloc_td);
    REPORT(reg_mr, REG_MR, ops._compat_reg_mr);
    REPORT(rereg_mr, REREG_MR, ops._compat_rereg_mr);
    REPORT(dereg_mr, DEREG_MR, ops._compat_dereg_mr);
    REPORT(advise_mr, ADVISE_MR, extended.advise_mr);
    REPORT(alloc_dm, ALLOC_DM, extended.alloc_dm);
    BIND(free_dm, extended.free_dm);
    REPORT(reg_dm_mr, REG_MR, extended.reg_dm_mr);
    REPORT(open_xrcd, OPEN_XRCD, extended.open_xrcd);
    BIND(close_xrcd, extended.close_xrcd);
    REPORT(alloc_mw, ALLOC_MW, ops.alloc_mw);
    BIND(bind_mw, ops.bind_mw);
    BIND(dealloc_mw, ops.dealloc_mw);
    REPORT(create_ah, CREATE_AH, ops._compat_create_ah);
    BIND(destroy_ah, ops._compat_destroy_ah);
    REPORT(create_cq, CREATE_CQ, ops._compat_create_cq);
    REPORT(resize_cq, RESIZE_CQ, ops._compat_resize_cq);
    REPORT(destroy_cq, DESTROY_CQ, ops._compat_destroy_cq);
    BIND(poll_cq, ops.poll_cq);
    BIND(req_notify_cq, ops.req_notify_cq);
    REPORT(create_srq, CREATE_SRQ, ops._compat_create_srq);
    REPORT(create_srq_ex, CREATE_SRQ, extended.create_srq_ex);
    BIND(get_srq_num, extended.get_srq_num);
    REPORT(modify_srq, MODIFY_SRQ, ops._compat_modify_srq);
    BIND(query_srq, ops._compat_query_srq);
    REPORT(destroy_srq, DESTROY_SRQ, ops._compat_destroy_srq);
    BIND(post_srq_recv, ops.post_srq_recv);
    REPORT(create_qp, CREATE_QP, ops._compat_create_qp);
    REPORT(create_qp_ex, CREATE_QP, extended.create_qp_ex);
    REPORT(open_qp, CREATE_QP, extended.open_qp);
    REPORT(modify_qp, MODIFY_QP, ops._compat_modify_qp);
    BIND(query_qp, ops._compat_query_qp);
    REPORT(destroy_qp, DESTROY_QP, ops._compat_destroy_qp);
    REPORT(attach_mcast, ATTACH_MCAST, ops._compat_attach_mcast);
    BIND(detach_mcast, ops._compat_detach_mcast);
    BIND(post_send, ops.post_send);
    BIND(post_recv, ops.post_recv);
#undef REPORT
#undef BIND
}

void bind_called(Operations& operations, ibv_context* context) {
    ibv_pd pd = {.context = context};
    lib::Mr mr = {.ibv = {.context = context}};
    ibv_dm dm = {.context = context};
    ibv_port_attr port = {};
    ibv_cq_init_attr_ex cq = {};

#define BIND(verb, call) operations.bind(#verb, Probe::slot_reached_by([&] { call; }), verb)
#define REPORT(verb, name, use)                                  \
    operations.bind(#verb, Probe::slot_reached_by([&] { use; }), \
                    Reporting<SWROCE_VERB_##name, verb>::call)
    BIND(query_port, ibv_query_port(context, 1, &port));
    REPORT(create_cq_ex, CREATE_CQ, ibv_create_cq_ex(context, &cq));
    BIND(import_pd, ibv_import_pd(context, 0));
    BIND(unimport_pd, ibv_unimport_pd(&pd));
    BIND(import_mr, ibv_import_mr(&pd, 0));
    BIND(unimport_mr, ibv_unimport_mr(&mr.ibv));
    BIND(import_dm, ibv_import_dm(context, 0));
    BIND(unimport_dm, ibv_unimport_dm(&dm));
    REPORT(reg_dmabuf_mr, REG_MR, ibv_reg_dmabuf_mr(&pd, 0, 0, 0, -1, 0));
    BIND(free_context, ibv_close_device(context));
#undef REPORT
#undef BIND
}

bool bind_all(Operations& operations) {
    const Probe probe;

    if (!probe.context()) {
        perror("swroce: cannot probe libibverbs");
        return false;
    }
    operations = {.context_offset = probe.context_offset()};
    bind_published(operations, probe.context());
    bind_called(operations, probe.context());
    if (!operations.misfit && lib::count_later_calls() < 0) operations.misfit = "ibv_qp_ex";
    if (operations.misfit)
        (void)fprintf(stderr,
                      "swroce: this libibverbs has no place for the provider's %s; "
                      "a newer swroce is needed\n",
                      operations.misfit);
    return !operations.misfit;
}

}  // namespace

const Operations* bound_operations() {
    static constinit Lock lock;
    static constinit Operations operations = {};
    static constinit bool bound = false;
    const std::lock_guard guard(lock);

    bound = bound || bind_all(operations);
    return bound ? &operations : nullptr;
}

}  // namespace swroce

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "operations.h"

#include <cstdio>
#include <mutex>

#include "ah.h"
#include "context.h"
#include "cq.h"
#include "device.h"
#include "lock.h"
#include "mr.h"
#include "mw.h"
#include "pd.h"
#include "qp.h"
#include "send.h"
#include "srq.h"

namespace swroce {
namespace {

// The library copies most slots into the public context, for inline callers and old binaries.
// It promises to stop doing so for a verb whose signature changes.
void bind_published(Operations& operations, ibv_context* context) {
    const ibv_context_ops& ops = context->ops;
    const verbs_context& extended = *verbs_get_ctx(context);

#define BIND(verb, field) operations.bind(#verb, Probe::slot_of(field), verb)
    BIND(query_device, extended.query_device_ex);
    BIND(query_clock, extended.query_rt_values);
    BIND(alloc_pd, ops._compat_alloc_pd);
    BIND(dealloc_pd, ops._compat_dealloc_pd);
    BIND(alloc_parent_domain, extended.alloc_parent_domain);
    BIND(alloc_td, extended.alloc_td);
    BIND(dealloc_td, extended.dealloc_td);
    BIND(reg_mr, ops._compat_reg_mr);
    BIND(rereg_mr, ops._compat_rereg_mr);
    BIND(dereg_mr, ops._compat_dereg_mr);
    BIND(alloc_mw, ops.alloc_mw);
    BIND(bind_mw, ops.bind_mw);
    BIND(dealloc_mw, ops.dealloc_mw);
    BIND(create_ah, ops._compat_create_ah);
    BIND(destroy_ah, ops._compat_destroy_ah);
    BIND(create_cq, ops._compat_create_cq);
    BIND(resize_cq, ops._compat_resize_cq);
    BIND(destroy_cq, ops._compat_destroy_cq);
    BIND(poll_cq, ops.poll_cq);
    BIND(req_notify_cq, ops.req_notify_cq);
    BIND(create_srq, ops._compat_create_srq);
    BIND(modify_srq, ops._compat_modify_srq);
    BIND(query_srq, ops._compat_query_srq);
    BIND(destroy_srq, ops._compat_destroy_srq);
    BIND(post_srq_recv, ops.post_srq_recv);
    BIND(create_qp, ops._compat_create_qp);
    BIND(create_qp_ex, extended.create_qp_ex);
    BIND(modify_qp, ops._compat_modify_qp);
    BIND(query_qp, ops._compat_query_qp);
    BIND(destroy_qp, ops._compat_destroy_qp);
    BIND(attach_mcast, ops._compat_attach_mcast);
    BIND(detach_mcast, ops._compat_detach_mcast);
    BIND(post_send, ops.post_send);
    BIND(post_recv, ops.post_recv);
#undef BIND
}

void bind_called(Operations& operations, ibv_context* context) {
    ibv_pd pd = {.context = context};
    lib::Mr mr = {.ibv = {.context = context}};
    ibv_port_attr port = {};
    ibv_cq_init_attr_ex cq = {};

#define BIND(verb, call) operations.bind(#verb, Probe::slot_reached_by([&] { call; }), verb)
    BIND(query_port, ibv_query_port(context, 1, &port));
    BIND(create_cq_ex, ibv_create_cq_ex(context, &cq));
    BIND(import_pd, ibv_import_pd(context, 0));
    BIND(unimport_pd, ibv_unimport_pd(&pd));
    BIND(import_mr, ibv_import_mr(&pd, 0));
    BIND(unimport_mr, ibv_unimport_mr(&mr.ibv));
    BIND(free_context, ibv_close_device(context));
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

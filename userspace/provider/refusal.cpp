// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "refusal.h"

#include <netinet/in.h>

#include "command.h"
#include "libibverbs.h"

namespace swroce {
namespace {

bool is_ipv4(const ibv_gid& gid) {
    return IN6_IS_ADDR_V4MAPPED(reinterpret_cast<const in6_addr*>(gid.raw));
}

void explain_address(swroce_refusal& refusal, ibv_context* context, const ibv_ah_attr& address) {
    ibv_gid_entry source = {};

    if (!address.is_global) {
        refusal.reason = SWROCE_REASON_NO_GRH;
        return;
    }
    memcpy(refusal.peer, address.grh.dgid.raw, sizeof(refusal.peer));
    refusal.value = address.grh.sgid_index;
    if (address.port_num != 1) return;
    if (ibv_query_gid_ex(context, 1, address.grh.sgid_index, &source, 0))
        refusal.reason = SWROCE_REASON_NO_SUCH_GID;
    else if (is_ipv4(source.gid) != is_ipv4(address.grh.dgid))
        refusal.reason = SWROCE_REASON_MIXED_FAMILIES;
    else if (refusal.error == ENETUNREACH)
        refusal.reason = SWROCE_REASON_NO_ROUTE;
    else if (refusal.error == ETIMEDOUT || refusal.error == EHOSTUNREACH)
        refusal.reason = SWROCE_REASON_NO_NEIGHBOUR;
}

}  // namespace

int refuse(const ibv_context* context, const swroce_refusal& refusal) {
    Method<1>(UVERBS_OBJECT_DEVICE, SWROCE_METHOD_DEVICE_REPORT)
        .in(SWROCE_ATTR_DEVICE_REPORT_REFUSAL, refusal)
        .run(context);
    return report(static_cast<int>(refusal.error));
}

void explain(swroce_refusal& refusal, ibv_qp* qp, ibv_qp_attr* attr, int mask) {
    refusal.qpn = qp->qp_num;
    if (mask & IBV_QP_AV) explain_address(refusal, qp->context, attr->ah_attr);
}

void explain(swroce_refusal& refusal, ibv_pd* pd, ibv_ah_attr* attr) {
    explain_address(refusal, pd->context, *attr);
}

void explain(swroce_refusal& refusal, ibv_pd* /*pd*/, void* /*address*/, size_t /*length*/,
             uint64_t /*iova*/, int access) {
    if (access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC) &&
        !(access & IBV_ACCESS_LOCAL_WRITE))
        refusal.reason = SWROCE_REASON_NEEDS_LOCAL_WRITE;
}

}  // namespace swroce

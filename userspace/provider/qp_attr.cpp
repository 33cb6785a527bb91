// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The attributes of a QP, to and from the kernel.
#include "ah.h"
#include "qp.h"

namespace swroce {
namespace {

// The fields that a modify and a query have in common. The kernel reads those in the mask only.
template <class To, class From>
void copy_attributes(To& to, const From& from) {
    SWROCE_COPY(to, from, qp_state);
    SWROCE_COPY(to, from, cur_qp_state);
    SWROCE_COPY(to, from, path_mtu);
    SWROCE_COPY(to, from, path_mig_state);
    SWROCE_COPY(to, from, qkey);
    SWROCE_COPY(to, from, rq_psn);
    SWROCE_COPY(to, from, sq_psn);
    SWROCE_COPY(to, from, dest_qp_num);
    SWROCE_COPY(to, from, qp_access_flags);
    SWROCE_COPY(to, from, pkey_index);
    SWROCE_COPY(to, from, alt_pkey_index);
    SWROCE_COPY(to, from, max_rd_atomic);
    SWROCE_COPY(to, from, max_dest_rd_atomic);
    SWROCE_COPY(to, from, min_rnr_timer);
    SWROCE_COPY(to, from, port_num);
    SWROCE_COPY(to, from, timeout);
    SWROCE_COPY(to, from, retry_cnt);
    SWROCE_COPY(to, from, rnr_retry);
    SWROCE_COPY(to, from, alt_port_num);
    SWROCE_COPY(to, from, alt_timeout);
}

ib_uverbs_qp_dest to_kernel(const ibv_ah_attr& address) {
    ib_uverbs_qp_dest dest = {};

    copy_route(dest, address.grh);
    copy_link(dest, address);
    return dest;
}

ibv_ah_attr from_kernel(const ib_uverbs_qp_dest& dest) {
    ibv_ah_attr address = {};

    copy_route(address.grh, dest);
    copy_link(address, dest);
    return address;
}

// The command has one byte for each of these, and 256 must not pass for 0.
bool fits_command(const ibv_qp_attr& attr, int mask) {
    const auto fits = [mask](int bit, const auto& value) {
        return !(mask & bit) || static_cast<uint32_t>(value) <= UINT8_MAX;
    };

    return fits(IBV_QP_STATE, attr.qp_state) && fits(IBV_QP_CUR_STATE, attr.cur_qp_state) &&
           fits(IBV_QP_PATH_MTU, attr.path_mtu) && fits(IBV_QP_PATH_MIG_STATE, attr.path_mig_state);
}

}  // namespace

int modify_qp(ibv_qp* ibv, ibv_qp_attr* attr, int mask) {
    if (!fits_command(*attr, mask)) return report(EINVAL);

    ib_uverbs_modify_qp request = {.dest = to_kernel(attr->ah_attr),
                                   .alt_dest = to_kernel(attr->alt_ah_attr),
                                   .qp_handle = ibv->handle,
                                   .attr_mask = static_cast<uint32_t>(mask),
                                   .en_sqd_async_notify = attr->en_sqd_async_notify};

    copy_attributes(request, *attr);
    if (const int error = command(ibv->context, IB_USER_VERBS_CMD_MODIFY_QP, request)) return error;
    if (mask & IBV_QP_STATE && attr->qp_state == IBV_QPS_RESET) discard_completions(*ibv);
    return 0;
}

int query_qp(ibv_qp* ibv, ibv_qp_attr* attr, int mask, ibv_qp_init_attr* init) {
    const ib_uverbs_query_qp request = {.qp_handle = ibv->handle,
                                        .attr_mask = static_cast<uint32_t>(mask)};
    ib_uverbs_query_qp_resp response = {};

    if (const int error = command(ibv->context, IB_USER_VERBS_CMD_QUERY_QP, request, &response))
        return error;

    copy_attributes(*attr, response);
    attr->ah_attr = from_kernel(response.dest);
    attr->alt_ah_attr = from_kernel(response.alt_dest);
    attr->sq_draining = response.sq_draining;
    attr->cap = {.max_send_wr = response.max_send_wr,
                 .max_recv_wr = response.max_recv_wr,
                 .max_send_sge = response.max_send_sge,
                 .max_recv_sge = response.max_recv_sge,
                 .max_inline_data = response.max_inline_data};
    *init = {.qp_context = ibv->qp_context,
             .send_cq = ibv->send_cq,
             .recv_cq = ibv->recv_cq,
             .srq = ibv->srq,
             .cap = attr->cap,
             .qp_type = ibv->qp_type,
             .sq_sig_all = response.sq_sig_all};
    return 0;
}

}  // namespace swroce

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "endpoint.h"

namespace verbs {

ibv_send_wr Request::work() const {
    ibv_send_wr wr = {.wr_id = id,
                      .sg_list = const_cast<ibv_sge*>(sges.data()),
                      .num_sge = static_cast<int>(sges.size()),
                      .opcode = opcode,
                      .send_flags = flags,
                      .imm_data = immediate};

    if (ah)
        wr.wr.ud = {ah, qpn, qkey};
    else if (opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
        wr.wr.atomic = {remote.address, compare_add, swap, remote.rkey};
    else
        wr.wr.rdma = {remote.address, remote.rkey};
    return wr;
}

Endpoint::Endpoint(const Device& device, const Options& options)
    : device_(device), options_(options) {
    if (!options.completions)
        options_.completions = &own_completions_.emplace(device.context(), 4 * options.depth);

    ibv_qp_init_attr_ex init = {
        .send_cq = completions().cq(),
        .recv_cq = completions().cq(),
        .srq = options.srq,
        .cap = {options.depth, options.depth, options.sges, options.sges, options.inline_size},
        .qp_type = options.type,
        .sq_sig_all = options.signal_all,
        .comp_mask = IBV_QP_INIT_ATTR_PD,
        .pd = options.pd ? options.pd : device.pd(),
        .send_ops_flags = options.wr_calls,
    };
    if (options.xrcd) init.comp_mask = IBV_QP_INIT_ATTR_XRCD;
    init.xrcd = options.xrcd;
    if (options.wr_calls) init.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
    qp_.reset(check(ibv_create_qp_ex(init.pd->context, &init), "ibv_create_qp"));
    granted_ = init.cap;
}

void Endpoint::to_init() const {
    ibv_qp_attr attr = {.qp_state = IBV_QPS_INIT,
                        .qkey = kQkey,
                        .qp_access_flags = static_cast<unsigned>(options_.access),
                        .port_num = 1};
    const int mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
                     (options_.type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);

    check(ibv_modify_qp(qp(), &attr, mask), "moving to INIT");
}

void Endpoint::to_rtr(const Endpoint& peer) const {
    ibv_qp_attr attr = {.qp_state = IBV_QPS_RTR,
                        .path_mtu = options_.mtu,
                        .rq_psn = peer.options_.psn,
                        .dest_qp_num = peer.number(),
                        .ah_attr = device_.path_to(peer.device_.gid(options_.family)),
                        .max_dest_rd_atomic = options_.reads,
                        .min_rnr_timer = options_.rnr_timer};
    int mask = IBV_QP_STATE;

    if (options_.type != IBV_QPT_UD)
        mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
    if (options_.type == IBV_QPT_RC || options_.type == IBV_QPT_XRC_RECV)
        mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
    check(ibv_modify_qp(qp(), &attr, mask), "moving to RTR");
}

void Endpoint::to_rts() const {
    ibv_qp_attr attr = {.qp_state = IBV_QPS_RTS,
                        .sq_psn = options_.psn,
                        .max_rd_atomic = options_.reads,
                        .timeout = options_.timeout,
                        .retry_cnt = options_.retries,
                        .rnr_retry = options_.rnr_retries};
    int mask = IBV_QP_STATE | IBV_QP_SQ_PSN;

    if (options_.type == IBV_QPT_XRC_RECV) mask |= IBV_QP_TIMEOUT;
    if (options_.type == IBV_QPT_RC || options_.type == IBV_QPT_XRC_SEND)
        mask |= IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
    check(ibv_modify_qp(qp(), &attr, mask), "moving to RTS");
}

void Endpoint::connect_to(const Endpoint& peer) const {
    to_init();
    to_rtr(peer);
    to_rts();
}

int Endpoint::try_move(ibv_qp_state state) const {
    ibv_qp_attr attr = {.qp_state = state};

    return ibv_modify_qp(qp(), &attr, IBV_QP_STATE);
}

ibv_qp_attr Endpoint::query() const {
    ibv_qp_attr attr = {};
    ibv_qp_init_attr init = {};

    check(ibv_query_qp(qp(), &attr, (IBV_QP_DEST_QPN << 1) - 1, &init), "ibv_query_qp");
    return attr;
}

int Endpoint::try_post(const Request& request) const {
    ibv_send_wr wr = request.work();
    ibv_send_wr* bad = nullptr;

    wr.qp_type.xrc.remote_srqn = request.srqn ? request.srqn : options_.srqn;
    const int error = ibv_post_send(qp(), &wr, &bad);

    check(!error || bad == &wr ? 0 : EPROTO, "a failed ibv_post_send left bad_wr unset");
    return error;
}

int Endpoint::try_receive(const Sges& sges, uint64_t id) const {
    ibv_recv_wr wr = {.wr_id = id,
                      .sg_list = const_cast<ibv_sge*>(sges.data()),
                      .num_sge = static_cast<int>(sges.size())};
    ibv_recv_wr* bad = nullptr;
    const int error =
        options_.srq ? ibv_post_srq_recv(options_.srq, &wr, &bad) : ibv_post_recv(qp(), &wr, &bad);

    check(!error || bad == &wr ? 0 : EPROTO, "a failed ibv_post_recv left bad_wr unset");
    return error;
}

ibv_wc Endpoint::run(const Request& request) const {
    post(request);
    return next();
}

Link::Link(const Device& near, const Options& near_options, const Device& far,
           const Options& far_options)
    : a(near, near_options), b(far, far_options) {
    a.connect_to(b);
    b.connect_to(a);
}

}  // namespace verbs

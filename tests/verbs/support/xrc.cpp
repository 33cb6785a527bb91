// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "xrc.h"

#include <fcntl.h>

namespace verbs {

int close_xrcd(ibv_xrcd* xrcd) {
    return ibv_close_xrcd(xrcd);
}

Xrcd open_xrcd(ibv_context* context, int fd) {
    ibv_xrcd_init_attr init = {IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, fd, O_CREAT};

    return Xrcd(check(ibv_open_xrcd(context, &init), "ibv_open_xrcd"));
}

XrcQueue::XrcQueue(ibv_xrcd* xrcd, ibv_pd* pd, uint32_t depth)
    : xrcd_(xrcd), completions_(pd->context, static_cast<int>(depth)) {
    ibv_srq_init_attr_ex init = {.attr = {depth, 4},
                                 .comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
                                              IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
                                 .srq_type = IBV_SRQT_XRC,
                                 .pd = pd,
                                 .xrcd = xrcd,
                                 .cq = completions_.cq()};

    srq_.reset(check(ibv_create_srq_ex(pd->context, &init), "ibv_create_srq_ex"));
    check(ibv_get_srq_num(srq(), &number_), "ibv_get_srq_num");
}

void XrcQueue::receive(ibv_sge sge, uint64_t id) const {
    ibv_recv_wr wr = {.wr_id = id, .sg_list = &sge, .num_sge = 1};
    ibv_recv_wr* bad = nullptr;

    check(ibv_post_srq_recv(srq(), &wr, &bad), "ibv_post_srq_recv");
}

Options XrcQueue::sender(Options options) const {
    options.type = IBV_QPT_XRC_SEND;
    options.srqn = number_;
    return options;
}

Options XrcQueue::receiver(Options options) const {
    options.type = IBV_QPT_XRC_RECV;
    options.completions = &completions_;
    options.srq = srq();
    options.xrcd = xrcd_;
    return options;
}

}  // namespace verbs

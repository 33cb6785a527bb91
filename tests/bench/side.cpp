// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "side.h"

using verbs::check;

namespace {

constexpr int kAccess = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE;

// librdmacm's own context, so that a QP can be connected either way.
ibv_context* open_device(const std::string& name) {
    static ibv_context** const all = check(rdma_get_devices(nullptr), "rdma_get_devices");

    for (ibv_context** context = all; *context; context++)
        if (name == (*context)->device->name) return *context;
    throw std::runtime_error("there is no device " + name);
}

void post(ibv_qp* qp, ibv_wr_opcode opcode, uint64_t id, ibv_sge sge, verbs::Remote target,
          uint32_t srqn = 0) {
    ibv_send_wr wr = {.wr_id = id,
                      .sg_list = &sge,
                      .num_sge = 1,
                      .opcode = opcode,
                      .send_flags = IBV_SEND_SIGNALED,
                      .wr = {.rdma = {target.address, target.rkey}},
                      .qp_type = {.xrc = {srqn}}};
    ibv_send_wr* bad = nullptr;

    check(ibv_post_send(qp, &wr, &bad), "ibv_post_send");
}

}  // namespace

// The byte after the data is where await_placement() reads to.
Side::Side(const std::string& device, std::string ip, const Shape& shape)
    : shape(shape),
      ip(std::move(ip)),
      context(open_device(device)),
      pd(check(ibv_alloc_pd(context), "ibv_alloc_pd")),
      completions(context, static_cast<int>(2 * shape.entries)),
      region(pd.get(), shape.bytes() + 1, kAccess | (shape.on_demand ? IBV_ACCESS_ON_DEMAND : 0)) {}

ibv_qp_init_attr Side::qp_attributes() const {
    return {.send_cq = completions.cq(),
            .recv_cq = completions.cq(),
            .cap = {shape.entries, shape.entries, 1, 1, 0},
            .qp_type = shape.xrc ? IBV_QPT_XRC_SEND : IBV_QPT_RC};
}

void Side::post_request(uint64_t operation) const {
    const size_t at = offset(operation);

    post(qps[operation % shape.qps].get(), shape.opcode, operation, region.sge(at, shape.size),
         {peer.address + at, peer.rkey}, peer_srqn);
}

void Side::post_receive(uint64_t operation) const {
    ibv_sge sge = region.sge(offset(operation), shape.size);
    ibv_recv_wr wr = {.wr_id = operation, .sg_list = &sge, .num_sge = 1};
    ibv_recv_wr* bad = nullptr;

    check(
        queue ? ibv_post_srq_recv(queue->srq(), &wr, &bad) : ibv_post_recv(qps[0].get(), &wr, &bad),
        "ibv_post_recv");
}

// Polls; if the CQ is empty, arms it, polls again and then sleeps.
int Side::reap(ibv_wc* batch) const {
    ibv_cq* cq = (queue ? queue->completions() : completions).cq();
    int count = 0;

    while (!(count = ibv_poll_cq(cq, kBatch, batch))) {
        void* cq_context = nullptr;

        if (shape.spin) continue;
        check(ibv_req_notify_cq(cq, 0), "ibv_req_notify_cq");
        if ((count = ibv_poll_cq(cq, kBatch, batch))) break;
        check(ibv_get_cq_event(cq->channel, &cq, &cq_context), "ibv_get_cq_event");
        ibv_ack_cq_events(cq, 1);
    }
    check(count < 0 ? -count : 0, "ibv_poll_cq");
    for (int i = 0; i < count; i++)
        if (batch[i].status != IBV_WC_SUCCESS)
            throw std::runtime_error(ibv_wc_status_str(batch[i].status));
    return count;
}

void Side::await_placement(uint64_t first, uint64_t end) const {
    ibv_wc batch[kBatch];

    if (context->device->transport_type != IBV_TRANSPORT_IWARP || shape.opcode != IBV_WR_RDMA_WRITE)
        return;
    for (uint64_t i = first; i < std::min(end, first + shape.qps); i++) {
        post(qps[i % shape.qps].get(), IBV_WR_RDMA_READ, 0, region.sge(shape.bytes(), 1), peer);
        reap(batch);
    }
}

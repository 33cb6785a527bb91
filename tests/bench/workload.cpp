// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "workload.h"

using verbs::check;

namespace {

constexpr int kBatch = 64;

}  // namespace

Workload::Workload(const Shape& shape)
    : shape_(shape),
      near_(0),
      far_(shape.same_device ? 0 : 1),
      local_(near_.pd(), size_t{shape.size} * shape.depth),
      remote_(far_.pd(), size_t{shape.size} * shape.depth),
      link_(near_, far_,
            {.mtu = shape.mtu, .depth = shape.depth, .sges = 1, .inline_size = 0, .timeout = 14}) {
    renew_data();
    if (shape.opcode == IBV_WR_SEND)
        for (uint64_t slot = 0; slot < shape.depth; slot++) post_receive(slot);
}

void Workload::renew_data() {
    verbs::fill((shape_.opcode == IBV_WR_RDMA_READ ? remote_ : local_).all());
}

void Workload::verify() const {
    if (!verbs::same(local_.all(), remote_.all()))
        throw std::runtime_error("the data that arrived is wrong");
}

uint64_t Workload::link_bytes() const {
    return (shape_.opcode == IBV_WR_RDMA_READ ? far_ : near_).bytes_sent();
}

void Workload::post_request(uint64_t slot) {
    const verbs::Remote target = remote_.at(slot * shape_.size);
    ibv_sge sge = local_.sge(slot * shape_.size, shape_.size);
    ibv_send_wr wr = {.wr_id = slot,
                      .sg_list = &sge,
                      .num_sge = 1,
                      .opcode = shape_.opcode,
                      .send_flags = IBV_SEND_SIGNALED,
                      .wr = {.rdma = {target.address, target.rkey}}};
    ibv_send_wr* bad = nullptr;

    check(ibv_post_send(link_.a.qp(), &wr, &bad), "ibv_post_send");
}

void Workload::post_receive(uint64_t slot) {
    ibv_sge sge = remote_.sge(slot * shape_.size, shape_.size);
    ibv_recv_wr wr = {.wr_id = slot, .sg_list = &sge, .num_sge = 1};
    ibv_recv_wr* bad = nullptr;

    check(ibv_post_recv(link_.b.qp(), &wr, &bad), "ibv_post_recv");
}

// Polls; if the CQ is empty, arms it, polls again and then sleeps.
int Workload::reap(ibv_cq* cq, ibv_wc* batch) {
    int count = 0;

    while (!(count = ibv_poll_cq(cq, kBatch, batch))) {
        void* context = nullptr;

        check(ibv_req_notify_cq(cq, 0), "ibv_req_notify_cq");
        if ((count = ibv_poll_cq(cq, kBatch, batch))) break;
        check(ibv_get_cq_event(cq->channel, &cq, &context), "ibv_get_cq_event");
        ibv_ack_cq_events(cq, 1);
    }
    check(count < 0 ? -count : 0, "ibv_poll_cq");
    for (int i = 0; i < count; i++)
        if (batch[i].status != IBV_WC_SUCCESS)
            throw std::runtime_error(ibv_wc_status_str(batch[i].status));
    return count;
}

// Before a buffer is sent again its receive must be back, or the run would measure RNR waits.
void Workload::repost_receives(uint64_t until) {
    ibv_wc batch[kBatch];

    while (received_ < until) {
        const int count = reap(link_.b.completions().cq(), batch);

        for (int i = 0; i < count; i++) {
            check(batch[i].byte_len == shape_.size ? 0 : EPROTO, "the length of a receive");
            post_receive(batch[i].wr_id);
        }
        received_ += count;
    }
}

void Workload::run(uint64_t operations) {
    const uint64_t end = completed_ + operations;
    uint64_t posted = completed_;
    ibv_wc batch[kBatch];

    while (completed_ < end) {
        while (posted < end && posted - completed_ < shape_.depth)
            post_request(posted++ % shape_.depth);
        completed_ += reap(link_.a.completions().cq(), batch);
        if (shape_.opcode == IBV_WR_SEND) repost_receives(completed_);
    }
}

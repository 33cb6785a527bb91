// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "workload.h"

Receiver::Receiver(const Side& side) : side_(side) {
    for (uint64_t i = 0; i < side.shape.entries; i++) side.post_receive(i);
}

void Receiver::await(uint64_t total) {
    ibv_wc batch[Side::kBatch];

    while (received_ < total) {
        for (const ibv_wc& wc : std::span(batch, side_.reap(batch))) {
            if (wc.byte_len != side_.shape.size || wc.wr_id != received_)
                throw std::runtime_error("wrong data arrived: a receive's length or order");
            side_.post_receive(received_++ + side_.shape.entries);
        }
    }
}

Workload::Workload(const Side& near, const Side& far)
    : near_(near),
      source_(near.shape.opcode == IBV_WR_RDMA_READ ? far : near),
      destination_(near.shape.opcode == IBV_WR_RDMA_READ ? near : far) {
    if (near.shape.opcode == IBV_WR_SEND) receiver_.emplace(far);
}

Laps Workload::run(uint64_t operations, bool checked) {
    const bool iwarp = near_.context->device->transport_type == IBV_TRANSPORT_IWARP;
    const uint64_t first = completed_, end = first + operations;
    uint64_t posted = first, compared = first;
    ibv_wc batch[Side::kBatch];
    Laps laps(operations);

    while (completed_ < end) {
        for (; posted < end && posted - compared < near_.shape.depth; posted++) {
            if (checked) verbs::fill(source_.slot(posted));
            near_.post_request(posted);
        }
        completed_ += near_.reap(batch);
        // Before a buffer is sent again its receive must be back, or we would measure RNR waits.
        if (receiver_) receiver_->await(completed_);
        laps.note(completed_ - first);

        if (!checked) {
            compared = completed_;
        } else if (!iwarp || completed_ == posted) {
            near_.await_placement(compared, completed_);
            for (; compared < completed_; compared++)
                require_same(source_.slot(compared), destination_.slot(compared));
        }
    }
    near_.await_placement(first, end);
    return laps;
}

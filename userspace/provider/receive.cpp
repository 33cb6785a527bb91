// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "receive.h"

#include <mutex>

#include "wqe.h"

namespace swroce {

ReceiveQueue::Posted ReceiveQueue::post(ibv_recv_wr* request, ibv_recv_wr** bad) {
    const std::lock_guard guard(lock);
    const uint32_t first = ring.tail();
    uint32_t tail = first;
    int error = poster.admit(ring);

    while (request && !error) {
        const auto count = static_cast<uint32_t>(request->num_sge);

        if (count > max_sge) [[unlikely]] {
            error = poster.reject({SWROCE_REASON_TOO_MANY_SGES, count, max_sge});
        } else if (ring.full_at(tail)) [[unlikely]] {
            error = poster.overflow(SWROCE_REASON_RECEIVE_QUEUE_FULL, ring);
        } else {
            auto& wqe = ring.at<swroce_recv_wqe>(tail++);

            wqe = {.wr_id = request->wr_id, .count = count};
            copy_sges(&wqe + 1, request->sg_list, count);
            request = request->next;
        }
    }
    if (error) [[unlikely]]
        *bad = request;
    return {error, tail != first && (ring.produce(tail) & SWROCE_RING_DOORBELL)};
}

}  // namespace swroce

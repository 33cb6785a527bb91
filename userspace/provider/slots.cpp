// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A send queue that is full. In strict mode that depends on what the program has polled.
#include <mutex>
#include <optional>

#include "qp.h"
#include "send.h"

namespace swroce {
namespace {

// Not under the poll lock, which a program may hold as it posts. Whatever a poll changes meanwhile
// can only make us find a later completion or none, and so free a slot too many.
std::optional<uint32_t> first_held_slot(Cq& cq, uint32_t qp_num) {
    const std::lock_guard no_resize(cq.arm_lock);
    const uint32_t head = cq.ring.head(), tail = cq.ring.tail();

    for (uint32_t index = head; index != tail; index++) {
        const auto& cqe = cq.ring.at<swroce_cqe>(index);

        if (cqe.qp_num == qp_num && cqe.traits & SWROCE_CQE_HOLDS_SLOTS) return cqe.first_slot;
    }
    return std::nullopt;
}

bool any_is_signalled(const SendQueue& sq) {
    for (uint32_t index = 0; index < sq.ring.entries(); index++)
        if (sq.ring.at<swroce_send_wqe>(index).flags & SWROCE_SEND_SIGNALED) return true;
    return sq.signal_all;
}

}  // namespace

int find_slot(Qp& qp, uint32_t tail) {
    SendQueue& sq = qp.sq;

    if (!sq.ring.is_strict()) return sq.poster.overflow(SWROCE_REASON_SEND_QUEUE_FULL, sq.ring);

    const uint32_t reported = sq.ring.reported();
    const auto held = first_held_slot(as<Cq>(qp.ibv().send_cq), qp.ibv().qp_num);

    sq.ring.free_up_to(held.value_or(reported));
    if (!sq.ring.full_at(tail)) return 0;
    return sq.poster.overflow(held                   ? SWROCE_REASON_SEND_QUEUE_UNPOLLED
                              : any_is_signalled(sq) ? SWROCE_REASON_SEND_QUEUE_FULL
                                                     : SWROCE_REASON_SEND_QUEUE_UNSIGNALLED,
                              sq.ring);
}

}  // namespace swroce

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "poster.h"

#include "command.h"
#include "refusal.h"

namespace swroce {

int Poster::refuse(int error, const Cause& cause) const {
    return swroce::refuse(context_, {.verb = verb_,
                                     .reason = cause.reason,
                                     .error = static_cast<uint32_t>(error),
                                     .qpn = qp_ ? qp_->qp_num : 0,
                                     .value = cause.value,
                                     .limit = cause.limit});
}

int Poster::admit_slowly(uint32_t flags) const {
    if (flags & SWROCE_RING_DEAD) return EIO;
    if (!qp_) return reject({SWROCE_REASON_REFUSED});
    if (flags & SWROCE_RING_CLOSED) {
        const bool has_queue =
            verb_ == SWROCE_VERB_POST_RECV ? qp_->recv_cq && !qp_->srq : qp_->send_cq != nullptr;
        return reject({has_queue ? SWROCE_REASON_WRONG_STATE : SWROCE_REASON_REFUSED, qp_->state});
    }

    return Method<2>(UVERBS_OBJECT_QP, SWROCE_METHOD_QP_ASK)
        .constant(SWROCE_ATTR_QP_ASK_QPN, qp_->qp_num)
        .constant(SWROCE_ATTR_QP_ASK_VERB, verb_)
        .run(context_);
}

int Poster::overflow(swroce_reason reason, const Ring& ring) {
    const uint32_t bit = 1U << (reason - SWROCE_REASON_SEND_QUEUE_FULL);

    if (overflows_ & bit) return ENOMEM;
    overflows_ |= bit;
    return refuse(ENOMEM, {.reason = reason, .limit = ring.entries()});
}

}  // namespace swroce

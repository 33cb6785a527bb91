// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The one system call of the data path, and putting it off while the kernel lingers.
#pragma once

#include <atomic>

#include "command.h"

namespace swroce {

inline Method<1> doorbell_of(uint32_t qp_num) {
    return Method<1>(UVERBS_OBJECT_QP, SWROCE_METHOD_QP_DOORBELL)
        .constant(SWROCE_ATTR_QP_DOORBELL_QPN, qp_num);
}

// A doorbell that a CQ rings once its program has nothing left to do but wait. The kernel's timer
// would start the work anyway, so it does not matter if the QP has gone or the call fails.
class OwedDoorbell {
public:
    // There is room for one QP; another that was waiting gets its doorbell now.
    void owe(const ibv_context* context, uint32_t qp_num) {
        const uint64_t mine = uint64_t{qp_num} + 1;

        if (owed_.load(std::memory_order_relaxed) != mine) replace(context, mine);
    }

    // Returns whether one was owed.
    bool pay(const ibv_context* context) {
        return owed_.load(std::memory_order_relaxed) && replace(context, 0);
    }

private:
    bool replace(const ibv_context* context, uint64_t next) {
        const uint64_t before = owed_.exchange(next, std::memory_order_acq_rel);

        if (before) doorbell_of(static_cast<uint32_t>(before - 1)).run(context);
        return before;
    }

    std::atomic<uint64_t> owed_ = 0;  // the QP's number, plus one
};

}  // namespace swroce

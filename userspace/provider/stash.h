// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Completions that have been moved out of a long ring, and indexed by QP.
//
// Destroying a QP removes its completions. In the ring that means moving all the others, once for
// each QP. Here it takes time only for that QP's own.
#pragma once

#include <rdma/swroce-abi.h>

#include <cstdint>
#include <cstdlib>

#include "ring.h"

namespace swroce {

class Stash {
public:
    Stash() = default;
    Stash(const Stash&) = delete;
    Stash& operator=(const Stash&) = delete;
    ~Stash() { free(slots_); }

    [[nodiscard]] uint32_t size() const { return live_; }

    // Takes the ring's entries before `tail`, unless there is no memory for them.
    void absorb(Ring& ring, uint32_t tail);
    void discard(uint32_t qp_num);
    // The oldest. There must be one.
    swroce_cqe pop();

private:
    // Links are a slot's index plus one, and 0 ends a chain. Chains run from new to old.
    struct Slot {
        swroce_cqe cqe;
        uint32_t older;   // in this entry's hash chain
        uint32_t bucket;  // the head of the chain whose hash is this slot's index
        bool live;
    };

    bool reserve(uint32_t more);
    void append(const swroce_cqe& cqe);
    void release_if_empty();
    uint32_t& chain_of(uint32_t qp_num) { return slots_[qp_num % capacity_].bucket; }

    Slot* slots_ = nullptr;
    uint32_t capacity_ = 0;
    uint32_t first_ = 0;
    uint32_t end_ = 0;
    uint32_t live_ = 0;
};

}  // namespace swroce

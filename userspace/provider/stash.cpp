// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "stash.h"

#include <utility>

namespace swroce {

// Twice the room that is needed, so that each entry is moved only a few times.
bool Stash::reserve(uint32_t more) {
    if (more <= capacity_ - end_) return true;

    const uint32_t capacity = 2 * (live_ + more);
    auto* fresh = static_cast<Slot*>(calloc(capacity, sizeof(Slot)));
    if (!fresh) return false;

    Slot* old = std::exchange(slots_, fresh);
    const uint32_t first = std::exchange(first_, 0), end = std::exchange(end_, 0);
    capacity_ = capacity;
    live_ = 0;
    for (uint32_t i = first; i < end; i++)
        if (old[i].live) append(old[i].cqe);
    free(old);
    return true;
}

void Stash::append(const swroce_cqe& cqe) {
    Slot& slot = slots_[end_++];

    slot.cqe = cqe;
    slot.live = true;
    slot.older = std::exchange(chain_of(cqe.qp_num), end_);
    live_++;
}

void Stash::release_if_empty() {
    if (live_) return;
    free(std::exchange(slots_, nullptr));
    capacity_ = first_ = end_ = 0;
}

void Stash::absorb(Ring& ring, uint32_t tail) {
    const uint32_t head = ring.head();

    if (!reserve(tail - head)) return;
    for (uint32_t index = head; index != tail; index++) append(ring.at<swroce_cqe>(index));
    ring.consume(tail);
}

void Stash::discard(uint32_t qp_num) {
    if (!live_) return;

    for (uint32_t* link = &chain_of(qp_num); *link > first_;) {
        Slot& slot = slots_[*link - 1];

        if (slot.cqe.qp_num == qp_num) {
            slot.live = false;
            live_--;
            *link = slot.older;
        } else {
            link = &slot.older;
        }
    }
    release_if_empty();
}

swroce_cqe Stash::pop() {
    while (!slots_[first_].live) first_++;

    const swroce_cqe cqe = slots_[first_++].cqe;
    live_--;
    release_if_empty();
    return cqe;
}

}  // namespace swroce

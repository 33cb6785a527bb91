// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The provider's end of a ring; <rdma/swroce-abi.h> gives the protocol.
#pragma once

#include <rdma/swroce-abi.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>

#include "arena.h"

namespace swroce {

// Keeps no index of its own, so that a child may carry on where its parent stopped, and back.
class Ring {
public:
    Ring() = default;
    Ring(const Ring&) = delete;
    Ring& operator=(const Ring&) = delete;
    ~Ring() { release(); }

    // Moves to the ring that `info` describes. Returns 0, or an errno and is then dead.
    int map(Arenas& arenas, const swroce_ring_info& info);

    [[nodiscard]] uint32_t head() const { return load(header_->head); }
    [[nodiscard]] uint32_t tail() const { return load(header_->tail); }
    [[nodiscard]] uint32_t flags() const { return load(header_->flags); }

    template <class Entry>
    [[nodiscard]] Entry& at(uint32_t index) const {
        auto* entries = reinterpret_cast<std::byte*>(header_ + 1);
        return *reinterpret_cast<Entry*>(entries + size_t{index & mask_} * stride_);
    }

    [[nodiscard]] uint32_t reported() const { return load(header_->reported); }
    [[nodiscard]] uint32_t entries() const { return mask_ + 1; }

    [[nodiscard]] bool is_open() const {
        return !(flags() & (SWROCE_RING_DEAD | SWROCE_RING_CLOSED | SWROCE_RING_ASK));
    }

    [[nodiscard]] bool full_at(uint32_t tail) const { return tail - load(*first_slot_) > mask_; }

    // A strict ring's slots are free only as far as free_up_to() has said.
    [[nodiscard]] bool is_strict() const { return first_slot_ == &freed_; }
    void free_up_to(uint32_t index) { freed_ = index; }

    // Hands over the entries before `tail`. Returns the flags that tell who looks at them.
    uint32_t produce(uint32_t tail) {
        std::atomic_ref(header_->tail).store(tail, std::memory_order_seq_cst);
        return std::atomic_ref(header_->flags).load(std::memory_order_seq_cst);
    }

    void consume(uint32_t head) {
        std::atomic_ref(header_->head).store(head, std::memory_order_release);
    }

    void arm(uint32_t bit) {
        std::atomic_ref(header_->arm).fetch_or(bit, std::memory_order_relaxed);
        std::atomic_thread_fence(std::memory_order_seq_cst);
    }

private:
    static uint32_t load(uint32_t& word) {
        return std::atomic_ref(word).load(std::memory_order_acquire);
    }

    void release();

    // Stand in where there is no ring, so that the data path needs no test for that.
    static swroce_ring closed_;
    static swroce_ring dead_;

    swroce_ring* header_ = &closed_;
    uint32_t* first_slot_ = &closed_.head;
    uint32_t freed_ = 0;
    uint32_t mask_ = 0;
    uint32_t stride_ = 0;
    Arena* arena_ = nullptr;
};

}  // namespace swroce

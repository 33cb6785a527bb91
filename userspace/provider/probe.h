// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Finds out how the libibverbs of this process lays out its table of operations. The table is
// private, sorted by name, and grows without a change of the private ABI's number.
#pragma once

#include <infiniband/verbs.h>

#include <cstddef>

#include "libibverbs.h"

namespace swroce {

// A context on no device, with a different marker function in every slot of its table.
// Only one may exist at a time.
class Probe {
public:
    static constexpr int kSlots = 192;
    static constexpr int kNotFound = -1;

    Probe();
    Probe(const Probe&) = delete;
    Probe& operator=(const Probe&) = delete;
    ~Probe();

    // Null if there was no memory for it.
    [[nodiscard]] ibv_context* context() const { return context_; }

    // Where the ibv_context lies in the library's verbs_context, which grows at the front.
    [[nodiscard]] size_t context_offset() const;

    // The slot that the library copied into a public structure.
    template <class Function>
    static int slot_of(Function* published) {
        return find_marker(reinterpret_cast<lib::Slot>(published));
    }

    // The slot that a public call reaches. A marker ignores its arguments and returns zero.
    template <class Call>
    static int slot_reached_by(Call call) {
        reached_ = kNotFound;
        call();
        return reached_;
    }

private:
    template <int Index>
    static void* marker() {
        reached_ = Index;
        return nullptr;
    }

    static void fill_with_markers(lib::Slot* table);
    static int find_marker(lib::Slot function);
    static void* open(ibv_device* device, int fd, void* unused);

    static inline int reached_ = kNotFound;

    lib::Device device_ = {};
    void* allocation_ = nullptr;
    ibv_context* context_ = nullptr;
};

// Null beyond the markers, so that a library with a still longer table reads nothing wild.
using Table = lib::Slot[2 * Probe::kSlots];

}  // namespace swroce

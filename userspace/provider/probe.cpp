// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "probe.h"

#include <rdma/swroce-abi.h>

#include <utility>

#include "object.h"

namespace swroce {

Probe::Probe() {
    static constexpr lib::Driver kDriver = {.name = "swroce probe", .open = open};

    device_.driver = &kDriver;
    // Our own reference keeps the library from deleting the device.
    device_.references = 1;
    context_ = ibv_open_device(&device_.ibv);
}

Probe::~Probe() {
    if (!allocation_) return;
    lib::finish_context(allocation_);
    free(allocation_);
}

size_t Probe::context_offset() const {
    return address_of(context_) - address_of(allocation_);
}

void* Probe::open(ibv_device* device, int fd, void* /*unused*/) {
    constexpr size_t kRoomForAnyVerbsContext = 8192;
    auto& probe = as<Probe>(device);
    Table table = {};

    probe.allocation_ = lib::new_context(device, fd, kRoomForAnyVerbsContext, 0, SWROCE_DRIVER_ID);
    if (!probe.allocation_) return nullptr;
    fill_with_markers(table);
    lib::set_operations(probe.allocation_, table);
    return probe.allocation_;
}

void Probe::fill_with_markers(lib::Slot* table) {
    [table]<int... Index>(std::integer_sequence<int, Index...>) {
        ((table[Index] = reinterpret_cast<lib::Slot>(marker<Index>)), ...);
    }
    (std::make_integer_sequence<int, kSlots>());
}

int Probe::find_marker(lib::Slot function) {
    lib::Slot markers[kSlots];

    fill_with_markers(markers);
    for (int slot = 0; slot < kSlots; slot++)
        if (markers[slot] == function) return slot;
    return kNotFound;
}

}  // namespace swroce

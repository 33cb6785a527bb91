// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "ring.h"

namespace swroce {

constinit swroce_ring Ring::closed_ = {.flags = SWROCE_RING_CLOSED};
constinit swroce_ring Ring::dead_ = {.flags = SWROCE_RING_DEAD};

int Ring::map(Arenas& arenas, const swroce_ring_info& info) {
    if (!info.entries) return 0;

    // Get before put: the old ring and the new may share an arena.
    Arena* arena = arenas.get(info);
    const int error = arena ? 0 : errno;

    release();
    arena_ = arena;
    if (!arena) {
        header_ = &dead_;
        first_slot_ = &dead_.head;
        return error;
    }
    header_ = reinterpret_cast<swroce_ring*>(arena->base + info.offset);
    freed_ = reported();
    first_slot_ = flags() & SWROCE_RING_STRICT ? &freed_ : &header_->head;
    mask_ = info.entries - 1;
    stride_ = info.stride;
    return 0;
}

void Ring::release() {
    if (arena_) arena_->owner->put(arena_);
}

}  // namespace swroce

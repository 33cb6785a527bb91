// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "arena.h"

#include <sys/mman.h>

#include <mutex>

#include "object.h"

namespace swroce {
namespace {

void unmap(Arena* arena) {
    munmap(arena->base, arena->size);
    dispose(*arena);
}

}  // namespace

Arenas::~Arenas() {
    while (Arena* arena = first_) {
        first_ = arena->next;
        unmap(arena);
    }
}

Arena* Arenas::map(const swroce_ring_info& info) {
    auto arena = make<Arena>();
    if (!arena) return nullptr;

    void* base = mmap(nullptr, info.mmap_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd_,
                      static_cast<off_t>(info.mmap_offset));
    if (base == MAP_FAILED) return nullptr;

    *arena = {.owner = this,
              .next = first_,
              .link = &first_,
              .id = info.arena_id,
              .base = static_cast<std::byte*>(base),
              .size = static_cast<size_t>(info.mmap_size),
              .rings = 0};
    if (first_) first_->link = &arena->next;
    first_ = arena.release();
    return first_;
}

Arena* Arenas::get(const swroce_ring_info& info) {
    const std::lock_guard guard(lock_);
    Arena* arena = first_;

    while (arena && arena->id != info.arena_id) arena = arena->next;
    if (!arena) arena = map(info);
    if (arena) arena->rings++;
    return arena;
}

void Arenas::put(Arena* arena) {
    const std::lock_guard guard(lock_);

    if (--arena->rings) return;
    *arena->link = arena->next;
    if (arena->next) arena->next->link = arena->link;
    unmap(arena);
}

}  // namespace swroce

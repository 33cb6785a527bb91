// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <rdma/swroce-abi.h>

#include <cstddef>
#include <cstdint>

#include "lock.h"

namespace swroce {

class Arenas;

struct Arena {
    Arenas* owner;
    Arena* next;
    Arena** link;
    uint64_t id;
    std::byte* base;
    size_t size;
    size_t rings;
};

// The arenas of one context. Each is mapped once, for as long as it holds a ring of ours.
class Arenas {
public:
    explicit Arenas(int fd) : fd_(fd) {}
    Arenas(const Arenas&) = delete;
    Arenas& operator=(const Arenas&) = delete;
    // A mapping holds the uverbs file open, and with it all that the application did not destroy.
    ~Arenas();

    // Null, with errno set, if the arena cannot be mapped.
    Arena* get(const swroce_ring_info& info);
    void put(Arena* arena);

private:
    Arena* map(const swroce_ring_info& info);

    Lock lock_;
    int fd_;
    Arena* first_ = nullptr;
};

}  // namespace swroce

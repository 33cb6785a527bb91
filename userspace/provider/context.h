// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <infiniband/verbs.h>

#include "arena.h"

namespace swroce {

// Lies over the ibv_context that ends the library's verbs_context, and extends it.
struct Context {
    ibv_context ibv;
    void* allocation;
    Arenas arenas;
};

void* open_context(ibv_device* device, int fd, void* unused);
void* import_context(ibv_device* device, int fd);
void free_context(ibv_context* ibv);

}  // namespace swroce

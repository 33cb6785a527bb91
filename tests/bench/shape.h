// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <infiniband/verbs.h>

#include "arguments.h"

// What traffic to make. Each of the `depth` requests in flight has its own slot in a buffer.
struct Shape {
    ibv_wr_opcode opcode;
    uint32_t size;
    uint32_t depth;
    ibv_mtu mtu;
    uint32_t qps;      // which take the requests in rotation
    uint32_t entries;  // of each queue
    uint32_t spin;
    uint32_t on_demand;
    uint32_t xrc;

    static Shape parse(Arguments& arguments);
    void validate() const;
    size_t bytes() const { return size_t{size} * depth; }
};

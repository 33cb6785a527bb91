// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "shape.h"

Shape Shape::parse(Arguments& arguments) {
    Shape shape = {
        .opcode = arguments.choice<ibv_wr_opcode>(
            "verb", "write",
            {{"write", IBV_WR_RDMA_WRITE}, {"read", IBV_WR_RDMA_READ}, {"send", IBV_WR_SEND}}),
        .size = arguments.number("size", 65536),
        .depth = arguments.number("depth", 16),
        .mtu = arguments.choice<ibv_mtu>("mtu", "4096",
                                         {{"256", IBV_MTU_256},
                                          {"512", IBV_MTU_512},
                                          {"1024", IBV_MTU_1024},
                                          {"2048", IBV_MTU_2048},
                                          {"4096", IBV_MTU_4096}}),
        .qps = arguments.number("qps", 1),
        .spin = arguments.choice<uint32_t>("wait", "sleep", {{"sleep", 0}, {"spin", 1}}),
        .on_demand = arguments.choice<uint32_t>("pages", "pinned", {{"pinned", 0}, {"demand", 1}}),
        .xrc = arguments.choice<uint32_t>("service", "rc", {{"rc", 0}, {"xrc", 1}})};

    shape.entries = arguments.number("entries", shape.depth);
    shape.validate();
    return shape;
}

void Shape::validate() const {
    if (!size || !depth || !qps || entries < depth || entries > 32768 || bytes() > 1 << 30)
        throw std::invalid_argument("size, depth, qps or entries is out of range");
    if (qps > 1 && (opcode == IBV_WR_SEND || depth > 1))
        throw std::invalid_argument("several QPs take only WRITE or READ at depth 1");
}

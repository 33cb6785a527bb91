// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Times one workload on one RC QP, with both ends in this thread, and prints the result as JSON.
// It sleeps whenever it has nothing to do, so under the count meter time is work.
#include <chrono>
#include <cstdio>
#include <cstring>
#include <map>

#include "workload.h"

namespace {

constexpr const char* kUsage =
    "usage: verbs-bench write|read|send BYTES DEPTH 256|512|1024|2048|4096 veth|same OPERATIONS\n";

Workload::Shape parse(char** arguments) {
    const std::map<std::string, ibv_wr_opcode> opcodes = {
        {"write", IBV_WR_RDMA_WRITE}, {"read", IBV_WR_RDMA_READ}, {"send", IBV_WR_SEND}};
    const std::map<std::string, ibv_mtu> mtus = {{"256", IBV_MTU_256},
                                                 {"512", IBV_MTU_512},
                                                 {"1024", IBV_MTU_1024},
                                                 {"2048", IBV_MTU_2048},
                                                 {"4096", IBV_MTU_4096}};
    const std::map<std::string, bool> same_device = {{"veth", false}, {"same", true}};

    return {.opcode = opcodes.at(arguments[1]),
            .size = static_cast<uint32_t>(std::stoul(arguments[2])),
            .depth = static_cast<uint32_t>(std::stoul(arguments[3])),
            .mtu = mtus.at(arguments[4]),
            .same_device = same_device.at(arguments[5])};
}

void measure(const Workload::Shape& shape, uint64_t operations) {
    using Clock = std::chrono::steady_clock;

    if (!shape.size || !shape.depth || operations < shape.depth)
        throw std::invalid_argument("too small");

    Workload workload(shape);
    // Resolves the neighbour and fills the caches and pools.
    workload.run(shape.depth + operations / 8);
    workload.verify();
    workload.renew_data();

    const uint64_t bytes_before = workload.link_bytes();
    const auto start = Clock::now();
    workload.run(operations);
    const std::chrono::duration<double, std::nano> elapsed = Clock::now() - start;
    const uint64_t link_bytes = workload.link_bytes() - bytes_before;

    workload.verify();
    if (!shape.same_device && link_bytes < operations * shape.size)
        throw std::runtime_error("the data did not cross the veth pair");
    printf("{\"operations\": %lu, \"ns_per_operation\": %.0f, \"link_bytes\": %lu}\n", operations,
           elapsed.count() / static_cast<double>(operations), link_bytes);
}

}  // namespace

int main(int count, char** arguments) {
    try {
        if (count != 7) throw std::invalid_argument("arguments");
        measure(parse(arguments), std::stoul(arguments[6]));
    } catch (const std::logic_error&) {
        fputs(kUsage, stderr);
        return 2;
    } catch (const std::exception& error) {
        fprintf(stderr, "verbs-bench: %s\n", error.what());
        return 1;
    }
    return 0;
}

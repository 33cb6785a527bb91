// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Times one workload between the two ends of a scripts/vm guest. Unless told to spin it sleeps
// whenever it has nothing to do, so under the count meter time is work.
#include <cstdio>

#include "commands.h"
#include "connect.h"
#include "marks.h"
#include "stream.h"
#include "workload.h"

namespace {

struct Plan {
    Shape shape;
    bool same_device;
    uint32_t operations;
    uint32_t checked;
    std::string marks;
};

uint64_t bytes_on_link(const char* direction) {
    std::ifstream file(std::string("/sys/class/net/veth0/statistics/") + direction + "_bytes");
    uint64_t bytes = 0;

    verbs::check(file >> bytes ? 0 : ENOENT, "reading the veth's counter");
    return bytes;
}

void measure(Traffic& traffic, const Plan& plan, const char* direction) {
    Marks marks(plan.marks);

    // Resolves the neighbour and fills the caches and pools.
    verbs::fill(traffic.source());
    traffic.run(plan.shape.depth * plan.shape.qps + plan.operations / 8, false);
    verbs::fill(traffic.source());

    const uint64_t bytes_before = bytes_on_link(direction);
    marks.put("mark-begin");
    const auto start = Clock::now();
    const Laps laps = traffic.run(plan.operations, false);
    const double elapsed = nanoseconds_since(start);
    marks.put("mark-end");
    const uint64_t link_bytes = bytes_on_link(direction) - bytes_before;

    require_same(traffic.source(), traffic.destination());
    if (!plan.same_device && link_bytes < uint64_t{plan.operations} * plan.shape.size)
        throw std::runtime_error("the data did not cross the veth pair");
    traffic.run(plan.checked, true);
    printf(R"({"operations": %u, "ns_per_operation": %.0f, "relative_error": %.4f, )"
           R"("link_bytes": %lu})"
           "\n",
           plan.operations, elapsed / plan.operations, laps.relative_error(), link_bytes);
}

}  // namespace

void time_traffic(Arguments& arguments) {
    using Connect = void (*)(Side&, Side&);
    const auto connect = arguments.choice<Connect>(
        "connect", "hand", {{"hand", connect_by_hand}, {"cm", connect_by_cm}, {"tcp", nullptr}});
    Plan plan = {
        .shape = Shape::parse(arguments),
        .same_device = arguments.choice<bool>("path", "veth", {{"veth", false}, {"same", true}}),
        .operations = arguments.number("operations", 512),
        .marks = arguments.text("marks", "/dev/null")};
    const std::string near_ip = "192.0.2.1", far_ip = plan.same_device ? near_ip : "192.0.2.2";

    plan.checked = arguments.number("checked", plan.operations / 8);
    arguments.finish();
    if (plan.operations < plan.shape.depth) throw std::invalid_argument("too few operations");

    if (!connect) {
        if (plan.shape.qps > 1) throw std::invalid_argument("TCP has one connection");
        Stream stream(near_ip, far_ip, plan.shape);
        return measure(stream, plan, "tx");
    }
    Side near("swr0", near_ip, plan.shape);
    Side far(plan.same_device ? "swr0" : "swr1", far_ip, plan.shape);
    connect(near, far);
    Workload workload(near, far);
    measure(workload, plan, plan.shape.opcode == IBV_WR_RDMA_READ ? "rx" : "tx");
}

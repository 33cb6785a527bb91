// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Connects many QPs in a scripts/vm guest, uses each, and then leaves them idle.
#include <unistd.h>

#include <cstdio>

#include "commands.h"
#include "connect.h"
#include "marks.h"
#include "workload.h"

namespace {

// In the allocator's free lists, and in those of each CPU, which MemFree leaves out.
int64_t free_bytes() {
    std::ifstream zones("/proc/zoneinfo");
    int64_t pages = 0, count = 0;

    for (std::string word; zones >> word;)
        if ((word == "free" || word == "count:") && zones >> count) pages += count;
    verbs::check(pages ? 0 : EPROTO, "reading /proc/zoneinfo");
    return pages * getpagesize();
}

}  // namespace

void stay_idle(Arguments& arguments) {
    const Shape shape = Shape::parse(arguments);
    const uint32_t seconds = arguments.number("seconds", 10);
    Marks marks(arguments.text("marks", "/dev/null"));

    arguments.finish();
    Side near("swr0", "192.0.2.1", shape), far("swr1", "192.0.2.2", shape);
    const int64_t before = free_bytes();

    connect_by_hand(near, far);
    marks.put("mark-busy");
    Workload(near, far).run(2 * shape.qps, true);
    // The timers of the last requests run out.
    sleep(1);
    marks.put("mark-begin");
    sleep(seconds);
    marks.put("mark-end");
    printf("{\"qps\": %u, \"bytes_per_qp\": %ld, \"seconds\": %u}\n", 2 * shape.qps,
           (before - free_bytes()) / (2 * shape.qps), seconds);
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The driver's transport in the simulator's fabric. Prints JSON.
#include <cstdio>

#include "../../sim/fabric.h"
#include "../arguments.h"

namespace {

void report(const sim::Fabric& fabric, const sim::Outcome& outcome) {
    printf(R"({"seconds": %g, "share": %.4f, "fairness": %.4f, "late_drops": %llu, "drops": %llu, )"
           R"("mean_queue": %llu, "mbps": [)",
           fabric.duration / 1e9, outcome.share, outcome.fairness, outcome.late_drops,
           outcome.drops, outcome.mean_queue);
    for (const auto& bins : outcome.mbps) {
        printf("%s", &bins == &outcome.mbps[0] ? "" : ", ");
        for (size_t bin = 0; bin < bins.size(); bin++)
            printf("%s%.1f", bin ? ", " : "[", bins[bin]);
        printf("]");
    }
    puts("]}");
}

}  // namespace

int main(int count, char** words) {
    try {
        Arguments arguments({words + 1, words + count});
        const sim::Fabric fabric = {
            .senders = arguments.number("senders", 1),
            .mbps = arguments.number("mbps", 10'000),
            .round_trip = arguments.number("round_trip_us", 20) * sim::kMicrosecond,
            .duration = arguments.number("milliseconds", 100) * sim::kMillisecond,
            .queue = sim::Queue::marking(u64{arguments.number("buffer_mib", 16)} << 20),
            .hollow = true};

        arguments.finish();
        if (!fabric.senders || !fabric.mbps || !fabric.duration)
            throw std::invalid_argument("senders, mbps and milliseconds cannot be 0");
        report(fabric, sim::run(fabric));
    } catch (const std::exception& error) {
        fprintf(stderr, "fabric-bench: %s\n", error.what());
        return 1;
    }
    return 0;
}

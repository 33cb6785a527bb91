// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "bed.h"

#include <sched.h>
#include <sys/mman.h>

namespace verbs {
namespace {

Options completing_to(const Completions* completions, Options options) {
    options.completions = completions;
    return options;
}

}  // namespace

double milliseconds_since(Clock::time_point start) {
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

double progress_in(Clock::duration time) {
    const auto end = Clock::now() + time;
    double rounds = 0;

    for (; Clock::now() < end; rounds++)
        for (int i = 0; i < 10'000; i++) asm volatile("");
    return rounds / std::chrono::duration<double>(time).count();
}

void pin_to(int cpu) {
    cpu_set_t cpus = {};

    CPU_SET(cpu, &cpus);
    check(sched_setaffinity(0, sizeof(cpus), &cpus), "sched_setaffinity");
}

double noted(const std::string& what, double value) {
    printf("# %s: %.3f\n", what.c_str(), value);
    return value;
}

Pair::Pair(const Place& from, const Place& to, const Options& options,
           const Completions* completions_of_a)
    : a(from.device, completing_to(completions_of_a, options)), b(to.device, options) {
    connect_qp(a, b, from.path_to(to), options);
    connect_qp(b, a, to.path_to(from), options);
}

void Bed::lay_cable() const {
    const std::string link = "wire mtu 4200 numtxqueues 2 numrxqueues 2";

    a.ip("link add " + link + " type veth peer name " + link + " netns " + b.name() + "\n" +
         addressed(1));
    b.ip(addressed(2));
    greet();
}

void Bed::limit_rate(int mbps, const std::string& qdisc) const {
    a.run("tc -batch -", "qdisc add dev wire root handle 1: tbf burst 70k limit 1m rate " +
                             std::to_string(mbps) + "mbit\nqdisc add dev wire parent 1: " + qdisc +
                             "\n");
}

void Bed::use_two_queues(int mbps) const {
    const std::string shaper = " tbf burst 9k limit 8m rate " + std::to_string(mbps) + "mbit\n";
    // Only ip mounts the namespace's own sysfs.
    const auto set = [](const Host& host, const std::string& file, const char* cpus) {
        run("ip netns exec " + host.name() + " tee /sys/class/net/wire/queues/" + file, cpus);
    };

    for (const Host* host : {&a, &b}) {
        host->run("ethtool -K wire tx-udp-segmentation off");
        set(*host, "rx-0/rps_cpus", "2");
        set(*host, "rx-1/rps_cpus", "2");
    }
    set(a, "tx-0/xps_cpus", "1");
    set(a, "tx-1/xps_cpus", "2");
    a.run("tc -batch -", "qdisc add dev wire root handle 1: mq\nqdisc add dev wire parent 1:1" +
                             shaper + "qdisc add dev wire parent 1:2" + shaper);
}

bool is_metered() {
    return getenv("COUNT_METER");
}

void skip_without_meter() {
    if (!is_metered()) GTEST_SKIP() << "tests/vm/sharing.sh runs this under the meter";
    // The meter's clock leaps ahead while the guest waits for a file, as in a page fault.
    check(mlockall(MCL_CURRENT), "mlockall");
}

}  // namespace verbs

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// How much work is done at once, and that none of it starves.
#include <sched.h>

#include <fstream>
#include <map>

#include "crowd.h"

namespace verbs {
namespace {

// The program is the only one on the CPU for this scope, but for interrupts.
class RealTime {
public:
    RealTime() { set(SCHED_FIFO, 10); }
    ~RealTime() { set(SCHED_OTHER, 0); }

private:
    static void set(int policy, int priority) {
        const sched_param parameter = {priority};

        EXPECT_EQ(sched_setscheduler(0, policy, &parameter), 0);
    }
};

using TimedCpu = TimedBed;

TEST_F(TimedCpu, RealTimeSpinnerDoesNotStarveItsOwnWork) {
    const Region source(near.pd(), 4 * kMiB), target(near.pd(), 4 * kMiB);

    // On Linux 6.1 the third round finds ksoftirqd waiting for the CPU as well.
    for (const ibv_mtu mtu : {IBV_MTU_1024, IBV_MTU_4096, IBV_MTU_1024}) {
        for (const ibv_wr_opcode opcode : {IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ}) {
            const Pair pair(here, here, {.mtu = mtu, .timeout = 14});
            std::optional<ibv_wc> wc;

            fill(source.all());
            const RealTime real_time;
            const auto start = Clock::now();
            pair.a.post({.opcode = opcode, .sges = {source.sge()}, .remote = target.at(0)});
            while (!wc) wc = pair.a.completions().poll();
            EXPECT_LT(noted("4 MiB, ms", milliseconds_since(start)), 30);
            EXPECT_EQ(wc->status, IBV_WC_SUCCESS);
            EXPECT_TRUE(same(source.all(), target.all()));
        }
    }
}

// For each softirq, the most packets with a payload that one run of it sent while `body` ran.
std::map<std::string, uint64_t> most_packets_by_softirq(const std::function<void()>& body) {
    const std::string tracing = "/sys/kernel/debug/tracing/";
    std::map<std::string, uint64_t> most;
    std::string softirq;
    uint64_t sent = 0;
    bool inside = false;

    write_text(tracing + "buffer_size_kb", "16384");
    write_text(tracing + "trace", "\n");
    write_text(tracing + "events/swroce/swroce_send/filter", "bytes > 0");
    for (const char* on : {"1", "0"}) {
        for (const char* event : {"irq/softirq_entry", "irq/softirq_exit", "swroce/swroce_send"})
            write_text(tracing + "events/" + event + "/enable", on);
        if (*on == '1') body();
    }

    std::ifstream trace(tracing + "trace");
    for (std::string line; std::getline(trace, line);) {
        if (contains(line, "softirq_e")) {
            inside = contains(line, "softirq_entry");
            softirq = line.substr(line.find("[action="));
            sent = 0;
        } else if (inside && contains(line, "packets=")) {
            sent += std::stoul(line.substr(line.find("packets=") + 8));
            most[softirq] = std::max(most[softirq], sent);
        }
    }
    return most;
}

// lo takes whatever it is given at once, so there nothing but the budget sets a limit.
TEST_F(TimedCpu, OnePollSendsNoMoreThanItsBudget) {
    constexpr uint64_t kBudget = 512;
    const Region local(near.pd(), kMiB);

    tune(a, near, "direct 0");
    for (const auto& [netdev, peer] : {std::pair("lo", &here), std::pair("wire", &there)}) {
        const std::string qdisc = std::string(" dev ") + netdev + " root handle 1: plug ";
        const Region remote(peer->device.pd(), kMiB);
        std::deque<Pair> pairs;

        for (int i = 0; i < 64; i++)
            pairs.emplace_back(here, *peer, Options{.mtu = IBV_MTU_4096, .timeout = 24});
        fill(remote.all());
        a.run("tc qdisc add" + qdisc + "limit 64000000");
        for (const Pair& pair : pairs)
            pair.a.post(
                {.opcode = IBV_WR_RDMA_READ, .sges = {local.sge()}, .remote = remote.at(0)});

        const auto most = most_packets_by_softirq([&] {
            a.run("tc qdisc change" + qdisc + "release_indefinite");
            for (const Pair& pair : pairs) ASSERT_EQ(pair.a.next().status, IBV_WC_SUCCESS);
        });
        EXPECT_TRUE(most.contains("[action=NET_RX]"));
        // Each tasklet has a budget of its own. Here there is the responder's band, and a rescue
        // for each of the two contexts.
        for (const auto& [softirq, packets] : most)
            EXPECT_LE(noted("most packets in " + softirq, static_cast<double>(packets)),
                      (softirq == "[action=TASKLET]" ? 3 : 1) * kBudget);
        EXPECT_TRUE(same(local.all(), remote.all()));
    }
}

// The READs keep every poll's budget spent, and the writers get on only through their band.
TEST_F(TimedCpu, BusyPollsDoNotStarveABand) {
    tune(a, near, "direct 0");
    limit_rate(100, "pfifo");

    const Crowd writers(here, there, 64);
    const Crowd readers(here, here, 64, IBV_WR_RDMA_READ, kMiB);
    std::this_thread::sleep_for(100ms);
    const uint64_t before = b.bytes_received("wire");
    const auto start = Clock::now();

    std::this_thread::sleep_for(200ms);
    const auto bytes = static_cast<double>(b.bytes_received("wire") - before);
    EXPECT_GT(noted("link filled", bytes * 8e-5 / milliseconds_since(start)), 0.9);
    writers.require_alive();
    readers.require_alive();
}

TEST_F(TimedCpu, DestroyingQpsWithUnpolledCompletionsIsLinear) {
    constexpr int kDepth = 16;
    const auto microseconds_each = [&](int count) {
        const Completions shared(near.context(), count * kDepth);
        std::deque<Endpoint> qps;

        for (int i = 0; i < count; i++) {
            const Endpoint& qp =
                qps.emplace_back(near, Options{.depth = kDepth, .completions = &shared});

            qp.to_init();
            for (int j = 0; j < kDepth; j++) qp.receive({});
            qp.move(IBV_QPS_ERR);
        }
        const auto start = Clock::now();
        qps.clear();
        const double each = milliseconds_since(start) * 1000 / count;
        EXPECT_FALSE(shared.poll());
        return noted("us for each of " + std::to_string(count), each);
    };
    const double few = microseconds_each(200);

    EXPECT_LT(microseconds_each(2000), 1.5 * few);
}

}  // namespace
}  // namespace verbs

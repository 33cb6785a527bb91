// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Many QPs behind the host's own NIC.
#include <sys/stat.h>

#include <fstream>
#include <numeric>

#include "crowd.h"

namespace verbs {
namespace {

double jains_index(const std::vector<double>& before, const std::vector<double>& after) {
    double sum = 0, squares = 0;

    for (size_t i = 0; i < after.size(); i++) {
        const double share = after[i] - before.at(i);

        sum += share;
        squares += share * share;
    }
    return sum * sum / (static_cast<double>(after.size()) * squares);
}

struct Nic {
    int mbps;
    const char* qdisc;
    ibv_wr_opcode opcode = IBV_WR_RDMA_WRITE;
};

void PrintTo(const Nic& nic, std::ostream* out) {
    *out << nic.mbps << "_" << nic.qdisc << (nic.opcode == IBV_WR_RDMA_READ ? "_read" : "");
}

class OwnNic : public TimedBed, public testing::WithParamInterface<Nic> {
protected:
    // The share of the link's rate by which `bytes` grows in that time.
    static double share(Clock::duration time, const std::function<uint64_t()>& bytes) {
        const uint64_t before = bytes();
        const auto start = Clock::now();

        std::this_thread::sleep_for(time);
        return static_cast<double>(bytes() - before) * 8e-3 / milliseconds_since(start) /
               GetParam().mbps;
    }
};

TEST_P(OwnNic, ThousandQpsLiveAndShareIt) {
    // Long enough for ten packets of each QP.
    const auto time = 350'000ms / GetParam().mbps;

    limit_rate(GetParam().mbps, GetParam().qdisc);
    const Crowd crowd(here, there, 1024, GetParam().opcode);
    std::this_thread::sleep_for(time / 2);

    const std::vector<double> before = figures(b, far, "rx_bytes");
    EXPECT_GE(noted("link filled", share(time, [&] { return b.bytes_received("wire"); })), 0.9);
    ASSERT_EQ(before.size(), 1024U);
    EXPECT_GE(noted("Jain's index", jains_index(before, figures(b, far, "rx_bytes"))), 0.95);

    // Readers time us from afar. At this rate they need most of the link to hear of us in time.
    if (GetParam().opcode != IBV_WR_RDMA_READ) {
        const TcpFlow tcp(a, b, there.address);

        std::this_thread::sleep_for(time / 2);
        const double tcp_share = noted("TCP's share", share(time, [&] { return tcp.received(); }));
        EXPECT_GE(tcp_share, 0.1);
        EXPECT_LE(tcp_share, 0.8);
    }

    crowd.require_alive();
    EXPECT_EQ(counter(near, "local_ack_timeout_err"), 0U);
    EXPECT_EQ(counter(near, "tx_dropped"), 0U);
}

INSTANTIATE_TEST_SUITE_P(Timed, OwnNic,
                         testing::Values(Nic{100, "pfifo"}, Nic{100, "fq_codel"},
                                         Nic{1000, "pfifo"}, Nic{1000, "fq_codel"},
                                         Nic{100, "pfifo", IBV_WR_RDMA_READ}),
                         testing::PrintToStringParamName());

class TimedLink : public TimedBed {
protected:
    Request write(size_t size) const {
        return {.opcode = IBV_WR_RDMA_WRITE, .sges = {local.sge(0, size)}, .remote = remote.at(0)};
    }

    const Region local{near.pd(), kMiB};
    const Region remote{far.pd(), kMiB};
};

TEST_F(TimedLink, QuietQpPassesBusyOnes) {
    const Pair quiet(here, there, {.timeout = 14});
    double slowest = 0;

    limit_rate(100, "pfifo");
    for (const size_t qps : {32, 512}) {
        const Crowd crowd(here, there, qps);

        std::this_thread::sleep_for(300ms);
        for (int i = 0; i < 20; i++) {
            const auto start = Clock::now();

            ASSERT_EQ(quiet.a.run(write(64)).status, IBV_WC_SUCCESS);
            slowest = std::max(slowest, milliseconds_since(start));
        }
        crowd.require_alive();
    }
    EXPECT_LT(noted("slowest 64 bytes, ms", slowest), 30);
}

// As mckey does, which destroys the address handle without waiting for its sends.
TEST_F(TimedLink, LoneDatagramLeavesInsideItsPostOnABusyLink) {
    const Endpoint sender(near, {.type = IBV_QPT_UD});
    ibv_ah_attr path = here.path_to(there);

    start_datagrams(sender);
    limit_rate(100, "pfifo");
    const Crowd crowd(here, there, 32);
    for (int i = 0; i < 10; i++) {
        std::this_thread::sleep_for(23ms);
        const Ah ah(check(ibv_create_ah(near.pd(), &path), "ibv_create_ah"));

        sender.post({.sges = {local.sge(0, 100)}, .ah = ah.get(), .qpn = 5});
        const auto wc = sender.completions().poll();
        ASSERT_TRUE(wc && wc->status == IBV_WC_SUCCESS);
    }
}

TEST_F(TimedLink, QdiscHoldsMillisecondsOfOurs) {
    limit_rate(100, "pfifo");

    const Crowd crowd(here, there, 128);
    std::this_thread::sleep_for(1s);
    for (int i = 0; i < 10; i++) {
        const std::string shown = a.run("tc -s -j qdisc show dev wire root");
        const std::string key = "\"backlog\":";

        EXPECT_LT(std::stoul(shown.substr(shown.find(key) + key.size())), 200 * kKiB) << shown;
    }
    crowd.require_alive();
}

TEST_F(TimedLink, PauseUsesNoRetry) {
    const Options options = {.timeout = 14, .retries = 0};
    const Pair in_the_qdisc(here, there, options), behind_it(here, there, options);

    // tc is started beforehand, because that can take seconds of the meter's time.
    const std::string fifo = "/run/" + a.name() + "-tc";
    check(mkfifo(fifo.c_str(), 0600), "mkfifo");
    const Inside inside(a);
    Process tc("tc -batch " + fifo);
    std::ofstream commands(fifo);
    commands << "qdisc add dev wire root handle 1: plug limit 8000000" << std::endl;
    await("the plug", [&] { return contains(a.run("tc qdisc show dev wire"), "plug"); });

    in_the_qdisc.a.post(write(kMiB));
    behind_it.a.post(write(kMiB));
    std::this_thread::sleep_for(1500ms);
    EXPECT_FALSE(in_the_qdisc.a.completions().poll());
    commands << "qdisc change dev wire root handle 1: plug release_indefinite" << std::endl;
    EXPECT_EQ(in_the_qdisc.a.next().status, IBV_WC_SUCCESS);
    EXPECT_EQ(behind_it.a.next().status, IBV_WC_SUCCESS);
    EXPECT_EQ(counter(near, "resent_packets"), 0U);
}

TEST_F(TimedLink, QueueThatNeverMovesFailsItsQps) {
    std::deque<Pair> pairs;

    for (int i = 0; i < 64; i++) pairs.emplace_back(here, there, Options{.timeout = 14});
    a.run("tc qdisc add dev wire root handle 1: plug limit 8000000");

    const auto start = Clock::now();
    for (const Pair& pair : pairs) pair.a.post(write(kMiB));
    for (const Pair& pair : pairs) ASSERT_EQ(pair.a.next().status, IBV_WC_RETRY_EXC_ERR);
    EXPECT_LT(noted("all failed after, ms", milliseconds_since(start)), 5000);
}

TEST_F(TimedLink, DeadPeerIsReportedOnTimeBesideBusyQps) {
    Pair dead(here, there, {.timeout = 14});

    limit_rate(100, "pfifo");
    const Crowd crowd(here, there, 32);
    dead.b.destroy_qp();
    std::this_thread::sleep_for(300ms);

    // Each heartbeat waits in the qdisc, and must not start the timer afresh.
    const auto start = Clock::now();
    std::optional<ibv_wc> wc;
    while (!(wc = dead.a.completions().poll())) {
        dead.a.post(write(64));
        std::this_thread::sleep_for(30ms);
    }
    EXPECT_EQ(wc->status, IBV_WC_RETRY_EXC_ERR);
    // Eight timeouts of 67 ms, each after a wait in the host.
    EXPECT_GT(noted("reported after, ms", milliseconds_since(start)), 8 * 67);
    EXPECT_LT(milliseconds_since(start), 8 * (67 + 30));
}

TEST_F(TimedLink, LowerMaxWindowAppliesAtOnce) {
    Pair pair(here, there, {.timeout = 18});

    limit_rate(1000, "netem delay 2ms");
    tune(a, near, "min_probe_us 0");
    for (int i = 0; i < 4; i++) ASSERT_EQ(pair.a.run(write(kMiB)).status, IBV_WC_SUCCESS);
    ASSERT_GT(figures(a, near, "window").at(0), 128);

    tune(a, near, "max_window 64");
    EXPECT_EQ(figures(a, near, "window").at(0), 64);
    // The tools have taken so long that the QP may start afresh.
    ASSERT_EQ(pair.a.run(write(kMiB)).status, IBV_WC_SUCCESS);
    pair.b.destroy_qp();
    const uint64_t sent = counter(near, "tx_packets");
    pair.a.post(write(128 * kKiB));
    EXPECT_EQ(counter(near, "tx_packets") - sent, 64U);
}

}  // namespace
}  // namespace verbs

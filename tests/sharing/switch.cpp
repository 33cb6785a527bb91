// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Congestion beyond the host: a router stands for a switch, whose queue no sender can see.
#include <algorithm>

#include "crowd.h"

namespace verbs {
namespace {

// a - router - b. The port to b is the narrow one, and the way back has the delay.
class TimedSwitch : public NetworkTest {
protected:
    TimedSwitch() : near((lay_cables(), a.add_device())), far(b.add_device()) {}

    void SetUp() override { skip_without_meter(); }
    void TearDown() override {
        router.remove();
        NetworkTest::TearDown();
    }

    void shape(int mbps, size_t buffer, const std::string& delay) {
        mbps_ = mbps;
        router.run("tc -batch -",
                   "qdisc replace dev right root tbf burst 9k rate " + std::to_string(mbps) +
                       "mbit limit " + std::to_string(buffer) +
                       "\nqdisc replace dev left root netem limit 100000 delay " + delay + "\n");
    }

    // The share of the port's rate that so many bytes since `start` are.
    double share(uint64_t bytes, Clock::time_point start) const {
        return static_cast<double>(bytes) * 8e-3 / milliseconds_since(start) / mbps_;
    }

    double goodput(const Crowd& crowd, Clock::duration time) const {
        const uint64_t before = crowd.bytes();
        const auto start = Clock::now();

        std::this_thread::sleep_for(time);
        crowd.require_alive();
        return share(crowd.bytes() - before, start);
    }

    // In a large buffer the shares swing for tens of seconds, with each pause in the contest.
    void expect_fair_shares(const Crowd& crowd, const TcpFlow& tcp, Clock::duration time) const {
        std::this_thread::sleep_for(time / 4);

        const uint64_t before = tcp.received();
        const auto start = Clock::now();
        EXPECT_GE(noted("our share", goodput(crowd, time)), 0.25);
        EXPECT_GE(noted("TCP's share", share(tcp.received() - before, start)), 0.25);
    }

    Host router;
    Device near;
    Device far;
    const Place here{near, "192.0.2.1"};
    const Place there{far, "203.0.113.2"};

private:
    void lay_cables() const {
        const auto cable = [](const std::string& port, const Host& host) {
            return "link add " + port + " mtu 4200 up type veth peer name wire mtu 4200 netns " +
                   host.name() + "\n";
        };

        router.set("ipv4/ip_forward", 1);
        router.ip(cable("left", a) + cable("right", b) +
                  "address add 192.0.2.10/24 dev left\naddress add 203.0.113.10/24 dev right\n");
        a.ip(addressed(1) + "route add default via 192.0.2.10 congctl cubic\n");
        b.ip(
            "link set wire up\naddress add 203.0.113.2/24 dev wire\n"
            "route add default via 203.0.113.10\n");
        a.greet("203.0.113.2");
    }

    int mbps_ = 0;
};

TEST_F(TimedSwitch, HundredsOfWritersOutliveAPortThatDrops) {
    shape(100, 512'000, "1us");

    const Crowd crowd(here, there, 256, IBV_WR_RDMA_WRITE, 16 * kKiB);
    std::this_thread::sleep_for(2s);
    const uint64_t sent = counter(near, "tx_packets"), resent = counter(near, "resent_packets");
    EXPECT_GE(noted("goodput", goodput(crowd, 4s)), 0.85);
    EXPECT_LT(noted("resent", static_cast<double>(counter(near, "resent_packets") - resent) /
                                  static_cast<double>(counter(near, "tx_packets") - sent)),
              0.05);
}

TEST_F(TimedSwitch, ReadersFareAsWritersDoInASmallBuffer) {
    shape(50, 64'000, "2ms");
    for (const size_t qps : {1, 16}) {
        const auto measure = [&](ibv_wr_opcode opcode) {
            const Crowd crowd(here, there, qps, opcode, 256 * kKiB);

            std::this_thread::sleep_for(1s);
            // It counts whole messages, each of which is half a percent of this.
            return goodput(crowd, 8s);
        };
        const double write = noted("WRITE", measure(IBV_WR_RDMA_WRITE));

        EXPECT_GE(write, 0.85) << qps;
        EXPECT_GE(noted("READ", measure(IBV_WR_RDMA_READ)), write - 0.05) << qps;
    }
}

TEST_F(TimedSwitch, LongReadTakesFewRoundTripsWithOneSlot) {
    const Region local(far.pd(), 4 * kMiB), remote(near.pd(), 4 * kMiB);
    const Pair pair(there, here, {.timeout = 20, .reads = 1});
    std::vector<double> times;

    router.run("tc qdisc add dev left root netem limit 100000 delay 10ms");
    fill(remote.all());
    for (int i = 0; i < 5; i++) {
        const auto start = Clock::now();

        ASSERT_EQ(
            pair.a.run({.opcode = IBV_WR_RDMA_READ, .sges = {local.sge()}, .remote = remote.at(0)})
                .status,
            IBV_WC_SUCCESS);
        times.push_back(milliseconds_since(start));
    }
    EXPECT_TRUE(same(local.all(), remote.all()));
    std::ranges::sort(times);
    EXPECT_LE(noted("median, ms", times[2]), 61) << "which is what rxe takes";
}

TEST_F(TimedSwitch, LoneWriterKeepsADeepBufferNearlyEmpty) {
    const Connection quiet(here, there, {.timeout = 14});
    double longest = 0;

    shape(50, 1'000'000, "1us");
    const Crowd crowd(here, there, 1, IBV_WR_RDMA_WRITE, kMiB);
    EXPECT_GE(noted("goodput", goodput(crowd, 4s)), 0.85) << "counted in whole messages";
    for (int i = 0; i < 50; i++) {
        const auto start = Clock::now();

        ASSERT_EQ(quiet.write(64), IBV_WC_SUCCESS);
        longest = std::max(longest, milliseconds_since(start));
        std::this_thread::sleep_for(13ms);
    }
    EXPECT_LT(noted("longest wait in the queue, ms", longest), 20);
}

TEST_F(TimedSwitch, CubicThatComesLaterLeavesUsAShareOfASmallBuffer) {
    shape(50, 64'000, "2ms");

    const Crowd crowd(here, there, 1, IBV_WR_RDMA_WRITE, kMiB);
    std::this_thread::sleep_for(500ms);
    expect_fair_shares(crowd, TcpFlow(a, b, there.address), 10s);
}

// These take minutes, and so are among the long runs.
using DeepSwitch = TimedSwitch;

TEST_F(DeepSwitch, CubicThatComesLaterLeavesUsAShare) {
    shape(50, 1'000'000, "2ms");

    const Crowd crowd(here, there, 1, IBV_WR_RDMA_WRITE, kMiB);
    std::this_thread::sleep_for(500ms);
    expect_fair_shares(crowd, TcpFlow(a, b, there.address), 70s);
}

TEST_F(DeepSwitch, CubicThatWasThereFirstLeavesUsAShare) {
    shape(50, 1'000'000, "2ms");

    const TcpFlow tcp(a, b, there.address);
    std::this_thread::sleep_for(5s);
    expect_fair_shares(Crowd(here, there, 1, IBV_WR_RDMA_WRITE, kMiB), tcp, 70s);
}

TEST_F(TimedSwitch, QpsThatStartTogetherShareOneAllowance) {
    const Region local(near.pd(), 64 * kKiB), remote(far.pd(), 64 * kKiB);
    std::deque<Pair> pairs;

    for (int i = 0; i < 256; i++)
        pairs.emplace_back(here, there, Options{.mtu = IBV_MTU_4096, .timeout = 0});
    tune(a, near, "min_probe_us 0");
    router.run("tc qdisc add dev right root netem loss 100%");
    for (const Pair& pair : pairs)
        pair.a.post({.opcode = IBV_WR_RDMA_WRITE, .sges = {local.sge()}, .remote = remote.at(0)});
    std::this_thread::sleep_for(200ms);

    // One each, and 128 KiB more among them; alone, each would have sent four.
    EXPECT_GE(noted("packets", static_cast<double>(counter(near, "tx_packets"))), 256);
    EXPECT_LE(counter(near, "tx_packets"), 256U + 128);
}

TEST_F(TimedSwitch, WaitingForReceivesLeavesTheCpuToTheProgram) {
    const Region local(near.pd(), 64 * kKiB), remote(far.pd(), 64 * kKiB);
    const double alone = progress_in(100ms);
    std::deque<Pair> pairs;

    fill(local.all());
    for (int i = 0; i < 16; i++)
        pairs.emplace_back(here, there, Options{.mtu = IBV_MTU_4096, .timeout = 14});
    for (const Pair& pair : pairs) pair.a.post({.sges = {local.sge()}});
    EXPECT_GE(noted("left to the program", progress_in(300ms) / alone), 0.8);

    const auto start = Clock::now();
    for (const Pair& pair : pairs) pair.b.receive({remote.sge()});
    for (const Pair& pair : pairs) ASSERT_EQ(pair.a.next().status, IBV_WC_SUCCESS);
    EXPECT_LT(noted("all arrived after, ms", milliseconds_since(start)), 40);
    EXPECT_TRUE(same(local.all(), remote.all()));
}

}  // namespace
}  // namespace verbs

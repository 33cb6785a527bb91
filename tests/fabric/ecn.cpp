// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Marks, CNPs and the pacing that follows them.
#include <deque>
#include <set>

#include "impairments.h"

namespace verbs {
namespace {

constexpr uint8_t kCnp = 0x81;
constexpr uint8_t kEct0 = 2;

class Ecn : public PairTest {
protected:
    void mark() const { a.run("nft -f -", rule("output", kMarkAll) + rule("output", kMarkAll6)); }

    uint64_t merged() const { return counter(far, "rx_packets") - counter(far, "rx_batches"); }

    static std::set<int> ecn_bits(const Capture& capture) {
        std::set<int> bits;

        for (const Seen& seen : roce_in(capture.take())) bits.insert(seen.traffic_class & 3);
        return bits;
    }
};

TEST_F(Ecn, OnlyWhatReactsToCnpsIsCapable) {
    const Capture capture(b);

    for (const Addresses& ends : kOnLink) connect(ends).transfer(8 * kKiB);
    EXPECT_EQ(ecn_bits(capture), std::set<int>{kEct0});

    const Endpoint datagrams(near, {.type = IBV_QPT_UD});
    ibv_ah_attr path = Place{near, kOnLink[0].a}.path_to({far, kOnLink[0].b}, {.traffic_class = 2});
    const Ah ah(check(ibv_create_ah(near.pd(), &path), "ibv_create_ah"));
    start_datagrams(datagrams);
    ASSERT_EQ(datagrams.run({.ah = ah.get(), .qpn = 5}).status, IBV_WC_SUCCESS);
    await("the datagram", [&] { return counter(far, "rx_unknown_qp"); });
    EXPECT_EQ(ecn_bits(capture), std::set<int>{0});

    tune(a, near, "ecn 0");
    tune(b, far, "ecn 0");
    connect().transfer(8 * kKiB);
    EXPECT_EQ(ecn_bits(capture), std::set<int>{0});
}

TEST_F(Ecn, MarkedBatchBringsACnpThatPacesItsSender) {
    const Capture capture(a);

    mark();
    tune(a, near, "gso always");
    tune(b, far, "cnp_dscp 46 cnp_interval_us 1000000");
    for (const Addresses& ends : kOnLink) {
        const Connection connection = connect(ends);
        const uint32_t qpn = connection.a.number();
        Frame wanted = {kCnp, 0, 0xff, 0xff, 0x40};
        int cnps = 0;

        for (const int shift : {16, 8, 0}) wanted.push_back(qpn >> shift);
        wanted.resize(12 + 16);
        ASSERT_EQ(connection.write(), IBV_WC_SUCCESS);
        for (const Seen& seen : roce_in(capture.take())) {
            if (seen.opcode != kCnp) continue;
            cnps++;
            EXPECT_EQ(seen.traffic_class, 46 << 2 | kEct0);
            EXPECT_EQ(Frame(seen.transport().begin(), seen.transport().end() - 4), wanted);
            EXPECT_TRUE(seen.icrc_is_right());
        }
        EXPECT_GE(cnps, 1);
        EXPECT_LT(cnps, 10) << "60 packets were marked";

        const std::string shown = a.run("rdma -dd resource show qp link " + name_of(near) +
                                        "/1 lqpn " + std::to_string(qpn));
        EXPECT_TRUE(contains(shown, "rate_mbps ") && !contains(shown, "rate_mbps 0")) << shown;
        connection.transfer(16 * kKiB);
    }
    EXPECT_EQ(counter(near, "rp_cnp_handled"), counter(far, "np_cnp_sent"));
    EXPECT_GE(counter(far, "np_ecn_marked_roce_packets"), 120U);
    EXPECT_GE(merged(), 50U) << "each QP's first window goes in batches";
}

TEST_F(Ecn, GroNeitherLosesNorSpreadsAMark) {
    const Capture capture(a);
    uint64_t marked = 0;

    tune(a, near, "gso never min_probe_us 0 min_rate_mbps 100000");
    a.run(kOneByOne);
    b.run("ethtool -K wire gro on");
    a.run("nft -f -", rule("output", std::string("numgen inc mod 10 lt 3 ") + kMarkAll));
    const Connection connection = connect();
    ASSERT_EQ(connection.write(200 * kKiB), IBV_WC_SUCCESS);
    EXPECT_TRUE(same(connection.local.part(0, 200 * kKiB), connection.remote.part(0, 200 * kKiB)));

    for (const Seen& seen : roce_in(capture.take())) marked += (seen.traffic_class & 3) == 3;
    EXPECT_GE(marked, 60U);
    EXPECT_EQ(counter(far, "np_ecn_marked_roce_packets"), marked);
    EXPECT_GE(merged(), 20U);
}

// Four hosts and b on one switch, whose port to b is slow and marks.
class Incast : public NetworkTest {
protected:
    void TearDown() override {
        for (const Host& sender : senders) sender.remove();
        NetworkTest::TearDown();
    }

    Host senders[4];
};

TEST_F(Incast, AllSendersProgress) {
    constexpr size_t kSize = 256 * kKiB;
    std::deque<Device> devices;

    a.ip("link add switch up type bridge\n" + veth("out", b, "wire") +
         "link set out master switch\n");
    a.run("tc -batch -",
          "qdisc add dev out root handle 1: tbf rate 8mbit burst 4000 limit 1000000\n"
          "qdisc add dev out parent 1: red limit 1000000 min 10000 max 40000 avpkt 1100 "
          "probability 0.2 bandwidth 8mbit ecn\n");
    b.ip(addressed(2));
    const Device sink(b.add_device());
    std::deque<Connection> connections;
    for (const Host& sender : senders) {
        const int number = 10 + static_cast<int>(devices.size());
        const std::string port = "in" + std::to_string(number);

        a.ip(veth(port, sender, "wire") + "link set " + port + " master switch\n");
        sender.ip(addressed(number));
        sender.greet(kOnLink[0].b);
        connections.emplace_back(
            Place{devices.emplace_back(sender.add_device()), "192.0.2." + std::to_string(number)},
            Place{sink, kOnLink[0].b});
    }

    for (const Connection& each : connections) {
        fill(each.local.all());
        each.a.post({.opcode = IBV_WR_RDMA_WRITE,
                     .sges = {each.local.sge(0, kSize)},
                     .remote = each.remote.at(0)});
    }
    for (const Connection& each : connections) {
        EXPECT_EQ(each.a.next().status, IBV_WC_SUCCESS);
        EXPECT_TRUE(same(each.local.part(0, kSize), each.remote.part(0, kSize)));
    }
    EXPECT_GT(counter(sink, "np_cnp_sent"), 0U);
}

}  // namespace
}  // namespace verbs

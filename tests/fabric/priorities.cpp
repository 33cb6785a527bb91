// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Priorities, and queues that are paused or full.
#include <deque>
#include <set>

#include "impairments.h"

namespace verbs {
namespace {

using Classes = std::set<std::pair<int, int>>;

class Priorities : public PairTest {
protected:
    // Puts a VLAN on the link, whose PCP is the priority.
    void add_vlan() const {
        const std::string add =
            "link add tagged link wire up type vlan id 7 egress-qos-map 1:1 2:2 3:3 4:4 5:5 6:6 "
            "7:7\n";

        a.run("ethtool -K wire txvlan off");
        a.ip(add + "address add " + ends.a + "/24 dev tagged\n");
        b.ip(add + "address add " + ends.b + "/24 dev tagged\n");
        a.greet(ends.b, "tagged");
    }

    // The DSCP and PCP of each packet that a sends while it runs `body`.
    Classes sent_by_a(const std::function<void()>& body) const {
        const Capture capture(a);
        Classes classes;

        body();
        for (const Seen& seen : roce_in(capture.take()))
            if (seen.packet.at(15) == 1) classes.emplace(seen.traffic_class >> 2, seen.pcp);
        return classes;
    }

    Connection connect_with(uint8_t dscp) const {
        return {{near, ends.a},
                {far, ends.b},
                {},
                {.hop_limit = 64, .traffic_class = static_cast<uint8_t>(dscp << 2)}};
    }

    const Addresses ends = {"198.51.100.1", "198.51.100.2"};
};

TEST_F(Priorities, DscpServiceLevelAndCnpsReachThePcp) {
    add_vlan();

    const Connection connection = connect_with(26);
    EXPECT_EQ(sent_by_a([&] { connection.transfer(8 * kKiB); }), (Classes{{26, 3}}));

    const Endpoint datagrams(near, {.type = IBV_QPT_UD});
    ibv_ah_attr path = Place{near, ends.a}.path_to({far, ends.b}, {.traffic_class = 26 << 2});
    path.sl = 5;
    const Ah ah(check(ibv_create_ah(near.pd(), &path), "ibv_create_ah"));
    start_datagrams(datagrams);
    EXPECT_EQ(sent_by_a([&] { datagrams.run({.ah = ah.get(), .qpn = 5}); }), (Classes{{26, 5}}));

    b.run("nft -f -", rule("output", kMarkAll));
    const Request write = {.opcode = IBV_WR_RDMA_WRITE,
                           .sges = {connection.remote.sge(0, 8 * kKiB)},
                           .remote = connection.local.at(0)};
    EXPECT_EQ(sent_by_a([&] { connection.b.run(write); }), (Classes{{26, 3}, {48, 6}}));
}

// No virtual netdev takes `dcb app add`, so a module makes the entry.
TEST_F(Priorities, DcbTableComesFirstAndIsFollowed) {
    const char* module = getenv("DCB_MODULE");

    if (!module) GTEST_SKIP() << "tests/vm/fabric.sh builds the module that this needs";
    add_vlan();

    const Connection connection = connect_with(26);
    connection.transfer(8 * kKiB);
    a.run(std::string("insmod ") + module + " netdev=wire dscp=26 priority=4");
    EXPECT_EQ(sent_by_a([&] { connection.transfer(8 * kKiB); }), (Classes{{26, 4}}));
    a.run("rmmod dcb_entry");
    EXPECT_EQ(sent_by_a([&] { connection.transfer(8 * kKiB); }), (Classes{{26, 3}}));
}

// The netdev has two traffic classes, and priority 3 has the second to itself.
class Pause : public NetworkTest {};

TEST_F(Pause, StalledPriorityLosesNothingAndHoldsUpNoOther) {
    constexpr int kMessages = 12;

    a.ip("link add wire numtxqueues 2 up type veth peer name wire netns " + b.name() + "\n" +
         addressed(1));
    b.ip(addressed(2));
    greet();
    a.run("tc -batch -",
          "qdisc add dev wire root handle 1: mqprio num_tc 2 map 0 0 0 1 queues 1@0 1@1 hw 0\n"
          "qdisc add dev wire parent 1:2 handle 2: plug limit 300000\n");

    const Device near(a.add_device());
    const Device far(b.add_device());
    const Place from{near, kOnLink[0].a}, to{far, kOnLink[0].b};
    const ibv_global_route header = {.hop_limit = 64, .traffic_class = 26 << 2};
    const Connection flowing(from, to);
    const Connection paused(from, to, {.timeout = 21}, header);
    // Nothing but the queue can hold datagrams back. They would overflow it several times.
    const Endpoint datagrams(near, {.type = IBV_QPT_UD, .depth = 1024});
    ibv_ah_attr path = from.path_to(to, header);
    const Ah ah(check(ibv_create_ah(near.pd(), &path), "ibv_create_ah"));

    tune(a, near, "queue_kib 128");
    start_datagrams(datagrams);
    fill(paused.local.all());
    for (int i = 0; i < kMessages; i++)
        paused.a.post({.opcode = IBV_WR_RDMA_WRITE,
                       .sges = {paused.local.sge()},
                       .remote = paused.remote.at(0)});
    for (int i = 0; i < 1024; i++)
        datagrams.post({.sges = {paused.local.sge(0, 1024)}, .ah = ah.get(), .qpn = 5});

    flowing.transfer();
    const uint64_t waits = counter(near, "tx_backpressure");
    usleep(300'000);
    EXPECT_GT(waits, 0U);
    EXPECT_EQ(counter(near, "tx_backpressure"), waits) << "a paused QP keeps trying";
    EXPECT_TRUE(blank(paused.remote.all()));
    EXPECT_EQ(counter(far, "rx_unknown_qp"), 0U);
    const std::string shown = a.run("rdma -dd resource show qp link " + name_of(near) + "/1 lqpn " +
                                    std::to_string(paused.a.number()));
    EXPECT_TRUE(contains(shown, "resends 0 ")) << shown;

    a.run("tc qdisc change dev wire parent 1:2 handle 2: plug release_indefinite");
    for (int i = 0; i < kMessages; i++) ASSERT_EQ(paused.a.next().status, IBV_WC_SUCCESS);
    for (int i = 0; i < 1024; i++) ASSERT_EQ(datagrams.next().status, IBV_WC_SUCCESS);
    EXPECT_TRUE(same(paused.local.all(), paused.remote.all()));
    await("every datagram", [&] { return counter(far, "rx_unknown_qp") == 1024; });
    EXPECT_EQ(counter(near, "tx_dropped"), 0U);
    EXPECT_TRUE(contains(a.run("tc -s qdisc show dev wire parent 1:2"), "dropped 0,"));
}

using LocalDrops = PairTest;

TEST_F(LocalDrops, ManyQpsOnATinyQdisc) {
    constexpr size_t kQps = 64;
    const Region source(near.pd(), kMiB);
    const Region target(far.pd(), kQps * kMiB);
    std::deque<Connection> connections;

    a.ip("link set wire mtu 4200\n");
    b.ip("link set wire mtu 4200\n");
    a.run("tc -batch -",
          "qdisc add dev wire root handle 1: tbf rate 200mbit burst 70000 limit 70000\n"
          "qdisc add dev wire parent 1: pfifo limit 16\n");
    fill(source.all());
    for (size_t i = 0; i < kQps; i++)
        connections.emplace_back(Place{near, kOnLink[0].a}, Place{far, kOnLink[0].b},
                                 Options{.mtu = IBV_MTU_4096, .timeout = 18});
    for (size_t i = 0; i < kQps; i++)
        connections[i].a.post({.opcode = IBV_WR_RDMA_WRITE,
                               .sges = {source.sge(0, 1), source.sge(1, 4095), source.sge(4096, 17),
                                        source.sge(4113, kMiB - 4113)},
                               .remote = target.at(i * kMiB)});
    for (size_t i = 0; i < kQps; i++) {
        ASSERT_EQ(connections[i].a.next().status, IBV_WC_SUCCESS) << i;
        ASSERT_TRUE(same(source.all(), target.part(i * kMiB, kMiB))) << i;
    }
    EXPECT_GT(counter(near, "tx_backpressure"), 0U);
}

}  // namespace
}  // namespace verbs

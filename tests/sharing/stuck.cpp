// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Packets that cannot leave must not hold up those that can.
#include "crowd.h"

namespace verbs {
namespace {

class TimedStuck : public TimedBed {
protected:
    TimedStuck() {
        start_datagrams(sender);
        start_datagrams(receiver);
    }

    Ah address_of(const std::string& address) const {
        ibv_ah_attr path = here.path_to({far, address});

        a.greet(address);
        return Ah(check(ibv_create_ah(near.pd(), &path), "ibv_create_ah"));
    }

    // Peers that answered once.
    std::vector<Ah> addresses_of_dead_peers(int count) const {
        std::vector<Ah> dead;

        for (int i = 0; i < count; i++) {
            const std::string address = "192.0.2." + std::to_string(10 + i);

            b.ip("address add " + address + "/32 dev wire\n");
            dead.push_back(address_of(address));
            b.ip("address del " + address + "/32 dev wire\n");
            a.ip("neigh del " + address + " dev wire\n");
        }
        return dead;
    }

    std::string stop_the_way_to(const std::string& address) const {
        b.ip("address add " + address + "/32 dev wire\n");
        a.run("tc -batch -",
              "qdisc add dev wire root handle 1: prio\n"
              "qdisc add dev wire parent 1:3 plug limit 64000000\n"
              "filter add dev wire parent 1: protocol ip u32 match ip dst " +
                  address + " flowid 1:3\n");
        return address;
    }

    void send(const Ah& to, int count = 1) const {
        for (int i = 0; i < count; i++)
            sender.post({.sges = {local.sge()}, .ah = to.get(), .qpn = receiver.number()});
    }

    double milliseconds_to_the_live_peer() const {
        const auto start = Clock::now();

        receiver.receive({remote.sge()});
        send(live);
        EXPECT_EQ(receiver.next().status, IBV_WC_SUCCESS);
        return noted("to the live peer, ms", milliseconds_since(start));
    }

    const Endpoint sender{near, {.type = IBV_QPT_UD, .depth = 512}};
    const Endpoint receiver{far, {.type = IBV_QPT_UD}};
    const Region local{near.pd(), 4 * kKiB};
    const Region remote{far.pd(), 8 * kKiB};
    const Ah live = address_of(there.address);
};

TEST_F(TimedStuck, DeadNeighboursHoldUpNobody) {
    const Pair other(here, there, {});
    const std::vector<Ah> dead = addresses_of_dead_peers(6);

    for (const Ah& peer : dead) send(peer, 64);
    EXPECT_LT(milliseconds_to_the_live_peer(), 50);

    const auto start = Clock::now();
    const Request write = {
        .opcode = IBV_WR_RDMA_WRITE, .sges = {local.sge()}, .remote = remote.at(0)};
    EXPECT_EQ(other.a.run(write).status, IBV_WC_SUCCESS);
    EXPECT_LT(milliseconds_since(start), 5);
}

TEST_F(TimedStuck, DatagramsThatTcDropsHoldUpNobody) {
    b.ip("address add 192.0.2.10/32 dev wire\n");
    const Ah filtered = address_of("192.0.2.10");

    a.run("tc -batch -",
          "qdisc add dev wire clsact\n"
          "filter add dev wire egress protocol ip u32 match ip dst 192.0.2.10 action drop\n");
    for (const int count : {1, 64}) {
        send(filtered, count);
        EXPECT_LT(milliseconds_to_the_live_peer(), 50);
    }
    EXPECT_EQ(counter(near, "tx_dropped"), 65U);
}

// As under a tunnel whose far end is dead: the packets are past our neighbour, and still wait.
TEST_F(TimedStuck, StoppedClassOfOnePriorityIsPassed) {
    const Ah stopped = address_of(stop_the_way_to("192.0.2.10"));

    send(stopped, 48);
    EXPECT_LT(milliseconds_to_the_live_peer(), 50);
    EXPECT_LT(milliseconds_to_the_live_peer(), 1);
}

TEST_F(TimedStuck, QpsThatStayStuckDoNotStopTheirPriority) {
    const Place stopped{far, stop_the_way_to("192.0.2.10")};
    const Region large(near.pd(), 4 * kMiB), target(far.pd(), 4 * kMiB);
    const Request write = {
        .opcode = IBV_WR_RDMA_WRITE, .sges = {large.sge()}, .remote = target.at(0)};
    const Pair healthy(here, there, {.timeout = 14});
    std::deque<Pair> stuck;

    a.greet(stopped.address);
    for (int i = 0; i < 4; i++)
        stuck.emplace_back(here, stopped, Options{.type = IBV_QPT_UC}).a.post(write);
    for (int i = 0; i < 4; i++) {
        std::this_thread::sleep_for(1500ms);
        const auto start = Clock::now();

        ASSERT_EQ(healthy.a.run(write).status, IBV_WC_SUCCESS);
        EXPECT_LT(noted("4 MiB past them, ms", milliseconds_since(start)), 100);
    }
}

}  // namespace
}  // namespace verbs

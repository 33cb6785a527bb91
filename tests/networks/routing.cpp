// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Across routers.
#include <deque>
#include <set>

#include "fixture.h"

namespace verbs {
namespace {

const Addresses kRouted[] = {{"192.0.2.1", "203.0.113.2"}, {"2001:db8::1", "2001:db8:1::2"}};

void make_router(const Host& host) {
    host.set("ipv4/ip_forward", 1);
    host.set("ipv6/conf/all/forwarding", 1);
    host.set("ipv4/conf/all/arp_ignore", 1);
    host.set("ipv4/conf/all/ignore_routes_with_linkdown", 1);
    host.set("ipv4/fib_multipath_hash_policy", 1);
}

constexpr uint32_t kEcnMask = 3;

struct Header {
    uint32_t hop_limit;
    uint32_t traffic_class;
    uint32_t flow_label;
    uint32_t source_port;
};

// Of the RoCE packets that arrived for the host whose address ends in 2.
std::vector<Header> headers_in(const std::vector<Frame>& frames) {
    std::vector<Header> headers;

    for (const Frame& frame : frames) {
        const auto field = [&](size_t offset, size_t size) {
            uint32_t value = 0;

            for (size_t i = 0; i < size; i++) value = value << 8 | frame.at(12 + offset + i);
            return value;
        };
        const auto ip = [&](size_t offset, size_t size) { return field(2 + offset, size); };

        if (field(0, 2) == 0x0800 && ip(9, 1) == 17 && ip(22, 2) == 4791 && ip(19, 1) == 2)
            headers.push_back({ip(8, 1), ip(1, 1), 0, ip(20, 2)});
        if (field(0, 2) == 0x86dd && ip(6, 1) == 17 && ip(42, 2) == 4791 && ip(39, 1) == 2)
            headers.push_back({ip(7, 1), ip(0, 2) >> 4 & 0xff, ip(0, 4) & 0xfffff, ip(40, 2)});
    }
    return headers;
}

// a - router - b. On a's side the router is both .10, the default, and .11, its `detour`.
class Routing : public NetworkTest {
protected:
    Routing() : near((build(), a.add_device())), far(b.add_device()) {}

    void TearDown() override {
        router.remove();
        NetworkTest::TearDown();
    }

    void build() const {
        make_router(router);
        router.ip(veth("left", a, "wire") + veth("right", b, "wire") +
                  "link set left mtu 4200\nlink add detour link left type macvlan\n" +
                  addressed(10, "left") + addressed(11, "detour") +
                  "address add 203.0.113.10/24 dev right\n"
                  "address add 2001:db8:1::10/64 dev right nodad\n");
        a.ip("link set wire mtu 4200\n" + addressed(1) + routes_via(10));
        b.ip(
            "link set wire up\naddress add 203.0.113.2/24 dev wire\n"
            "address add 2001:db8:1::2/64 dev wire nodad\n"
            "route add default via 203.0.113.10\nroute add default via 2001:db8:1::10\n");
        for (const Addresses& ends : kRouted) a.greet(ends.b);
    }

    static std::string routes_via(int gateway, const std::string& options = "") {
        const std::string end = std::to_string(gateway) + " " + options + "\n";

        return "route replace 203.0.113.0/24 via 192.0.2." + end +
               "route replace 2001:db8:1::/64 via 2001:db8::" + end;
    }

    Connection connect(const Addresses& ends, const Options& options = {},
                       const ibv_global_route& header = {.hop_limit = 64}) const {
        return {{near, ends.a}, {far, ends.b}, options, header};
    }

    bool takes_detour(const Connection& connection) const {
        const uint64_t before = router.bytes_received("detour");

        connection.transfer(32 * kKiB);
        return router.bytes_received("detour") - before > 64 * kKiB;
    }

    Host router;
    Device near;
    Device far;
};

// For unicast, the core replaces the hop limit that a program gives by that of the route.
TEST_F(Routing, HeadersComeFromTheAddressHandle) {
    const Capture capture(b);

    for (const Addresses& ends : kRouted) {
        const bool ipv6 = &ends == &kRouted[1];

        a.ip(routes_via(10, "hoplimit 9"));

        const Connection connection =
            connect(ends, {}, {.flow_label = 0xabcde, .hop_limit = 33, .traffic_class = 0x6b});
        EXPECT_EQ(connection.a.query().ah_attr.grh.hop_limit, 9);
        // From here on the 9 can come only from the address handle.
        a.ip(routes_via(10));
        connection.transfer();

        const auto headers = headers_in(capture.take());
        ASSERT_FALSE(headers.empty());
        for (const Header& header : headers) {
            ASSERT_EQ(header.hop_limit, 8);
            ASSERT_EQ(header.traffic_class & ~kEcnMask, 0x68);
            ASSERT_NE(header.traffic_class & kEcnMask, kEcnMask) << "a program set the ECN bits";
            ASSERT_EQ(header.flow_label, ipv6 ? 0xabcde : 0);
            ASSERT_EQ(header.source_port, ibv_flow_label_to_udp_sport(0xabcde));
        }

        a.ip(routes_via(10, "hoplimit 1"));
        capture.take();
        EXPECT_EQ(connect(ends, kImpatient).write(), IBV_WC_RETRY_EXC_ERR);
        EXPECT_TRUE(headers_in(capture.take()).empty());
    }
}

TEST_F(Routing, MulticastKeepsTheHopLimitThatTheProgramGave) {
    const Capture capture(a);
    const Endpoint sender(near, {.type = IBV_QPT_UD});

    start_datagrams(sender);
    for (const Addresses& ends : kGroups) {
        ibv_ah_attr path = Place{near, ends.a}.path_to({far, ends.b}, {.hop_limit = 33});
        const Ah ah(check(ibv_create_ah(near.pd(), &path), "ibv_create_ah"));
        std::vector<Header> headers;

        EXPECT_EQ(sender.run({.ah = ah.get(), .qpn = 0xffffff}).status, IBV_WC_SUCCESS);
        await("the datagram", [&] { return !(headers = headers_in(capture.take())).empty(); });
        EXPECT_EQ(headers[0].hop_limit, 33) << ends.b;
    }
}

TEST_F(Routing, RdmaCmConnectsAcrossARouter) {
    // rdma_cm takes the path MTU from the client's netdev.
    a.ip("link set wire mtu 1500\n");
    for (const Addresses& ends : kRouted) rping(a, ends.a, b, ends.b);
}

TEST_F(Routing, PolicyRulesSeeSourceClassAndPort) {
    a.ip(routes_via(11, "table 7"));
    for (const Addresses& ends : kRouted) {
        const Connection plain = connect(ends);
        const Connection marked = connect(ends, {}, {.hop_limit = 64, .traffic_class = 0x10});
        const std::string rule =
            std::string(contains(ends.a, ":") ? "ip -6" : "ip") + " rule add from " + ends.a;

        EXPECT_FALSE(takes_detour(marked)) << ends.a;
        a.run(rule + " tos 0x10 table 7");
        EXPECT_TRUE(takes_detour(marked)) << ends.a;
        EXPECT_FALSE(takes_detour(plain)) << ends.a;
        a.run(rule + " ipproto 17 dport 4791 table 7");
        EXPECT_TRUE(takes_detour(plain)) << ends.a;
    }
}

TEST_F(Routing, RoutesAndNeighboursAreFollowedUnderTraffic) {
    const Connection ipv4 = connect(kRouted[0], kPatient);
    const Connection ipv6 = connect(kRouted[1], kPatient);
    {
        const Traffic traffic({&ipv4, &ipv6});

        EXPECT_LT(router.bytes_received("detour"), 32 * kKiB);
        a.ip(routes_via(11));
        traffic.flows();
        router.ip("link set detour address 02:00:00:00:00:11\n");
        a.ip(
            "neighbour replace 192.0.2.11 dev wire lladdr 02:00:00:00:00:11\n"
            "neighbour replace 2001:db8::11 dev wire lladdr 02:00:00:00:00:11\n");
        traffic.flows();
    }
    EXPECT_TRUE(takes_detour(ipv4));
    EXPECT_TRUE(takes_detour(ipv6));
}

TEST_F(Routing, SmallerMtuAtTheRouterEndsInAnErrorAndACounter) {
    for (const Addresses& ends : kRouted) {
        const uint64_t before = counter(near, "tx_mtu_exceeded");

        connect(ends).transfer();
        b.ip("link set wire mtu 4200\n");
        EXPECT_EQ(connect(ends, {.mtu = IBV_MTU_4096, .timeout = 14}).write(),
                  IBV_WC_RETRY_EXC_ERR);
        EXPECT_GT(counter(near, "tx_mtu_exceeded"), before) << ends.a;
    }
}

using Fabric = NetworkTest;

TEST_F(Fabric, SixteenQpsUseBothSpinesAndSurviveTheLossOfOne) {
    const Host leaves[2];
    const Host spines[2];
    const Host* const hosts[] = {&a, &b};
    const std::string subnets[] = {"192.0.2.", "203.0.113."};
    const auto uplink = [](int leaf, int spine, int end) {
        return "198.51.100." + std::to_string(8 * leaf + 4 * spine + end);
    };
    std::string spine_lines[2];

    for (const int i : {0, 1}) {
        make_router(leaves[i]);
        make_router(spines[i]);
    }
    for (const int leaf : {0, 1}) {
        const std::string down = "leaf" + std::to_string(leaf);
        std::string lines = veth("access", *hosts[leaf], "wire");
        std::string route = "route add " + subnets[!leaf] + "0/24";

        for (const int spine : {0, 1}) {
            const std::string up = "spine" + std::to_string(spine);

            lines += veth(up, spines[spine], down);
            lines += "address add " + uplink(leaf, spine, 1) + "/30 dev " + up + "\n";
            route += " nexthop via " + uplink(leaf, spine, 2);
            spine_lines[spine] += "link set " + down + " up\n";
            spine_lines[spine] += "address add " + uplink(leaf, spine, 2) + "/30 dev " + down;
            spine_lines[spine] +=
                "\nroute add " + subnets[leaf] + "0/24 via " + uplink(leaf, spine, 1) + "\n";
        }
        lines += "address add " + subnets[leaf] + "10/24 dev access\n";
        leaves[leaf].ip(lines + route + "\n");
        hosts[leaf]->ip("link set wire up\naddress add " + subnets[leaf] + "2/24 dev wire\n" +
                        "route add default via " + subnets[leaf] + "10\n");
    }
    for (const int spine : {0, 1}) spines[spine].ip(spine_lines[spine]);

    a.greet("203.0.113.2");

    const Device near(a.add_device());
    const Device far(b.add_device());
    std::deque<Connection> connections;
    std::vector<const Connection*> all(16);
    std::set<int> used;

    for (const Connection*& each : all) {
        each = &connections.emplace_back(Place{near, "192.0.2.2"}, Place{far, "203.0.113.2"},
                                         kPatient);

        const uint64_t before[] = {spines[0].bytes_received("leaf0"),
                                   spines[1].bytes_received("leaf0")};
        int crossed = 0;
        each->transfer(32 * kKiB);
        for (const int spine : {0, 1}) {
            if (spines[spine].bytes_received("leaf0") - before[spine] < 8 * kKiB) continue;
            used.insert(spine);
            crossed++;
        }
        EXPECT_EQ(crossed, 1) << "a QP keeps to one path";
    }
    EXPECT_EQ(used.size(), 2);

    const Traffic traffic(all);
    spines[0].set_up("leaf0", false);
    spines[0].set_up("leaf1", false);
    traffic.flows();
}

}  // namespace
}  // namespace verbs

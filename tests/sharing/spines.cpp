// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// One of two equal paths goes silent, and no router notices.
#include "crowd.h"

namespace verbs {
namespace {

struct Version {
    const char* name;
    Addresses ends;
    const char* prefix;  // of the spines' networks
};

void PrintTo(const Version& version, std::ostream* out) {
    *out << version.name;
}

// a - leaf = leaf - b. The two links between the leaves stand for the spines.
class Spines : public NetworkTest, public testing::WithParamInterface<Version> {
protected:
    Spines() : near((build(), a.add_device())), far(b.add_device()) {}

    void SetUp() override { skip_without_meter(); }
    void TearDown() override {
        for (const Host& leaf : leaves) leaf.remove();
        NetworkTest::TearDown();
    }

    Host leaves[2];
    Device near;
    Device far;

private:
    static bool is_ipv6() { return contains(GetParam().prefix, ":"); }

    static std::string address(int network, int host) {
        return GetParam().prefix + std::to_string(network) + (is_ipv6() ? "::" : ".") +
               std::to_string(host);
    }

    static std::string up(const std::string& netdev, int network, int host) {
        return "link set " + netdev + " up mtu 4200\naddress add " + address(network, host) +
               (is_ipv6() ? "/64 nodad" : "/24") + " dev " + netdev + "\n";
    }

    // The hosts are on networks 1 and 2, and the spines are networks 3 and 4.
    void build() const {
        leaves[0].ip(veth("one", leaves[1], "one") + veth("two", leaves[1], "two"));
        for (const int side : {0, 1}) {
            const Host &leaf = leaves[side], &host = side ? b : a;

            leaf.set("ipv4/ip_forward", 1);
            leaf.set("ipv6/conf/all/forwarding", 1);
            leaf.set("ipv4/fib_multipath_hash_policy", 1);
            leaf.ip(veth("edge", host, "wire") + up("edge", 1 + side, 10) + up("one", 3, 1 + side) +
                    up("two", 4, 1 + side) + "route add " + address(2 - side, 0) +
                    (is_ipv6() ? "/64" : "/24") + " nexthop via " + address(3, 2 - side) +
                    " nexthop via " + address(4, 2 - side) + "\n");
            leaf.run("tc qdisc add dev edge root tbf rate 100mbit burst 9k limit 1m");
            host.ip(up("wire", 1 + side, 1) + "route add default via " + address(1 + side, 10) +
                    "\n");
        }
        a.greet(GetParam().ends.b);
    }
};

TEST_P(Spines, AllQpsLeaveOneThatDropsEverything) {
    const Place here{near, GetParam().ends.a}, there{far, GetParam().ends.b};

    // Until every neighbour on both paths is known.
    for (int i = 0; i < 8; i++) Connection(here, there, kPatient).transfer(8);
    const Crowd writers(here, there, 8), readers(here, there, 8, IBV_WR_RDMA_READ);
    std::this_thread::sleep_for(300ms);

    // IPv4 is spread by its ports. IPv6 goes by its flow label, so all QPs begin on one spine.
    const std::string busier =
        leaves[1].bytes_received("one") > leaves[1].bytes_received("two") ? "one" : "two";
    for (const Host& leaf : leaves)
        leaf.run("tc qdisc add dev " + busier + " root netem loss 100%");
    std::this_thread::sleep_for(1s);
    const std::vector<double> before = figures(b, far, "rx_bytes");
    std::this_thread::sleep_for(2s);
    const std::vector<double> after = figures(b, far, "rx_bytes");

    writers.require_alive();
    readers.require_alive();
    ASSERT_EQ(after.size(), 16U);
    for (size_t i = 0; i < after.size(); i++) EXPECT_GT(after[i], before.at(i)) << i;
    EXPECT_GT(counter(near, "path_changes"), 0U);
    EXPECT_EQ(counter(near, "rx_icrc_errors") + counter(far, "rx_icrc_errors"), 0U);
}

INSTANTIATE_TEST_SUITE_P(
    Timed, Spines,
    testing::Values(Version{"Ipv4", {"198.18.1.1", "198.18.2.1"}, "198.18."},
                    Version{"Ipv6", {"2001:db8:1::1", "2001:db8:2::1"}, "2001:db8:"}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace verbs

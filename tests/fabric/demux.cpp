// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The input route that is kept for a peer must not outlast the reasons for it.
#include "impairments.h"

namespace verbs {
namespace {

using InputRoute = PairTest;

TEST_F(InputRoute, FollowsRpFilter) {
    b.ip("link add other up type dummy\nroute add 192.0.2.1/32 dev other\n");
    const Endpoint datagrams(near, {.type = IBV_QPT_UD});
    ibv_ah_attr path = Place{near, kOnLink[0].a}.path_to({far, kOnLink[0].b});
    const Ah ah(check(ibv_create_ah(near.pd(), &path), "ibv_create_ah"));
    const auto arrivals = [&] {
        const uint64_t before = counter(far, "rx_packets");

        for (int i = 0; i < 8; i++) {
            datagrams.run({.ah = ah.get(), .qpn = 5});
            usleep(10'000);
        }
        return counter(far, "rx_packets") - before;
    };

    start_datagrams(datagrams);
    EXPECT_EQ(arrivals(), 8U);
    b.set("ipv4/conf/wire/rp_filter", 1);
    EXPECT_EQ(arrivals(), 0U);
}

TEST_F(InputRoute, PacketByAnotherNetdevIsCounted) {
    a.ip("route add 198.51.100.2 via 192.0.2.2\n");
    b.ip(
        "link add side up type dummy\naddress add 198.51.100.2/24 dev side\n"
        "route add 192.0.2.1 dev side metric 9\n");
    const Device beside(b.add_device("side"));
    const Connection astray({near, kOnLink[0].a}, {beside, "198.51.100.2"}, kImpatient);

    EXPECT_EQ(astray.write(), IBV_WC_RETRY_EXC_ERR);
    EXPECT_GT(counter(beside, "rx_bad_netdev"), 0U);
    EXPECT_EQ(counter(beside, "rx_packets") + counter(far, "rx_packets"), 0U);
}

}  // namespace
}  // namespace verbs

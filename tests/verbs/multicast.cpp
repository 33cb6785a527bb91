// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Multicast datagrams. tests/vm/verbs-multicast.sh also runs these across a snooping bridge.
#include <unistd.h>
#include <fstream>
#include <sstream>

#include "fixture.h"

namespace verbs {
namespace {

struct Group {
    const char* gid;
    // Where the kernel lists the IP groups that are joined, and how it writes this one.
    const char* list;
    const char* listed_as;
};

std::ostream& operator<<(std::ostream& out, const Group& group) {
    return out << group.gid;
}

class Multicast : public VerbsTest, public testing::WithParamInterface<Group> {
protected:
    static constexpr uint32_t kMulticastQpn = 0xffffff;

    void SetUp() override { second.connect_to(link.a); }

    static bool ip_group_joined() {
        std::ostringstream text;

        text << std::ifstream(GetParam().list).rdbuf();
        return text.str().find(GetParam().listed_as) != std::string::npos;
    }

    void send(size_t size) const {
        ASSERT_TRUE(succeeded(
            link.a.run({.sges = {local.sge(0, size)}, .ah = ah.get(), .qpn = kMulticastQpn}),
            IBV_WC_SEND));
    }

    // A switch forwards nothing until it has seen the membership report.
    void send_until_heard_by(const Endpoint& member, size_t size) const {
        member.completions().arm();
        for (int tries = 0; tries < 600 && !member.completions().has_event(); tries++) {
            send(size);
            usleep(50'000);
        }
        member.completions().take_event();
    }

    void expect_datagram(const Endpoint& member, size_t offset, size_t size) const {
        const ibv_wc wc = member.next();

        ASSERT_TRUE(succeeded(wc, IBV_WC_RECV));
        EXPECT_EQ(wc.byte_len, kGrhSize + size);
        EXPECT_EQ(wc.src_qp, link.a.number());
        EXPECT_TRUE(same(local.part(0, size), remote.part(offset + kGrhSize, size)));
    }

    ibv_gid group = parse_gid(GetParam().gid);
    Link link{near, far, {.type = IBV_QPT_UD}};
    Endpoint second{far, {.type = IBV_QPT_UD}};
    Ah ah = near.address_of(group);
};

TEST_P(Multicast, ReachesEachMemberUntilItLeaves) {
    fill(local.all());
    EXPECT_FALSE(ip_group_joined());
    EXPECT_EQ(ibv_attach_mcast(link.b.qp(), &group, 0), 0);
    EXPECT_EQ(ibv_attach_mcast(second.qp(), &group, 0), 0);
    EXPECT_TRUE(ip_group_joined());

    link.b.receive({remote.sge(0, kKiB)});
    second.receive({remote.sge(kKiB, kKiB)});
    send_until_heard_by(second, 501);
    expect_datagram(link.b, 0, 501);
    expect_datagram(second, kKiB, 501);

    EXPECT_EQ(ibv_detach_mcast(link.b.qp(), &group, 0), 0);
    EXPECT_TRUE(ip_group_joined());
    link.b.receive({remote.sge(2 * kKiB, kKiB)});
    second.receive({remote.sge(3 * kKiB, kKiB)});
    send(501);
    expect_datagram(second, 3 * kKiB, 501);
    EXPECT_FALSE(link.b.completions().poll());

    EXPECT_EQ(ibv_detach_mcast(second.qp(), &group, 0), 0);
    EXPECT_FALSE(ip_group_joined());
}

TEST_P(Multicast, ReachesAMemberOnTheSendersDevice) {
    const Endpoint neighbour(near, {.type = IBV_QPT_UD});

    neighbour.connect_to(link.a);
    fill(local.part(0, 100));
    neighbour.receive({local.sge(kKiB, kKiB)});
    ASSERT_EQ(ibv_attach_mcast(neighbour.qp(), &group, 0), 0);
    send(100);
    EXPECT_TRUE(succeeded(neighbour.next(), IBV_WC_RECV));
    EXPECT_TRUE(same(local.part(0, 100), local.part(kKiB + kGrhSize, 100)));
    EXPECT_EQ(ibv_detach_mcast(neighbour.qp(), &group, 0), 0);
}

TEST_P(Multicast, OnlyDatagramQpsJoinAndOnlyMembersLeave) {
    const Link connected(near, far);

    EXPECT_EQ(ibv_attach_mcast(connected.b.qp(), &group, 0), EINVAL);
    EXPECT_EQ(ibv_detach_mcast(link.b.qp(), &group, 0), EINVAL);
    EXPECT_FALSE(ip_group_joined());
}

INSTANTIATE_TEST_SUITE_P(Groups, Multicast,
                         testing::Values(Group{"::ffff:239.7.7.239", "/proc/net/igmp", "EF0707EF"},
                                         Group{"ff0e::db8:7", "/proc/net/igmp6",
                                               "ff0e000000000000000000000db80007"}),
                         [](const auto& info) { return info.index ? "Ipv6" : "Ipv4"; });

}  // namespace
}  // namespace verbs

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Retries that run out: one status, and a reason for each cause that this host can know.
#include "fixture.h"

namespace verbs {
namespace {

using std::to_string;

struct WhySilent : DiagnosisTest {
    // Connects a to b as `change` has it, and b to a as it should be.
    void connect(const std::function<void(ibv_qp_attr&, int&)>& change,
                 Family family = Family::kIpv4) const {
        ASSERT_EQ(try_rtr(a, b, near.path_to(far.gid(family)), change), 0);
        a.to_rts();
        b.connect_to(a);
    }
    void connect() const {
        connect([](ibv_qp_attr&, int&) {});
    }
    std::string silence(swroce_reason reason, size_t size = 64) const {
        EXPECT_TRUE(failed_for(a.run(write(size)), IBV_WC_RETRY_EXC_ERR, reason));
        return why(a);
    }
    void expect_psn(uint32_t psn) const {
        a.connect_to(b);
        ASSERT_EQ(try_rtr(b, a, far.path_to(near.gid(Family::kIpv4)),
                          [=](ibv_qp_attr& attr, int&) { attr.rq_psn = psn; }),
                  0);
    }

    Endpoint a{near, kHasty};
    Endpoint b{far, kHasty};
};

TEST_F(WhySilent, WrongQpNumber) {
    const std::string cause = "there is no QP " + to_string(b.number() ^ 1) + " [unknown-qp]";

    connect([](ibv_qp_attr& attr, int&) { attr.dest_qp_num ^= 1; });
    EXPECT_TRUE(has(silence(SWROCE_REASON_UNKNOWN_QP), "at the peer, " + cause));
    EXPECT_TRUE(has(output_of("swroce why swr1"),
                    "swr1: refused a packet of WRITE from 192.0.2.1: " + cause));
}

TEST_F(WhySilent, PeerIsGone) {
    connect();
    b.destroy_qp();
    EXPECT_TRUE(has(silence(SWROCE_REASON_DESTROYED_QP), "has been destroyed"));
}

TEST_F(WhySilent, PeerIsNotConnectedYet) {
    a.connect_to(b);
    b.to_init();
    EXPECT_TRUE(has(silence(SWROCE_REASON_QP_NOT_READY), "is in state INIT"));
    EXPECT_TRUE(has(why(b), "is in state INIT [qp-not-ready]"));
}

TEST_F(WhySilent, PeerAnswersAnotherQp) {
    const Endpoint other(near);

    a.connect_to(b);
    b.connect_to(other);
    EXPECT_TRUE(has(silence(SWROCE_REASON_CONNECTED_ELSEWHERE),
                    "answers to QP " + to_string(other.number())));
}

TEST_F(WhySilent, EndsDifferInGid) {
    connect([](ibv_qp_attr&, int&) {}, Family::kIpv6);
    EXPECT_TRUE(has(silence(SWROCE_REASON_WRONG_SOURCE), "is connected to 192.0.2.1"));
    EXPECT_TRUE(has(why(b), "from 2001:db8::1: the receiving QP is connected to 192.0.2.1"));
}

TEST_F(WhySilent, PsnAhead) {
    const std::string cause =
        "PSN " + to_string(kHasty.psn) + ", ahead of the " + to_string(kHasty.psn - 1000);

    expect_psn(kHasty.psn - 1000);
    EXPECT_TRUE(has(silence(SWROCE_REASON_PSN_AHEAD), cause));
    EXPECT_TRUE(has(why(b), cause));
}

TEST_F(WhySilent, PsnBehind) {
    const std::string cause =
        "PSN " + to_string(kHasty.psn) + ", behind the " + to_string(kHasty.psn + 256);

    expect_psn(kHasty.psn + 256);
    EXPECT_TRUE(has(silence(SWROCE_REASON_PSN_BEHIND), cause));
    EXPECT_TRUE(has(why(b), cause));
}

TEST_F(WhySilent, PathMtuAboveTheLinks) {
    const Setting small("ip link set veth0 mtu 1500", "ip link set veth0 mtu 4200");

    connect([](ibv_qp_attr& attr, int&) { attr.path_mtu = IBV_MTU_4096; });
    EXPECT_TRUE(has(silence(SWROCE_REASON_MTU_ABOVE_LINK, 8192),
                    "path_mtu 4096 and its headers do not fit the route's MTU of 1500"));
}

std::string dropping(const std::string& hook) {
    return "nft 'add table ip why; add chain ip why c { type filter hook " + hook +
           " priority 0; }; add rule ip why c udp dport 4791 drop'";
}

TEST_F(WhySilent, OwnFirewall) {
    const Setting firewall(dropping("output"), "nft delete table ip why");

    connect();
    EXPECT_TRUE(has(silence(SWROCE_REASON_DROPPED_BY_HOST), "firewall"));
}

TEST_F(WhySilent, LossThatThisEndCannotSee) {
    const Setting firewall(dropping("input"), "nft delete table ip why");

    connect();
    EXPECT_TRUE(has(silence(SWROCE_REASON_NO_ANSWER),
                    "with timeout 14 and retry_cnt 3; try swroce doctor 192.0.2.2"));
}

// veth0 only loses its carrier. veth1 loses its routes, so this suite runs last.
using WhyLast = WhySilent;

TEST_F(WhyLast, PortIsDown) {
    connect();
    shell("ip link set veth1 down");
    EXPECT_TRUE(has(silence(SWROCE_REASON_PORT_DOWN), "the port is down"));
}

}  // namespace
}  // namespace verbs

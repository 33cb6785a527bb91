// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Unreliable datagrams.
#include <netinet/ip.h>
#include <cstring>

#include "fixture.h"

namespace verbs {
namespace {

class Ud : public VerbsTest {
protected:
    Request datagram(const Ah& ah, size_t size) const {
        return {.sges = {local.sge(0, size)}, .ah = ah.get(), .qpn = link.b.number()};
    }

    ibv_wc deliver(const Request& request) {
        const size_t size = request.sges[0].length;

        fill(local.part(0, size));
        link.b.receive({remote.sge(0, kGrhSize + size)});
        EXPECT_TRUE(succeeded(link.a.run(request), IBV_WC_SEND));

        const ibv_wc wc = link.b.next();
        EXPECT_TRUE(succeeded(wc, IBV_WC_RECV));
        EXPECT_EQ(wc.byte_len, kGrhSize + size);
        EXPECT_EQ(wc.src_qp, link.a.number());
        EXPECT_TRUE(wc.wc_flags & IBV_WC_GRH);
        EXPECT_TRUE(same(local.part(0, size), remote.part(kGrhSize, size)));
        return wc;
    }

    ibv_grh* grh() const { return reinterpret_cast<ibv_grh*>(remote.all().data()); }

    Link link{near, far, {.type = IBV_QPT_UD}};
    Ah ipv4 = near.address_of(far.gid(Family::kIpv4));
    Ah ipv6 = near.address_of(far.gid(Family::kIpv6));
};

TEST_F(Ud, SizesUpToTheMtu) {
    for (const size_t size : {0, 1, 2, 3, 4, 5, 6, 7, 4095, 4096}) {
        deliver(datagram(ipv4, size));
        deliver(datagram(ipv6, size));
    }
}

TEST_F(Ud, ImmediateAndInline) {
    Request request = datagram(ipv4, 61);

    request.opcode = IBV_WR_SEND_WITH_IMM;
    request.immediate = 0xdeadbeef;
    request.flags |= IBV_SEND_INLINE;
    const ibv_wc wc = deliver(request);
    EXPECT_TRUE(wc.wc_flags & IBV_WC_WITH_IMM);
    EXPECT_EQ(wc.imm_data, 0xdeadbeef);
}

TEST_F(Ud, Ipv4HeaderEndsTheGrh) {
    const ibv_wc wc = deliver(datagram(ipv4, 100));
    iphdr header = {};

    memcpy(&header, &remote.all()[kGrhSize - sizeof(header)], sizeof(header));
    EXPECT_EQ(+header.version, 4);
    EXPECT_EQ(header.protocol, IPPROTO_UDP);
    EXPECT_EQ(ntohl(header.saddr), 0xc0000201);
    EXPECT_EQ(ntohl(header.daddr), 0xc0000202);
    EXPECT_EQ(wc.sl, 2) << "UCX reads the IP version here";
}

TEST_F(Ud, Ipv6HeaderIsTheGrh) {
    const ibv_wc wc = deliver(datagram(ipv6, 100));

    EXPECT_EQ(ntohl(grh()->version_tclass_flow) >> 28, 6U);
    EXPECT_EQ(memcmp(grh()->sgid.raw, near.gid(Family::kIpv6).raw, sizeof(ibv_gid)), 0);
    EXPECT_EQ(memcmp(grh()->dgid.raw, far.gid(Family::kIpv6).raw, sizeof(ibv_gid)), 0);
    EXPECT_EQ(wc.sl, 1);
}

TEST_F(Ud, AnswerGoesBackByTheCompletion) {
    for (const Ah* ah : {&ipv4, &ipv6}) {
        ibv_wc wc = deliver(datagram(*ah, 100));
        const Ah back(check(ibv_create_ah_from_wc(far.pd(), &wc, grh(), 1), "making the AH"));

        fill(remote.part(kKiB, 100));
        link.a.receive({local.sge()});
        ASSERT_TRUE(succeeded(
            link.b.run({.sges = {remote.sge(kKiB, 100)}, .ah = back.get(), .qpn = wc.src_qp}),
            IBV_WC_SEND));
        ASSERT_TRUE(succeeded(link.a.next(), IBV_WC_RECV));
        EXPECT_TRUE(same(remote.part(kKiB, 100), local.part(kGrhSize, 100)));
    }
}

TEST_F(Ud, WrongQkeyIsDropped) {
    Request wrong = datagram(ipv4, 10);

    wrong.qkey++;
    link.b.receive({remote.sge()});
    ASSERT_TRUE(succeeded(link.a.run(wrong), IBV_WC_SEND));
    ASSERT_TRUE(succeeded(link.a.run(datagram(ipv4, 20)), IBV_WC_SEND));
    const ibv_wc wc = link.b.next();
    ASSERT_TRUE(succeeded(wc, IBV_WC_RECV));
    EXPECT_EQ(wc.byte_len, kGrhSize + 20);
}

TEST_F(Ud, QkeyWithTheTopBitStandsForTheQps) {
    Request request = datagram(ipv4, 10);

    request.qkey = 0x80000000;
    deliver(request);
}

TEST_F(Ud, LongerThanTheMtuFails) {
    EXPECT_TRUE(failed(link.a.run(datagram(ipv4, 4097)), IBV_WC_LOC_LEN_ERR));
}

TEST_F(Ud, EachDatagramOfAChainGoesToItsOwnQp) {
    const Endpoint third(far, {.type = IBV_QPT_UD});
    Request requests[8];
    ibv_send_wr chain[8];
    ibv_send_wr* bad = nullptr;

    third.connect_to(link.a);
    fill(local.all());
    for (size_t i = 0; i < 8; i++) {
        const Endpoint& to = i % 2 ? third : link.b;

        to.receive({remote.sge(i * kKiB, kKiB)}, i);
        requests[i] = {.sges = {local.sge(i * 100, 100)},
                       .ah = (i < 5 ? ipv4 : ipv6).get(),
                       .qpn = to.number()};
        chain[i] = requests[i].work();
        chain[i].next = i < 7 ? &chain[i + 1] : nullptr;
    }
    ASSERT_EQ(ibv_post_send(link.a.qp(), chain, &bad), 0);
    for (size_t i = 0; i < 8; i++) ASSERT_TRUE(succeeded(link.a.next(), IBV_WC_SEND));
    // Datagrams on two paths may overtake each other, so look for each one wherever it landed.
    for (size_t i = 0; i < 8; i++)
        ASSERT_TRUE(succeeded((i % 2 ? third : link.b).next(), IBV_WC_RECV, i));
    for (size_t i = 0; i < 8; i++) {
        int copies = 0;

        for (size_t slot = i % 2; slot < 8; slot += 2)
            copies += same(local.part(i * 100, 100), remote.part(slot * kKiB + kGrhSize, 100));
        EXPECT_EQ(copies, 1) << "datagram " << i;
    }
}

}  // namespace
}  // namespace verbs

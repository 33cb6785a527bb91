// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Large messages between a guest's two devices: every byte is compared, and the link carries them.
#include <gtest/gtest.h>

#include "support/endpoint.h"

namespace verbs {
namespace {

void transfer(ibv_wr_opcode opcode, Family family) {
    // Neither end nor the length is aligned to anything.
    constexpr size_t kSize = (32 << 20) + 4099, kHere = 3, kThere = 4090;
    const bool reads = opcode == IBV_WR_RDMA_READ;
    const Device near(0), far(1);
    const Link link(near, far, {.family = family, .mtu = IBV_MTU_4096, .timeout = 18});
    const Region here(near.pd(), kHere + kSize), there(far.pd(), kThere + kSize);
    const Device& source = reads ? far : near;
    const uint64_t before = source.bytes_sent();

    fill(reads ? there.part(kThere, kSize) : here.part(kHere, kSize));
    if (opcode == IBV_WR_SEND) link.b.receive({there.sge(kThere, kSize)});
    link.a.post({.opcode = opcode, .sges = {here.sge(kHere, kSize)}, .remote = there.at(kThere)});
    ASSERT_EQ(link.a.next().status, IBV_WC_SUCCESS);
    EXPECT_TRUE(same(here.part(kHere, kSize), there.part(kThere, kSize)));
    EXPECT_TRUE(blank(here.part(0, kHere)) && blank(there.part(0, kThere)));
    EXPECT_GT(source.bytes_sent() - before, kSize);
}

TEST(Bulk, Write) {
    transfer(IBV_WR_RDMA_WRITE, Family::kIpv4);
}

TEST(Bulk, Read) {
    transfer(IBV_WR_RDMA_READ, Family::kIpv4);
}

TEST(Bulk, SendOverIpv6) {
    transfer(IBV_WR_SEND, Family::kIpv6);
}

}  // namespace
}  // namespace verbs

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Unreliable connections.
#include "fixture.h"

namespace verbs {
namespace {

using Uc = VerbsTest;

TEST_F(Uc, SendsAndWrites) {
    for (const Family family : {Family::kIpv4, Family::kIpv6}) {
        const Link link(near, far, {.type = IBV_QPT_UC, .family = family, .psn = 0xfffff0});

        for (const size_t size : {0, 1, 7, 1023, 1024, 1025, 2049, 20'001})
            for (const auto opcode :
                 {IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE_WITH_IMM})
                ASSERT_NO_FATAL_FAILURE(transfer(link, opcode, size));
    }
}

TEST_F(Uc, WriteLandsBeforeALaterSend) {
    const Link link(near, far, {.type = IBV_QPT_UC});

    fill(local.all());
    link.b.receive({});
    link.a.post(write_to(remote.at(0), 5000));
    link.a.post({});
    ASSERT_TRUE(succeeded(link.b.next(), IBV_WC_RECV));
    EXPECT_TRUE(same(local.part(0, 5000), remote.part(0, 5000)));
}

TEST_F(Uc, HasNoReadsOrAtomics) {
    const Link link(near, far, {.type = IBV_QPT_UC});

    for (const auto opcode : {IBV_WR_RDMA_READ, IBV_WR_ATOMIC_FETCH_AND_ADD})
        EXPECT_EQ(link.a.try_post({.opcode = opcode, .sges = {local.sge(0, 8)}}), EINVAL);
}

TEST_F(Uc, BadWriteIsDroppedAndTheNextMessageArrives) {
    const Link link(near, far, {.type = IBV_QPT_UC});

    fill(local.all());
    ASSERT_TRUE(succeeded(link.a.run(write_to({remote.address(20'000), remote.mr->rkey ^ 1}, 5000)),
                          IBV_WC_RDMA_WRITE));
    transfer(link, IBV_WR_SEND, 3000);
    EXPECT_TRUE(blank(remote.part(20'000, 5000)));
}

TEST_F(Uc, MessageAfterAGapArrives) {
    const Endpoint a(near, {.type = IBV_QPT_UC, .psn = 100});
    const Endpoint a_as_expected(near, {.type = IBV_QPT_UC, .psn = 90});
    const Endpoint b(far, {.type = IBV_QPT_UC});

    a.connect_to(b);
    b.connect_to(a_as_expected);
    transfer(a, b, IBV_WR_SEND, 3000);
}

}  // namespace
}  // namespace verbs

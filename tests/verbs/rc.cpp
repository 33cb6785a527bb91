// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What a reliable connection carries when nothing goes wrong.
#include <cstring>

#include "fixture.h"

namespace verbs {
namespace {

using Rc = VerbsTest;

TEST_F(Rc, SizesAroundEachMtu) {
    for (const ibv_mtu mtu : {IBV_MTU_256, IBV_MTU_512, IBV_MTU_1024, IBV_MTU_2048, IBV_MTU_4096}) {
        const Link link(near, far, {.mtu = mtu});
        const size_t bytes = size_t{128} << mtu;

        SCOPED_TRACE(testing::Message() << "MTU " << bytes);
        for (const ibv_wr_opcode opcode : kDataOpcodes) {
            for (size_t size = 0; size < 8; size++)
                ASSERT_NO_FATAL_FAILURE(transfer(link, opcode, size));
            for (const size_t size : {bytes - 1, bytes, bytes + 1, 2 * bytes + 1})
                ASSERT_NO_FATAL_FAILURE(transfer(link, opcode, size));
        }
    }
}

TEST_F(Rc, CrossesTheLinkOverIpv4AndIpv6) {
    constexpr size_t kSize = 100'001;

    for (const Family family : {Family::kIpv4, Family::kIpv6}) {
        const Link link(near, far, {.family = family, .mtu = IBV_MTU_4096});

        for (const ibv_wr_opcode opcode : kDataOpcodes) {
            const Device& source = opcode == IBV_WR_RDMA_READ ? far : near;
            const uint64_t before = source.bytes_sent();

            ASSERT_NO_FATAL_FAILURE(transfer(link, opcode, kSize));
            EXPECT_GT(source.bytes_sent() - before, kSize);
        }
    }
}

TEST_F(Rc, OneDeviceReachesItself) {
    for (const Family family : {Family::kIpv4, Family::kIpv6}) {
        const Link link(near, near, {.family = family});
        const Region middle(near.pd(), 50'001);
        const Region end(near.pd(), 50'001);

        fill(local.all());
        ASSERT_TRUE(succeeded(link.a.run(write_to(middle.at(0), 50'001)), IBV_WC_RDMA_WRITE));
        ASSERT_TRUE(succeeded(
            link.b.run({.opcode = IBV_WR_RDMA_READ, .sges = {end.sge()}, .remote = middle.at(0)}),
            IBV_WC_RDMA_READ));
        EXPECT_TRUE(same(end.all(), local.part(0, 50'001)));
    }
}

TEST_F(Rc, WriteWithImmediateNeedsNoDataAndNoKey) {
    const Link link(near, far);

    link.b.receive({}, 7);
    ASSERT_TRUE(succeeded(link.a.run({.opcode = IBV_WR_RDMA_WRITE_WITH_IMM, .immediate = 0xabcd}),
                          IBV_WC_RDMA_WRITE));
    const ibv_wc wc = link.b.next();
    ASSERT_TRUE(succeeded(wc, IBV_WC_RECV_RDMA_WITH_IMM, 7));
    EXPECT_EQ(wc.imm_data, 0xabcdU);
    EXPECT_EQ(wc.byte_len, 0U);
}

TEST_F(Rc, ScatterLists) {
    const Link link(near, far);
    const Sges pieces = {local.sge(9000, 1), local.sge(3, 4095), local.sge(77, 0),
                         local.sge(8190, 17)};
    const auto expect_gathered_at = [&](size_t offset) {
        EXPECT_TRUE(same(local.part(9000, 1), remote.part(offset, 1)));
        EXPECT_TRUE(same(local.part(3, 4095), remote.part(offset + 1, 4095)));
        EXPECT_TRUE(same(local.part(8190, 17), remote.part(offset + 4096, 17)));
    };

    fill(local.all());
    ASSERT_TRUE(
        succeeded(link.a.run({.opcode = IBV_WR_RDMA_WRITE, .sges = pieces, .remote = remote.at(5)}),
                  IBV_WC_RDMA_WRITE));
    expect_gathered_at(5);

    fill(remote.all());
    ASSERT_TRUE(
        succeeded(link.a.run({.opcode = IBV_WR_RDMA_READ, .sges = pieces, .remote = remote.at(11)}),
                  IBV_WC_RDMA_READ));
    expect_gathered_at(11);

    fill(remote.all());
    link.a.receive(pieces);
    link.b.post({.sges = {remote.sge(20, 17), remote.sge(37, 1), remote.sge(38, 4095)}});
    const ibv_wc wc = link.a.next();
    ASSERT_TRUE(succeeded(wc, IBV_WC_RECV));
    EXPECT_EQ(wc.byte_len, 4113U);
    expect_gathered_at(20);
}

TEST_F(Rc, InlineUpToTheLimitAndNoFurther) {
    for (const uint32_t asked : {72, 220, 256, 512}) {
        const Link link(near, far, {.mtu = IBV_MTU_256, .inline_size = asked});
        const uint32_t limit = link.a.granted().max_inline_data;
        const Memory data(kKiB);
        Request request = {.opcode = IBV_WR_RDMA_WRITE,
                           .sges = {{data.address(0), 1, 0},
                                    {data.address(1), 30, 0},
                                    {data.address(31), limit - 31, 0}},
                           .remote = remote.at(0),
                           .flags = IBV_SEND_SIGNALED | IBV_SEND_INLINE};

        ASSERT_GE(limit, asked);
        fill(data.all());
        ASSERT_TRUE(succeeded(link.a.run(request), IBV_WC_RDMA_WRITE));
        EXPECT_TRUE(same(data.part(0, limit), remote.part(0, limit)));

        request.sges[2].length++;
        EXPECT_EQ(link.a.try_post(request), EINVAL);
        transfer(link, IBV_WR_SEND_WITH_IMM, limit, IBV_SEND_INLINE);
    }
}

TEST_F(Rc, InlineDataIsCopiedByThePost) {
    const Link link(near, far);
    std::vector<uint8_t> original(64);

    fill(original);
    memcpy(local.all().data(), original.data(), 64);
    // With no receive yet, the send that arrives is a later retry.
    link.a.post({.sges = {local.sge(0, 64)}, .flags = IBV_SEND_SIGNALED | IBV_SEND_INLINE});
    fill(local.all());
    link.b.receive({remote.sge()});
    ASSERT_TRUE(succeeded(link.b.next(), IBV_WC_RECV));
    EXPECT_TRUE(same(original, remote.part(0, 64)));
}

TEST_F(Rc, UnsignalledRequestsRunAndFreeTheirSlots) {
    const Link link(near, far, {.depth = 16});

    fill(local.all());
    for (uint64_t i = 0; i < 160; i++) {
        const bool last_of_queue = i % 16 == 15;

        link.a.post({.opcode = IBV_WR_RDMA_WRITE,
                     .sges = {local.sge(i * 100, 100)},
                     .remote = remote.at(i * 100),
                     .id = i,
                     .flags = last_of_queue ? unsigned{IBV_SEND_SIGNALED} : 0});
        if (last_of_queue) {
            ASSERT_TRUE(succeeded(link.a.next(), IBV_WC_RDMA_WRITE, i));
        }
    }
    EXPECT_FALSE(link.a.completions().poll());
    EXPECT_TRUE(same(local.part(0, 16'000), remote.part(0, 16'000)));
}

TEST_F(Rc, SignalAllOverridesTheFlags) {
    const Link link(near, far, {.signal_all = true});
    Request request = write_to(remote.at(0), 64, 3);

    request.flags = 0;
    fill(local.all());
    EXPECT_TRUE(succeeded(link.a.run(request), IBV_WC_RDMA_WRITE, 3));
    EXPECT_TRUE(same(local.part(0, 64), remote.part(0, 64)));
}

TEST_F(Rc, FenceWaitsForAnEarlierRead) {
    constexpr size_t kHalf = kRegionSize / 2;
    const Link link(near, far);
    const Request read = {
        .opcode = IBV_WR_RDMA_READ, .sges = {local.sge(0, kHalf)}, .remote = remote.at(0), .id = 1};
    const Request write = {.opcode = IBV_WR_RDMA_WRITE,
                           .sges = read.sges,
                           .remote = remote.at(kHalf),
                           .id = 2,
                           .flags = IBV_SEND_SIGNALED | IBV_SEND_FENCE};
    ibv_send_wr chain[] = {read.work(), write.work()};
    ibv_send_wr* bad = nullptr;

    fill(remote.part(0, kHalf));
    chain[0].next = &chain[1];
    ASSERT_EQ(ibv_post_send(link.a.qp(), chain, &bad), 0);
    ASSERT_TRUE(succeeded(link.a.next(), IBV_WC_RDMA_READ, 1));
    ASSERT_TRUE(succeeded(link.a.next(), IBV_WC_RDMA_WRITE, 2));
    EXPECT_TRUE(same(remote.part(0, kHalf), remote.part(kHalf, kHalf)));
}

TEST_F(Rc, MoreReadsThanThePeerAllowsAtOnce) {
    const Link link(near, far, {.reads = 2});

    fill(remote.all());
    for (uint64_t i = 0; i < 40; i++)
        link.a.post({.opcode = IBV_WR_RDMA_READ,
                     .sges = {local.sge(i * 3000, 3000)},
                     .remote = remote.at(i * 3000),
                     .id = i});
    for (uint64_t i = 0; i < 40; i++) ASSERT_TRUE(succeeded(link.a.next(), IBV_WC_RDMA_READ, i));
    EXPECT_TRUE(same(local.part(0, 120'000), remote.part(0, 120'000)));
}

TEST_F(Rc, PsnWrapsWithinAndBetweenMessages) {
    for (const ibv_wr_opcode opcode : kDataOpcodes) {
        for (const uint32_t psn : {0xfffffd, 0xfffff6}) {
            const Link link(near, far, {.psn = psn});

            ASSERT_NO_FATAL_FAILURE(transfer(link, opcode, 10 * kKiB));
            ASSERT_NO_FATAL_FAILURE(transfer(link, opcode, 10 * kKiB));
        }
    }
}

}  // namespace
}  // namespace verbs

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// RC between two QPs of one device, which copies from region to region.
#include <algorithm>
#include <fstream>
#include <thread>

#include "fixture.h"

namespace verbs {
namespace {

class Direct : public testing::Test {
protected:
    static uint64_t looped_bytes() {
        std::ifstream file("/sys/class/net/lo/statistics/tx_bytes");
        uint64_t bytes = 0;

        file >> bytes;
        return bytes;
    }

    void move_bytes(ibv_wr_opcode opcode, size_t size) const {
        fill(local.all());
        fill(remote.all());
        if (opcode == IBV_WR_SEND)
            link.b.receive({remote.sge(3, 1000), remote.sge(1003, kSize - 1003)});
        ASSERT_EQ(
            link.a
                .run({.opcode = opcode,
                      .sges = {local.sge(1, size / 3), local.sge(1 + size / 3, size - size / 3)},
                      .remote = remote.at(3)})
                .status,
            IBV_WC_SUCCESS);
        if (opcode == IBV_WR_SEND) {
            ASSERT_EQ(link.b.next().byte_len, size);
        }
        ASSERT_TRUE(same(local.part(1, size), remote.part(3, size))) << opcode << ", " << size;
    }

    static constexpr size_t kSize = kMiB;

    Device device{0};
    Region local{device.pd(), kSize};
    Region remote{device.pd(), kSize};
    Link link{device, device};
};

TEST_F(Direct, LeavesLoAloneUnlessSwitchedOff) {
    const uint64_t before = looped_bytes();

    for (const auto opcode : {IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ})
        for (const size_t size : {0, 7, 1024, 5001, 1'000'000}) move_bytes(opcode, size);
    EXPECT_EQ(looped_bytes(), before);

    const Setting off("swroce set swr0 direct 0", "swroce set swr0 direct 1");
    move_bytes(IBV_WR_RDMA_WRITE, 5001);
    EXPECT_GT(looped_bytes(), before + 5001);
}

TEST_F(Direct, ReadSeesNothingOfTheWriteAfterIt) {
    const Request read = {
        .opcode = IBV_WR_RDMA_READ, .sges = {local.sge(0, 64)}, .remote = remote.at(0)};
    const Request write = {
        .opcode = IBV_WR_RDMA_WRITE, .sges = {local.sge(64, 64)}, .remote = remote.at(0)};
    ibv_send_wr first = read.work(), second = write.work();
    ibv_send_wr* bad = nullptr;

    fill(local.all());
    first.next = &second;
    ASSERT_EQ(ibv_post_send(link.a.qp(), &first, &bad), 0);
    ASSERT_TRUE(succeeded(link.a.next(), IBV_WC_RDMA_READ));
    ASSERT_TRUE(succeeded(link.a.next(), IBV_WC_RDMA_WRITE));
    EXPECT_TRUE(blank(local.part(0, 64)));
    EXPECT_TRUE(same(local.part(64, 64), remote.part(0, 64)));
}

TEST_F(Direct, BadLocalKeyFailsOnlyItsOwnSide) {
    ibv_sge sge = local.sge(0, 100);

    sge.lkey++;
    link.b.receive({remote.sge()});
    EXPECT_TRUE(failed(link.a.run({.sges = {sge}}), IBV_WC_LOC_PROT_ERR));
    EXPECT_EQ(link.b.state(), IBV_QPS_RTS);
    EXPECT_TRUE(blank(remote.all()));
}

TEST_F(Direct, BadRemoteKeyIsAnAccessError) {
    fill(local.all());
    EXPECT_TRUE(failed(link.a.run({.opcode = IBV_WR_RDMA_WRITE,
                                   .sges = {local.sge(0, 5000)},
                                   .remote = remote.at(kSize - 4999)}),
                       IBV_WC_REM_ACCESS_ERR));
    EXPECT_TRUE(blank(remote.all()));
}

// The owner refills a buffer as soon as it is flushed, while another thread's post is under way.
TEST_F(Direct, FlushedBufferIsNotReadAnyMore) {
    constexpr size_t kLength = 32 * kKiB;

    for (int round = 0; round < 40; round++) {
        const Link fresh(device, device);

        std::ranges::fill(local.part(0, kLength), 1);
        std::ranges::fill(remote.part(0, kLength), 0);
        {
            const std::jthread poster([&] {
                fresh.a.post({.opcode = IBV_WR_RDMA_WRITE,
                              .sges = {local.sge(0, kLength)},
                              .remote = remote.at(0)});
            });
            usleep(50 * round);
            fresh.a.move(IBV_QPS_ERR);
            fresh.a.next();
            std::ranges::fill(local.part(0, kLength), 2);
        }
        ASSERT_EQ(std::ranges::count(remote.part(0, kLength), 2), 0);
    }
}

TEST_F(Direct, SourceThatGoesInMidCopyNeverHarmsTheReceiver) {
    for (int round = 0; round < 20; round++) {
        const Link fresh(device, device);
        Region source(device.pd(), kSize);
        const Request write = {
            .opcode = IBV_WR_RDMA_WRITE, .sges = {source.sge()}, .remote = remote.at(0)};
        ibv_wc_status status = IBV_WC_SUCCESS;
        const std::jthread other([&] {
            usleep(500 * round);
            source.mr.reset();
        });

        while (status == IBV_WC_SUCCESS) status = fresh.a.run(write).status;
        ASSERT_EQ(status, IBV_WC_LOC_PROT_ERR);
        ASSERT_EQ(fresh.b.state(), IBV_QPS_RTS);
    }
}

}  // namespace
}  // namespace verbs

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A reliable connection on a link that loses, repeats and reorders packets.
#include "fixture.h"

namespace verbs {
namespace {

// Batches are split before they reach the link, so that a drop takes one packet.
class Loss : public VerbsTest {
protected:
    static void SetUpTestSuite() { shell(segmentation("off")); }
    static void TearDownTestSuite() { shell(segmentation("on")); }

    static std::string segmentation(const std::string& state) {
        return "for end in 0 1; do ethtool -K veth$end tx-udp-segmentation " + state +
               " || exit; done";
    }

    // Also fails the test if nothing was dropped.
    static Setting drop(const std::string& netdev, int one_in) {
        return {"tc qdisc add dev " + netdev + " ingress && tc filter add dev " + netdev +
                    " ingress matchall action pass random netrand drop " + std::to_string(one_in),
                "tc -s filter show dev " + netdev + " ingress | grep -q 'dropped [1-9]'; seen=$?;" +
                    "tc qdisc del dev " + netdev + " ingress && exit $seen"};
    }

    static Setting netem(const std::string& netdev, const std::string& what) {
        return {"tc qdisc add dev " + netdev + " root netem " + what,
                "tc qdisc del dev " + netdev + " root"};
    }

    // Keeps SENDs, WRITEs and READs in flight together, across the wrap of the PSN.
    void mixed_traffic(Family family) {
        constexpr size_t kSize = 5000;
        constexpr uint64_t kDepth = 24;
        const Link link(near, far, {.family = family, .psn = 0xffff00, .timeout = 14});
        const ibv_wr_opcode opcodes[] = {IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ};
        const ibv_wc_opcode results[] = {IBV_WC_SEND, IBV_WC_RDMA_WRITE, IBV_WC_RDMA_READ};

        for (int round = 0; round < 6; round++) {
            fill(local.all());
            fill(remote.all());
            for (uint64_t i = 0; i < kDepth; i += 3)
                link.b.receive({remote.sge(i * kSize, kSize)}, i);
            for (uint64_t i = 0; i < kDepth; i++)
                link.a.post({.opcode = opcodes[i % 3],
                             .sges = {local.sge(i * kSize, kSize)},
                             .remote = remote.at(i * kSize),
                             .id = i});
            for (uint64_t i = 0; i < kDepth; i++)
                ASSERT_TRUE(succeeded(link.a.next(), results[i % 3], i));
            for (uint64_t i = 0; i < kDepth; i += 3)
                ASSERT_TRUE(succeeded(link.b.next(), IBV_WC_RECV, i));
            ASSERT_TRUE(same(local.part(0, kDepth * kSize), remote.part(0, kDepth * kSize)));
        }
        EXPECT_FALSE(link.a.completions().poll());
        EXPECT_FALSE(link.b.completions().poll());
    }

    void count_exactly() {
        constexpr uint64_t kTotal = 512;
        const Link link(near, far, {.depth = kTotal, .timeout = 14});

        for (uint64_t i = 0; i < kTotal; i++)
            link.a.post({.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD,
                         .sges = {local.sge(8 * i, 8)},
                         .remote = remote.at(0),
                         .id = i,
                         .compare_add = 1});
        for (uint64_t i = 0; i < kTotal; i++) {
            ASSERT_TRUE(succeeded(link.a.next(), IBV_WC_FETCH_ADD, i));
            ASSERT_EQ(local.word(i), i);
        }
        EXPECT_EQ(remote.word(0), kTotal);
    }
};

TEST_F(Loss, BothWays) {
    const Setting out = drop("veth1", 25);
    const Setting back = drop("veth0", 25);

    mixed_traffic(Family::kIpv4);
    mixed_traffic(Family::kIpv6);
}

TEST_F(Loss, DuplicationAndReordering) {
    const Setting out = netem("veth0", "duplicate 20% delay 1ms reorder 25%");
    const Setting back = netem("veth1", "duplicate 20% delay 1ms reorder 25%");

    mixed_traffic(Family::kIpv4);
}

TEST_F(Loss, LostAtomicResultsAreReplayed) {
    const Setting back = drop("veth0", 20);

    count_exactly();
}

TEST_F(Loss, DuplicateAtomicsRunOnce) {
    const Setting out = netem("veth0", "duplicate 30%");

    count_exactly();
}

}  // namespace
}  // namespace verbs

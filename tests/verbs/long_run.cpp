// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The largest sizes. These take minutes and gibibytes, and have a suite of their own.
#include "fixture.h"

namespace verbs {
namespace {

using LongRun = VerbsTest;

TEST_F(LongRun, TwoGibibytesEachWay) {
    constexpr size_t kSize = 2048 * kMiB;
    constexpr int kPatience = 900;
    const Link link(near, far, {.mtu = IBV_MTU_4096, .timeout = 18});
    const Region here(near.pd(), kSize);
    const Region there(far.pd(), kSize);
    const uint64_t before = near.bytes_sent() + far.bytes_sent();

    fill(here.all());
    link.a.post({.opcode = IBV_WR_RDMA_WRITE, .sges = {here.sge()}, .remote = there.at(0)});
    ASSERT_TRUE(succeeded(link.a.completions().next(kPatience), IBV_WC_RDMA_WRITE));
    ASSERT_TRUE(same(here.all(), there.all()));

    fill(there.all());
    link.a.post({.opcode = IBV_WR_RDMA_READ, .sges = {here.sge()}, .remote = there.at(0)});
    const ibv_wc wc = link.a.completions().next(kPatience);
    ASSERT_TRUE(succeeded(wc, IBV_WC_RDMA_READ));
    EXPECT_EQ(wc.byte_len, kSize);
    EXPECT_TRUE(same(here.all(), there.all()));
    EXPECT_GT(near.bytes_sent() + far.bytes_sent() - before, 2 * kSize);
}

TEST_F(LongRun, SixtyFiveThousandQps) {
    constexpr size_t kPromised = 65'536;
    const Completions shared(near.context(), 16);
    const Options small = {.depth = 1, .sges = 1, .inline_size = 0, .completions = &shared};
    std::vector<std::unique_ptr<Endpoint>> endpoints(kPromised);

    ASSERT_GE(near.attributes().orig_attr.max_qp, int{kPromised});
    for (auto& endpoint : endpoints) endpoint = std::make_unique<Endpoint>(near, small);
    for (const size_t index : {size_t{0}, kPromised / 2, kPromised - 1}) {
        const Endpoint peer(far);

        endpoints[index]->connect_to(peer);
        peer.connect_to(*endpoints[index]);
        transfer(*endpoints[index], peer, IBV_WR_SEND, 3000);
    }
}

}  // namespace
}  // namespace verbs

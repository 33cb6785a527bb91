// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The device delivers the limits that it reports, and refuses more.
#include <fstream>

#include "fixture.h"

namespace verbs {
namespace {

class Limits : public VerbsTest {
protected:
    int error_of_qp(ibv_qp_cap cap) const {
        const Completions queue(near.context(), 1);
        ibv_qp_init_attr init = {
            .send_cq = queue.cq(), .recv_cq = queue.cq(), .cap = cap, .qp_type = IBV_QPT_RC};
        const Qp qp(ibv_create_qp(near.pd(), &init));

        return error_of(qp.get());
    }

    static size_t mappings() {
        std::ifstream maps("/proc/self/maps");
        size_t count = 0;

        for (std::string line; std::getline(maps, line);)
            count += line.find("/infiniband/uverbs") != std::string::npos;
        return count;
    }

    ibv_device_attr device = near.attributes().orig_attr;
};

TEST_F(Limits, AreReported) {
    ibv_port_attr port = {};

    EXPECT_EQ(device.max_sge, 32);
    EXPECT_EQ(device.max_qp_wr, 32'768);
    EXPECT_GE(device.max_cqe, 1 << 20);
    EXPECT_GE(device.max_qp, 65'536);
    EXPECT_NE(device.atomic_cap, IBV_ATOMIC_NONE);
    EXPECT_EQ(device.node_guid, ibv_get_device_guid(near.context()->device));

    ASSERT_EQ(ibv_query_port(near.context(), 1, &port), 0);
    EXPECT_EQ(port.state, IBV_PORT_ACTIVE);
    EXPECT_EQ(port.link_layer, IBV_LINK_LAYER_ETHERNET);
    EXPECT_EQ(port.active_mtu, IBV_MTU_4096);
    EXPECT_EQ(port.max_msg_sz, 1U << 31);
    EXPECT_EQ(ibv_query_port(near.context(), 2, &port), EINVAL);
}

TEST_F(Limits, OneMoreIsRefused) {
    const uint32_t depth = device.max_qp_wr;
    const uint32_t sges = device.max_sge;
    const auto error_of_cq = [this](int entries, int vector) {
        return error_of(ibv_create_cq(near.context(), entries, nullptr, nullptr, vector));
    };
    ibv_srq_init_attr srq = {.attr = {static_cast<uint32_t>(device.max_srq_wr) + 1, 1}};

    EXPECT_EQ(error_of_qp({depth, depth, sges, sges, 1024}), 0);
    EXPECT_EQ(error_of_qp({depth + 1, 1, 1, 1, 0}), EINVAL);
    EXPECT_EQ(error_of_qp({1, depth + 1, 1, 1, 0}), EINVAL);
    EXPECT_EQ(error_of_qp({1, 1, sges + 1, 1, 0}), EINVAL);
    EXPECT_EQ(error_of_qp({1, 1, 1, sges + 1, 0}), EINVAL);
    EXPECT_EQ(error_of_qp({1, 1, 1, 1, 1025}), EINVAL);
    EXPECT_EQ(error_of_qp({UINT32_MAX, UINT32_MAX, 1, 1, UINT32_MAX}), EINVAL);
    EXPECT_EQ(error_of_cq(device.max_cqe + 1, 0), EINVAL);
    EXPECT_EQ(error_of_cq(0, 0), EINVAL);
    EXPECT_EQ(error_of_cq(1, near.context()->num_comp_vectors), EINVAL);
    EXPECT_EQ(error_of(ibv_create_srq(near.pd(), &srq)), EINVAL);
}

TEST_F(Limits, ThirtyTwoScatterEntries) {
    const Link link(near, far, {.sges = 32});
    Sges from;
    Sges to;

    fill(local.all());
    for (size_t i = 0; i < 32; i++) {
        from.push_back(local.sge(i * 1000, 333));
        to.push_back(remote.sge((31 - i) * 1000, 333));
    }
    link.b.receive(to);
    link.a.post({.sges = from});
    ASSERT_TRUE(succeeded(link.b.next(), IBV_WC_RECV));
    for (size_t i = 0; i < 32; i++)
        EXPECT_TRUE(same(local.part(i * 1000, 333), remote.part((31 - i) * 1000, 333))) << i;
}

TEST_F(Limits, LongestInlineData) {
    const Link link(near, far, {.mtu = IBV_MTU_256, .inline_size = 1024});

    transfer(link, IBV_WR_SEND, 1024, IBV_SEND_INLINE);
    transfer(link, IBV_WR_RDMA_WRITE, 1024, IBV_SEND_INLINE);
}

TEST_F(Limits, DeepestQueuesIntoTheLargestCq) {
    constexpr uint64_t kDepth = 32'768;
    const Completions largest(far.context(), 1 << 20);
    const Link link(near, {.depth = kDepth}, far, {.depth = kDepth, .completions = &largest});
    const Request request = {.sges = {local.sge(0, 4)}, .flags = 0};
    std::vector<ibv_send_wr> chain(kDepth, request.work());
    Sges sges(kDepth);
    ibv_send_wr* bad = nullptr;

    fill(local.all());
    for (uint64_t i = 0; i < kDepth; i++) {
        link.b.receive({remote.sge(4 * i, 4)}, i);
        sges[i] = local.sge(4 * i, 4);
        chain[i].sg_list = &sges[i];
        chain[i].next = i + 1 < kDepth ? &chain[i + 1] : nullptr;
    }
    ASSERT_EQ(ibv_post_send(link.a.qp(), chain.data(), &bad), 0);
    for (uint64_t i = 0; i < kDepth; i++) ASSERT_TRUE(succeeded(largest.next(), IBV_WC_RECV, i));
    EXPECT_TRUE(same(local.all(), remote.all()));
}

TEST_F(Limits, QpsShareMappingsAndGiveThemBack) {
    const Completions shared(near.context(), 1);
    const size_t before = mappings();
    std::vector<std::unique_ptr<Endpoint>> endpoints(500);

    for (auto& endpoint : endpoints)
        endpoint = std::make_unique<Endpoint>(near, Options{.completions = &shared});
    EXPECT_GT(mappings(), before);
    EXPECT_LT(mappings(), endpoints.size() / 4);
    endpoints.clear();
    EXPECT_EQ(mappings(), before);
}

}  // namespace
}  // namespace verbs

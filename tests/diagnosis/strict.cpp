// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Bugs that a lenient device hides. Each shows every time, and its correct twin works.
#include <deque>

#include "fixture.h"

namespace verbs {
namespace {

// Over the link, and on one device, where packets are otherwise spared.
class Strict : public DiagnosisTest, public testing::WithParamInterface<bool> {
public:
    static void SetUpTestSuite() { shell("swroce set swr0 strict 1 && swroce set swr1 strict 1"); }
    static void TearDownTestSuite() {
        shell("swroce set swr0 strict 0 && swroce set swr1 strict 0");
    }

protected:
    static constexpr int kRounds = 20;

    Request to_target(ibv_wr_opcode opcode, size_t size, size_t offset = 0,
                      unsigned flags = IBV_SEND_SIGNALED) const {
        return {.opcode = opcode,
                .sges = {local.sge(0, size)},
                .remote = target.at(offset),
                .flags = flags};
    }
    // As most programs wait. An armed CQ would cut short the device's wait.
    static ibv_wc spin(const Endpoint& endpoint) {
        std::optional<ibv_wc> wc;

        check(eventually([&] { return (wc = endpoint.completions().poll()).has_value(); })
                  ? 0
                  : ETIMEDOUT,
              "polling");
        return *wc;
    }

    const Device& peer = GetParam() ? near : far;
    Region target{peer.pd(), kRegionSize};
};

TEST_P(Strict, BufferReusedBeforeTheCompletion) {
    for (const size_t size : {64, 4096, 16384}) {
        const Link link(near, peer);

        for (int i = 0; i < kRounds; i++) {
            local.all()[size - 1] = 1;
            link.a.post(to_target(IBV_WR_RDMA_WRITE, size));
            local.all()[size - 1] = 2;
            ASSERT_TRUE(succeeded(spin(link.a), IBV_WC_RDMA_WRITE));
            ASSERT_EQ(target.all()[size - 1], 2) << size;
        }
        EXPECT_TRUE(has(why(link.a), "[buffer-changed]"));
    }
}

TEST_P(Strict, ResultOfAReadUsedBeforeTheCompletion) {
    const Link link(near, peer);

    for (uint8_t i = 1; i <= kRounds; i++) {
        target.all()[0] = i;
        link.a.post(to_target(IBV_WR_RDMA_READ, 64));
        ASSERT_NE(local.all()[0], i);
        ASSERT_TRUE(succeeded(spin(link.a), IBV_WC_RDMA_READ));
        ASSERT_EQ(local.all()[0], i);
    }
}

TEST_P(Strict, RegionDeregisteredBeforeTheCompletion) {
    for (int i = 0; i < 10; i++) {
        const Link link(near, peer);
        Region source(near.pd(), 4096);

        link.a.post({.opcode = IBV_WR_RDMA_WRITE, .sges = {source.sge()}, .remote = target.at(0)});
        source.mr.reset();
        ASSERT_TRUE(failed_for(spin(link.a), IBV_WC_LOC_PROT_ERR, SWROCE_REASON_DEREGISTERED_KEY));
    }
}

TEST_P(Strict, WriteOfAReadsResultNeedsAFence) {
    for (const unsigned fence : {0U, unsigned{IBV_SEND_FENCE}}) {
        const Link link(near, peer);

        for (int i = 0; i < kRounds; i++) {
            local.all()[0] = 0;
            target.all()[0] = 7;
            link.a.post(to_target(IBV_WR_RDMA_READ, 64, 0, 0));
            link.a.post(to_target(IBV_WR_RDMA_WRITE, 64, 4096, IBV_SEND_SIGNALED | fence));
            ASSERT_TRUE(succeeded(spin(link.a), IBV_WC_RDMA_WRITE));
            ASSERT_EQ(target.all()[4096], fence ? 7 : 0);
        }
        EXPECT_EQ(static_cast<bool>(has(why(link.a), "[missing-fence]")), !fence);
    }
}

TEST_P(Strict, WriteOverWhatAReadFetchesNeedsAFence) {
    for (const unsigned fence : {0U, unsigned{IBV_SEND_FENCE}}) {
        const Link link(near, peer);
        Request overwrite = to_target(IBV_WR_RDMA_WRITE, 64, 0, IBV_SEND_SIGNALED | fence);

        overwrite.sges = {local.sge(4096, 64)};
        local.all()[4096] = 9;
        for (int i = 0; i < kRounds; i++) {
            target.all()[0] = 7;
            link.a.post(to_target(IBV_WR_RDMA_READ, 64, 0, 0));
            link.a.post(overwrite);
            ASSERT_TRUE(succeeded(spin(link.a), IBV_WC_RDMA_WRITE));
            ASSERT_EQ(local.all()[0], fence ? 7 : 9);
        }
        EXPECT_EQ(static_cast<bool>(has(why(link.a), "[missing-fence]")), !fence);
    }
}

TEST_P(Strict, SendQueueThatIsNeverSignalled) {
    const Link link(near, peer, {.depth = 16});

    local.all()[0] = 1;
    for (size_t i = 0; i < 16; i++) link.a.post(to_target(IBV_WR_RDMA_WRITE, 1, i, 0));
    // This also shows that work starts for a program that never polls.
    ASSERT_TRUE(eventually([&] { return target.all()[15]; }));
    EXPECT_EQ(link.a.try_post(to_target(IBV_WR_RDMA_WRITE, 1)), ENOMEM);
    EXPECT_TRUE(has(why(link.a), "none of the 16 requests in the send queue is signalled"));
}

TEST_P(Strict, PollingFreesTheSlotsUpToItsCompletion) {
    const Link link(near, peer, {.depth = 16});
    const auto room = [&] {
        int count = 0;

        while (!link.a.try_post(to_target(IBV_WR_RDMA_WRITE, 1, 0, 0))) count++;
        return count;
    };

    local.all()[0] = 1;
    for (size_t i = 0; i < 16; i++)
        link.a.post(to_target(IBV_WR_RDMA_WRITE, 1, i, i == 4 || i == 11 ? IBV_SEND_SIGNALED : 0));
    ASSERT_TRUE(eventually([&] { return !room() && has(why(link.a), "[send-queue-unpolled]"); }));
    for (const int freed : {5, 7}) {
        ASSERT_TRUE(succeeded(spin(link.a), IBV_WC_RDMA_WRITE));
        EXPECT_EQ(room(), freed);
    }
}

TEST_P(Strict, MoreReadsThanThePeerAllows) {
    for (const uint8_t allowed : {1, 64}) {
        const Link link(near, {.reads = 64}, peer, {.reads = allowed});
        ibv_wc wc = {};

        for (int i = 0; i < 64; i++) link.a.post(to_target(IBV_WR_RDMA_READ, 65536));
        for (int i = 0; i < 64 && !wc.status; i++) wc = spin(link.a);
        EXPECT_EQ(wc.vendor_err, allowed == 1 ? SWROCE_REASON_TOO_MANY_READS : SWROCE_REASON_NONE);
    }
    EXPECT_TRUE(
        failed_for(Link(near, {.reads = 0}, peer, {}).a.run(to_target(IBV_WR_RDMA_READ, 64)),
                   IBV_WC_LOC_QP_OP_ERR, SWROCE_REASON_READS_NOT_ALLOWED));
}

TEST_P(Strict, OneLongReadCountsAsOne) {
    const Region from(peer.pd(), 4 * kMiB), to(near.pd(), 4 * kMiB);
    const Link link(near, {.reads = 16}, peer, {.reads = 1});

    fill(from.all());
    EXPECT_TRUE(succeeded(
        link.a.run({.opcode = IBV_WR_RDMA_READ, .sges = {to.sge()}, .remote = from.at(0)}),
        IBV_WC_RDMA_READ));
    EXPECT_TRUE(same(from.all(), to.all()));
}

TEST_P(Strict, InlineDataThatWasNotAskedFor) {
    const Link link(near, peer, {.inline_size = 5});

    EXPECT_EQ(link.a.granted().max_inline_data, 5U);
    EXPECT_TRUE(succeeded(
        link.a.run(to_target(IBV_WR_RDMA_WRITE, 5, 0, IBV_SEND_SIGNALED | IBV_SEND_INLINE)),
        IBV_WC_RDMA_WRITE));
    EXPECT_EQ(link.a.try_post(to_target(IBV_WR_RDMA_WRITE, 6, 0, IBV_SEND_INLINE)), EINVAL);
    EXPECT_TRUE(has(why(link.a), "6 bytes are inline, and max_inline_data is 5"));
}

TEST_P(Strict, KeysAreNotInterchangeable) {
    Request request = write_to({target.address(), target.mr->lkey});

    EXPECT_TRUE(failed_for(Link(near, peer).a.run(request), IBV_WC_REM_ACCESS_ERR,
                           SWROCE_REASON_LKEY_AS_RKEY));
    request = write_to(target.at(0));
    request.sges[0].lkey = local.mr->rkey;
    EXPECT_TRUE(failed_for(Link(near, peer).a.run(request), IBV_WC_LOC_PROT_ERR,
                           SWROCE_REASON_RKEY_AS_LKEY));
}

TEST_P(Strict, ErrorCompletionHasOnlyItsDefinedFields) {
    const Link link(near, peer);
    Request request = read(64, 3);

    request.remote.rkey = 1;
    link.b.receive({target.sge()}, 4);
    const ibv_wc sent = link.a.run(request), received = link.b.next();
    EXPECT_TRUE(failed(sent, IBV_WC_REM_ACCESS_ERR, 3));
    EXPECT_TRUE(failed(received, IBV_WC_WR_FLUSH_ERR, 4));
    EXPECT_EQ(sent.qp_num, link.a.number());
    EXPECT_TRUE(sent.opcode & IBV_WC_RECV);
    EXPECT_FALSE(received.opcode & IBV_WC_RECV);
    EXPECT_GT(received.byte_len, kRegionSize);
}

TEST_P(Strict, QpThatIsResetBeforeItsWorkStartsCanBeUsedAgain) {
    const Link link(near, peer, {.depth = 4});

    local.all()[0] = 1;
    for (int i = 0; i < 3; i++) link.a.post(to_target(IBV_WR_RDMA_WRITE, 1));
    link.a.move(IBV_QPS_RESET);
    EXPECT_TRUE(has(why(link.a), "before 3 of its requests had started"));
    EXPECT_EQ(target.all()[0], 0);

    link.a.connect_to(link.b);
    for (int i = 0; i < 4; i++) link.a.post(to_target(IBV_WR_RDMA_WRITE, 1));
    for (int i = 0; i < 4; i++) EXPECT_TRUE(succeeded(link.a.next(), IBV_WC_RDMA_WRITE));
}

TEST_P(Strict, ManyCorrectQpsOnOneCqKeepTheirQueuesFull) {
    constexpr uint64_t kQps = 32, kDepth = 4, kEach = 24;
    const Completions shared(near.context(), kQps * kDepth);
    std::deque<Link> links;
    std::vector<uint64_t> posted(kQps);
    const auto post = [&](uint64_t qp) {
        const size_t offset = posted[qp]++ % 2 * 512;
        Request request = to_target(offset ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE, 512, offset);

        request.sges = {local.sge(offset, 512)};
        request.id = qp;
        links[qp].a.post(request);
    };

    for (uint64_t qp = 0; qp < kQps; qp++) {
        links.emplace_back(near, Options{.depth = kDepth, .reads = 1, .completions = &shared}, peer,
                           Options{.reads = 1});
        for (uint64_t i = 0; i < kDepth; i++) post(qp);
    }
    for (uint64_t done = 0; done < kQps * kEach; done++) {
        const ibv_wc wc = shared.next();

        ASSERT_EQ(wc.status, IBV_WC_SUCCESS) << wc.vendor_err;
        if (posted[wc.wr_id] < kEach) post(wc.wr_id);
    }
    EXPECT_EQ(why(links[0].a), "");
}

INSTANTIATE_TEST_SUITE_P(Paths, Strict, testing::Bool(),
                         [](const auto& info) { return info.param ? "OneDevice" : "Link"; });

}  // namespace
}  // namespace verbs

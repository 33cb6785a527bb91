// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// On a link that loses nothing, a QP's packets arrive in order, whichever CPUs send them.
#include <algorithm>

#include "crowd.h"

namespace verbs {
namespace {

enum class Wire { kVeth, kLo, kTwoQueues };

// Keeps a CPU busy, so that whatever else runs there is interrupted and moved about.
std::jthread spinner(int cpu) {
    return std::jthread([cpu](const std::stop_token& stop) {
        pin_to(cpu);
        while (!stop.stop_requested()) continue;
    });
}

class Order : public Bed, public testing::WithParamInterface<Wire> {
protected:
    void SetUp() override {
        ASSERT_GE(std::thread::hardware_concurrency(), 2U);
        if (GetParam() == Wire::kTwoQueues) use_two_queues(400);
        if (GetParam() == Wire::kLo) tune(a, near, "direct 0");
    }

    void TearDown() override {
        EXPECT_GE((GetParam() == Wire::kLo ? a.bytes_received("lo")
                                           : a.bytes_received("wire") + b.bytes_received("wire")),
                  moved_);
        for (const Device* device : {&near, &far})
            for (const char* name : {"out_of_sequence", "implied_nak_seq_err"})
                EXPECT_EQ(counter(*device, name), 0U) << name << " of " << name_of(*device);
        Bed::TearDown();
    }

    const Place& peer() const { return GetParam() == Wire::kLo ? here : there; }

    // Each QP moves `count` messages at once. Each post is made on another CPU than the last.
    void move(ibv_qp_type type, ibv_wr_opcode opcode, size_t qps, size_t count, size_t size) {
        SCOPED_TRACE(testing::Message() << qps << " QPs, " << size << " bytes");
        const bool read = opcode == IBV_WR_RDMA_READ;
        const Place &from = read ? peer() : here, &to = read ? here : peer();
        const Region local(from.device.pd(), qps * count * size);
        const Region remote(to.device.pd(), qps * count * size);
        std::deque<Pair> pairs;

        fill((read ? remote : local).all());
        for (size_t qp = 0; qp < qps; qp++)
            pairs.emplace_back(from, to, Options{.type = type, .timeout = 18});
        std::jthread([&] {
            const std::jthread busy[] = {spinner(0), spinner(1)};

            for (size_t i = 0; i < count; i++) {
                pin_to(static_cast<int>(i % 2));
                for (size_t qp = 0; qp < qps; qp++) {
                    const size_t offset = (qp * count + i) * size;

                    if (!read) pairs[qp].b.receive({remote.sge(offset, size)});
                    pairs[qp].a.post({.opcode = opcode,
                                      .sges = {local.sge(offset, size)},
                                      .remote = remote.at(offset)});
                }
            }
            EXPECT_NO_THROW(for (const Pair& pair : pairs) await_all(pair, count, !read));
        }).join();
        EXPECT_TRUE(same(local.all(), remote.all()));
        moved_ += qps * count * size;
    }

    void move_all_sizes(ibv_qp_type type, ibv_wr_opcode opcode) {
        for (const size_t size : {size_t{1}, size_t{1025}, 64 * kKiB})
            if (!HasFailure()) move(type, opcode, 16, 8, size);
        if (!HasFailure()) move(type, opcode, 2, 4, kMiB);
        if (!HasFailure()) move(type, opcode, 1, 1, 16 * kMiB);
    }

private:
    static void await_all(const Pair& pair, size_t count, bool receives) {
        for (size_t i = 0; i < count; i++) {
            ASSERT_EQ(pair.a.next().status, IBV_WC_SUCCESS);
            if (!receives) continue;
            ASSERT_EQ(pair.b.completions().next(20).status, IBV_WC_SUCCESS);
        }
    }

    uint64_t moved_ = 0;
};

TEST_P(Order, RcSend) {
    move_all_sizes(IBV_QPT_RC, IBV_WR_SEND);
}

TEST_P(Order, RcRead) {
    move_all_sizes(IBV_QPT_RC, IBV_WR_RDMA_READ);
}

TEST_P(Order, UcSend) {
    move_all_sizes(IBV_QPT_UC, IBV_WR_SEND);
}

std::string name_of_wire(const testing::TestParamInfo<Wire>& wire) {
    const char* names[] = {"Veth", "Lo", "TwoQueues"};

    return names[wire.index];
}

INSTANTIATE_TEST_SUITE_P(TwoCpus, Order, testing::Values(Wire::kVeth, Wire::kLo, Wire::kTwoQueues),
                         name_of_wire);

using TwoCpus = Bed;

// Each change of destination is a change of band, which races with the bands' tasklets.
TEST_F(TwoCpus, DatagramsThatAlternateBetweenBandsAllLeave) {
    const Region source(near.pd(), 4 * kKiB);
    ibv_ah_attr paths[] = {here.path_to(there), here.path_to(here),
                           here.path_to(there, {.hop_limit = 64, .traffic_class = 26 << 2})};
    std::vector<Ah> peers;

    for (ibv_ah_attr& path : paths)
        peers.emplace_back(check(ibv_create_ah(near.pd(), &path), "ibv_create_ah"));
    use_two_queues(200);
    const Crowd crowd(here, there, 8);
    for (int round = 0; round < 8; round++) {
        std::deque<Endpoint> senders;

        for (int i = 0; i < 8; i++)
            start_datagrams(senders.emplace_back(near, Options{.type = IBV_QPT_UD}));
        for (size_t i = 0; i < 48; i++)
            for (const Endpoint& sender : senders)
                sender.post({.sges = {source.sge()}, .ah = peers[i / 4 % 3].get(), .qpn = 5});
        // In every other round they are destroyed while they wait.
        for (int i = 0; i < (round % 2 ? 48 : 4); i++)
            for (const Endpoint& sender : senders) ASSERT_EQ(sender.next().status, IBV_WC_SUCCESS);
    }
    crowd.require_alive();
}

TEST_F(TwoCpus, CrowdBehindTwoQueuesKeepsItsOrderAndAllGetOn) {
    use_two_queues(50);

    const Crowd writers(here, there, 96);
    const Crowd readers(here, there, 32, IBV_WR_RDMA_READ);
    await("every QP to receive a message", [&] {
        writers.require_alive();
        readers.require_alive();
        return std::ranges::min(figures(b, far, "rx_bytes")) >= 64 * kKiB;
    });
    EXPECT_EQ(counter(far, "out_of_sequence"), 0U);
    EXPECT_EQ(counter(far, "implied_nak_seq_err"), 0U);
}

}  // namespace
}  // namespace verbs

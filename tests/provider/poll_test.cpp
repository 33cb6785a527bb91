// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <deque>
#include <random>
#include <vector>

#include "cq.h"
#include "rings.h"

namespace swroce {
namespace {

class PollTest : public RingTest {
protected:
    void complete(uint64_t id, uint32_t qp_num = 7) {
        cq.ring.at<swroce_cqe>(header.tail++) = {.wr_id = id, .qp_num = qp_num};
    }

    std::vector<uint64_t> poll(int wanted) {
        std::vector<ibv_wc> found(wanted);
        std::vector<uint64_t> ids;

        found.resize(poll_cq(&cq.ibv, wanted, found.data()));
        ids.reserve(found.size());
        for (const ibv_wc& each : found) ids.push_back(each.wr_id);
        return ids;
    }

    using Ids = std::vector<uint64_t>;

    Cq cq{};
    swroce_ring& header = make_ring(cq.ring, 8, sizeof(swroce_cqe));
    ibv_wc wc = {};
};

TEST_F(PollTest, TakesNoMoreThanAskedInOrder) {
    for (uint64_t id = 0; id < 5; id++) complete(id);
    EXPECT_EQ(poll(3), (Ids{0, 1, 2}));
    EXPECT_EQ(header.head, kStart + 3);
    EXPECT_EQ(poll(0), Ids{});
    EXPECT_EQ(poll(8), (Ids{3, 4}));
    EXPECT_EQ(poll(8), Ids{});
}

TEST_F(PollTest, TranslatesEveryField) {
    cq.ring.at<swroce_cqe>(header.tail++) = {.wr_id = 1,
                                             .byte_len = 2,
                                             .imm_data = 3,
                                             .qp_num = 4,
                                             .src_qp = 5,
                                             .status = SWROCE_WC_LOC_LEN_ERR,
                                             .opcode = SWROCE_WC_RECV_WRITE_IMM,
                                             .flags = SWROCE_WC_GRH | SWROCE_WC_WITH_IMM,
                                             .network = SWROCE_NETWORK_IPV4};

    ASSERT_EQ(poll_cq(&cq.ibv, 1, &wc), 1);
    EXPECT_EQ(std::tuple(wc.wr_id, wc.byte_len, wc.imm_data, wc.qp_num, wc.src_qp, wc.sl),
              std::tuple(1U, 2U, 3U, 4U, 5U, 2U));
    EXPECT_EQ(wc.status, IBV_WC_LOC_LEN_ERR);
    EXPECT_EQ(wc.opcode, IBV_WC_RECV_RDMA_WITH_IMM);
    EXPECT_EQ(wc.wc_flags, unsigned{IBV_WC_GRH | IBV_WC_WITH_IMM});
}

TEST_F(PollTest, DrainsBeforeItReportsTheEnd) {
    install_poll_calls(cq.ex);
    for (const auto& [flag, error] :
         {std::pair(SWROCE_RING_DEAD, EIO), std::pair(SWROCE_RING_OVERRUN, EOVERFLOW)}) {
        complete(1);
        header.flags = flag;
        EXPECT_EQ(poll(8), Ids{1});
        EXPECT_EQ(poll_cq(&cq.ibv, 1, &wc), -error);
        EXPECT_EQ(ibv_start_poll(&cq.ex, nullptr), error);
    }
}

TEST_F(PollTest, ArmingAddsItsBitEvenInsideAPoll) {
    install_poll_calls(cq.ex);
    complete(1);
    ASSERT_EQ(ibv_start_poll(&cq.ex, nullptr), 0);
    EXPECT_EQ(req_notify_cq(&cq.ibv, 0), 0);
    ibv_end_poll(&cq.ex);
    EXPECT_EQ(header.arm, unsigned{SWROCE_ARM_NEXT});
    EXPECT_EQ(req_notify_cq(&cq.ibv, 1), 0);
    EXPECT_EQ(header.arm, unsigned{SWROCE_ARM_NEXT | SWROCE_ARM_SOLICITED});
}

TEST_F(PollTest, DiscardKeepsTheOthersInOrder) {
    for (unsigned doomed = 0; doomed < 256; doomed++) {
        Ids kept;

        for (uint64_t id = 0; id < 8; id++) {
            complete(id, doomed >> id & 1);
            if (!(doomed >> id & 1)) kept.push_back(id);
        }
        discard_completions(cq, 1);
        ASSERT_EQ(poll(8), kept);
    }
}

TEST_F(PollTest, DiscardFromALongRingAgreesWithAModel) {
    constexpr uint32_t kEntries = 2048;
    Cq deep{};
    swroce_ring& ring = make_ring(deep.ring, kEntries, sizeof(swroce_cqe));
    std::deque<swroce_cqe> model;
    std::mt19937 random(1);
    uint32_t most_stashed = 0;

    deep.ibv.cqe = kEntries;
    install_poll_calls(deep.ex);
    for (uint64_t round = 0, id = 0; round < 2000; round++) {
        const auto any_qp = [&] { return static_cast<uint32_t>(random() % 64 * 4096); };
        std::vector<ibv_wc> found(random() % (round % 100 ? 200 : 4000) + 1);

        for (uint32_t n = random() % 400; n && model.size() < kEntries; n--)
            deep.ring.at<swroce_cqe>(ring.tail++) =
                model.emplace_back(swroce_cqe{.wr_id = id++, .qp_num = any_qp()});

        const uint32_t doomed = any_qp();
        discard_completions(deep, doomed);
        std::erase_if(model, [&](const swroce_cqe& cqe) { return cqe.qp_num == doomed; });
        most_stashed = std::max(most_stashed, deep.stash.size());

        if (!model.empty()) {
            ASSERT_EQ(ibv_start_poll(&deep.ex, nullptr), 0);
            ASSERT_EQ(deep.ex.wr_id, model.front().wr_id);
            ibv_end_poll(&deep.ex);
            model.pop_front();
        }
        const size_t count = poll_cq(&deep.ibv, static_cast<int>(found.size()), found.data());
        ASSERT_EQ(count, std::min(found.size(), model.size()));
        for (size_t i = 0; i < count; i++, model.pop_front())
            ASSERT_EQ(found[i].wr_id, model.front().wr_id);
    }
    EXPECT_GT(most_stashed, kEntries / 2);
}

TEST_F(PollTest, WallclockIsTheTimestampOnTheOtherClock) {
    const auto now = [](clockid_t clock) {
        timespec time = {};
        clock_gettime(clock, &time);
        return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
    };
    const uint64_t before = now(CLOCK_REALTIME);

    install_poll_calls(cq.ex);
    cq.ring.at<swroce_cqe>(header.tail++) = {.timestamp = now(CLOCK_MONOTONIC)};
    ASSERT_EQ(ibv_start_poll(&cq.ex, nullptr), 0);
    const uint64_t stamp = ibv_wc_read_completion_wallclock_ns(&cq.ex);
    EXPECT_GE(stamp, before);
    EXPECT_LE(stamp, now(CLOCK_REALTIME));
}

}  // namespace
}  // namespace swroce

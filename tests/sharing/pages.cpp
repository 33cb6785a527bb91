// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Sending while large pages are not to be had. Only the debug kernel can refuse them.
#include "bed.h"

namespace verbs {
namespace {

class LargePagesFail : public Bed {
protected:
    static constexpr int kWrites = 128;
    static constexpr int64_t kPlenty = 1'000'000;

    void SetUp() override {
        if (!std::filesystem::exists(folder_)) GTEST_SKIP() << "this kernel fails no pages";
        set("verbose", 0);
        set("ignore-gfp-highmem", 0);
    }

    void TearDown() override {
        if (!IsSkipped()) set("probability", 0);
        Bed::TearDown();
    }

    // Returns the batches that the WRITEs took, and how many allocations were refused meanwhile.
    std::pair<uint64_t, int64_t> write_without(int order) const {
        // Slow enough that the pages of earlier batches are still in use.
        limit_rate(200, "pfifo");

        const Pair pair(here, there, {.mtu = IBV_MTU_4096, .depth = kWrites, .timeout = 18});
        const Region source(near.pd(), 64 * kKiB), target(far.pd(), 64 * kKiB);
        fill(source.all());
        set("min-order", order);
        set("times", kPlenty);
        set("probability", 100);
        for (int i = 0; i < kWrites; i++)
            pair.a.post(
                {.opcode = IBV_WR_RDMA_WRITE, .sges = {source.sge()}, .remote = target.at(0)});
        for (int i = 0; i < kWrites; i++) EXPECT_EQ(pair.a.next().status, IBV_WC_SUCCESS);
        EXPECT_TRUE(same(source.all(), target.all()));
        return {counter(near, "tx_batches"), kPlenty - std::stoll(read_text(folder_ + "times"))};
    }

private:
    void set(const std::string& name, int64_t value) const {
        write_text(folder_ + name, std::to_string(value));
    }

    const std::string folder_ = "/sys/kernel/debug/fail_page_alloc/";
};

// It needs a module that has not yet sent anything, as that keeps the large pages that it has.
TEST_F(LargePagesFail, SmallerOnesServe) {
    const auto [batches, refused] = write_without(4);

    EXPECT_LE(noted("batches", static_cast<double>(batches)), 8 * kWrites);
    EXPECT_GT(noted("refused allocations", static_cast<double>(refused)), 0);
    EXPECT_LE(refused, kWrites / 2);
}

}  // namespace
}  // namespace verbs

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Fetch-and-add and compare-and-swap.
#include <set>
#include <thread>

#include "fixture.h"

namespace verbs {
namespace {

class Atomics : public VerbsTest {
protected:
    Request add(size_t result, uint64_t amount) const {
        return {.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD,
                .sges = {local.sge(8 * result, 8)},
                .remote = remote.at(8),
                .compare_add = amount};
    }
};

TEST_F(Atomics, FetchAddReturnsTheOldValue) {
    const Link link(near, far);

    remote.word(1) = 0x01020304fffffffe;
    const ibv_wc wc = link.a.run(add(0, 3));
    ASSERT_TRUE(succeeded(wc, IBV_WC_FETCH_ADD));
    EXPECT_EQ(wc.byte_len, 8U);
    EXPECT_EQ(local.word(0), 0x01020304fffffffeU);
    EXPECT_EQ(remote.word(1), 0x0102030500000001U);
    EXPECT_EQ(remote.word(0) | remote.word(2), 0U);
}

TEST_F(Atomics, CompareSwapSwapsOnlyOnAMatch) {
    const Link link(near, far, {.family = Family::kIpv6});
    Request request = add(0, 41);

    request.opcode = IBV_WR_ATOMIC_CMP_AND_SWP;
    request.swap = 0x1122334455667788;
    remote.word(1) = 42;
    ASSERT_TRUE(succeeded(link.a.run(request), IBV_WC_COMP_SWAP));
    EXPECT_EQ(local.word(0), 42U);
    EXPECT_EQ(remote.word(1), 42U);

    request.compare_add = 42;
    local.word(0) = 0;
    ASSERT_TRUE(succeeded(link.a.run(request), IBV_WC_COMP_SWAP));
    EXPECT_EQ(local.word(0), 42U);
    EXPECT_EQ(remote.word(1), request.swap);
}

TEST_F(Atomics, TwoConnectionsNeverSeeTheSameValue) {
    constexpr size_t kEach = 300;
    const Link first(near, far);
    const Link second(near, far);
    const auto count = [this](const Link& link, size_t start) {
        for (size_t i = start; i < start + kEach; i++)
            ASSERT_TRUE(succeeded(link.a.run(add(i, 1)), IBV_WC_FETCH_ADD));
    };

    std::jthread other([&] { count(first, 0); });
    count(second, kEach);
    other.join();
    EXPECT_EQ(remote.word(1), 2 * kEach);
    EXPECT_EQ(std::set<uint64_t>(&local.word(0), &local.word(2 * kEach)).size(), 2 * kEach);
}

TEST_F(Atomics, MisalignedTargetIsAnInvalidRequest) {
    const Link link(near, far);
    Request request = add(0, 1);

    request.remote.address += 4;
    EXPECT_TRUE(failed(link.a.run(request), IBV_WC_REM_INV_REQ_ERR));
    EXPECT_TRUE(blank(remote.all()));
}

TEST_F(Atomics, NeedTheRightToThem) {
    const Link link(near, far);
    const Region plain(far.pd(), 8, kFullAccess & ~IBV_ACCESS_REMOTE_ATOMIC);
    Request request = add(0, 1);

    request.remote = plain.at(0);
    EXPECT_TRUE(failed(link.a.run(request), IBV_WC_REM_ACCESS_ERR));
    EXPECT_TRUE(blank(plain.all()));
}

}  // namespace
}  // namespace verbs

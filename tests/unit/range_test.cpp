// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// kernel/mem/range.h
#include <gtest/gtest.h>

#include "pure_code.h"

namespace {

struct Range : testing::Test {
    swr_outcome outcome(u32 access = SWR_ACCESS_REMOTE_READ, u32 key = 7) const {
        return swr_grant_check(&grant, &who, key, 100, 10, access);
    }

    swr_subject who{this, 17};
    swr_grant grant{100, 10, this, 7, 0, SWR_ACCESS_REMOTE_READ, 0, true, false};
};

TEST_F(Range, AgreesWithWideArithmeticAtEveryEdge) {
    const u64 edges[] = {0,   1,          2,          4095,     4096,  4097,
                         ~0U, 1ULL << 32, 1ULL << 63, ~4095ULL, ~1ULL, ~0ULL};

    for (u64 iova : edges)
        for (u64 size : edges)
            for (u64 addr : edges)
                for (u64 length : edges) {
                    grant.iova = iova;
                    grant.length = size;
                    ASSERT_EQ(
                        swr_grant_allows(&grant, &who, 7, addr, length, 0),
                        addr >= iova && __uint128_t{addr} + length <= __uint128_t{iova} + size)
                        << addr << "+" << length << " in " << iova << "+" << size;
                }
}

TEST_F(Range, NeedsTheKeyAndEveryRightAndByte) {
    EXPECT_EQ(outcome(), SWR_DONE);
    EXPECT_EQ(outcome(SWR_ACCESS_REMOTE_READ, 6), SWR_DENIED_KEY);
    EXPECT_EQ(outcome(SWR_ACCESS_REMOTE_READ | SWR_ACCESS_REMOTE_WRITE), SWR_DENIED_RIGHTS);
    grant.length--;
    EXPECT_EQ(outcome(), SWR_DENIED_RANGE);
    grant.valid = false;
    EXPECT_EQ(outcome(), SWR_DENIED_KEY);
}

TEST_F(Range, NeedsTheSameDomain) {
    who.pd = &who;
    EXPECT_EQ(outcome(), SWR_DENIED_PD);
}

TEST_F(Range, BoundWindowServesOneQp) {
    grant.qpn = who.qpn;
    EXPECT_EQ(outcome(), SWR_DONE);
    who.qpn++;
    EXPECT_EQ(outcome(), SWR_DENIED_QP);
}

TEST_F(Range, WindowIsNoLocalKey) {
    EXPECT_EQ(outcome(0), SWR_DONE);
    grant.remote_only = true;
    EXPECT_EQ(outcome(0), SWR_DENIED_RIGHTS);
    EXPECT_EQ(outcome(), SWR_DONE);
}

}  // namespace

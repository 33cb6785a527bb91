// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// kernel/mem/range.h
#include <gtest/gtest.h>

#include "pure_code.h"

namespace {

struct Range : testing::Test {
    bool allows(u32 access = SWR_ACCESS_REMOTE_READ, u32 key = 7) const {
        return swr_grant_allows(&grant, &who, key, 100, 10, access);
    }

    swr_subject who{this, 17};
    swr_grant grant{100, 10, this, 7, SWR_ACCESS_REMOTE_READ, 0, true, false};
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

TEST_F(Range, NeedsTheKeyAndEveryRight) {
    EXPECT_TRUE(allows());
    EXPECT_FALSE(allows(SWR_ACCESS_REMOTE_READ, 6));
    EXPECT_FALSE(allows(SWR_ACCESS_REMOTE_READ | SWR_ACCESS_REMOTE_WRITE));
    grant.valid = false;
    EXPECT_FALSE(allows());
}

TEST_F(Range, NeedsTheSameDomain) {
    who.pd = &who;
    EXPECT_FALSE(allows());
}

TEST_F(Range, BoundWindowServesOneQp) {
    grant.qpn = who.qpn;
    EXPECT_TRUE(allows());
    who.qpn++;
    EXPECT_FALSE(allows());
}

TEST_F(Range, WindowIsNoLocalKey) {
    EXPECT_TRUE(allows(0));
    grant.remote_only = true;
    EXPECT_FALSE(allows(0));
    EXPECT_TRUE(allows());
}

}  // namespace

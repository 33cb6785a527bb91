// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <fstream>

#include "rings.h"

namespace swroce {
namespace {

class ArenaTest : public RingTest {
protected:
    // Leaves out the test's own view.
    static int mappings() {
        std::ifstream maps("/proc/self/maps");
        int count = -1;

        for (std::string line; std::getline(maps, line);)
            count += line.find("swroce-arena") != std::string::npos;
        return count;
    }

    static swroce_ring_info info(uint64_t id, uint64_t mmap_offset) {
        return {id, mmap_offset, 4096, 0, 1, 64};
    }
};

TEST_F(ArenaTest, MappedOnceAndUntilItsLastRingGoes) {
    Arena* first = arenas.get(info(1, 0));
    Arena* other = arenas.get(info(2, kArenaSize));

    EXPECT_EQ(arenas.get(info(1, 0)), first);
    EXPECT_EQ(mappings(), 2);
    arenas.put(first);
    EXPECT_EQ(mappings(), 2);
    arenas.put(first);
    EXPECT_EQ(mappings(), 1);
    arenas.put(other);
    EXPECT_EQ(mappings(), 0);
}

TEST_F(ArenaTest, ReusedOffsetIsAnotherArena) {
    EXPECT_NE(arenas.get(info(1, 0)), arenas.get(info(2, 0)));
}

TEST_F(ArenaTest, ClosingUnmapsWhatIsLeft) {
    {
        Arenas leaky(fd);

        leaky.get(info(1, 0));
        EXPECT_EQ(mappings(), 1);
    }
    EXPECT_EQ(mappings(), 0);
}

TEST_F(ArenaTest, RingThatCannotBeMappedIsDead) {
    Ring ring;

    EXPECT_EQ(ring.flags(), SWROCE_RING_CLOSED);
    ASSERT_EQ(ring.map(arenas, info(1, 0)), 0);
    EXPECT_EQ(ring.flags(), 0U);
    EXPECT_EQ(ring.map(arenas, info(2, 1)), EINVAL);
    EXPECT_EQ(ring.flags(), SWROCE_RING_DEAD);
    EXPECT_EQ(mappings(), 0);
}

}  // namespace
}  // namespace swroce

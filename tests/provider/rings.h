// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Rings in a file, with the test in the kernel's role.
#pragma once

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ring.h"

namespace swroce {

class RingTest : public testing::Test {
protected:
    static constexpr size_t kArenaSize = 1 << 18;
    // Close below 2^32, so that every test sees the indices wrap.
    static constexpr uint32_t kStart = UINT32_MAX - 1;

    RingTest() {
        EXPECT_EQ(ftruncate(fd, 2 * kArenaSize), 0);
        kernel_view = static_cast<std::byte*>(
            mmap(nullptr, kArenaSize, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
    }

    ~RingTest() override {
        munmap(kernel_view, kArenaSize);
        close(fd);
    }

    swroce_ring& make_ring(Ring& ring, uint32_t entries, uint32_t stride) {
        auto& header = *reinterpret_cast<swroce_ring*>(kernel_view + used);

        header.head = header.tail = kStart;
        EXPECT_EQ(ring.map(arenas, {1, 0, kArenaSize, used, entries, stride}), 0);
        used += sizeof(header) + entries * stride;
        return header;
    }

    int fd = memfd_create("swroce-arena", 0);
    Arenas arenas{fd};
    std::byte* kernel_view = nullptr;
    uint32_t used = 0;
};

}  // namespace swroce

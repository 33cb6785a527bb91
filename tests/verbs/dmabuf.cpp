// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Regions of dma-bufs, with udmabuf as the exporter.
#include <fcntl.h>
#include <linux/dma-heap.h>
#include <linux/udmabuf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "fixture.h"
#include "support/system.h"

namespace verbs {
namespace {

class DmaBuf : public VerbsTest {
protected:
    void SetUp() override {
        if (access("/dev/udmabuf", F_OK)) GTEST_SKIP() << "this kernel has no udmabuf";

        const Descriptor file(memfd_create("pages", MFD_ALLOW_SEALING), "memfd_create");
        const Descriptor exporter(open("/dev/udmabuf", O_RDWR), "opening udmabuf");
        udmabuf_create create = {.memfd = static_cast<uint32_t>(file), .size = kRegionSize};

        check(ftruncate(file, kRegionSize) || fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK) ? -1 : 0,
              "sealing");
        ASSERT_NE(mmap(pages.all().data(), kRegionSize, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_FIXED, file, 0),
                  MAP_FAILED);
        buffer.emplace(ioctl(exporter, UDMABUF_CREATE, &create), "UDMABUF_CREATE");
    }

    ibv_mr* enrol(uint64_t offset, size_t length, int fd) const {
        return ibv_reg_dmabuf_mr(far.pd(), offset, length, kIova + offset, fd,
                                 kRemoteAccess | IBV_ACCESS_LOCAL_WRITE);
    }

    static constexpr uint64_t kIova = 0x7000'0000;

    Memory pages{kRegionSize};
    std::optional<Descriptor> buffer;
};

TEST_F(DmaBuf, IsWrittenAndReadAfterItsFileIsClosed) {
    const Mr mr(check(enrol(100, 100'000, *buffer), "ibv_reg_dmabuf_mr"));
    const Remote start = {kIova + 100, mr->rkey};
    const Link link(near, far);

    buffer.reset();
    fill(local.all());
    ASSERT_TRUE(succeeded(link.a.run(write_to(start, 100'000)), IBV_WC_RDMA_WRITE));
    EXPECT_TRUE(same(local.part(0, 100'000), pages.part(100, 100'000)));
    fill(pages.all());
    ASSERT_TRUE(succeeded(link.a.run({IBV_WR_RDMA_READ, {local.sge(0, 100'000)}, start}),
                          IBV_WC_RDMA_READ));
    EXPECT_TRUE(same(local.part(0, 100'000), pages.part(100, 100'000)));
    EXPECT_TRUE(failed(link.a.run(write_to(start, 100'001)), IBV_WC_REM_ACCESS_ERR));
}

TEST_F(DmaBuf, OfTheSystemHeap) {
    if (access("/dev/dma_heap/system", F_OK)) GTEST_SKIP() << "this kernel has no system heap";
    const Descriptor heap(open("/dev/dma_heap/system", O_RDONLY), "opening the heap");
    const Link link(near, far);

    for (const uint32_t mode : {O_RDWR, O_RDONLY}) {
        dma_heap_allocation_data data = {.len = kRegionSize, .fd_flags = mode};

        check(ioctl(heap, DMA_HEAP_IOCTL_ALLOC, &data), "DMA_HEAP_IOCTL_ALLOC");
        const Descriptor fd(static_cast<int>(data.fd), "DMA_HEAP_IOCTL_ALLOC");
        const Mr mr(enrol(0, kRegionSize, fd));
        ASSERT_EQ(error_of(mr.get()), mode == O_RDWR ? 0 : EACCES);
        if (!mr) continue;

        ASSERT_NE(mmap(pages.all().data(), kRegionSize, PROT_READ, MAP_SHARED | MAP_FIXED, fd, 0),
                  MAP_FAILED);
        fill(local.all());
        ASSERT_TRUE(
            succeeded(link.a.run(write_to({kIova, mr->rkey}, kRegionSize)), IBV_WC_RDMA_WRITE));
        EXPECT_TRUE(same(local.all(), pages.all()));
    }
}

TEST_F(DmaBuf, MustBeOneAndHoldTheRegion) {
    EXPECT_EQ(error_of(enrol(1, kRegionSize, *buffer)), EINVAL);
    EXPECT_EQ(error_of(enrol(kRegionSize, 1, *buffer)), EINVAL);
    EXPECT_EQ(error_of(enrol(0, 0, *buffer)), EINVAL);
    EXPECT_EQ(error_of(enrol(0, 1, far.context()->async_fd)), EINVAL);
    EXPECT_EQ(error_of(enrol(0, 1, -1)), EBADF);
}

}  // namespace
}  // namespace verbs

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// On-demand paging while the process's pages change, or are slow to come.
#include <asm/mman.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <filesystem>
#include <thread>

#include "paging.h"

namespace verbs {
namespace {

class Changes : public OnDemand {
protected:
    // Checked traffic both ways, until another thread has changed the pages so many times.
    void survive(const std::function<void()>& change, int times = 20) {
        std::atomic<int> changes = 0;
        const uint64_t before = faults();
        const std::jthread other([&](const std::stop_token& stop) {
            for (; !stop.stop_requested(); changes++) {
                change();
                usleep(2000);
            }
        });

        while ((changes < times || faults() < before + times) && !HasFailure())
            for (const ibv_wr_opcode opcode : kDataOpcodes) transfer(link, opcode, 60'000);
    }

    // Pages leave `remote` while QPs write to it with `rkey`, and are then watched.
    void expect_no_stray_bytes(const Device& from, uint32_t rkey) {
        const Region source(from.pd(), kRegionSize);
        const Memory parked(kRegionSize);
        std::atomic<int> written = 0, stray = 0;
        std::deque<Link> links;

        fill(source.all());
        for (int i = 0; i < 8; i++) links.emplace_back(from, far, Options{.rnr_timer = 1});
        const std::jthread mover([&](const std::stop_token& stop) {
            while (!stop.stop_requested()) {
                if (!std::atomic_ref(remote.word(0)).load()) continue;
                check(mremap(remote.all().data(), kRegionSize, kRegionSize,
                             MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP,
                             parked.all().data()) == MAP_FAILED
                          ? -1
                          : 0,
                      "mremap");
                // A few bytes only, to be done before a copy that is under way.
                for (size_t at = 1023; at < kRegionSize; at += 1024) parked.all()[at] = 0;
                usleep(1000);
                for (size_t at = 1023; at < kRegionSize; at += 1024) stray += parked.all()[at] != 0;
                written++;
            }
        });
        while (written < 40) {
            for (const Link& each : links)
                each.a.post({IBV_WR_RDMA_WRITE, {source.sge()}, {remote.address(), rkey}});
            for (const Link& each : links) ASSERT_TRUE(succeeded(each.a.next(), IBV_WC_RDMA_WRITE));
        }
        EXPECT_EQ(stray, 0);
    }
};

TEST_F(Changes, NoByteLandsInAPageThatHasLeft) {
    expect_no_stray_bytes(near, remote.mr->rkey);
}

TEST_F(Changes, NorFromOneDeviceThroughAWindow) {
    const Owned<ibv_mw, ibv_dealloc_mw> window(
        check(ibv_alloc_mw(far.pd(), IBV_MW_TYPE_1), "ibv_alloc_mw"));

    ASSERT_TRUE(succeeded(bind_window(window.get(), 0, kRegionSize), IBV_WC_BIND_MW));
    expect_no_stray_bytes(far, window->rkey);
}

TEST_F(Changes, NewMappingTakesThePlaceOfTheOld) {
    expect_write(link, remote.all(), remote.mr->rkey);
    check(munmap(remote.all().data(), kRegionSize), "munmap");
    EXPECT_TRUE(failed(link.a.run(write_to(remote.at(0))), IBV_WC_REM_ACCESS_ERR));
    ASSERT_NE(mmap(remote.all().data(), kRegionSize, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0),
              MAP_FAILED);
    expect_write(Link(near, far), remote.all(), remote.mr->rkey);
}

TEST_F(Changes, ChildOfAForkKeepsItsOwnBytes) {
    expect_write(link, remote.all(), remote.mr->rkey);
    const std::vector<uint8_t> before(remote.all().begin(), remote.all().end());

    // The child's request is carried out on its parent's pages.
    fill(local.all());
    in_child([&] {
        ASSERT_TRUE(succeeded(Link(near, far).a.run(write_to(remote.at(0), kRegionSize)),
                              IBV_WC_RDMA_WRITE));
        EXPECT_TRUE(std::ranges::equal(remote.all(), before));
    });
    EXPECT_TRUE(same(local.all(), remote.all()));
}

TEST_F(Changes, ForksUnderTraffic) {
    survive(fork_and_wait, 10);
}

TEST_F(Changes, SwapUnderTraffic) {
    if (!std::filesystem::exists("/proc/swaps")) GTEST_SKIP() << "this kernel has no swap";
    const Setting swap(
        "modprobe brd rd_nr=1 rd_size=8192 && mkswap -q /dev/ram0 && swapon /dev/ram0",
        "swapoff /dev/ram0 && rmmod brd");
    const int64_t before = read_field("/proc/vmstat", "pswpout");

    survive([this] {
        for (const Region* region : {&local, &remote})
            madvise(region->all().data(), kRegionSize, MADV_PAGEOUT);
    });
    EXPECT_GT(read_field("/proc/vmstat", "pswpout"), before);
}

// Taking a page offline moves its bytes to another.
TEST_F(Changes, MigrationUnderTraffic) {
    if (!std::filesystem::exists("/sys/devices/system/memory/soft_offline_page"))
        GTEST_SKIP() << "this kernel cannot take a page offline";
    const int64_t before = read_field("/proc/vmstat", "pgmigrate_success");
    size_t turn = 0;

    survive([&] {
        madvise(&(turn % 2 ? local : remote).all()[(1 + turn / 2 % 3) * page], page,
                MADV_SOFT_OFFLINE);
        turn++;
    });
    EXPECT_GT(read_field("/proc/vmstat", "pgmigrate_success"), before);
}

// Each time the page cache has been written back and dropped, the disk has what was written.
TEST_F(Changes, WritesToAFileReachItsDisk) {
    if (!std::filesystem::exists("/sys/block")) GTEST_SKIP() << "this kernel has no disks";
    const Setting disk("modprobe brd rd_nr=1 rd_size=8192", "rmmod brd");
    const Descriptor file(open("/dev/ram0", O_RDWR), "opening the disk");
    const Descriptor raw(open("/dev/ram0", O_RDONLY | O_DIRECT), "opening the disk");
    const Memory place(kRegionSize), copy(kRegionSize);

    ASSERT_NE(mmap(place.all().data(), kRegionSize, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                   file, 0),
              MAP_FAILED);
    const Mr mr = watch(far, place.all());
    for (int i = 0; i < 3; i++) {
        expect_write(link, place.all(), mr->rkey);
        check(fsync(file), "fsync");
        ASSERT_GT(pread(raw, copy.all().data(), kRegionSize, 0), 0);
        EXPECT_TRUE(same(local.all(), copy.all())) << i;
    }
}

TEST_F(Changes, RegionOfAProcessThatHasGoneGivesAnError) {
    int ends[2] = {};
    uint32_t handle = 0;

    check(pipe(ends), "pipe");
    const Descriptor in(ends[0], "pipe"), out(ends[1], "pipe");
    in_child([&] {
        const ibv_mr* mr = watch(far, remote.all()).release();

        EXPECT_TRUE(succeeded(Link(near, far).a.run(write_to({remote.address(), mr->rkey})),
                              IBV_WC_RDMA_WRITE));
        EXPECT_GT(write(out, &mr->handle, sizeof(handle)), 0);
    });
    ASSERT_GT(read(in, &handle, sizeof(handle)), 0);
    const Mr orphan(check(ibv_import_mr(far.pd(), handle), "ibv_import_mr"));
    EXPECT_TRUE(
        failed(link.a.run(write_to({remote.address(), orphan->rkey})), IBV_WC_REM_ACCESS_ERR));
}

// A page that does not come until the test lets go of it.
class Stall {
public:
    static bool is_possible() {
        return std::filesystem::exists("/proc/sys/vm/unprivileged_userfaultfd");
    }

    explicit Stall(Bytes bytes)
        : fd_(static_cast<int>(syscall(SYS_userfaultfd, O_NONBLOCK)), "userfaultfd") {
        uffdio_api api = {.api = UFFD_API};
        uffdio_register range = {.range = {reinterpret_cast<uintptr_t>(bytes.data()), bytes.size()},
                                 .mode = UFFDIO_REGISTER_MODE_MISSING};

        check(madvise(bytes.data(), bytes.size(), MADV_DONTNEED), "madvise");
        check(ioctl(fd_, UFFDIO_API, &api) || ioctl(fd_, UFFDIO_REGISTER, &range) ? -1 : 0,
              "ioctl");
    }

    void await_fault() const { await_readable(fd_, "a page fault"); }

private:
    Descriptor fd_;
};

TEST_F(Changes, SlowPageOutlastsTheRetriesAndStopsNoOtherQp) {
    if (!Stall::is_possible()) GTEST_SKIP() << "this kernel has no userfaultfd";
    for (const Region* slow : {&local, &remote}) {
        for (const ibv_wr_opcode opcode : {IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ}) {
            // Silence would end it in 270 ms.
            const Link hasty(near, far, {.timeout = 13});
            {
                const Stall stall(slow->part(kRegionSize - page, page));

                hasty.a.post({opcode,
                              {local.sge(kRegionSize - 2 * page, 2 * page)},
                              remote.at(kRegionSize - 2 * page)});
                stall.await_fault();
                transfer(link, opcode, 20'000);
                const uint64_t naks = device_counter(0, "rnr_nak_retry_err");
                usleep(400'000);
                EXPECT_EQ(device_counter(0, "rnr_nak_retry_err") > naks, slow == &remote);
                EXPECT_FALSE(hasty.a.completions().poll());
            }
            EXPECT_EQ(hasty.a.next().status, IBV_WC_SUCCESS);
        }
    }
}

// More pages than a workqueue has threads, of which some are given up while they wait.
TEST_F(Changes, OneUsersSlowPagesDoNotHoldUpAnothers) {
    if (!Stall::is_possible()) GTEST_SKIP() << "this kernel has no userfaultfd";
    const Completions shared(near.context(), 1024);
    const Options small = {.depth = 1, .completions = &shared};
    const Endpoint peer(far);
    const Region pinned(near.pd(), page);
    std::deque<Endpoint> stuck;
    const Stall stall(local.all());

    for (int i = 0; i < 600; i++) {
        stuck.emplace_back(near, small).connect_to(peer);
        stuck.back().post(write_to(remote.at(0)));
    }
    for (int i = 0; i < 50; i++) stuck.pop_back();
    stall.await_fault();

    check(seteuid(12345), "seteuid");
    const Region theirs(far.pd(), page, kOnDemand);
    check(seteuid(0), "seteuid");
    EXPECT_TRUE(succeeded(link.a.run({IBV_WR_RDMA_WRITE, {pinned.sge()}, theirs.at(0)}),
                          IBV_WC_RDMA_WRITE));
}

TEST_F(Changes, NothingWaitsForASlowPageToBeDestroyed) {
    if (!Stall::is_possible()) GTEST_SKIP() << "this kernel has no userfaultfd";
    const Stall stall(remote.all());

    link.a.post(write_to(remote.at(0)));
    stall.await_fault();
    remote.mr.reset();
    EXPECT_TRUE(failed(link.a.next(), IBV_WC_REM_ACCESS_ERR));
    link.b.destroy_qp();
}

}  // namespace
}  // namespace verbs

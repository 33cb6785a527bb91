// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Kernel memory that a program makes the driver hold is charged to its cgroup, and limited by it.
#include <sched.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <list>

#include "fixture.h"
#include "support/system.h"

namespace verbs {
namespace {

class Cgroups : public VerbsTest {
protected:
    static constexpr uint32_t kDeepest = 16'384;
    static constexpr uint32_t kSges = 32;
    // At least so much for the entries of the largest queue.
    static constexpr int64_t kQueueBytes = kDeepest * kSges * sizeof(ibv_sge);

    static void SetUpTestSuite() {
        check(mount("none", kRoot, "cgroup2", 0, nullptr) && errno != EBUSY ? -1 : 0, "mount");
        write_text(std::string(kRoot) + "/cgroup.subtree_control", "+memory +rdma");
    }

    void SetUp() override { ASSERT_EQ(mkdir(folder_.c_str(), 0755), 0); }
    void TearDown() override { EXPECT_EQ(rmdir(folder_.c_str()), 0); }

    void set(const std::string& file, const std::string& text) const {
        write_text(folder_ + file, text);
    }

    // Stays on one CPU, as another could sit on a batch of the cgroup's allowance.
    void join() const {
        cpu_set_t cpus = {};

        CPU_SET(0, &cpus);
        check(sched_setaffinity(0, sizeof(cpus), &cpus), "sched_setaffinity");
        set("cgroup.procs", "0");
    }

    // The figure lags by up to a batch of pages for each CPU, so these wait for it.
    void expect_charged(int64_t bytes) const {
        EXPECT_TRUE(eventually([&] { return charged() >= bytes; })) << charged();
    }
    void expect_refunded() const {
        EXPECT_TRUE(eventually([&] { return charged() < int64_t{kMiB}; })) << charged();
    }

    int error_of_qp(uint32_t depth) const {
        ibv_qp_init_attr init = {.send_cq = queue.cq(),
                                 .recv_cq = queue.cq(),
                                 .cap = {depth, 1, kSges, 1},
                                 .qp_type = IBV_QPT_RC};

        return error_of(Qp(ibv_create_qp(near.pd(), &init)).get());
    }

    Completions queue{near.context(), 1};

private:
    static constexpr char kRoot[] = "/sys/fs/cgroup";

    int64_t charged() const { return read_field(folder_ + "memory.stat", "kernel"); }

    std::string folder_ = std::string(kRoot) + "/verbs-test/";
};

TEST_F(Cgroups, RingsAndQueuesAreCharged) {
    in_child([this] {
        join();
        {
            const Completions large(near.context(), 65'536);
            expect_charged(4 * kMiB);
        }
        expect_refunded();
        {
            // Two rings, and the kernel's own copy of the send queue.
            const Endpoint large(near, {.depth = kDeepest, .sges = kSges, .completions = &queue});
            expect_charged(3 * kQueueBytes);
        }
        expect_refunded();
    });
}

TEST_F(Cgroups, PageListsAreCharged) {
    in_child([this] {
        const Memory memory(2048 * getpagesize(), MAP_POPULATE);
        std::list<Mr> regions;

        join();
        // 16 KiB each.
        for (int i = 0; i < 128; i++)
            regions.emplace_back(check(
                ibv_reg_mr(near.pd(), memory.all().data(), memory.all().size(), 0), "ibv_reg_mr"));
        expect_charged(2 * kMiB);
        regions.clear();
        expect_refunded();
    });
}

TEST_F(Cgroups, DeviceMemoryIsCharged) {
    in_child([this] {
        ibv_alloc_dm_attr attr = {.length = 4 * kMiB};

        join();
        ibv_dm* dm = check(ibv_alloc_dm(near.context(), &attr), "ibv_alloc_dm");
        expect_charged(4 * kMiB);
        set("memory.max", "7M");
        EXPECT_EQ(error_of(ibv_alloc_dm(near.context(), &attr)), ENOMEM);
        EXPECT_EQ(ibv_free_dm(dm), 0);
        expect_refunded();
    });
}

// A workqueue brings them in. Each has a page of our table, and one of the process's, to itself.
TEST_F(Cgroups, TablesOfPagesOnDemandAreCharged) {
    if (getpagesize() != 4 * kKiB) GTEST_SKIP() << "with larger pages a table covers more";
    in_child([this] {
        join();
        const Region sparse(far.pd(), 512 * kMiB, kOnDemand, MAP_NORESERVE);
        const Link link(near, far);

        madvise(sparse.all().data(), sparse.all().size(), MADV_NOHUGEPAGE);
        for (size_t at = 0; at < sparse.all().size(); at += 2 * kMiB)
            ASSERT_TRUE(succeeded(link.a.run(write_to(sparse.at(at))), IBV_WC_RDMA_WRITE));
        expect_charged(2 * kMiB);
    });
}

// The child must get an error, and not be killed for want of memory.
TEST_F(Cgroups, QueuePastMemoryMaxIsRefused) {
    in_child([this] {
        ibv_srq_init_attr srq = {.attr = {kDeepest, kSges}};

        join();
        set("memory.max", "4M");
        EXPECT_EQ(error_of(ibv_create_cq(near.context(), 1 << 20, nullptr, nullptr, 0)), ENOMEM);
        EXPECT_EQ(ibv_resize_cq(queue.cq(), 1 << 20), ENOMEM);
        EXPECT_EQ(error_of(ibv_create_srq(near.pd(), &srq)), ENOMEM);
        EXPECT_EQ(error_of_qp(kDeepest), ENOMEM);
        // The ring now fits, but not its copy.
        set("memory.max", "14M");
        EXPECT_EQ(error_of_qp(kDeepest), ENOMEM);
        EXPECT_EQ(error_of_qp(kDeepest / 16), 0);
    });
}

TEST_F(Cgroups, PageListPastMemoryMaxIsRefused) {
    if (getpagesize() != 4 * kKiB) GTEST_SKIP() << "with larger pages it takes gigabytes";
    in_child([this] {
        // Its list takes 384 KiB. The pages themselves stay charged to the old cgroup.
        const Memory memory(192 * kMiB, MAP_POPULATE);
        const auto error_of_region = [&](size_t size) {
            return error_of(Mr(ibv_reg_mr(near.pd(), memory.all().data(), size, 0)).get());
        };

        set("memory.max", "380K");
        join();
        EXPECT_EQ(error_of_region(memory.all().size()), ENOMEM);
        EXPECT_EQ(error_of_region(kMiB), 0);
    });
}

TEST_F(Cgroups, ObjectPastRdmaMaxIsRefused) {
    in_child([this] {
        set("rdma.max", "swr0 hca_object=1");
        join();
        {
            const Region only(near.pd(), kKiB);
            EXPECT_EQ(error_of_qp(1), EAGAIN);
        }
        EXPECT_EQ(error_of_qp(1), 0);
    });
    // The kernel's rdma controller frees a cgroup but keeps its limits linked to it, and writes
    // there when the device goes.
    set("rdma.max", "swr0 hca_object=max");
}

}  // namespace
}  // namespace verbs

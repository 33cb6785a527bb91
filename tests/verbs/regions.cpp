// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Ways to register memory, and to register it again.
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "fixture.h"

namespace verbs {
namespace {

class Regions : public VerbsTest {
protected:
    void expect_write(const Link& link, Remote target, Bytes lands_in) const {
        fill(local.part(0, lands_in.size()));
        ASSERT_TRUE(succeeded(link.a.run(write_to(target, lands_in.size())), IBV_WC_RDMA_WRITE));
        EXPECT_TRUE(same(local.part(0, lands_in.size()), lands_in));
    }

    void expect_refusal(Remote target) const {
        EXPECT_TRUE(failed(Link(near, far).a.run(write_to(target)), IBV_WC_REM_ACCESS_ERR));
    }
};

TEST_F(Regions, AtAChosenIova) {
    const Memory memory(32 * kKiB);

    for (const uint64_t iova : {uint64_t{100}, 0x7000'0000'0000'0000 + uint64_t{100}}) {
        const Mr mr(check(ibv_reg_mr_iova(far.pd(), &memory.all()[100], 20'000, iova, kFullAccess),
                          "ibv_reg_mr_iova"));
        const Link link(near, far);

        expect_write(link, {iova + 3990, mr->rkey}, memory.part(4090, 9000));
        expect_refusal({memory.address(100), mr->rkey});

        // The local key counts from the iova as well.
        link.b.receive({{iova + 1, 5000, mr->lkey}});
        link.a.post({.sges = {local.sge(7, 5000)}});
        ASSERT_TRUE(succeeded(link.b.next(), IBV_WC_RECV));
        EXPECT_TRUE(same(local.part(7, 5000), memory.part(101, 5000)));
    }
}

TEST_F(Regions, OnHugePages) {
    const Setting pool("echo 2 >/proc/sys/vm/nr_hugepages", "echo 0 >/proc/sys/vm/nr_hugepages");
    const Memory memory(4 * kMiB, MAP_HUGETLB);
    const Mr mr(
        check(ibv_reg_mr(far.pd(), &memory.all()[12'345], 3 * kMiB, kFullAccess), "ibv_reg_mr"));
    const size_t across = 2 * kMiB - 50'001;

    expect_write(Link(near, far), {memory.address(across), mr->rkey}, memory.part(across, 100'000));
    EXPECT_TRUE(blank(memory.part(0, across)));
}

TEST_F(Regions, ReregisteredElsewhere) {
    const Memory moved(20 * kKiB);

    ASSERT_EQ(ibv_rereg_mr(remote.mr.get(), IBV_REREG_MR_CHANGE_TRANSLATION, nullptr,
                           &moved.all()[9], 10'000, 0),
              0);
    expect_write(Link(near, far), {moved.address(9), remote.mr->rkey}, moved.part(9, 10'000));
    expect_refusal(remote.at(0));
    EXPECT_TRUE(blank(remote.all()));
}

TEST_F(Regions, ReregisteredWithOtherRights) {
    const auto change_to = [this](int access) {
        return ibv_rereg_mr(remote.mr.get(), IBV_REREG_MR_CHANGE_ACCESS, nullptr, nullptr, 0,
                            access);
    };

    ASSERT_EQ(change_to(IBV_ACCESS_REMOTE_READ), 0);
    expect_refusal(remote.at(0));
    ASSERT_EQ(change_to(kFullAccess), 0);
    expect_write(Link(near, far), remote.at(0), remote.part(0, 5000));
}

// Pages pinned for reading may be the shared zero page, which a write must never reach.
TEST_F(Regions, ReregisteredFromReadOnlyToWritable) {
    const Region region(far.pd(), 8 * kKiB, IBV_ACCESS_REMOTE_READ);

    ASSERT_EQ(
        ibv_rereg_mr(region.mr.get(), IBV_REREG_MR_CHANGE_ACCESS, nullptr, nullptr, 0, kFullAccess),
        0);
    expect_write(Link(near, far), region.at(0), region.all());
    EXPECT_TRUE(blank(Memory(8 * kKiB).all()));
}

TEST_F(Regions, ReregisteredInAnotherPd) {
    const Pd other(check(ibv_alloc_pd(far.context()), "ibv_alloc_pd"));
    const Region region(far.pd(), 5000);

    ASSERT_EQ(ibv_rereg_mr(region.mr.get(), IBV_REREG_MR_CHANGE_PD, other.get(), nullptr, 0, 0), 0);
    expect_refusal(region.at(0));
    expect_write(Link(near, {}, far, {.pd = other.get()}), region.at(0), region.all());
}

TEST_F(Regions, BadRegistrationsAreRefused) {
    const size_t page = getpagesize();
    const Memory memory(2 * page);
    uint8_t* start = memory.all().data();

    EXPECT_EQ(error_of(ibv_reg_mr(far.pd(), start, kKiB, IBV_ACCESS_REMOTE_WRITE)), EINVAL);
    ASSERT_EQ(mprotect(start + page, page, PROT_READ), 0);
    EXPECT_EQ(error_of(ibv_reg_mr(far.pd(), start, 2 * page, kFullAccess)), EFAULT);
}

TEST_F(Regions, CountAgainstTheLimitOnLockedMemory) {
    in_child([] {
        const Device device(0);
        const rlimit limit = {kMiB, kMiB};
        const Memory memory(768 * kKiB);
        const auto pin = [&] {
            return ibv_reg_mr(device.pd(), memory.all().data(), 768 * kKiB, 0);
        };

        ASSERT_EQ(setrlimit(RLIMIT_MEMLOCK, &limit), 0);
        ASSERT_EQ(setresuid(65534, 65534, 65534), 0);
        Mr first(pin());
        ASSERT_TRUE(first);
        EXPECT_EQ(error_of(pin()), ENOMEM);
        first.reset();
        EXPECT_TRUE(Mr(pin()));
    });
}

}  // namespace
}  // namespace verbs

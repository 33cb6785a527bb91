// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// On-demand paging: what it serves, and what it refuses.
#include "paging.h"

#include <sys/resource.h>

#include <utility>

#include "support/xrc.h"

namespace verbs {
namespace {

TEST_F(OnDemand, IsAdvertised) {
    const ibv_device_attr_ex attr = near.attributes();

    EXPECT_EQ(attr.odp_caps.general_caps, IBV_ODP_SUPPORT | IBV_ODP_SUPPORT_IMPLICIT);
    EXPECT_TRUE(attr.odp_caps.per_transport_caps.ud_odp_caps & IBV_ODP_SUPPORT_RECV);
    EXPECT_TRUE(attr.xrc_odp_caps & IBV_ODP_SUPPORT_ATOMIC);
}

TEST_F(OnDemand, EveryMessageFindsItsPages) {
    const Xrcd domain = open_xrcd(far.context());
    const XrcQueue queue(domain.get(), far.pd());
    const Link xrc(near, queue.sender(), far, queue.receiver());

    for (const Link* each : {&std::as_const(link), &xrc}) {
        for (const ibv_wr_opcode opcode : kDataOpcodes) {
            for (const size_t size : {1, 5000, 120'000}) {
                const uint64_t before = faults();

                local.discard();
                remote.discard();
                transfer(*each, opcode, size);
                EXPECT_GE(faults(), before + 2);
            }
        }
    }
}

TEST_F(OnDemand, PagesThatArePresentCostNoFault) {
    transfer(link, IBV_WR_RDMA_WRITE, 100'000);
    const uint64_t before = faults();
    transfer(link, IBV_WR_RDMA_WRITE, 100'000);
    EXPECT_EQ(faults(), before);
}

// A packet that goes again after an RNR NAK, or for want of a page, was not lost with its batch.
TEST_F(OnDemand, WaitingIsNoReasonToStopBatching) {
    const auto fallbacks = [] {
        return device_counter(0, "batch_fallbacks") + device_counter(1, "batch_fallbacks");
    };
    const uint64_t before = fallbacks();

    for (const ibv_wr_opcode opcode : {IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, IBV_WR_SEND}) {
        for (int i = 0; i < 8; i++) {
            local.discard();
            remote.discard();
            transfer(link, opcode, 100'000);
        }
    }
    EXPECT_EQ(fallbacks(), before);
}

TEST_F(OnDemand, AtomicIsDoneOnceWhicheverEndIsAbsent) {
    for (uint64_t i = 0; i < 6; i++) {
        if (i & 1) withdraw(local.all());
        if (i & 2) withdraw(remote.all());
        ASSERT_TRUE(succeeded(link.a.run({.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD,
                                          .sges = {local.sge(0, 8)},
                                          .remote = remote.at(0),
                                          .compare_add = 1}),
                              IBV_WC_FETCH_ADD));
        EXPECT_EQ(std::pair(local.word(0), remote.word(0)), std::pair(i, i + 1));
    }
}

TEST_F(OnDemand, UnreliableMessagesWaitForTheirPagesInOrder) {
    const Ah ah = near.address_of(far.gid(Family::kIpv4));

    for (const ibv_qp_type type : {IBV_QPT_UC, IBV_QPT_UD}) {
        const Link lossy(near, far, {.type = type});
        const size_t header = type == IBV_QPT_UD ? kGrhSize : 0;

        fill(local.all());
        remote.discard();
        for (uint64_t i = 0; i < 30; i++) lossy.b.receive({remote.sge(i * 4096, 4096)}, i);
        for (uint64_t i = 0; i < 30; i++)
            lossy.a.post({.sges = {local.sge(i * 4096, 3000)},
                          .ah = header ? ah.get() : nullptr,
                          .qpn = lossy.b.number()});
        for (uint64_t i = 0; i < 30; i++) {
            ASSERT_TRUE(succeeded(lossy.b.next(), IBV_WC_RECV, i));
            EXPECT_TRUE(same(local.part(i * 4096, 3000), remote.part(i * 4096 + header, 3000)));
            if (header) {
                EXPECT_EQ(remote.all()[i * 4096 + kGrhSize - 1], 2) << "the IPv4 destination";
            }
        }
    }
}

TEST_F(OnDemand, WorksOnOneDevice) {
    const Region other(near.pd(), kRegionSize, kOnDemand);
    const Link direct(near, near);

    expect_write(direct, other.all(), other.mr->rkey);
    fill(other.all());
    local.discard();
    withdraw(other.all());
    ASSERT_TRUE(
        succeeded(direct.a.run({IBV_WR_RDMA_READ, {local.sge()}, other.at(0)}), IBV_WC_RDMA_READ));
    EXPECT_TRUE(same(local.all(), other.all()));
}

TEST_F(OnDemand, SparseRegionTakesOnlyWhatIsUsedAndPinsNothing) {
    constexpr size_t kGiB = kKiB * kMiB;
    const int64_t pinned = read_field("/proc/self/status", "VmPin:");
    const Region sparse(far.pd(), 64 * kGiB, kOnDemand, MAP_NORESERVE);

    madvise(sparse.all().data(), sparse.all().size(), MADV_NOHUGEPAGE);
    const int64_t resident = read_field("/proc/self/status", "RssAnon:");
    for (size_t at = kGiB; at <= 64 * kGiB; at += kGiB)
        expect_write(link, sparse.part(at - 5000, 5000), sparse.mr->rkey);
    EXPECT_EQ(read_field("/proc/self/status", "VmPin:"), pinned);
    EXPECT_LT(read_field("/proc/self/status", "RssAnon:") - resident, 8 * 1024);
}

TEST_F(OnDemand, NeedsNoLockedMemory) {
    in_child([this] {
        const rlimit none = {0, 0};

        check(setrlimit(RLIMIT_MEMLOCK, &none) || setuid(12345) ? -1 : 0, "dropping rights");
        const Region region(far.pd(), 64 * kKiB, kOnDemand);
        const Region source(near.pd(), 64 * kKiB, kOnDemand);
        fill(source.all());
        ASSERT_TRUE(
            succeeded(Link(near, far).a.run({IBV_WR_RDMA_WRITE, {source.sge()}, region.at(0)}),
                      IBV_WC_RDMA_WRITE));
        EXPECT_TRUE(same(source.all(), region.all()));
    });
}

TEST_F(OnDemand, ImplicitRegionCoversWhatIsMappedLater) {
    const Mr all(check(ibv_reg_mr(far.pd(), nullptr, SIZE_MAX, kOnDemand), "ibv_reg_mr"));
    const Memory later(3 * page);
    std::vector<uint8_t> heap(777);
    uint8_t stack[100];

    expect_write(link, later.all(), all->rkey);
    expect_write(link, heap, all->rkey);
    expect_write(link, stack, all->rkey);
    for (const uint64_t address :
         {0UL, 0xffff'8880'0000'0000, 0x0100'0000'0000'0000 + later.address(), UINT64_MAX - 99})
        EXPECT_TRUE(
            failed(Link(near, far).a.run(write_to({address, all->rkey})), IBV_WC_REM_ACCESS_ERR));
}

TEST_F(OnDemand, UnmappedAddressIsAnAccessErrorWithItsReason) {
    const auto expect_failure = [&](const Request& request, ibv_wc_status status) {
        const Link fresh(near, far);

        fresh.b.receive({remote.sge()});
        const ibv_wc wc = fresh.a.run(request);
        EXPECT_TRUE(failed(wc, status)) << request.opcode;
        EXPECT_EQ(wc.vendor_err, SWROCE_REASON_NOT_MAPPED) << request.opcode;
    };
    const Sges whole = {local.sge()};

    transfer(link, IBV_WR_RDMA_WRITE, 100'000);
    check(mprotect(&remote.all()[4 * page], page, PROT_NONE), "mprotect");
    expect_failure({IBV_WR_RDMA_WRITE, whole, remote.at(0)}, IBV_WC_REM_ACCESS_ERR);
    expect_failure({IBV_WR_RDMA_READ, whole, remote.at(0)}, IBV_WC_REM_ACCESS_ERR);
    expect_failure({IBV_WR_ATOMIC_FETCH_AND_ADD, {local.sge(0, 8)}, remote.at(4 * page)},
                   IBV_WC_REM_ACCESS_ERR);
    expect_failure({IBV_WR_SEND, whole}, IBV_WC_REM_OP_ERR);

    withdraw(remote.all());
    check(mprotect(&local.all()[4 * page], page, PROT_READ), "mprotect");
    expect_failure({IBV_WR_RDMA_READ, whole, remote.at(0)}, IBV_WC_LOC_PROT_ERR);
    check(mprotect(&local.all()[4 * page], page, PROT_NONE), "mprotect");
    expect_failure({IBV_WR_RDMA_WRITE, whole, remote.at(0)}, IBV_WC_LOC_PROT_ERR);
}

TEST_F(OnDemand, PeerThatWillNotWaitIsToldWhy) {
    const ibv_wc wc = Link(near, far, {.rnr_retries = 0}).a.run(write_to(remote.at(0)));

    EXPECT_TRUE(failed(wc, IBV_WC_RNR_RETRY_EXC_ERR));
    EXPECT_EQ(wc.vendor_err, SWROCE_REASON_PEER_PAGING);
}

TEST_F(OnDemand, HoleBeyondTheMessageDoesNoHarm) {
    check(mprotect(&remote.all()[2 * page], page, PROT_NONE), "mprotect");
    link.b.receive({remote.sge()});
    ASSERT_TRUE(succeeded(link.a.run({.sges = {local.sge(0, 2 * page)}}), IBV_WC_SEND));
    EXPECT_TRUE(succeeded(link.b.next(), IBV_WC_RECV));
}

TEST_F(OnDemand, ReadingDoesNotMakeAPageWritable) {
    ASSERT_TRUE(
        succeeded(link.a.run({IBV_WR_RDMA_READ, {local.sge()}, remote.at(0)}), IBV_WC_RDMA_READ));
    expect_write(link, remote.part(0, 100), remote.mr->rkey);
    EXPECT_TRUE(blank(Memory(page).all())) << "the page of zeros that all share";
    EXPECT_TRUE(blank(remote.part(page, page)));
}

TEST_F(OnDemand, HugePages) {
    const Setting pool("echo 2 >/proc/sys/vm/nr_hugepages", "echo 0 >/proc/sys/vm/nr_hugepages");
    const size_t size = read_field("/proc/meminfo", "Hugepagesize:") * kKiB;
    const Region huge(far.pd(), 2 * size, kOnDemand | IBV_ACCESS_HUGETLB, MAP_HUGETLB);

    expect_write(link, huge.part(size - 50'000, 100'000), huge.mr->rkey);
}

TEST_F(OnDemand, WindowFollowsItsRegionsPages) {
    const Owned<ibv_mw, ibv_dealloc_mw> window(
        check(ibv_alloc_mw(far.pd(), IBV_MW_TYPE_1), "ibv_alloc_mw"));

    ASSERT_TRUE(succeeded(bind_window(window.get(), 100, 9000), IBV_WC_BIND_MW));
    for (int i = 0; i < 2; i++) {
        remote.discard();
        expect_write(link, remote.part(100, 9000), window->rkey);
    }
}

TEST_F(OnDemand, IsReregisteredToPinnedAndBack) {
    for (const int access : {kOnDemand & ~IBV_ACCESS_REMOTE_READ, kFullAccess, kOnDemand}) {
        const int64_t pinned = read_field("/proc/self/status", "VmPin:");

        ASSERT_EQ(
            ibv_rereg_mr(remote.mr.get(), IBV_REREG_MR_CHANGE_ACCESS, nullptr, nullptr, 0, access),
            0);
        EXPECT_EQ(read_field("/proc/self/status", "VmPin:") > pinned, access == kFullAccess);
        expect_write(link, remote.all(), remote.mr->rkey);
    }
}

class Advice : public OnDemand {
protected:
    static int advise(ibv_pd* pd, ibv_advise_mr_advice advice, ibv_sge sge) {
        return ibv_advise_mr(pd, advice, IBV_ADVISE_MR_FLAG_FLUSH, &sge, 1);
    }
};

TEST_F(Advice, SparesTheFaults) {
    fill(local.all());
    ASSERT_EQ(advise(near.pd(), IBV_ADVISE_MR_ADVICE_PREFETCH, local.sge()), 0);
    ASSERT_EQ(advise(far.pd(), IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, remote.sge()), 0);
    const uint64_t before = faults();
    expect_write(link, remote.all(), remote.mr->rkey);
    EXPECT_EQ(faults(), before);
}

TEST_F(Advice, WithoutFaultsTakesOnlyWhatIsThere) {
    unsigned char resident = 0;

    fill(local.part(page, page));
    ASSERT_EQ(advise(near.pd(), IBV_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT, local.sge()), 0);
    check(mincore(local.all().data(), page, &resident), "mincore");
    EXPECT_FALSE(resident & 1);
    const uint64_t before = device_counter(0, "page_faults");
    ASSERT_TRUE(succeeded(link.a.run({IBV_WR_RDMA_WRITE, {local.sge(page, page)}, remote.at(0)}),
                          IBV_WC_RDMA_WRITE));
    EXPECT_EQ(device_counter(0, "page_faults"), before);
}

TEST_F(Advice, RefusesWhatItCannotFollow) {
    const Pd other(check(ibv_alloc_pd(near.context()), "ibv_alloc_pd"));
    const Region pinned(near.pd(), page);
    const Region read_only(near.pd(), page, IBV_ACCESS_ON_DEMAND);
    const auto write = IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE;

    EXPECT_EQ(advise(near.pd(), write, pinned.sge()), EINVAL);
    EXPECT_EQ(advise(near.pd(), write, read_only.sge()), EPERM);
    EXPECT_EQ(advise(other.get(), write, local.sge()), EPERM);
    EXPECT_EQ(advise(near.pd(), write, {local.address(), 1, 0}), ENOENT);
    EXPECT_EQ(advise(near.pd(), write, local.sge(1, kRegionSize)), EFAULT);
    check(mprotect(&local.all()[page], page, PROT_NONE), "mprotect");
    EXPECT_EQ(advise(near.pd(), write, local.sge()), EFAULT);
}

}  // namespace
}  // namespace verbs

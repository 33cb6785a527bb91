// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Device memory.
#include "fixture.h"

namespace verbs {
namespace {

using Dm = Owned<ibv_dm, ibv_free_dm>;

class DeviceMemory : public VerbsTest {
protected:
    static constexpr size_t kSize = 10'004;
    static constexpr unsigned kAccess = kFullAccess | IBV_ACCESS_ZERO_BASED;

    Dm allocate(size_t length) const {
        ibv_alloc_dm_attr attr = {.length = length};

        return Dm(ibv_alloc_dm(far.context(), &attr));
    }

    Bytes bytes_of(ibv_dm* memory) const {
        check(ibv_memcpy_from_dm(remote.all().data(), memory, 0, kSize), "ibv_memcpy_from_dm");
        return remote.part(0, kSize);
    }

    Dm dm = allocate(kSize);
    Link link{near, far};
};

TEST_F(DeviceMemory, IsAddressedFromTheStartOfItsRegion) {
    const Mr mr(check(ibv_reg_dm_mr(far.pd(), dm.get(), 1000, 9000, kAccess), "ibv_reg_dm_mr"));

    fill(local.all());
    ASSERT_TRUE(succeeded(link.a.run(write_to({8, mr->rkey}, 8992)), IBV_WC_RDMA_WRITE));
    const Bytes all = bytes_of(dm.get());
    EXPECT_TRUE(same(local.part(0, 8992), all.subspan(1008, 8992)));
    EXPECT_TRUE(blank(all.first(1008)) && blank(all.last(1)));

    fill(remote.part(0, 500));
    ASSERT_EQ(ibv_memcpy_to_dm(dm.get(), 1000, remote.all().data(), 500), 0);
    link.a.receive({local.sge()});
    link.b.post({.sges = {{0, 500, mr->lkey}}});
    ASSERT_TRUE(succeeded(link.a.next(), IBV_WC_RECV));
    EXPECT_TRUE(same(local.part(0, 500), remote.part(0, 500)));

    EXPECT_TRUE(failed(link.a.run(write_to({8, mr->rkey}, 8993)), IBV_WC_REM_ACCESS_ERR));
    EXPECT_EQ(ibv_free_dm(dm.get()), EBUSY);
}

TEST_F(DeviceMemory, StartsAsZerosWhereOtherBytesWere) {
    fill(local.all());
    ASSERT_EQ(ibv_memcpy_to_dm(dm.get(), 0, local.all().data(), kSize), 0);
    dm.reset();
    EXPECT_TRUE(blank(bytes_of(allocate(kSize).get())));
}

TEST_F(DeviceMemory, KeepsToItsBounds) {
    const size_t most = far.attributes().max_dm_size;

    EXPECT_TRUE(allocate(most));
    EXPECT_EQ(error_of(allocate(most + 1).get()), EINVAL);
    EXPECT_EQ(error_of(allocate(0).get()), EINVAL);
    EXPECT_EQ(ibv_memcpy_to_dm(dm.get(), 1, local.all().data(), kSize), EFAULT);
    EXPECT_EQ(ibv_memcpy_to_dm(dm.get(), 2, local.all().data(), 4), EINVAL);
    EXPECT_EQ(ibv_memcpy_from_dm(local.all().data(), dm.get(), UINT64_MAX, 2), EFAULT);
    EXPECT_EQ(error_of(ibv_reg_dm_mr(far.pd(), dm.get(), 1, kSize, kAccess)), EINVAL);
    EXPECT_EQ(error_of(ibv_reg_dm_mr(far.pd(), dm.get(), 0, kSize, kFullAccess)), EINVAL);
}

TEST_F(DeviceMemory, IsImportedByAnotherProcess) {
    fill(local.all());
    in_child([this] {
        const Context again(check(ibv_import_device(dup(far.context()->cmd_fd)), "importing"));
        ibv_dm* imported = check(ibv_import_dm(again.get(), dm->handle), "ibv_import_dm");

        EXPECT_EQ(ibv_memcpy_to_dm(imported, 0, local.all().data(), kSize), 0);
        EXPECT_FALSE(ibv_import_dm(again.get(), far.pd()->handle));
        ibv_unimport_dm(imported);
    });
    EXPECT_TRUE(same(local.part(0, kSize), bytes_of(dm.get())));
}

}  // namespace
}  // namespace verbs

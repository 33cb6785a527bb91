// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <rdma/swroce-why.h>
#include <sys/mman.h>

#include "fixture.h"
#include "support/system.h"

namespace verbs {

// Both ends' regions are on demand.
class OnDemand : public VerbsTest {
protected:
    OnDemand() {
        local.mr = watch(near, local.all());
        remote.mr = watch(far, remote.all());
        local.discard();
        remote.discard();
    }

    static Mr watch(const Device& device, Bytes bytes, int access = kOnDemand) {
        return Mr(check(ibv_reg_mr(device.pd(), bytes.data(), bytes.size(), access), "ibv_reg_mr"));
    }

    // Takes the pages from the device, and leaves their bytes as they are.
    static void withdraw(Bytes bytes) {
        check(mprotect(bytes.data(), bytes.size(), PROT_NONE), "mprotect");
        check(mprotect(bytes.data(), bytes.size(), PROT_READ | PROT_WRITE), "mprotect");
    }

    static uint64_t faults() {
        return device_counter(0, "page_faults") + device_counter(1, "page_faults");
    }

    // Writes new bytes to `there`, whose key is `rkey`, and checks that the process sees them.
    void expect_write(const Link& over, Bytes there, uint32_t rkey) const {
        fill(local.part(0, there.size()));
        ASSERT_TRUE(succeeded(
            over.a.run(write_to({reinterpret_cast<uintptr_t>(there.data()), rkey}, there.size())),
            IBV_WC_RDMA_WRITE));
        EXPECT_TRUE(same(local.part(0, there.size()), there));
    }

    // Binds `window` to these bytes of `remote`, and returns that completion.
    ibv_wc bind_window(ibv_mw* window, size_t offset, size_t size) const {
        ibv_mw_bind bind = {
            .send_flags = IBV_SEND_SIGNALED,
            .bind_info = {remote.mr.get(), remote.address(offset), size, kRemoteAccess}};

        check(ibv_bind_mw(link.b.qp(), window, &bind), "ibv_bind_mw");
        return link.b.next();
    }

    const size_t page = getpagesize();
    Link link{near, far};
};

}  // namespace verbs

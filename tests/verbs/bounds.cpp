// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// No byte outside a granted range is read or written.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "fixture.h"

namespace verbs {
namespace {

const size_t kPage = getpagesize();
const size_t kRoom = 4 * kPage;

// A region inside four pages of canaries, which lie between two guard pages. The kernel reaches
// memory by its own mapping, so it is the pinning that would run into a guard.
class Guarded {
public:
    // Even, so that fill() never writes it.
    static constexpr uint8_t kCanary = 0xca;

    Guarded(const Device& device, size_t offset, size_t length)
        : bytes(memory_.part(kPage + offset, length)) {
        for (const size_t guard : {size_t{0}, kPage + kRoom})
            check(mprotect(&memory_.all()[guard], kPage, PROT_NONE), "mprotect");
        std::ranges::fill(room(), kCanary);
        fill(bytes);
        mr_.reset(check(ibv_reg_mr(device.pd(), bytes.data(), length, kFullAccess), "ibv_reg_mr"));
    }

    Remote at(int shift = 0) const {
        return {reinterpret_cast<uintptr_t>(bytes.data()) + shift, mr_->rkey};
    }
    ibv_sge sge(int shift = 0) const {
        return {at(shift).address, static_cast<uint32_t>(bytes.size()), mr_->lkey};
    }

    // Every canary is there, and none has come in from elsewhere.
    bool intact() const {
        return std::ranges::count(bytes, kCanary) == 0 &&
               std::ranges::count(room(), kCanary) == std::ssize(room()) - std::ssize(bytes);
    }

private:
    Bytes room() const { return memory_.part(kPage, kRoom); }

    Memory memory_{kRoom + 2 * kPage};
    Mr mr_;

public:
    const Bytes bytes;
};

// The parameter is the far end's device: across the link, or the direct copy.
class Bounds : public testing::TestWithParam<int> {
protected:
    static constexpr ibv_wr_opcode kOpcodes[] = {IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ};

    // Whether the request succeeds, with each end's range moved by so many bytes.
    static bool works(const Link& link, ibv_wr_opcode opcode, const Guarded& here, int here_shift,
                      const Guarded& there, int there_shift) {
        if (opcode == IBV_WR_SEND) link.b.receive({there.sge(there_shift)});
        const Request request = {
            .opcode = opcode, .sges = {here.sge(here_shift)}, .remote = there.at(there_shift)};

        return link.a.run(request).status == IBV_WC_SUCCESS;
    }

    Device near{0};
    Device far{GetParam()};
};

TEST_P(Bounds, RangeIsFilledToItsLastByteAndNoFurther) {
    const Link link(near, far);

    for (const size_t length : {1, 3, 63, 65, 1021, 1025, 4097, 9001, 16'384}) {
        // One range starts at a guard page, and the other ends at one.
        const Guarded first(near, 0, length);
        const Guarded last(far, kRoom - length, length);

        for (const auto opcode : kOpcodes) {
            SCOPED_TRACE(testing::Message() << "opcode " << opcode << ", " << length << " bytes");
            fill(first.bytes);
            ASSERT_TRUE(works(link, opcode, first, 0, last, 0));
            EXPECT_TRUE(same(first.bytes, last.bytes));
            EXPECT_TRUE(first.intact() && last.intact());
        }
    }
}

TEST_P(Bounds, OneByteOutsideIsRefusedAtEitherEnd) {
    const Guarded here(near, 101, 5000);
    const Guarded there(far, 4001, 5000);

    for (const auto opcode : kOpcodes) {
        for (const auto& [near_shift, far_shift] : {std::pair{-1, 0}, {1, 0}, {0, -1}, {0, 1}}) {
            SCOPED_TRACE(testing::Message() << opcode << ": " << near_shift << ", " << far_shift);
            EXPECT_FALSE(works(Link(near, far), opcode, here, near_shift, there, far_shift));
            EXPECT_TRUE(here.intact() && there.intact());
        }
    }
}

TEST_P(Bounds, AtomicNeedsItsWholeWord) {
    const Guarded result(near, 8, 8);
    const Guarded target(far, 8, 7);
    const Request add = {.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD,
                         .sges = {result.sge()},
                         .remote = target.at(),
                         .compare_add = uint64_t{1} << 56};

    EXPECT_TRUE(failed(Link(near, far).a.run(add), IBV_WC_REM_ACCESS_ERR));
    EXPECT_TRUE(result.intact() && target.intact());
}

INSTANTIATE_TEST_SUITE_P(FarDevice, Bounds, testing::Values(1, 0));

}  // namespace
}  // namespace verbs

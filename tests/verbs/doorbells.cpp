// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Posts that make no system call: while the kernel lingers, and in polling mode.
#include <unistd.h>

#include <csignal>

#include "../../userspace/provider/command.h"
#include "fixture.h"
#include "support/system.h"

namespace verbs {
namespace {

constexpr size_t kCount = 48;

class Doorbells : public VerbsTest {
protected:
    // Prepared ahead, so that posting neither allocates nor dawdles.
    struct Writes {
        Writes(const Region& from, const Region& to) {
            fill(from.all());
            for (size_t i = 0; i < kCount; i++) {
                sges[i] = from.sge(64 * i, 64);
                requests[i] = {.wr_id = i,
                               .sg_list = &sges[i],
                               .num_sge = 1,
                               .opcode = IBV_WR_RDMA_WRITE,
                               .send_flags = IBV_SEND_SIGNALED,
                               .wr = {.rdma = {to.address(64 * i), to.mr->rkey}}};
            }
        }

        bool post(const Endpoint& qp, size_t first = 0, size_t end = kCount) {
            ibv_send_wr* bad = nullptr;

            for (size_t i = first; i < end; i++)
                if (ibv_post_send(qp.qp(), &requests[i], &bad)) return false;
            return true;
        }

        ibv_sge sges[kCount];
        ibv_send_wr requests[kCount];
    };

    bool arrived() const { return same(local.part(0, 64 * kCount), remote.part(0, 64 * kCount)); }

    static uint64_t batches_sent() { return device_counter(0, "tx_batches"); }
};

TEST_F(Doorbells, RunOfPostsSharesSkbsAndStartsWithoutAnotherCall) {
    const Setting linger("swroce set swr0 linger_us 1000", "swroce set swr0 linger_us 20");
    bool shared = false;

    // A guest that stalls between two posts ends the run, so it may take a few tries.
    for (int tries = 0; tries < 20 && !shared; tries++) {
        const Link link(near, far);
        Writes writes(local, remote);
        const uint64_t before = batches_sent();

        ASSERT_TRUE(writes.post(link.a));
        for (int waits = 0; waits < 6000 && !arrived(); waits++) usleep(10'000);
        ASSERT_TRUE(arrived());
        for (size_t i = 0; i < kCount; i++)
            ASSERT_TRUE(succeeded(link.a.next(), IBV_WC_RDMA_WRITE, i));
        shared = batches_sent() - before < kCount / 2;
    }
    EXPECT_TRUE(shared);
}

TEST_F(Doorbells, DatagramsHaveLeftWhenTheirPostReturns) {
    const Setting linger("swroce set swr0 linger_us 1000", "swroce set swr0 linger_us 20");
    const Link link(near, far, {.type = IBV_QPT_UD});
    Ah ah = near.address_of(far.gid(Family::kIpv4));
    Writes sends(local, remote);

    for (ibv_send_wr& request : sends.requests) {
        request.opcode = IBV_WR_SEND;
        request.wr.ud = {ah.get(), link.b.number(), kQkey};
    }
    ASSERT_TRUE(sends.post(link.a));
    ah.reset();
    for (size_t i = 0; i < kCount; i++) ASSERT_TRUE(succeeded(link.a.next(), IBV_WC_SEND, i));
}

TEST_F(Doorbells, PollingModeNeedsNoSystemCall) {
    const auto post_and_poll = [this](const Link& link) {
        Writes writes(local, remote);

        return status_without_system_calls([&] {
            ibv_wc wc = {};

            for (size_t i = 0; i < kCount; i++) {
                if (!writes.post(link.a, i, i + 1)) return false;
                while (!ibv_poll_cq(link.a.completions().cq(), 1, &wc)) {
                }
                if (wc.status != IBV_WC_SUCCESS || wc.wr_id != i) return false;
            }
            return true;
        });
    };
    std::optional<Setting> polling(std::in_place, "swroce set swr0 poll_ms 600000",
                                   "swroce set swr0 poll_ms 0");
    const Link link(near, far);

    EXPECT_EQ(post_and_poll(link), 0);
    EXPECT_TRUE(arrived());

    polling.reset();
    transfer(link, IBV_WR_SEND, 100);
    EXPECT_EQ(post_and_poll(link), SIGKILL);
}

TEST_F(Doorbells, OnlyItsOwnContextRingsForAQp) {
    const auto ring = [](const Device& device, uint64_t qpn) {
        return swroce::Method<1>(UVERBS_OBJECT_QP, SWROCE_METHOD_QP_DOORBELL)
            .constant(SWROCE_ATTR_QP_DOORBELL_QPN, qpn)
            .run(device.context());
    };
    const Device stranger(0);
    Link link(near, far);
    const uint64_t qpn = link.a.number();

    EXPECT_EQ(ring(near, qpn), 0);
    EXPECT_EQ(ring(stranger, qpn), ENOENT);
    EXPECT_EQ(ring(far, qpn), ENOENT);
    for (const uint64_t wrong : {uint64_t{0}, uint64_t{1}, qpn + (uint64_t{1} << 32)})
        EXPECT_EQ(ring(near, wrong), ENOENT) << wrong;
    link.a.destroy_qp();
    EXPECT_EQ(ring(near, qpn), ENOENT);
}

// On the debug kernel, lockdep judges this.
TEST_F(Doorbells, QpsComeAndGoBesideAPolledOne) {
    const Setting polling("swroce set swr0 poll_ms 100", "swroce set swr0 poll_ms 0");
    const Link link(near, far);

    for (int i = 0; i < 5; i++) {
        const Link other(near, far);

        transfer(link, IBV_WR_RDMA_READ, 5000);
        other.a.post(write_to(remote.at(0)));
    }
}

TEST_F(Doorbells, PollerLetsGoOfAnIdleQp) {
    const Setting polling("swroce set swr0 poll_ms 1", "swroce set swr0 poll_ms 0");
    const Link link(near, far);

    for (int i = 0; i < 100; i++) {
        usleep(30 * i);
        transfer(link, IBV_WR_RDMA_WRITE, 100);
    }
}

}  // namespace
}  // namespace verbs

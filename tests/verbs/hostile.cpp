// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Programs that misuse their rings, or change what their traffic depends on.
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <random>
#include <thread>

#include "fixture.h"
#include "support/rings.h"
#include "support/system.h"

namespace verbs {
namespace {

using Hostile = VerbsTest;

// Small numbers make indices and counts that can be true, and so get further.
void scribble(const std::vector<Bytes>& mappings, std::mt19937& random) {
    constexpr size_t kUsed = 32 * kKiB;

    for (const Bytes mapping : mappings) {
        auto* words = reinterpret_cast<volatile uint32_t*>(mapping.data());
        const size_t count = std::min(mapping.size(), kUsed) / sizeof(*words);

        for (int i = 0; i < 64; i++) {
            const size_t at = random() % count & (random() % 2 ? ~size_t{15} : ~size_t{0});

            words[at] = random() % 2 ? random() : words[at] + random() % 9 - 4;
        }
    }
}

TEST_F(Hostile, ScribblingOnRingsHarmsNoOtherQp) {
    constexpr size_t kGranted = 16 * kKiB;
    const Link healthy(near, far);
    const Memory guarded(3 * kGranted);

    for (unsigned seed = 0; seed < 6; seed++) {
        const std::vector<Bytes> others = ring_mappings();
        const Device from(0);
        const Device to(seed % 2);
        const Mr middle(check(
            ibv_reg_mr(to.pd(), guarded.part(kGranted, kGranted).data(), kGranted, kFullAccess),
            "ibv_reg_mr"));
        const Region source(from.pd(), kGranted);
        const Link link(from, to, {.depth = 16});
        const std::vector<Bytes> own = ring_mappings(others);
        std::mt19937 random(seed);

        ASSERT_FALSE(own.empty());
        fill(source.all());
        for (int i = 0; i < 40; i++) {
            ibv_qp_attr same_state = {};

            link.b.try_receive({{guarded.address(kGranted), kGranted, middle->lkey}});
            link.a.try_post({.opcode = kDataOpcodes[random() % std::size(kDataOpcodes)],
                             .sges = {source.sge()},
                             .remote = {guarded.address(kGranted), middle->rkey}});
            scribble(own, random);
            // Makes the kernel look, whatever the flags now say.
            ibv_modify_qp(link.a.qp(), &same_state, 0);
        }
        transfer(healthy, IBV_WR_SEND, 5000);
        ASSERT_TRUE(blank(guarded.part(0, kGranted)) &&
                    blank(guarded.part(2 * kGranted, kGranted)));
        // The provider trusts its own rings, and tidies the CQ when a QP goes.
        for (const Bytes mapping : own) std::ranges::fill(mapping, 0);
    }
}

// The two share their contexts, PDs and arenas, and the receiving ends share a CQ.
TEST_F(Hostile, QpKeepsRunningWhileItsNeighboursBreak) {
    const Completions shared(far.context(), 256);
    const Link healthy(near, {}, far, {.completions = &shared});
    const Region spare(near.pd(), 4 * kKiB);
    const Request stray = {
        .opcode = IBV_WR_RDMA_WRITE, .sges = {spare.sge()}, .remote = remote.at(kRegionSize - 1)};
    std::atomic<int> rounds = 0;
    const std::jthread traffic([&](const std::stop_token& stop) {
        for (; !stop.stop_requested() && !HasFailure(); rounds++)
            EXPECT_NO_THROW(transfer(healthy, kDataOpcodes[rounds % 5], 5000));
    });
    const auto still_runs = [&] {
        return eventually([&, goal = rounds + 5] { return HasFailure() || rounds >= goal; });
    };

    const Link denied(near, {}, far, {.completions = &shared});
    EXPECT_TRUE(failed(denied.a.run(stray), IBV_WC_REM_ACCESS_ERR));
    expect_event(far, IBV_EVENT_QP_ACCESS_ERR, denied.b.qp());
    ASSERT_TRUE(still_runs());

    const Completions tiny(near.context(), 1);
    const Link overrun(near, {.completions = &tiny}, far, {.completions = &shared});
    for (int i = 0; i <= tiny.cq()->cqe; i++) overrun.a.post({.opcode = IBV_WR_RDMA_WRITE});
    EXPECT_TRUE(eventually([&] { return near.next_event().event_type == IBV_EVENT_CQ_ERR; }));
    ASSERT_TRUE(still_runs());

    // This one is retried for ever, for want of a receive.
    const Link starved(near, {}, far, {.rnr_timer = 18, .completions = &shared});
    starved.a.post({.sges = {spare.sge()}});
    ASSERT_TRUE(still_runs());
    EXPECT_FALSE(starved.a.completions().poll());
}

// Whatever `change` does to the far end under traffic, the traffic ends in an error completion.
void race(const Endpoint& sender, const Request& request, int round,
          const std::function<void()>& change) {
    const std::jthread other([&] {
        usleep(700 * round);
        change();
    });

    while (sender.run(request).status == IBV_WC_SUCCESS) {
    }
}

TEST_F(Hostile, RegionIsNotTouchedAfterItsDeregistration) {
    for (int round = 0; round < 10; round++) {
        const Link link(near, far);
        Region target(far.pd(), kRegionSize);

        fill(local.all());
        race(link.a, write_to(target.at(0), kRegionSize), round, [&] {
            target.mr.reset();
            std::ranges::fill(target.all(), 0);
        });
        ASSERT_TRUE(blank(target.all()));
    }
}

// In each of these the request is posted while its region exists, and held up until it is gone.
class Deregistered : public VerbsTest {
protected:
    // A SEND that finds no receive blocks whatever is posted behind it.
    ibv_wc run_late(const Request& request, Region& region) const {
        const Link link(near, far);

        link.a.post({.id = 1});
        link.a.post(request);
        region.mr.reset();
        link.b.receive({});
        EXPECT_TRUE(succeeded(link.a.next(), IBV_WC_SEND, 1));
        return link.a.next();
    }

    Request read() const {
        return {.opcode = IBV_WR_RDMA_READ, .sges = {local.sge(0, 5000)}, .remote = remote.at(0)};
    }
};

TEST_F(Deregistered, SourceOfAReadIsNotRead) {
    fill(remote.all());
    EXPECT_TRUE(failed(run_late(read(), remote), IBV_WC_REM_ACCESS_ERR));
    EXPECT_TRUE(blank(local.all()));
}

TEST_F(Deregistered, TargetOfAReadIsNotWritten) {
    fill(remote.all());
    EXPECT_TRUE(failed(run_late(read(), local), IBV_WC_LOC_PROT_ERR));
    EXPECT_TRUE(blank(local.all()));
}

TEST_F(Deregistered, SourceOfAResendIsNotRead) {
    const Link link(near, far);
    const uint64_t refused = device_counter(1, "out_of_buffer");

    link.a.post({.sges = {local.sge(0, 500)}});
    ASSERT_TRUE(eventually([&] { return device_counter(1, "out_of_buffer") > refused; }));
    local.mr.reset();
    EXPECT_TRUE(failed(link.a.next(), IBV_WC_LOC_PROT_ERR));
}

TEST_F(Deregistered, PostedReceiveIsNotWritten) {
    const Link link(near, far);

    fill(local.all());
    link.b.receive({remote.sge()});
    remote.mr.reset();
    link.a.post({.sges = {local.sge(0, 5000)}});
    EXPECT_TRUE(failed(link.b.next(), IBV_WC_LOC_PROT_ERR));
    EXPECT_TRUE(blank(remote.all()));
}

TEST_F(Hostile, QpIsResetOrDestroyedUnderTraffic) {
    for (int round = 0; round < 10; round++) {
        Link link(near, far, {.timeout = 11, .retries = 3});

        fill(local.all());
        race(link.a, write_to(remote.at(0), kRegionSize), round, [&] {
            if (round % 2)
                link.b.destroy_qp();
            else
                link.b.move(IBV_QPS_RESET);
            std::ranges::fill(remote.all(), 0);
        });
        ASSERT_TRUE(blank(remote.all()));
    }
}

}  // namespace
}  // namespace verbs

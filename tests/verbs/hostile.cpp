// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Programs that misuse their rings, or change what their traffic depends on.
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <set>
#include <sstream>
#include <thread>

#include "fixture.h"

namespace verbs {
namespace {

using Hostile = VerbsTest;
using Mapping = std::pair<uintptr_t, uintptr_t>;

std::set<Mapping> ring_mappings() {
    std::ifstream maps("/proc/self/maps");
    std::set<Mapping> found;

    for (std::string line; std::getline(maps, line);) {
        Mapping range;
        char dash = 0;

        std::istringstream(line) >> std::hex >> range.first >> dash >> range.second;
        if (line.find("/dev/infiniband/uverbs") != std::string::npos) found.insert(range);
    }
    return found;
}

// Small numbers make indices and counts that can be true, and so get further.
void scribble(const std::set<Mapping>& mappings, std::mt19937& random) {
    constexpr size_t kUsed = 32 * kKiB;

    for (const auto& [start, end] : mappings) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the address comes from /proc
        auto* words = reinterpret_cast<volatile uint32_t*>(start);
        const size_t count = std::min(end - start, kUsed) / sizeof(*words);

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
        const std::set<Mapping> others = ring_mappings();
        const Device from(0);
        const Device to(seed % 2);
        const Mr middle(check(
            ibv_reg_mr(to.pd(), guarded.part(kGranted, kGranted).data(), kGranted, kFullAccess),
            "ibv_reg_mr"));
        const Region source(from.pd(), kGranted);
        const Link link(from, to, {.depth = 16});
        std::set<Mapping> own = ring_mappings();
        std::mt19937 random(seed);

        std::erase_if(own, [&](const Mapping& mapping) { return others.contains(mapping); });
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
        for (const auto& [start, end] : own)
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            std::fill(reinterpret_cast<char*>(start), reinterpret_cast<char*>(end), 0);
    }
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

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Runs many random worlds. See Documentation/simulator.md.
#include <gtest/gtest.h>

#include "seeds.h"
#include "world.h"

namespace sim {
namespace {

constexpr u64 kDefaultSeeds = 500;

// `provoked` names what so many worlds must run into, or else the faults have no bite.
void run_seeds(const Kind& kind, std::initializer_list<swr_counter> provoked) {
    const std::vector<u64> all = seeds(kDefaultSeeds);
    Counters totals{};

    for (const u64 seed : all) {
        try {
            simulate(kind, seed, setting("SWROCE_SIM_TRACE", 0), totals);
        } catch (const Violation& violation) {
            FAIL() << "seed " << seed << ": " << violation.what()
                   << "\nreplay with SWROCE_SIM_FIRST=" << seed
                   << " SWROCE_SIM_SEEDS=1 SWROCE_SIM_TRACE=1";
        }
    }
    if (all.size() < kDefaultSeeds) return;
    for (swr_counter counter : provoked) EXPECT_GT(totals[counter], 0U) << "counter " << counter;
}

TEST(Seeds, Rc) {
    run_seeds({SWR_QP_RC}, {SWR_CNT_RX_MALFORMED, SWR_CNT_RX_ICRC, SWR_CNT_OUT_OF_SEQUENCE,
                            SWR_CNT_DUPLICATE_REQUEST, SWR_CNT_STALE_RESPONSE, SWR_CNT_SEQ_NAK,
                            SWR_CNT_IMPLIED_NAK, SWR_CNT_RNR_NAK, SWR_CNT_ACK_TIMEOUT,
                            SWR_CNT_PROBES, SWR_CNT_CNP_HANDLED});
}

TEST(Seeds, Uc) {
    run_seeds({SWR_QP_UC}, {SWR_CNT_RX_ICRC, SWR_CNT_OUT_OF_SEQUENCE, SWR_CNT_OUT_OF_BUFFER});
}

TEST(Seeds, Ud) {
    run_seeds({SWR_QP_UD}, {SWR_CNT_RX_ICRC, SWR_CNT_OUT_OF_BUFFER});
}

TEST(Seeds, Xrc) {
    run_seeds({SWR_QP_RC, true}, {SWR_CNT_OUT_OF_SEQUENCE, SWR_CNT_DUPLICATE_REQUEST,
                                  SWR_CNT_RNR_NAK, SWR_CNT_ACK_TIMEOUT, SWR_CNT_CNP_HANDLED});
}

TEST(Seeds, AbsentPages) {
    for (const bool xrc : {false, true})
        run_seeds({SWR_QP_RC, xrc, true}, {SWR_CNT_PAGE_FAULTS, SWR_CNT_RNR_NAK});
    for (const swr_qp_type type : {SWR_QP_UC, SWR_QP_UD})
        run_seeds({type, false, true}, {SWR_CNT_PAGE_FAULTS});
}

}  // namespace
}  // namespace sim

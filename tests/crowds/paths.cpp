// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Paths that are long, shared with TCP, lossy or silent.
#include <gtest/gtest.h>

#include "../sim/fabric.h"

namespace sim {
namespace {

constexpr u64 kSecond = 1000 * kMillisecond;

// With one slot, a round trip stands idle after each request, so the READ must be long. It then
// comes at the speed of the responder's own link.
TEST(LongPath, OneReaderFillsItWithOneSlot) {
    EXPECT_GE(run({.opcode = SWROCE_WR_READ,
                   .size = 1 << 30,
                   .max_rd_atomic = 1,
                   .mbps = 1000,
                   .host_mbps = 1000,
                   .round_trip = 100 * kMillisecond,
                   .duration = 40 * kSecond,
                   .hollow = true})
                  .share,
              0.9);
}

TEST(LongPath, OneReaderFillsItWithSixteenSlots) {
    for (const u32 size : {1 << 20, 256 << 20})
        EXPECT_GE(run({.opcode = SWROCE_WR_READ,
                       .size = size,
                       .mbps = 1000,
                       .round_trip = 100 * kMillisecond,
                       .duration = 20 * kSecond,
                       .queue = Queue::tail_drop(16 << 20),
                       .hollow = true})
                      .share,
                  0.9)
            << size;
}

// Marks on a wide window come from its bursts, and must not keep it from growing.
TEST(LongPath, OneWriterFillsItThroughAMarkingPort) {
    for (const u64 round_trip : {10 * kMillisecond, 100 * kMillisecond})
        EXPECT_GE(run({.size = 1 << 20,
                       .mbps = 1000,
                       .round_trip = round_trip,
                       .duration = 20 * kSecond,
                       .hollow = true})
                      .share,
                  0.9)
            << round_trip;
}

// Each needs a long READ to fill the path, but not at the price of the others' queue.
TEST(LongPath, ManyReadersWithOneSlotKeepTheQueueShort) {
    const Outcome outcome = run({.senders = 28,
                                 .opcode = SWROCE_WR_READ,
                                 .max_rd_atomic = 1,
                                 .mbps = 50,
                                 .round_trip = 20 * kMillisecond,
                                 .duration = 60 * kSecond,
                                 .stagger = 100 * kMillisecond,
                                 .queue = Queue::lossless(),
                                 .hollow = true});

    EXPECT_GT(outcome.slowest_mbps, 0);
    EXPECT_LT(time_of(outcome.mean_queue, 50), 20 * kMillisecond);
}

TEST(Alone, QueueIsShortAlsoOnceTcpHasLeft) {
    for (const u32 opcode : {SWROCE_WR_WRITE, SWROCE_WR_READ}) {
        for (const u64 tcp_from : {u64{SWR_NEVER}, kSecond}) {
            const Outcome outcome = run({.opcode = opcode,
                                         .mbps = 50,
                                         .round_trip = 2 * kMillisecond,
                                         .duration = 100 * kSecond,
                                         .queue = Queue::tail_drop(1 << 20),
                                         .tcp_from = tcp_from,
                                         .tcp_until = 10 * kSecond,
                                         .hollow = true});

            EXPECT_GE(outcome.share, 0.9) << opcode;
            EXPECT_LT(time_of(outcome.mean_queue, 50), 20 * kMillisecond) << opcode;
        }
    }
}

// Neither heavy loss nor jitter may be taken for a crowd, which would cost all but a packet.
TEST(Alone, LossAndJitterLeaveAUsefulWindow) {
    for (const auto& [loss_ppm, share] : {std::pair{50'000U, 0.1}, {100'000U, 0.04}}) {
        for (const u64 jitter : {u64{0}, 30 * kMicrosecond}) {
            EXPECT_GE(run({.mbps = 1000,
                           .round_trip = kMillisecond,
                           .duration = 40 * kSecond,
                           .loss_ppm = loss_ppm,
                           .jitter = jitter,
                           .hollow = true})
                          .share,
                      share)
                << loss_ppm << ", " << jitter;
        }
    }
}

// Which of two flows a full buffer hits is chance, so shares are the mean of a few runs.
TEST(BesideCubic, EachKeepsAQuarter) {
    constexpr u64 kRuns = 4;
    const std::pair<u64, u64> ports_kib[] = {{50, 64},   {50, 96},   {50, 160},   {50, 256},
                                             {50, 1024}, {200, 512}, {1000, 128}, {1000, 4096}};

    for (const auto& [mbps, kib] : ports_kib) {
        for (const bool tcp_first : {false, true}) {
            double ours = 0, theirs = 0;

            for (u64 seed = 1; seed <= kRuns; seed++) {
                const Outcome outcome = run({.size = 1 << 20,
                                             .mbps = mbps,
                                             .round_trip = 100 * kMillisecond / mbps,
                                             .duration = 60 * kSecond,
                                             .queue = Queue::tail_drop(kib << 10),
                                             .tcp_from = tcp_first ? 0 : 3 * kSecond,
                                             .qps_from = tcp_first ? 3 * kSecond : 0,
                                             .hollow = true,
                                             .seed = seed});

                ours += outcome.share / kRuns;
                theirs += outcome.tcp_share / kRuns;
            }
            SCOPED_TRACE(testing::Message() << mbps << " Mb/s, " << kib << " KiB, " << tcp_first);
            EXPECT_GE(ours, 0.25);
            EXPECT_GE(theirs, 0.25);
        }
    }
}

// All but the first get their first answer through a full buffer.
TEST(OneDevice, HundredsOfQpsDrainTheBufferThatTheirStartHasFilled) {
    for (u64 seed = 1; seed <= 8; seed++) {
        const Outcome outcome = run({.senders = 256,
                                     .size = 16384,
                                     .mbps = 100,
                                     .duration = 6 * kSecond,
                                     .stagger = seed * 200 * kMicrosecond,
                                     .queue = Queue::tail_drop(512'000),
                                     .one_device = true,
                                     .hollow = true,
                                     .seed = seed});

        EXPECT_GE(outcome.share, 0.9) << seed;
        EXPECT_LT(outcome.late_resent * 20, outcome.late_packets) << seed;
    }
}

TEST(Latecomers, DoNotPileQueueOnQueue) {
    const Outcome outcome = run({.senders = 256,
                                 .mbps = 100,
                                 .duration = 30 * kSecond,
                                 .stagger = 20 * kMillisecond,
                                 .queue = Queue::lossless(),
                                 .hollow = true});

    EXPECT_GE(outcome.fairness, 0.9);
    EXPECT_LT(time_of(outcome.mean_queue, 100), 20 * kMillisecond);
}

TEST(SilentSpine, EveryQpGoesOn) {
    for (const u32 opcode : {SWROCE_WR_WRITE, SWROCE_WR_READ}) {
        for (const u64 fails_at : {u64{0}, 100 * kMillisecond}) {
            const Outcome outcome = run({.senders = 64,
                                         .opcode = opcode,
                                         .mbps = 1000,
                                         .duration = 4 * kSecond,
                                         .spine_fails_at = fails_at,
                                         .hollow = true});

            EXPECT_GT(outcome.slowest_mbps, 0) << opcode;
            EXPECT_GE(outcome.share, 0.85) << opcode;
        }
    }
}

}  // namespace
}  // namespace sim

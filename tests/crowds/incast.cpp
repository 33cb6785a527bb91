// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Thousands of hosts start together into one port.
#include <gtest/gtest.h>

#include "../sim/fabric.h"

namespace sim {
namespace {

struct Speed {
    u64 mbps;
    u32 senders;
    u64 buffer;
    u64 seconds_tenths;  // long enough for about 1,500 packets of each sender
};

enum class Kind { kTailDrop, kMarking, kLossless };
using Case = std::tuple<Speed, Kind, u32>;

std::string name_of(const testing::TestParamInfo<Case>& info) {
    const auto& [speed, kind, opcode] = info.param;
    const char* const kinds[] = {"TailDrop", "Marking", "Lossless"};

    return std::to_string(speed.mbps / 1000) + "Gbps_" + kinds[static_cast<int>(kind)] +
           (opcode == SWROCE_WR_READ   ? "_Read"
            : opcode == SWROCE_WR_SEND ? "_Send"
                                       : "_Write");
}

class Incast : public testing::TestWithParam<Case> {};

TEST_P(Incast, AllLiveAndShareThePort) {
    const auto& [speed, kind, opcode] = GetParam();
    const Outcome outcome = run({.senders = speed.senders,
                                 .opcode = opcode,
                                 .mbps = speed.mbps,
                                 .duration = speed.seconds_tenths * 100 * kMillisecond,
                                 .queue = kind == Kind::kTailDrop  ? Queue::tail_drop(speed.buffer)
                                          : kind == Kind::kMarking ? Queue::marking(speed.buffer)
                                                                   : Queue::lossless(),
                                 .hollow = true});
    const double resent =
        static_cast<double>(outcome.late_resent) / static_cast<double>(outcome.late_packets);

    printf("# goodput %.3f, Jain's index %.3f, resent %.3f\n", outcome.share, outcome.fairness,
           resent);
    EXPECT_GE(outcome.share, 0.85);
    EXPECT_GE(outcome.fairness, 0.9);
    EXPECT_LT(resent, 0.05);
}

// Those that lose most at the start must not take the port for a bad link, and so keep it full.
TEST(FastPort, ThousandsOfReadersSoonLoseLittle) {
    const Outcome outcome = run({.senders = 4096,
                                 .opcode = SWROCE_WR_READ,
                                 .mbps = 100'000,
                                 .duration = 600 * kMillisecond,
                                 .queue = Queue::tail_drop(4 << 20),
                                 .hollow = true});

    EXPECT_LT(outcome.late_resent * 20, outcome.late_packets);
}

auto cases(std::initializer_list<Speed> speeds) {
    return testing::Combine(testing::ValuesIn(speeds),
                            testing::Values(Kind::kTailDrop, Kind::kMarking, Kind::kLossless),
                            testing::Values<u32>(SWROCE_WR_WRITE, SWROCE_WR_SEND, SWROCE_WR_READ));
}

INSTANTIATE_TEST_SUITE_P(Quick, Incast, cases({{1000, 1024, 512 << 10, 600}}), name_of);
INSTANTIATE_TEST_SUITE_P(Long, Incast,
                         cases({{10'000, 4096, 4 << 20, 240}, {100'000, 4096, 4 << 20, 24}}),
                         name_of);

}  // namespace
}  // namespace sim

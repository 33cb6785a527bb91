// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Loss, replay and a receiver that is not ready, between two swroce devices.
#include "impairments.h"

namespace verbs {
namespace {

class Recovery : public PairTest {
protected:
    void lose(int one_in) const {
        for (const Host* host : {&a, &b}) {
            host->run(kOneByOne);
            host->run("nft -f -",
                      rule("input", "numgen random mod " + std::to_string(one_in) + " == 0 drop"));
        }
    }
};

TEST_F(Recovery, OnlyWhatWasLostIsSentAgain) {
    const Connection connection = connect();

    // Probes would add duplicates whenever the machine is slow.
    tune(a, near, "min_probe_us 0");
    a.run(kOneByOne);
    b.run("nft -f -", rule("input", "numgen inc mod 1000 { 10, 50, 51, 120 } drop"));
    ASSERT_EQ(connection.write(200 * kKiB), IBV_WC_SUCCESS);
    EXPECT_TRUE(same(connection.local.part(0, 200 * kKiB), connection.remote.part(0, 200 * kKiB)));
    EXPECT_GE(counter(near, "resent_packets"), 4U);
    EXPECT_LE(counter(near, "resent_packets"), 6U);
}

TEST_F(Recovery, LostTailNeedsNoTimeout) {
    const Connection connection = connect(kOnLink[0], {.timeout = 0, .retries = 0});

    b.run("nft -f -", rule("input", "numgen inc mod 1000 == 0 drop"));
    ASSERT_EQ(connection.write(64), IBV_WC_SUCCESS);
    EXPECT_GT(counter(near, "probes"), 0U);
}

TEST_F(Recovery, FivePercentEachWayWithAndWithoutRoomToHold) {
    lose(20);
    mixed_traffic(connect(kOnLink[0]), 2);
    EXPECT_EQ(counter(far, "rx_hold_full"), 0U);

    tune(b, far, "hold_qp_kib 4");
    mixed_traffic(connect(kOnLink[1]), 1);
    const uint64_t refused = counter(far, "rx_hold_full");
    EXPECT_GT(refused, 0U);

    tune(b, far, "hold_qp_kib 4096 hold_device_kib 4");
    mixed_traffic(connect(kOnLink[0]), 1);
    EXPECT_GT(counter(far, "rx_hold_full"), refused);
}

TEST_F(Recovery, ReplayOfADeregisteredRegionIsAnAccessError) {
    const Connection connection = connect(kOnLink[0], kPatient);
    Region doomed(far.pd(), 4 * kKiB);

    a.run("nft -f -", rule("input", "drop"));
    connection.a.post({.opcode = IBV_WR_RDMA_READ,
                       .sges = {connection.local.sge(0, 4 * kKiB)},
                       .remote = doomed.at(0)});
    await("the first answer", [&] { return counter(far, "tx_packets") >= 4; });
    doomed.mr.reset();
    a.run("nft flush ruleset");
    EXPECT_EQ(connection.a.next().status, IBV_WC_REM_ACCESS_ERR);
}

TEST_F(Recovery, RnrGapIsKeptWhateverTheAckTimeout) {
    constexpr uint8_t k164Milliseconds = 28;
    const Connection connection =
        connect(kOnLink[0], {.timeout = 14, .rnr_timer = k164Milliseconds});
    const auto start = std::chrono::steady_clock::now();

    fill(connection.local.all());
    connection.a.post({.sges = {connection.local.sge(0, 100)}});
    sleep(2);
    connection.b.receive({connection.remote.sge()});
    ASSERT_EQ(connection.a.next().status, IBV_WC_SUCCESS);

    const auto gaps =
        (std::chrono::steady_clock::now() - start) / std::chrono::microseconds(163840);
    EXPECT_TRUE(same(connection.local.part(0, 100), connection.remote.part(0, 100)));
    EXPECT_GE(counter(near, "rnr_nak_retry_err"), 2U);
    EXPECT_LE(counter(near, "rnr_nak_retry_err"), static_cast<uint64_t>(gaps) + 1);
}

}  // namespace
}  // namespace verbs

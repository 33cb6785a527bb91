// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Completion channels, and the acknowledging of events.
#include <atomic>
#include <thread>

#include "fixture.h"

namespace verbs {
namespace {

class Events : public VerbsTest {
protected:
    // Returns once the receive has completed, but leaves the event, if any.
    void send(unsigned flags) {
        link.b.receive({remote.sge()});
        ASSERT_TRUE(succeeded(link.a.run({.flags = IBV_SEND_SIGNALED | flags}), IBV_WC_SEND));
        while (!receives.poll()) std::this_thread::yield();
    }

    Link link{near, far};
    const Completions& receives = link.b.completions();
};

TEST_F(Events, OneForEachArming) {
    send(0);
    EXPECT_FALSE(receives.has_event());
    for (int i = 0; i < 3; i++) {
        receives.arm();
        EXPECT_FALSE(receives.has_event());
        send(0);
        receives.take_event();
        send(0);
        send(0);
        EXPECT_FALSE(receives.has_event());
    }
}

TEST_F(Events, SolicitedOnlyIgnoresTheRest) {
    receives.arm(true);
    send(0);
    send(0);
    EXPECT_FALSE(receives.has_event());
    send(IBV_SEND_SOLICITED);
    receives.take_event();
}

TEST_F(Events, AnErrorCountsAsSolicited) {
    receives.arm(true);
    link.b.receive({remote.sge()});
    link.b.move(IBV_QPS_ERR);
    receives.take_event();
    EXPECT_TRUE(failed(receives.next(), IBV_WC_WR_FLUSH_ERR));
}

TEST_F(Events, SolicitedDoesNotNarrowAnEarlierArming) {
    receives.arm();
    receives.arm(true);
    send(0);
    receives.take_event();
}

TEST_F(Events, NoneIsLostBetweenTwoSleepingThreads) {
    constexpr uint32_t kRounds = 500;
    const auto bounce = [](const Endpoint& end) {
        for (uint32_t i = 0; i < kRounds; i++) {
            ibv_wc wc = {};

            end.receive({});
            end.post({.opcode = IBV_WR_SEND_WITH_IMM, .immediate = i});
            do wc = end.next();
            while (wc.status == IBV_WC_SUCCESS && wc.opcode == IBV_WC_SEND);
            ASSERT_TRUE(succeeded(wc, IBV_WC_RECV));
            ASSERT_EQ(wc.imm_data, i);
        }
    };
    const std::jthread peer([&] { bounce(link.b); });

    bounce(link.a);
}

TEST_F(Events, DestroyWaitsForTheAcknowledgement) {
    ibv_async_event event = {};
    std::atomic<bool> acknowledged = false;

    ASSERT_TRUE(failed(link.a.run(write_to({0, 0})), IBV_WC_REM_ACCESS_ERR));
    await_readable(far.context()->async_fd, "waiting for the event");
    ASSERT_EQ(ibv_get_async_event(far.context(), &event), 0);

    const std::jthread late([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(200));
        acknowledged = true;
        ibv_ack_async_event(&event);
    });
    link.b.destroy_qp();
    EXPECT_TRUE(acknowledged);
}

}  // namespace
}  // namespace verbs

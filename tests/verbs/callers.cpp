// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Who may post and poll: other threads, children, and processes with fewer rights.
#include <sys/wait.h>
#include <unistd.h>
#include <thread>

#include "fixture.h"

namespace verbs {
namespace {

using Callers = VerbsTest;

TEST_F(Callers, ThreadsShareAQp) {
    constexpr size_t kThreads = 4;
    constexpr size_t kEach = 128;
    const Link link(near, far, {.depth = kThreads * kEach});
    std::vector<std::jthread> threads;
    size_t seen[kThreads] = {};

    fill(local.all());
    threads.reserve(kThreads);
    for (size_t thread = 0; thread < kThreads; thread++)
        threads.emplace_back([&, thread] {
            for (size_t i = thread * kEach; i < (thread + 1) * kEach; i++)
                link.a.post({.opcode = IBV_WR_RDMA_WRITE,
                             .sges = {local.sge(i * 256, 256)},
                             .remote = remote.at(i * 256),
                             .id = i});
        });
    for (size_t i = 0; i < kThreads * kEach; i++) {
        const ibv_wc wc = link.a.next();
        const size_t thread = wc.wr_id / kEach % kThreads;

        ASSERT_TRUE(succeeded(wc, IBV_WC_RDMA_WRITE, thread * kEach + seen[thread]++));
    }
    EXPECT_TRUE(same(local.all(), remote.all()));
}

TEST_F(Callers, ChildPostsAndTheParentCarriesOn) {
    const Link link(near, far);

    transfer(link, IBV_WR_SEND, 100);
    fill(local.all());
    in_child([&] {
        link.b.receive({remote.sge()}, 1);
        link.a.post({.sges = {local.sge(0, 5000)}, .id = 2});
    });
    ASSERT_TRUE(succeeded(link.b.next(), IBV_WC_RECV, 1));
    ASSERT_TRUE(succeeded(link.a.next(), IBV_WC_SEND, 2));
    EXPECT_TRUE(same(local.part(0, 5000), remote.part(0, 5000)));
    transfer(link, IBV_WR_SEND, 100);
}

TEST_F(Callers, AfterDroppingRoot) {
    in_child([] {
        constexpr uid_t kNobody = 65534;
        const Device from(0);
        const Device to(1);
        const Link before(from, to);

        ASSERT_EQ(setresuid(kNobody, kNobody, kNobody), 0);
        const Link after(from, to);
        const Region source(from.pd(), 5000);
        const Region target(to.pd(), 5000);
        for (const Link* link : {&before, &after}) {
            fill(source.all());
            link->b.receive({target.sge()});
            link->a.post({.sges = {source.sge()}});
            ASSERT_TRUE(succeeded(link->b.next(), IBV_WC_RECV));
            EXPECT_TRUE(same(source.all(), target.all()));
        }
    });
}

TEST_F(Callers, ReceivePollAndArmMakeNoSystemCall) {
    const Link link(near, far);
    const Completions& receives = link.b.completions();
    ibv_sge sge = remote.sge();
    ibv_recv_wr wr = {.wr_id = 2, .sg_list = &sge, .num_sge = 1};

    link.b.receive({}, 1);
    receives.arm();
    ASSERT_TRUE(succeeded(link.a.run({}), IBV_WC_SEND));
    receives.take_event();

    ASSERT_EQ(status_without_system_calls([] { return getppid() > 0; }), SIGKILL);
    ASSERT_EQ(status_without_system_calls([&] {
                  ibv_recv_wr* bad = nullptr;
                  ibv_wc wc = {};

                  return ibv_poll_cq(receives.cq(), 1, &wc) == 1 && wc.wr_id == 1 &&
                         ibv_poll_cq(receives.cq(), 1, &wc) == 0 &&
                         ibv_post_recv(link.b.qp(), &wr, &bad) == 0 &&
                         ibv_req_notify_cq(receives.cq(), 0) == 0;
              }),
              0);

    fill(local.all());
    link.a.post({.sges = {local.sge(0, 100)}});
    receives.take_event();
    ASSERT_TRUE(succeeded(receives.next(), IBV_WC_RECV, 2));
    EXPECT_TRUE(same(local.part(0, 100), remote.part(0, 100)));
}

}  // namespace
}  // namespace verbs

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A device that goes away under a process that is using it.
#include "fixture.h"

namespace verbs {
namespace {

using Removal = VerbsTest;

TEST_F(Removal, CallsFailAndEverythingCanBeDestroyed) {
    const Link link(near, far);
    const Ah ah = near.address_of(far.gid(Family::kIpv4));
    const Completions& completions = link.a.completions();
    ibv_port_attr port = {};
    ibv_wc wc = {};

    completions.arm();
    link.a.post(write_to(remote.at(0), 64, 1));
    completions.take_event();
    // This one is still being retried, for want of a receive.
    link.a.post({.id = 2});

    const Setting gone("rdma link delete swr0", "rdma link add swr0 type swroce netdev veth0");
    EXPECT_EQ(near.next_event().event_type, IBV_EVENT_DEVICE_FATAL);
    EXPECT_EQ(link.a.try_post(write_to(remote.at(0))), EIO);
    EXPECT_EQ(link.a.try_receive({local.sge()}), EIO);
    EXPECT_EQ(link.a.try_move(IBV_QPS_ERR), EIO);
    EXPECT_EQ(ibv_query_port(near.context(), 1, &port), EIO);
    EXPECT_EQ(error_of(ibv_alloc_pd(near.context())), EIO);

    EXPECT_TRUE(succeeded(completions.next(), IBV_WC_RDMA_WRITE, 1));
    int count = ibv_poll_cq(completions.cq(), 1, &wc);
    if (count == 1) {
        EXPECT_TRUE(failed(wc, IBV_WC_WR_FLUSH_ERR, 2));
        count = ibv_poll_cq(completions.cq(), 1, &wc);
    }
    EXPECT_EQ(count, -EIO);
}

TEST_F(Removal, PeerTimesOutAndANewDeviceWorks) {
    const Link old(near, far, {.timeout = 10, .retries = 1});

    shell("rdma link delete swr1 && rdma link add swr1 type swroce netdev veth1");
    EXPECT_TRUE(failed(old.a.run(write_to(remote.at(0))), IBV_WC_RETRY_EXC_ERR));

    const Device again(1);
    const Region target(again.pd(), 5000);
    const Link link(near, again);
    fill(local.all());
    ASSERT_TRUE(succeeded(link.a.run(write_to(target.at(0), 5000)), IBV_WC_RDMA_WRITE));
    EXPECT_TRUE(same(local.part(0, 5000), target.all()));
}

}  // namespace
}  // namespace verbs

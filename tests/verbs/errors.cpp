// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Error completions of a reliable connection, and what each leaves behind.
#include <unistd.h>

#include "fixture.h"

namespace verbs {
namespace {

class Errors : public VerbsTest {
protected:
    void SetUp() override { fill(local.all()); }

    void expect_access_error(const Request& request) {
        const Link link(near, far);

        EXPECT_TRUE(failed(link.a.run(request), IBV_WC_REM_ACCESS_ERR));
        expect_event(far, IBV_EVENT_QP_ACCESS_ERR, link.b.qp());
        EXPECT_EQ(link.a.state(), IBV_QPS_ERR);
        EXPECT_EQ(link.b.state(), IBV_QPS_ERR);
        EXPECT_TRUE(blank(remote.all()));
    }
};

TEST_F(Errors, DeregisteredKey) {
    const Remote stale = remote.at(0);

    remote.mr.reset();
    expect_access_error(write_to(stale));
}

TEST_F(Errors, KeyIsNotReusedByTheNextRegion) {
    const Remote stale = remote.at(0);

    remote.mr.reset();
    remote.mr.reset(ibv_reg_mr(far.pd(), remote.all().data(), kRegionSize, kFullAccess));
    ASSERT_TRUE(remote.mr);
    expect_access_error(write_to(stale));
}

TEST_F(Errors, KeyOfAnotherPd) {
    const Pd other(check(ibv_alloc_pd(far.context()), "ibv_alloc_pd"));
    const Region foreign(other.get(), 64);

    expect_access_error(write_to(foreign.at(0)));
    EXPECT_TRUE(blank(foreign.all()));
}

TEST_F(Errors, RangeOutsideTheRegion) {
    expect_access_error(write_to(remote.at(kRegionSize - 63)));
    expect_access_error(write_to(remote.at(kRegionSize - 4095), 4096));
    expect_access_error(write_to({remote.address() - 1, remote.mr->rkey}));
    expect_access_error(write_to({UINT64_MAX - 31, remote.mr->rkey}));
}

TEST_F(Errors, RegionWithoutTheRight) {
    const Region unwritable(far.pd(), 64, kFullAccess & ~IBV_ACCESS_REMOTE_WRITE);
    const Region unreadable(far.pd(), 64, kFullAccess & ~IBV_ACCESS_REMOTE_READ);
    const Region target(near.pd(), 64);

    expect_access_error(write_to(unwritable.at(0)));
    EXPECT_TRUE(blank(unwritable.all()));
    fill(unreadable.all());
    expect_access_error(
        {.opcode = IBV_WR_RDMA_READ, .sges = {target.sge()}, .remote = unreadable.at(0)});
    EXPECT_TRUE(blank(target.all()));
}

TEST_F(Errors, QpWithoutTheRight) {
    const Link link(near, far, {.access = IBV_ACCESS_REMOTE_READ});
    const ibv_wc wc = link.a.run(write_to(remote.at(0)));

    // Adapters differ in which of the two NAKs they send.
    EXPECT_TRUE(failed(wc, IBV_WC_REM_INV_REQ_ERR) || failed(wc, IBV_WC_REM_ACCESS_ERR));
    EXPECT_TRUE(blank(remote.all()));
}

TEST_F(Errors, BadLocalKeyOrRange) {
    for (const ibv_sge& sge :
         {ibv_sge{local.address(), 64, local.mr->lkey ^ 1}, local.sge(kRegionSize - 63, 64)}) {
        const Link link(near, far);

        EXPECT_TRUE(
            failed(link.a.run({.opcode = IBV_WR_RDMA_WRITE, .sges = {sge}, .remote = remote.at(0)}),
                   IBV_WC_LOC_PROT_ERR));
        EXPECT_EQ(link.a.state(), IBV_QPS_ERR);
        EXPECT_TRUE(blank(remote.all()));
    }
}

TEST_F(Errors, ReadIntoAReadOnlyRegion) {
    const Link link(near, far);
    const Region target(near.pd(), 64, 0);

    fill(remote.all());
    EXPECT_TRUE(failed(
        link.a.run({.opcode = IBV_WR_RDMA_READ, .sges = {target.sge()}, .remote = remote.at(0)}),
        IBV_WC_LOC_PROT_ERR));
    EXPECT_TRUE(blank(target.all()));
}

TEST_F(Errors, ReceiveTooShort) {
    const Link link(near, far);

    link.b.receive({remote.sge(0, 2000)}, 5);
    EXPECT_TRUE(failed(link.a.run({.sges = {local.sge(0, 2001)}}), IBV_WC_REM_INV_REQ_ERR));
    EXPECT_TRUE(failed(link.b.next(), IBV_WC_LOC_LEN_ERR, 5));
    EXPECT_TRUE(blank(remote.all().subspan(2000)));
}

TEST_F(Errors, ReceiveWithABadKey) {
    const Link link(near, far);

    link.b.receive({{remote.address(), 64, remote.mr->lkey ^ 1}}, 5);
    EXPECT_TRUE(failed(link.a.run({.sges = {local.sge(0, 64)}}), IBV_WC_REM_OP_ERR));
    EXPECT_TRUE(failed(link.b.next(), IBV_WC_LOC_PROT_ERR, 5));
    EXPECT_TRUE(blank(remote.all()));
}

// The bad entry takes just the middle packet, which has a way of its own.
TEST_F(Errors, BadKeyInTheMiddleOfAScatterList) {
    constexpr size_t kMtu = 1024;
    const auto list_in = [](const Region& region) {
        return Sges{region.sge(0, kMtu),
                    {region.address() + kMtu, kMtu, region.mr->lkey ^ 1},
                    region.sge(2 * kMtu, kMtu)};
    };
    const Link sending(near, far), reading(far, near);

    sending.b.receive(list_in(remote));
    EXPECT_TRUE(failed(sending.a.run({.sges = {local.sge(0, 3 * kMtu)}}), IBV_WC_REM_OP_ERR));
    EXPECT_TRUE(failed(sending.b.next(), IBV_WC_LOC_PROT_ERR));
    EXPECT_TRUE(failed(
        reading.a.run({.opcode = IBV_WR_RDMA_READ, .sges = list_in(remote), .remote = local.at(0)}),
        IBV_WC_LOC_PROT_ERR));
    EXPECT_TRUE(same(local.part(0, kMtu), remote.part(0, kMtu)));
    EXPECT_TRUE(blank(remote.all().subspan(kMtu)));
}

TEST_F(Errors, EarlierRequestsSucceedAndLaterOnesAreFlushed) {
    const Link link(near, far);
    const Request requests[] = {write_to(remote.at(0), 64, 1), write_to({0, 0}, 64, 2),
                                write_to(remote.at(64), 64, 3)};
    ibv_send_wr chain[] = {requests[0].work(), requests[1].work(), requests[2].work()};
    ibv_send_wr* bad = nullptr;

    chain[0].next = &chain[1];
    chain[1].next = &chain[2];
    // An error is reported even for a request that is not signalled.
    chain[1].send_flags = 0;
    ASSERT_EQ(ibv_post_send(link.a.qp(), chain, &bad), 0);
    EXPECT_TRUE(succeeded(link.a.next(), IBV_WC_RDMA_WRITE, 1));
    EXPECT_TRUE(failed(link.a.next(), IBV_WC_REM_ACCESS_ERR, 2));
    EXPECT_TRUE(failed(link.a.next(), IBV_WC_WR_FLUSH_ERR, 3));
    EXPECT_TRUE(same(local.part(0, 64), remote.part(0, 64)));
    EXPECT_TRUE(blank(remote.part(64, 64)));
}

TEST_F(Errors, RetriesRunOut) {
    Link link(near, far, {.timeout = 10, .retries = 2});

    link.b.destroy_qp();
    link.a.post(write_to(remote.at(0), 64, 1));
    link.a.post(write_to(remote.at(0), 64, 2));
    EXPECT_TRUE(failed(link.a.next(), IBV_WC_RETRY_EXC_ERR, 1));
    EXPECT_TRUE(failed(link.a.next(), IBV_WC_WR_FLUSH_ERR, 2));
    EXPECT_EQ(link.a.state(), IBV_QPS_ERR);
}

TEST_F(Errors, RnrRetriesRunOut) {
    for (const uint8_t retries : {0, 3}) {
        const Link link(near, far, {.rnr_retries = retries});

        EXPECT_TRUE(failed(link.a.run({.sges = {local.sge(0, 64)}}), IBV_WC_RNR_RETRY_EXC_ERR));
        EXPECT_EQ(link.a.state(), IBV_QPS_ERR);
        EXPECT_EQ(link.b.state(), IBV_QPS_RTS);
    }
}

// The receive comes after all the ACK timeouts together, and after several RNR waits of 655 ms.
TEST_F(Errors, RnrWaitsOutALateReceive) {
    const Link link(near, far, {.timeout = 14, .rnr_timer = 0});

    link.a.post({.sges = {local.sge(0, 3000)}});
    sleep(2);
    EXPECT_FALSE(link.a.completions().poll());
    link.b.receive({remote.sge()});
    ASSERT_TRUE(succeeded(link.a.next(), IBV_WC_SEND));
    ASSERT_TRUE(succeeded(link.b.next(), IBV_WC_RECV));
    EXPECT_TRUE(same(local.part(0, 3000), remote.part(0, 3000)));
}

}  // namespace
}  // namespace verbs

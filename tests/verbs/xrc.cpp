// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// XRC: one pair of QPs, and the SRQs of many.
#include "support/xrc.h"

#include <fcntl.h>
#include <rdma/swroce-why.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <deque>
#include <thread>

#include "fixture.h"
#include "support/system.h"

namespace verbs {
namespace {

class Xrc : public VerbsTest {
protected:
    Xrcd domain = open_xrcd(far.context());
    XrcQueue queue{domain.get(), far.pd()};
    Link link{near, queue.sender(), far, queue.receiver()};
};

TEST_F(Xrc, IsAdvertisedAndCarriesEveryMessage) {
    const Options ipv6 = {.family = Family::kIpv6, .mtu = IBV_MTU_4096};
    const Link other(near, queue.sender(ipv6), far, queue.receiver(ipv6));

    EXPECT_TRUE(far.attributes().orig_attr.device_cap_flags & IBV_DEVICE_XRC);
    for (const ibv_wr_opcode opcode : kDataOpcodes) {
        for (const size_t size : {0, 1, 1024, 1025, 100'001}) {
            transfer(link, opcode, size);
            transfer(other, opcode, size);
        }
    }
    remote.word(0) = 40;
    ASSERT_TRUE(succeeded(link.a.run({.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD,
                                      .sges = {local.sge(0, 8)},
                                      .remote = remote.at(0),
                                      .compare_add = 2}),
                          IBV_WC_FETCH_ADD));
    EXPECT_EQ(std::pair(local.word(0), remote.word(0)), std::pair(40UL, 42UL));
}

TEST_F(Xrc, WorksOnOneDevice) {
    const Region source(far.pd(), kRegionSize);
    const Link direct(far, queue.sender(), far, queue.receiver());

    fill(source.all());
    queue.receive(remote.sge());
    ASSERT_TRUE(succeeded(direct.a.run({.sges = {source.sge()}}), IBV_WC_SEND));
    ASSERT_TRUE(succeeded(queue.next(), IBV_WC_RECV));
    EXPECT_TRUE(same(source.all(), remote.all()));
}

TEST_F(Xrc, RecoversFromLoss) {
    const Setting loss("tc qdisc add dev veth0 root netem loss 10%", "tc qdisc del dev veth0 root");
    const uint64_t resent = device_counter(0, "resent_packets");

    while (device_counter(0, "resent_packets") < resent + 20 && !HasFailure())
        for (const ibv_wr_opcode opcode : kDataOpcodes) transfer(link, opcode, 50'000);
}

TEST_F(Xrc, EachRequestGoesToItsSrqWithThatOnesCqAndPd) {
    const Pd pd(check(ibv_alloc_pd(far.context()), "ibv_alloc_pd"));
    const Region theirs(pd.get(), 8 * kKiB);
    const XrcQueue second(domain.get(), pd.get());

    fill(local.all());
    for (uint64_t id = 0; id < 20; id++) {
        (id % 2 ? second : queue).receive(id % 2 ? theirs.sge() : remote.sge(), id);
        link.a.post({.sges = {local.sge(0, 5000)}, .id = id, .srqn = id % 2 ? second.number() : 0});
    }
    for (uint64_t id = 0; id < 20; id++) {
        ASSERT_TRUE(succeeded((id % 2 ? second : queue).next(), IBV_WC_RECV, id));
        ASSERT_TRUE(succeeded(link.a.next(), IBV_WC_SEND, id));
    }
    EXPECT_TRUE(same(local.part(0, 5000), theirs.part(0, 5000)));

    Request read = {IBV_WR_RDMA_READ, {local.sge(0, 100)}, theirs.at(0)};
    read.srqn = second.number();
    EXPECT_TRUE(succeeded(link.a.run(read), IBV_WC_RDMA_READ));
    read.srqn = queue.number();
    const ibv_wc wc = link.a.run(read);
    EXPECT_TRUE(failed(wc, IBV_WC_REM_ACCESS_ERR));
    EXPECT_EQ(wc.vendor_err, SWROCE_REASON_WRONG_PD);
}

TEST_F(Xrc, SrqOfAnotherDomainIsOutOfReach) {
    const Xrcd elsewhere = open_xrcd(far.context());
    const XrcQueue foreign(elsewhere.get(), far.pd());
    Request write = write_to(remote.at(0));

    fill(local.all());
    write.srqn = foreign.number();
    const ibv_wc wc = link.a.run(write);
    EXPECT_TRUE(failed(wc, IBV_WC_REM_INV_REQ_ERR));
    EXPECT_EQ(wc.vendor_err, SWROCE_REASON_UNKNOWN_SRQ);
    EXPECT_TRUE(blank(remote.all()));
    expect_event(far, IBV_EVENT_QP_REQ_ERR, link.b.qp());
}

TEST_F(Xrc, QpsHaveOnlyTheirOwnHalf) {
    ibv_recv_wr receive = {};
    ibv_recv_wr* bad = nullptr;

    EXPECT_EQ(ibv_post_recv(link.a.qp(), &receive, &bad), EINVAL);
    EXPECT_EQ(ibv_post_recv(link.b.qp(), &receive, &bad), EINVAL);
    EXPECT_EQ(link.b.try_post({}), EINVAL);
    EXPECT_EQ(ibv_close_xrcd(domain.get()), EBUSY);
}

TEST_F(Xrc, DoesNotTalkToRc) {
    const Link mixed(near, queue.sender({.timeout = 1, .retries = 0}), far, {});
    const ibv_wc wc = mixed.a.run(write_to(remote.at(0)));

    EXPECT_TRUE(failed(wc, IBV_WC_RETRY_EXC_ERR));
    EXPECT_EQ(wc.vendor_err, SWROCE_REASON_WRONG_TRANSPORT);
}

TEST_F(Xrc, WrCallsNameTheSrq) {
    const Link built(near, queue.sender({.wr_calls = IBV_QP_EX_WITH_SEND}), far, queue.receiver());
    ibv_qp_ex* qp = ibv_qp_to_qp_ex(built.a.qp());

    queue.receive(remote.sge(), 5);
    ibv_wr_start(qp);
    ibv_wr_send(qp);
    ibv_wr_set_xrc_srqn(qp, queue.number());
    ibv_wr_set_sge(qp, local.mr->lkey, local.address(), 10);
    ASSERT_EQ(ibv_wr_complete(qp), 0);
    EXPECT_TRUE(succeeded(queue.next(), IBV_WC_RECV, 5));
}

// The process that made the receive QP is killed, and the one that has opened it carries on.
TEST_F(Xrc, DomainIsSharedByFileAndItsQpOutlivesItsCreator) {
    const Descriptor file(memfd_create("domain", 0), "memfd_create");
    const Xrcd shared = open_xrcd(far.context(), file);
    const XrcQueue mine(shared.get(), far.pd());
    const Endpoint sender(near, mine.sender());
    int up[2] = {};
    uint32_t number = 0;

    check(pipe(up), "pipe");
    const Descriptor from_child(up[0], "pipe"), to_parent(up[1], "pipe");
    const pid_t child = fork();
    if (!child) {
        const Device again(1);
        const Xrcd same_domain = open_xrcd(again.context(), file);
        const Endpoint target(again, {.type = IBV_QPT_XRC_RECV, .xrcd = same_domain.get()});

        target.connect_to(sender);
        sender.connect_to(target);
        number = target.number();
        if (write(to_parent, &number, sizeof(number)) > 0) pause();
        _exit(1);
    }
    await_readable(from_child, "the child's QP");
    ASSERT_GT(read(from_child, &number, sizeof(number)), 0);

    ibv_qp_open_attr attr = {
        .comp_mask = IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE,
        .qp_num = number,
        .xrcd = domain.get(),
        .qp_type = IBV_QPT_XRC_RECV};
    EXPECT_EQ(error_of(ibv_open_qp(far.context(), &attr)), EINVAL);
    attr.xrcd = shared.get();
    const Qp opened(ibv_open_qp(far.context(), &attr));
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    ASSERT_TRUE(opened);

    fill(remote.all());
    mine.receive(remote.sge(0, 1), 3);
    ASSERT_TRUE(succeeded(sender.run({}), IBV_WC_SEND));
    EXPECT_EQ(mine.next().qp_num, number);
    ASSERT_TRUE(
        succeeded(sender.run({IBV_WR_RDMA_READ, {local.sge()}, remote.at(0)}), IBV_WC_RDMA_READ));
    EXPECT_TRUE(same(local.all(), remote.all()));
}

// Its CQ goes with it. Once it has gone, nothing more is written to its receives.
TEST_F(Xrc, SrqIsDestroyedUnderTheTrafficOfManyQps) {
    for (int round = 0; round < 5; round++) {
        auto doomed = std::make_unique<XrcQueue>(domain.get(), far.pd(), 256);
        std::deque<Link> links;

        for (int i = 0; i < 8; i++)
            links.emplace_back(near, doomed->sender(), far, queue.receiver());
        for (int i = 0; i < 256; i++) doomed->receive(remote.sge());
        fill(local.all());
        std::jthread poster([&] {
            for (int i = 0; i < 32 * 8; i++) links[i % 8].a.post({.sges = {local.sge()}});
        });
        doomed->next();
        doomed.reset();
        std::ranges::fill(remote.all(), 0);
        poster.join();
        for (const Link& each : links)
            for (int i = 0; i < 32; i++) each.a.next();
        EXPECT_TRUE(blank(remote.all()));
    }
}

}  // namespace
}  // namespace verbs

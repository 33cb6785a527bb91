// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Each allocation of each verb fails in turn. What the verb has made, at the first try or the
// second, must then work.
#include <fcntl.h>

#include "../support/cm.h"
#include "../support/xrc.h"
#include "sweep.h"

namespace verbs {
namespace {

// A context gets a new arena for its first ring and for a large one, so each ring under test is
// one or the other.
class Allocations : public VerbsTest {
protected:
    void expect_write(const Link& link, Remote target, Bytes there) const {
        fill(local.part(0, there.size()));
        ASSERT_TRUE(succeeded(link.a.run(write_to(target, there.size())), IBV_WC_RDMA_WRITE));
        EXPECT_TRUE(same(local.part(0, there.size()), there));
    }

    void expect_datagram(const Link& link, ibv_ah* ah, uint32_t qpn) const {
        fill(local.part(0, 100));
        link.b.receive({remote.sge()});
        ASSERT_TRUE(succeeded(link.a.run({.sges = {local.sge(0, 100)}, .ah = ah, .qpn = qpn}),
                              IBV_WC_SEND));
        ASSERT_TRUE(succeeded(link.b.next(), IBV_WC_RECV));
        EXPECT_TRUE(same(local.part(0, 100), remote.part(kGrhSize, 100)));
    }

    Srq new_srq(uint32_t depth) const {
        ibv_srq_init_attr init = {.attr = {depth, 1}};

        return Srq(check(ibv_create_srq(far.pd(), &init), "ibv_create_srq"));
    }
};

// If libibverbs cannot open the device file it tries another name, and reports that one's ENOENT.
TEST_F(Allocations, OpenDevice) {
    sweep(0, [this](Fault& fault) {
        Context context;
        Pd pd;

        fault.survive(
            [&] {
                pd.reset();
                context.reset(check(ibv_open_device(far.context()->device), "ibv_open_device"));
                pd.reset(check(ibv_alloc_pd(context.get()), "ibv_alloc_pd"));
            },
            {ENOENT});
        EXPECT_TRUE(Region(pd.get(), kKiB).mr);
    });
}

TEST_F(Allocations, CreateCq) {
    sweep(2, [this](Fault& fault) {
        std::optional<Completions> queue;

        fault.survive([&] { queue.emplace(far.context(), 16); });
        transfer(Link(near, {}, far, {.completions = &*queue}), IBV_WR_SEND, 100);
    });
}

TEST_F(Allocations, ResizeCq) {
    sweep(2, [this](Fault& fault) {
        const Link link(near, far);
        ibv_cq* cq = link.a.completions().cq();

        link.a.completions().arm();
        link.a.post(write_to(remote.at(0), 64, 7));
        link.a.completions().take_event();
        fault.survive([&] { check(ibv_resize_cq(cq, 2048), "ibv_resize_cq"); });
        EXPECT_TRUE(succeeded(link.a.next(), IBV_WC_RDMA_WRITE, 7));
    });
}

TEST_F(Allocations, CreateSrq) {
    sweep(2, [this](Fault& fault) {
        Srq srq;

        fault.survive([&] { srq = new_srq(16); });
        transfer(Link(near, {}, far, {.srq = srq.get()}), IBV_WR_SEND, 100);
    });
}

TEST_F(Allocations, ResizeSrq) {
    sweep(2, [this](Fault& fault) {
        const Srq srq = new_srq(16);
        const Link link(near, {}, far, {.srq = srq.get()});

        link.b.receive({remote.sge()}, 7);
        fault.survive([&] {
            ibv_srq_attr attr = {.max_wr = 4096};

            check(ibv_modify_srq(srq.get(), &attr, IBV_SRQ_MAX_WR), "ibv_modify_srq");
        });
        EXPECT_TRUE(succeeded(link.a.run({}), IBV_WC_SEND));
        EXPECT_TRUE(succeeded(link.b.next(), IBV_WC_RECV, 7));
    });
}

// Each of its two rings needs an arena.
TEST_F(Allocations, CreateQp) {
    const Completions queue(near.context(), 16);

    sweep(9, [&](Fault& fault) {
        const Endpoint b(far);
        std::optional<Endpoint> a;

        fault.survive([&] { a.emplace(near, Options{.depth = 1024, .completions = &queue}); });
        a->connect_to(b);
        b.connect_to(*a);
        transfer(*a, b, IBV_WR_SEND, 100);
    });
}

TEST_F(Allocations, ModifyQp) {
    const Link link(near, far);

    sweep(0, [&](Fault& fault) {
        fault.survive([&] {
            link.a.move(IBV_QPS_RESET);
            link.a.connect_to(link.b);
        });
        link.b.move(IBV_QPS_RESET);
        link.b.connect_to(link.a);
        transfer(link, IBV_WR_SEND, 100);
    });
}

TEST_F(Allocations, RegisterRegion) {
    const Link link(near, far);

    sweep(2, [&](Fault& fault) {
        const Memory memory(20 * kKiB);
        Mr mr;

        fill(memory.all());
        fault.survive([&] {
            mr.reset(check(ibv_reg_mr(far.pd(), memory.all().data(), 20 * kKiB, kFullAccess),
                           "ibv_reg_mr"));
        });
        expect_write(link, {memory.address(), mr->rkey}, memory.all());
    });
}

TEST_F(Allocations, RegisterAndPrefetchOnDemand) {
    const Link link(near, far);

    sweep(4, [&](Fault& fault) {
        std::optional<Region> region;

        fault.survive([&] {
            ibv_sge all = region.emplace(far.pd(), 20 * kKiB, kOnDemand).sge();

            check(ibv_advise_mr(far.pd(), IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE,
                                IBV_ADVISE_MR_FLAG_FLUSH, &all, 1),
                  "ibv_advise_mr");
        });
        expect_write(link, region->at(0), region->all());
    });
}

// The post finds no memory for its page-in.
TEST_F(Allocations, PostFromAnAbsentPage) {
    const Region source(near.pd(), 5000, kOnDemand);

    sweep(0, [&](Fault& fault) {
        const Link link(near, far);

        source.discard();
        fill(source.all());
        EXPECT_EQ(fault.during([&] {
            link.a.post({IBV_WR_RDMA_WRITE, {source.sge()}, remote.at(0)});
        }),
                  0);
        ASSERT_TRUE(succeeded(link.a.next(), IBV_WC_RDMA_WRITE));
        EXPECT_TRUE(same(source.all(), remote.part(0, 5000)));
    });
}

TEST_F(Allocations, CreateXrcObjects) {
    sweep(10, [this](Fault& fault) {
        Xrcd domain;
        std::optional<XrcQueue> queue;
        std::optional<Endpoint> sender;

        fault.survive([&] {
            queue.reset();
            domain = open_xrcd(far.context());
            sender.emplace(near, queue.emplace(domain.get(), far.pd()).sender());
        });
        const Endpoint receiver(far, queue->receiver());
        sender->connect_to(receiver);
        receiver.connect_to(*sender);
        transfer(*sender, receiver, IBV_WR_SEND, 100);
    });
}

TEST_F(Allocations, AllocateDeviceMemory) {
    const Link link(near, far);

    sweep(3, [&](Fault& fault) {
        Owned<ibv_dm, ibv_free_dm> dm;
        Mr mr;

        fault.survive([&] {
            ibv_alloc_dm_attr attr = {.length = 100};

            dm.reset(check(ibv_alloc_dm(far.context(), &attr), "ibv_alloc_dm"));
            mr.reset(check(
                ibv_reg_dm_mr(far.pd(), dm.get(), 0, 100, kFullAccess | IBV_ACCESS_ZERO_BASED),
                "ibv_reg_dm_mr"));
        });
        EXPECT_TRUE(succeeded(link.a.run(write_to({0, mr->rkey})), IBV_WC_RDMA_WRITE));
    });
}

TEST_F(Allocations, ReregisterRegion) {
    const Link link(near, far);

    sweep(2, [&](Fault& fault) {
        const Memory moved(20 * kKiB);
        const Region region(far.pd(), kKiB);
        const auto move = [&] {
            const int code = ibv_rereg_mr(region.mr.get(), IBV_REREG_MR_CHANGE_TRANSLATION, nullptr,
                                          moved.all().data(), moved.all().size(), 0);

            check(code ? -1 : 0, "ibv_rereg_mr");
        };

        fill(moved.all());
        if (const int error = fault.during(move)) {
            EXPECT_EQ(error, ENOMEM);
            expect_write(link, region.at(0), region.all());
            move();
        }
        expect_write(link, {moved.address(), region.mr->rkey}, moved.all());
    });
}

TEST_F(Allocations, AllocateAndBindWindow) {
    const Link link(near, far);

    sweep(1, [&](Fault& fault) {
        Owned<ibv_mw, ibv_dealloc_mw> window;
        ibv_mw_bind bind = {.send_flags = IBV_SEND_SIGNALED,
                            .bind_info = {remote.mr.get(), remote.address(), 100, kRemoteAccess}};

        fault.survive([&] {
            window.reset(check(ibv_alloc_mw(far.pd(), IBV_MW_TYPE_1), "ibv_alloc_mw"));
            check(ibv_bind_mw(link.b.qp(), window.get(), &bind), "ibv_bind_mw");
        });
        ASSERT_TRUE(succeeded(link.b.next(), IBV_WC_BIND_MW));
        expect_write(link, {remote.address(), window->rkey}, remote.part(0, 100));
    });
}

TEST_F(Allocations, CreateAh) {
    const Link link(near, far, {.type = IBV_QPT_UD});

    sweep(1, [&](Fault& fault) {
        Ah ah;

        fault.survive([&] { ah = near.address_of(far.gid(Family::kIpv4)); });
        expect_datagram(link, ah.get(), link.b.number());
    });
}

TEST_F(Allocations, AttachToGroup) {
    const Link link(near, far, {.type = IBV_QPT_UD});

    for (const auto& [text, list, listed_as] :
         {std::tuple{"::ffff:239.1.2.3", "/proc/net/igmp", "030201EF"},
          {"ff0e::1234", "/proc/net/igmp6", "ff0e0000000000000000000000001234"}}) {
        const ibv_gid group = parse_gid(text);
        const Ah ah = near.address_of(group);
        const auto joined = [list = list, listed_as = listed_as] {
            return read_text(list).find(listed_as) != std::string::npos;
        };

        sweep(3, [&](Fault& fault) {
            fault.survive([&] { check(ibv_attach_mcast(link.b.qp(), &group, 0), "attaching"); });
            ASSERT_TRUE(joined());
            expect_datagram(link, ah.get(), 0xffffff);
            ASSERT_EQ(ibv_detach_mcast(link.b.qp(), &group, 0), 0);
            EXPECT_FALSE(joined());
        });
    }
}

// No post fails: what cannot be sent now is sent later.
TEST_F(Allocations, PostOnOneDevice) {
    const Region target(near.pd(), 5000);
    const Link link(near, near);

    sweep(0, [&](Fault& fault) {
        // Only a post to an idle QP is sure to be sent by its caller.
        for (const Endpoint* end : {&link.a, &link.b}) end->move(IBV_QPS_RESET);
        link.a.connect_to(link.b);
        link.b.connect_to(link.a);
        fill(local.part(0, 5000));
        EXPECT_EQ(fault.during([&] { link.a.post(write_to(target.at(0), 5000)); }), 0);
        ASSERT_TRUE(succeeded(link.a.next(), IBV_WC_RDMA_WRITE));
        EXPECT_TRUE(same(local.part(0, 5000), target.all()));
    });
}

// Datagrams of rising sizes share no skb, and these need more than a CPU keeps in stock.
TEST_F(Allocations, PostAcrossTheLink) {
    constexpr uint32_t kCount = 100;
    const Link link(near, far, {.type = IBV_QPT_UD, .depth = kCount});
    const Ah ah = near.address_of(far.gid(Family::kIpv4));
    std::vector<Request> requests(kCount, {.flags = 0, .ah = ah.get(), .qpn = link.b.number()});
    std::vector<ibv_send_wr> chain(kCount);

    requests.back().flags = IBV_SEND_SIGNALED;
    for (size_t i = 0; i < kCount; i++) {
        requests[i].sges = {local.sge(0, 4 * i)};
        chain[i] = requests[i].work();
        chain[i].next = i + 1 < kCount ? &chain[i + 1] : nullptr;
    }
    sweep(0, [&](Fault& fault) {
        ibv_send_wr* bad = nullptr;

        fill(local.part(0, kKiB));
        for (size_t i = 0; i < kCount; i++) link.b.receive({remote.sge(i * kKiB, kKiB)}, i);
        EXPECT_EQ(
            fault.during([&] { check(ibv_post_send(link.a.qp(), chain.data(), &bad), "posting"); }),
            0);
        ASSERT_TRUE(succeeded(link.a.next(), IBV_WC_SEND));
        for (size_t i = 0; i < kCount; i++) {
            const ibv_wc wc = link.b.next();
            const size_t size = wc.byte_len - kGrhSize;

            ASSERT_TRUE(succeeded(wc, IBV_WC_RECV, i));
            EXPECT_TRUE(same(local.part(0, size), remote.part(i * kKiB + kGrhSize, size)));
        }
    });
}

// Only the calls of both ends, as the CM does the rest in workers. A try that fails is given up.
// librdmacm opens its device file as libibverbs does.
TEST_F(Allocations, ConnectByCm) {
    constexpr uint16_t kPort = 7471;
    const CmChannel first;
    const CmId probe = first.resolve(Family::kIpv4, kPort);
    const CmSide client(probe->verbs);
    const CmSide server(first.listen(Family::kIpv4, kPort)->verbs);
    uint16_t port = kPort;

    sweep(8, [&](Fault& fault) {
        fault.survive(
            [&] {
                const CmChannel here;
                const CmChannel there;
                const CmId listener = there.listen(Family::kIpv4, ++port);
                const CmId caller = here.resolve(Family::kIpv4, port);

                // librdmacm drops a request that it cannot take in, and would wait for the next.
                check(fcntl(there.fd(), F_SETFL, O_NONBLOCK), "fcntl");
                client.connect(caller.get());
                const CmId callee(there.expect(RDMA_CM_EVENT_CONNECT_REQUEST).id);
                server.accept(callee.get());
                client.round_trip(caller.get(), here.expect(RDMA_CM_EVENT_ESTABLISHED).offer);
            },
            {ENOENT, EAGAIN});
    });
}

}  // namespace
}  // namespace verbs

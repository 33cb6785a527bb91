// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Each kind of injected fault, as a program sees it through the verbs.
#include <chrono>
#include <deque>
#include <set>
#include <thread>

#include "../verbs/support/xrc.h"
#include "fixture.h"

namespace verbs {
namespace {

using std::to_string;
using Clock = std::chrono::steady_clock;

class Faults : public DiagnosisTest {
protected:
    void TearDown() override { shell("exec swroce fault swr0 clear"); }

    static void inject(const std::string& words) { output_of("exec swroce fault swr0 " + words); }
    static std::string on(const Endpoint& endpoint) {
        return " qp " + to_string(endpoint.number());
    }

    static std::multiset<ibv_event_type> events(const Device& device, int count) {
        std::multiset<ibv_event_type> types;

        while (count--) types.insert(device.next_event().event_type);
        return types;
    }
    ibv_port_state port_state() const {
        ibv_port_attr port = {};

        check(ibv_query_port(near.context(), 1, &port), "ibv_query_port");
        return port.state;
    }
};

// Over the link, and on one device, where packets are otherwise spared.
struct PathFaults : Faults, testing::WithParamInterface<bool> {
    Request write(uint64_t id = 0) const { return write_to(target.at(id), 1, id); }

    const Device& peer = GetParam() ? near : far;
    Region target{peer.pd(), kRegionSize};
};

TEST_P(PathFaults, CompletionFailsTheChosenRequestAndFlushesTheRest) {
    const Link link(near, peer), bystander(near, peer);

    local.all()[0] = 1;
    inject("completion retry-exceeded after 2" + on(link.a));
    EXPECT_TRUE(succeeded(bystander.a.run(write(9)), IBV_WC_RDMA_WRITE, 9));
    link.a.receive({local.sge()}, 8);
    for (uint64_t id = 0; id < 2; id++)
        EXPECT_TRUE(succeeded(link.a.run(write(id)), IBV_WC_RDMA_WRITE, id));

    EXPECT_TRUE(failed_for(link.a.run(write(2)), IBV_WC_RETRY_EXC_ERR, SWROCE_REASON_INJECTED));
    EXPECT_TRUE(failed(link.a.next(), IBV_WC_WR_FLUSH_ERR, 8));
    EXPECT_TRUE(failed(link.a.run(write(3)), IBV_WC_WR_FLUSH_ERR, 3));
    EXPECT_EQ(link.a.state(), IBV_QPS_ERR);
    EXPECT_EQ(link.b.state(), IBV_QPS_RTS);
    EXPECT_TRUE(blank(target.part(2, 2)));
    EXPECT_TRUE(has(why(link.a), "failed with retry-exceeded: fault "));
    EXPECT_TRUE(
        has(output_of("swroce fault swr0"), "after 2 count 1" + on(link.a) + ": hit 1 of 3 times"));
}

TEST_P(PathFaults, RemoteErrorFailsThePeerAsARealOneDoes) {
    const Link link(near, peer);

    link.b.receive({target.sge()});
    inject("completion remote-access");
    EXPECT_TRUE(failed(link.a.run(write()), IBV_WC_REM_ACCESS_ERR));
    expect_event(peer, IBV_EVENT_QP_ACCESS_ERR, link.b.qp());
    EXPECT_TRUE(failed(link.b.next(), IBV_WC_WR_FLUSH_ERR));
}

TEST_P(PathFaults, PortThatIsDownCarriesNothingUntilItIsCleared) {
    const Link hasty(near, peer, kHasty), patient(near, peer, {.timeout = 18});

    local.all()[0] = 1;
    inject("port-down");
    EXPECT_EQ(near.next_event().event_type, IBV_EVENT_PORT_ERR);
    EXPECT_EQ(port_state(), IBV_PORT_DOWN);
    patient.a.post(write(1));
    hasty.b.post({.opcode = IBV_WR_RDMA_WRITE, .sges = {target.sge(0, 1)}, .remote = local.at(0)});
    EXPECT_TRUE(failed_for(hasty.a.run(write()), IBV_WC_RETRY_EXC_ERR, SWROCE_REASON_INJECTED));
    EXPECT_TRUE(failed_for(hasty.b.next(), IBV_WC_RETRY_EXC_ERR, SWROCE_REASON_INJECTED));
    EXPECT_TRUE(blank(target.all()));
    EXPECT_EQ(local.all()[0], 1);

    inject("clear");
    EXPECT_EQ(near.next_event().event_type, IBV_EVENT_PORT_ACTIVE);
    EXPECT_TRUE(succeeded(patient.a.next(), IBV_WC_RDMA_WRITE, 1));
}

TEST_P(PathFaults, DroppedPacketsAreSentAgain) {
    const uint64_t resent = device_counter(0, "resent_packets");
    const Link link(near, peer);

    fill(local.all());
    inject("drop after 10 count 5" + on(link.a));
    EXPECT_TRUE(succeeded(link.a.run(write_to(target.at(0), kRegionSize)), IBV_WC_RDMA_WRITE));
    EXPECT_TRUE(same(local.all(), target.all()));
    EXPECT_GE(device_counter(0, "resent_packets"), resent + 5);
}

TEST_P(PathFaults, DelayHoldsEachPacket) {
    for (const Family family : {Family::kIpv4, Family::kIpv6}) {
        const Link link(near, peer, {.family = family, .timeout = 18});

        fill(local.all());
        inject("delay 150ms" + on(link.a));
        const auto start = Clock::now();
        EXPECT_TRUE(succeeded(link.a.run(write_to(target.at(0), 8192)), IBV_WC_RDMA_WRITE));
        EXPECT_GE(Clock::now() - start, std::chrono::milliseconds(150));
        EXPECT_TRUE(same(local.part(0, 8192), target.part(0, 8192)));
    }
}

INSTANTIATE_TEST_SUITE_P(Paths, PathFaults, testing::Bool(),
                         [](const auto& info) { return info.param ? "OneDevice" : "Link"; });

TEST_F(Faults, EachStatus) {
    const std::pair<const char*, ibv_wc_status> statuses[] = {
        {"rnr-retry-exceeded", IBV_WC_RNR_RETRY_EXC_ERR},
        {"remote-invalid-request", IBV_WC_REM_INV_REQ_ERR},
        {"remote-operation", IBV_WC_REM_OP_ERR},
        {"bad-response", IBV_WC_BAD_RESP_ERR},
        {"local-length", IBV_WC_LOC_LEN_ERR},
        {"local-protection", IBV_WC_LOC_PROT_ERR},
        {"local-qp-operation", IBV_WC_LOC_QP_OP_ERR},
    };

    for (const auto& [name, status] : statuses) {
        inject(std::string("completion ") + name);
        EXPECT_TRUE(failed_for(Link(near, far).a.run(write()), status, SWROCE_REASON_INJECTED))
            << name;
    }
}

TEST_F(Faults, UnreliableQpGetsOnlyLocalErrors) {
    const Link link(near, far, {.type = IBV_QPT_UC});

    inject("completion retry-exceeded");
    EXPECT_TRUE(succeeded(link.a.run(write()), IBV_WC_RDMA_WRITE));
    inject("completion local-protection");
    EXPECT_TRUE(failed(link.a.run(write()), IBV_WC_LOC_PROT_ERR));
    EXPECT_EQ(link.a.state(), IBV_QPS_SQE);
}

TEST_F(Faults, LastDropIsBlamedForTheSilenceAfterIt) {
    const Setting quiet("swroce set swr0 min_probe_us 0", "swroce set swr0 min_probe_us 500");
    const Link link(near, far, {.timeout = 14, .retries = 0});

    inject("drop count 1" + on(link.a));
    EXPECT_TRUE(failed_for(link.a.run(write()), IBV_WC_RETRY_EXC_ERR, SWROCE_REASON_INJECTED));
}

TEST_F(Faults, CountIsExactAmongManyQps) {
    std::deque<Link> links;
    int failures = 0;

    for (int i = 0; i < 64; i++) links.emplace_back(near, far);
    inject("completion retry-exceeded after 20 count 7");
    std::jthread other([&] {
        for (int i = 0; i < 32; i++) links[i].a.post(write());
    });
    for (int i = 32; i < 64; i++) links[i].a.post(write());
    other.join();
    for (const Link& link : links) failures += link.a.next().status == IBV_WC_RETRY_EXC_ERR;
    EXPECT_EQ(failures, 7);
}

TEST_F(Faults, EachVerbFailsOnceAndThenWorks) {
    const Link link(near, far);
    const Endpoint datagram(near, {.type = IBV_QPT_UD});
    const ibv_gid group = parse_gid("::ffff:239.1.1.1");
    ibv_srq_init_attr shared = {.attr = {.max_wr = 4, .max_sge = 1}};
    const Srq srq(check(ibv_create_srq(near.pd(), &shared), "ibv_create_srq"));
    const auto thrown = [](const std::function<void()>& make) {
        return [make] {
            try {
                make();
                return 0;
            } catch (const std::system_error& error) {
                return error.code().value();
            }
        };
    };
    const std::pair<const char*, std::function<int()>> verbs[] = {
        {"open_device", thrown([] { Device(0); })},
        {"alloc_pd", [&] { return error_of(Pd(ibv_alloc_pd(near.context())).get()); }},
        {"reg_mr", thrown([&] { Region(near.pd(), 64); })},
        {"rereg_mr",
         [&] {
             return ibv_rereg_mr(local.mr.get(), IBV_REREG_MR_CHANGE_ACCESS, nullptr, nullptr, 0,
                                 kFullAccess)
                        ? errno
                        : 0;
         }},
        {"alloc_mw",
         [&] {
             return error_of(
                 Owned<ibv_mw, ibv_dealloc_mw>(ibv_alloc_mw(near.pd(), IBV_MW_TYPE_2)).get());
         }},
        {"alloc_dm",
         [&] {
             ibv_alloc_dm_attr attr = {.length = 64};
             return error_of(Owned<ibv_dm, ibv_free_dm>(ibv_alloc_dm(near.context(), &attr)).get());
         }},
        {"advise_mr",
         [&] {
             const Region region(near.pd(), 64, kOnDemand);
             ibv_sge sge = region.sge();
             return ibv_advise_mr(near.pd(), IBV_ADVISE_MR_ADVICE_PREFETCH, 0, &sge, 1);
         }},
        {"open_xrcd", thrown([&] { open_xrcd(near.context()); })},
        {"create_ah", thrown([&] { near.address_of(far.gid(Family::kIpv4)); })},
        {"create_cq", thrown([&] { Completions(near.context(), 4); })},
        {"resize_cq", [&] { return ibv_resize_cq(link.a.completions().cq(), 512); }},
        {"create_srq", [&] { return error_of(Srq(ibv_create_srq(near.pd(), &shared)).get()); }},
        {"modify_srq", [&] { return ibv_modify_srq(srq.get(), &shared.attr, IBV_SRQ_LIMIT); }},
        {"create_qp", thrown([&] { Endpoint{near}; })},
        {"modify_qp", [&] { return link.a.try_move(IBV_QPS_RTS); }},
        {"attach_mcast", [&] { return ibv_attach_mcast(datagram.qp(), &group, 0); }},
        {"post_send", [&] { return link.a.try_post(write()); }},
        {"post_recv", [&] { return link.a.try_receive({local.sge()}); }},
    };
    const uint64_t refused = device_counter(0, "refused_verbs");

    for (const auto& [name, verb] : verbs) {
        inject(std::string("verb ") + name + " errno ENOSPC");
        EXPECT_EQ(verb(), ENOSPC) << name;
        EXPECT_EQ(verb(), 0) << name;
    }
    EXPECT_EQ(device_counter(0, "refused_verbs"), refused + std::size(verbs));
    EXPECT_TRUE(succeeded(link.a.next(), IBV_WC_RDMA_WRITE));
    check(ibv_detach_mcast(datagram.qp(), &group, 0), "ibv_detach_mcast");
}

TEST_F(Faults, OnlyTheNamedProcessIsHit) {
    const auto error = [&] { return error_of(Pd(ibv_alloc_pd(near.context())).get()); };

    inject("verb alloc_pd count all process other-program");
    EXPECT_EQ(error(), 0);
    inject("verb alloc_pd count all process " + to_string(getpid()));
    in_child([&] { EXPECT_EQ(error(), 0); });
    EXPECT_EQ(error(), ENOMEM);
    inject("verb alloc_pd errno EIO process diagnosis-test");
    in_child([&] { EXPECT_EQ(error(), EIO); });
}

TEST_F(Faults, SeedRepeatsTheSameDrops) {
    const auto arrivals = [&](int seed) {
        const Link link(near, far, {.type = IBV_QPT_UC});

        std::ranges::fill(remote.all(), 0);
        inject("drop probability 30% seed " + to_string(seed) + on(link.a));
        for (size_t i = 0; i < 200; i++)
            EXPECT_EQ(link.a.run(write_to(remote.at(i), 1)).status, IBV_WC_SUCCESS);
        inject("clear");
        link.a.post(write_to(remote.at(200), 1));
        EXPECT_TRUE(eventually([&] { return remote.all()[200]; }));
        return std::vector(remote.all().begin(), remote.all().begin() + 200);
    };

    local.all()[0] = 1;
    const auto first = arrivals(1);
    EXPECT_NEAR(std::ranges::count(first, 0), 60, 20);
    EXPECT_EQ(arrivals(1), first);
    EXPECT_NE(arrivals(2), first);
}

TEST_F(Faults, QpEventsStrikeAnIdleQpAtOnce) {
    for (const auto& [name, type] : {std::pair{"qp-fatal", IBV_EVENT_QP_FATAL},
                                     {"qp-request", IBV_EVENT_QP_REQ_ERR},
                                     {"qp-access", IBV_EVENT_QP_ACCESS_ERR}}) {
        const Link bystander(near, far), link(near, far);

        link.a.receive({local.sge()});
        inject(std::string("event ") + name + on(link.a));
        expect_event(near, type, link.a.qp());
        EXPECT_TRUE(failed(link.a.next(), IBV_WC_WR_FLUSH_ERR));
        EXPECT_EQ(bystander.a.state(), IBV_QPS_RTS);
    }
}

TEST_F(Faults, EventWaitsForItsReceive) {
    const Link link(far, near, kHasty);

    inject("event qp-fatal after 2");
    for (int i = 0; i < 3; i++) {
        ASSERT_EQ(link.b.state(), IBV_QPS_RTS);
        link.b.receive({local.sge()});
        link.a.run({.sges = {remote.sge(0, 8)}});
    }
    expect_event(near, IBV_EVENT_QP_FATAL, link.b.qp());
}

TEST_F(Faults, CqErrorFailsEveryQpOnIt) {
    const Completions shared(near.context(), 16);
    const Link one(near, {.completions = &shared}, far, {}),
        two(near, {.completions = &shared}, far, {});
    const Link bystander(near, far);
    ibv_wc wc = {};

    inject("event cq-error" + on(two.a));
    EXPECT_EQ(events(near, 3),
              (std::multiset{IBV_EVENT_CQ_ERR, IBV_EVENT_QP_FATAL, IBV_EVENT_QP_FATAL}));
    EXPECT_LT(ibv_poll_cq(shared.cq(), 1, &wc), 0);
    EXPECT_EQ(one.a.state(), IBV_QPS_ERR);
    EXPECT_EQ(bystander.a.state(), IBV_QPS_RTS);
}

TEST_F(Faults, SrqErrorFailsEveryQpOnIt) {
    ibv_srq_init_attr init = {.attr = {.max_wr = 4, .max_sge = 1}};
    const Srq srq(check(ibv_create_srq(near.pd(), &init), "ibv_create_srq"));
    const Link bystander(near, far);
    const Link one(near, {.srq = srq.get()}, far, {}), two(near, {.srq = srq.get()}, far, {});

    inject("event srq-error");
    EXPECT_EQ(events(near, 5),
              (std::multiset{IBV_EVENT_SRQ_ERR, IBV_EVENT_QP_FATAL, IBV_EVENT_QP_FATAL,
                             IBV_EVENT_QP_LAST_WQE_REACHED, IBV_EVENT_QP_LAST_WQE_REACHED}));
    EXPECT_EQ(one.a.try_receive({local.sge()}), EINVAL);
    EXPECT_EQ(bystander.a.state(), IBV_QPS_RTS);
}

TEST_F(Faults, DeviceFatalFailsEveryQpAndNewOnesWork) {
    const Link one(near, far), two(near, far);

    inject("event device-fatal");
    EXPECT_EQ(events(near, 3),
              (std::multiset{IBV_EVENT_DEVICE_FATAL, IBV_EVENT_QP_FATAL, IBV_EVENT_QP_FATAL}));
    EXPECT_EQ(two.a.state(), IBV_QPS_ERR);
    transfer(Link(near, far), IBV_WR_SEND, 5000);
}

TEST_F(Faults, PortFlapsAfterSoManyRequests) {
    const Link link(near, far, {.timeout = 18});

    inject("port-down for 100ms after 1");
    transfer(link, IBV_WR_RDMA_WRITE, 64);
    EXPECT_FALSE(near.has_event());
    transfer(link, IBV_WR_RDMA_WRITE, 64);
    EXPECT_EQ(near.next_event().event_type, IBV_EVENT_PORT_ERR);
    EXPECT_EQ(near.next_event().event_type, IBV_EVENT_PORT_ACTIVE);
    EXPECT_EQ(port_state(), IBV_PORT_ACTIVE);
}

}  // namespace
}  // namespace verbs

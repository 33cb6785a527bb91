// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A port that is down carries nothing, also between QPs of one host, which need no wire.
#include <sched.h>

#include <atomic>
#include <chrono>
#include <deque>
#include <thread>
#include <utility>

#include "fixture.h"

namespace verbs {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Options kBrief = {.timeout = 12, .retries = 2};
constexpr auto kBriefLasts = (kBrief.retries + 1) * (1 << kBrief.timeout) * 4096ns;
constexpr Options kPatient = {.timeout = 18};
constexpr size_t kSize = 3000;

// A way to take the port of swr2 down, and to bring it back.
struct Outage {
    const char* begin;
    const char* end;
};

constexpr Outage kAdminDown = {"exec ip link set port2 down", "exec ip link set port2 up"};
// The kernel may keep a change of carrier to itself for a second, unless someone asks.
constexpr Outage kNoCarrier = {"ip link set port2 carrier off && exec ip link show port2",
                               "ip link set port2 carrier on && exec ip link show port2"};
constexpr Outage kFault = {"exec swroce fault swr2 port-down", "exec swroce fault swr2 clear"};

// A link with buffers of its own. Bytes go from `source` to `target`, which starts blank.
struct Flow : Link {
    Flow(const Device& near, const Device& far, const Options& options,
         ibv_wr_opcode opcode = IBV_WR_SEND)
        : Link(near, far, options),
          here(near.pd(), 4 * kKiB),
          there(far.pd(), 4 * kKiB),
          request{.opcode = opcode, .sges = {here.sge(0, kSize)}, .remote = there.at(0)} {
        if (options.type == IBV_QPT_UD) {
            ah = near.address_of(far.gid(Family::kIpv4));
            request.ah = ah.get();
            request.qpn = b.number();
        }
        if (opcode == IBV_WR_SEND) b.receive({there.sge()});
        fill(source());
    }

    bool reads() const { return request.opcode == IBV_WR_RDMA_READ; }
    Bytes source() const { return (reads() ? there : here).part(0, kSize); }
    Bytes target() const { return (reads() ? here : there).part(ah ? kGrhSize : 0, kSize); }

    void expect_arrival() const {
        EXPECT_EQ(a.next().status, IBV_WC_SUCCESS);
        if (request.opcode == IBV_WR_SEND) {
            EXPECT_TRUE(succeeded(b.next(), IBV_WC_RECV));
        }
        EXPECT_TRUE(same(source(), target()));
    }

    void expect_no_arrival() const {
        EXPECT_FALSE(b.completions().poll());
        EXPECT_TRUE(blank(target()));
    }

    Region here;
    Region there;
    Ah ah;
    Request request;
};

using Flows = std::deque<Flow>;

// swr2 and swr3 are on dummies, so nothing between them leaves the host.
class PortDown : public testing::Test {
protected:
    static void SetUpTestSuite() {
        shell(
            "for n in 2 3; do ip link add port$n up mtu 4200 multicast on type dummy && "
            "ip address add 192.0.2.$((n + 1))/32 dev port$n && "
            "rdma link add swr$n type swroce netdev port$n || exit; done");
    }
    static void TearDownTestSuite() {
        shell("for n in 2 3; do rdma link delete swr$n && ip link delete port$n || exit; done");
    }
    void TearDown() override {
        if (outage_) bring_up();
    }

    ibv_port_state state() const {
        ibv_port_attr port = {};

        check(ibv_query_port(device.context(), 1, &port), "ibv_query_port");
        return port.state;
    }
    void change(const char* command, ibv_event_type event, ibv_port_state expected) const {
        output_of(command);
        while (device.next_event().event_type != event) continue;
        EXPECT_EQ(state(), expected);
    }
    void take_down(const Outage& outage) {
        outage_ = &outage;
        change(outage.begin, IBV_EVENT_PORT_ERR, IBV_PORT_DOWN);
    }
    void bring_up() {
        change(std::exchange(outage_, nullptr)->end, IBV_EVENT_PORT_ACTIVE, IBV_PORT_ACTIVE);
    }

    // Within the device, out of it and into it.
    void add_each_way(Flows& all, const Options& options,
                      ibv_wr_opcode opcode = IBV_WR_SEND) const {
        all.emplace_back(device, device, options, opcode);
        all.emplace_back(device, other, options, opcode);
        all.emplace_back(other, device, options, opcode);
    }
    Flows reliable(const Options& options) const {
        Flows all;

        for (const auto opcode : {IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ})
            add_each_way(all, options, opcode);
        return all;
    }

    void expect_retries_to_run_out(const Outage& outage) {
        const uint64_t timeouts = device_counter(2, "local_ack_timeout_err");
        const Flows all = reliable(kBrief);

        take_down(outage);
        const auto start = Clock::now();
        for (const Flow& each : all) each.a.post(each.request);
        for (const Flow& each : all) {
            EXPECT_TRUE(failed_for(each.a.next(), IBV_WC_RETRY_EXC_ERR, SWROCE_REASON_PORT_DOWN));
            EXPECT_GE(Clock::now() - start, kBriefLasts);
            each.expect_no_arrival();
        }
        // Six of the requesters are the device's.
        EXPECT_EQ(device_counter(2, "local_ack_timeout_err") - timeouts, 6 * (kBrief.retries + 1));

        const std::string report = output_of("exec swroce why");
        const auto line_of = [&](const Flow& flow) {
            const size_t at = report.find("] QP " + std::to_string(flow.a.number()) + ": ");

            return at == report.npos ? "" : report.substr(at, report.find('\n', at) - at);
        };
        EXPECT_TRUE(has(line_of(all.front()), "retry-exceeded: the port is down"));
        EXPECT_TRUE(has(line_of(all.back()), "at the peer, the port is down"));
    }

    Device device{2};
    Device other{3};

private:
    const Outage* outage_ = nullptr;
};

TEST_F(PortDown, RcRunsOutOfRetriesWhileTheNetdevIsDown) {
    expect_retries_to_run_out(kAdminDown);
}

TEST_F(PortDown, RcRunsOutOfRetriesWithoutCarrier) {
    expect_retries_to_run_out(kNoCarrier);
}

TEST_F(PortDown, RcOverLoRunsOutOfRetries) {
    const Setting packets("exec swroce set swr2 direct 0", "exec swroce set swr2 direct 1");

    expect_retries_to_run_out(kAdminDown);
}

TEST_F(PortDown, RcGoesOnIfThePortReturnsInTime) {
    const Flows all = reliable(kPatient);

    take_down(kNoCarrier);
    for (const Flow& each : all) each.a.post(each.request);
    std::this_thread::sleep_for(20ms);
    for (const Flow& each : all) {
        ASSERT_FALSE(each.a.completions().poll());
        each.expect_no_arrival();
    }
    bring_up();
    for (const Flow& each : all) each.expect_arrival();
}

TEST_F(PortDown, UcUdAndMulticastLoseTheMessage) {
    const ibv_gid group = parse_gid("::ffff:239.7.7.3");
    Flows all;

    add_each_way(all, {.type = IBV_QPT_UC});
    add_each_way(all, {.type = IBV_QPT_UD});
    Flow& member = all.emplace_back(device, device, Options{.type = IBV_QPT_UD});
    member.ah = device.address_of(group);
    member.request.ah = member.ah.get();
    member.request.qpn = 0xffffff;
    ASSERT_EQ(ibv_attach_mcast(member.b.qp(), &group, 0), 0);

    for (const Outage* outage : {&kAdminDown, &kNoCarrier, &kFault}) {
        SCOPED_TRACE(outage->begin);
        take_down(*outage);
        for (const Flow& each : all) EXPECT_TRUE(succeeded(each.a.run(each.request), IBV_WC_SEND));
        bring_up();
        for (const Flow& each : all) each.expect_no_arrival();
    }
    // The next message finds the receive still there.
    for (const Flow& each : all) {
        if (HasFailure()) break;
        fill(each.source());
        each.a.post(each.request);
        each.expect_arrival();
    }
    EXPECT_EQ(ibv_detach_mcast(member.b.qp(), &group, 0), 0);
}

// Each CPU keeps its QPs counting, and each count is to happen once.
TEST_F(PortDown, BusyQpsOnTwoCpusStandStillAndGoOn) {
    constexpr size_t kCpus = 2, kEach = 16, kQps = kCpus * kEach;
    const Region counts(device.pd(), 4 * kKiB), results(device.pd(), 4 * kKiB);
    std::deque<Link> links;
    const auto count_of = [&](size_t qp) { return std::atomic_ref(counts.word(qp)).load(); };
    const auto snapshot = [&] {
        std::vector<uint64_t> all;

        for (size_t qp = 0; qp < kQps; qp++) all.push_back(count_of(qp));
        return all;
    };
    const auto all_pass = [&](const std::vector<uint64_t>& marks) {
        return eventually([&] { return std::ranges::equal(snapshot(), marks, std::greater()); });
    };
    const auto keep_counting = [&](const std::stop_token& stop, size_t cpu) {
        cpu_set_t cpus = {};

        CPU_SET(cpu, &cpus);
        ASSERT_EQ(sched_setaffinity(0, sizeof(cpus), &cpus), 0);
        for (uint64_t round = 0; !stop.stop_requested(); round++) {
            for (size_t qp = cpu; qp < kQps; qp += kCpus)
                links[qp].a.post({.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD,
                                  .sges = {results.sge(8 * qp, 8)},
                                  .remote = counts.at(8 * qp),
                                  .compare_add = 1});
            for (size_t qp = cpu; qp < kQps; qp += kCpus) {
                ASSERT_TRUE(succeeded(links[qp].a.next(), IBV_WC_FETCH_ADD));
                ASSERT_EQ(results.word(qp), round);
                ASSERT_EQ(count_of(qp), round + 1);
            }
        }
    };

    while (links.size() < kQps) links.emplace_back(device, device, kPatient);
    const std::jthread first(keep_counting, 0), second(keep_counting, 1);
    ASSERT_TRUE(all_pass(std::vector<uint64_t>(kQps)));

    take_down(kAdminDown);
    const std::vector<uint64_t> stopped_at = snapshot();
    std::this_thread::sleep_for(50ms);
    EXPECT_EQ(snapshot(), stopped_at);
    bring_up();
    EXPECT_TRUE(all_pass(stopped_at));
}

}  // namespace
}  // namespace verbs

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Routes that refuse batches or cut them wrongly. The Timed cases need the count meter's clock.
#include <cstring>
#include <deque>

#include "rxe.h"

namespace verbs {
namespace {

using std::chrono::steady_clock;

// As a peer that takes no packet with a UDP checksum.
const std::string kRefusal = rule("input", "udp checksum != 0 drop");

// Makes the netdevs of a host give all segments of a batch one IPv4 ID.
class FixedId {
public:
    explicit FixedId(const Host& host) {
        const char* module = getenv("FIXED_ID_MODULE");

        host.run(kOneByOne);
        host.run(std::string("insmod ") + check(module, "getenv FIXED_ID_MODULE"));
    }
    FixedId(const FixedId&) = delete;
    ~FixedId() { run("rmmod fixed_id"); }
};

// The time for 48 MiB on a new connection, in messages that leave `sender` and are each compared.
double milliseconds_for(const Place& sender, const Place& receiver, ibv_wr_opcode opcode) {
    const bool read = opcode == IBV_WR_RDMA_READ;
    const Connection connection(read ? receiver : sender, read ? sender : receiver,
                                {.timeout = 14});
    const Region& source = read ? connection.remote : connection.local;
    steady_clock::duration total{};

    for (int i = 0; i < 768; i++) {
        memset(source.all().data(), i, 64 * kKiB);
        const auto start = steady_clock::now();
        const ibv_wc wc = connection.a.run({.opcode = opcode,
                                            .sges = {connection.local.sge(0, 64 * kKiB)},
                                            .remote = connection.remote.at(0)});
        total += steady_clock::now() - start;

        if (wc.status != IBV_WC_SUCCESS) throw std::runtime_error(ibv_wc_status_str(wc.status));
        if (!same(connection.local.part(0, 64 * kKiB), connection.remote.part(0, 64 * kKiB)))
            throw std::runtime_error("the bytes differ");
    }
    return std::chrono::duration<double, std::milli>(total).count();
}

// The time includes the learning.
void expect_fallback(const Host& host, const Place& sender, const Place& receiver,
                     ibv_wr_opcode opcode) {
    const double learning = milliseconds_for(sender, receiver, opcode);
    const uint64_t resent = counter(sender.device, "resent_packets");

    EXPECT_EQ(counter(sender.device, "batch_fallbacks"), 1U);
    EXPECT_TRUE(contains(host.run("swroce status"), receiver.address + ": batches are lost"));
    tune(host, sender.device, "gso never");
    const double never = milliseconds_for(sender, receiver, opcode);

    printf("# %.1f ms against %.1f with gso never, and %lu resent\n", learning, never, resent);
    EXPECT_LE(learning, 1.2 * never);
    EXPECT_LE(resent, 100U) << "of 49,152";
}

class Batches : public PairTest {
protected:
    const Place here{near, kOnLink[0].a};
    const Place there{far, kOnLink[0].b};
};

class TimedBatches : public Batches, public testing::WithParamInterface<ibv_wr_opcode> {};

TEST_P(TimedBatches, PeerRefusesThem) {
    b.run("nft -f -", kRefusal);
    expect_fallback(a, here, there, GetParam());
}

TEST_P(TimedBatches, NicKeepsTheIdFixed) {
    const FixedId nic(a);

    expect_fallback(a, here, there, GetParam());
    EXPECT_GT(counter(far, "rx_icrc_errors"), 0U);
}

TEST_P(TimedBatches, NicKeepsTheIdFixedUnderATunnel) {
    const std::string tunnel = "link add tunnel up type vxlan id 7 dstport 4789 dev wire remote ";
    const FixedId nic(a);

    a.ip(tunnel + "192.0.2.2\naddress add 198.51.100.1/24 dev tunnel\n");
    b.ip(tunnel + "192.0.2.1\naddress add 198.51.100.2/24 dev tunnel\n");
    a.greet("198.51.100.2", "tunnel");
    const Device inner_near(a.add_device("tunnel")), inner_far(b.add_device("tunnel"));

    expect_fallback(a, {inner_near, "198.51.100.1"}, {inner_far, "198.51.100.2"}, GetParam());
    EXPECT_GT(counter(inner_far, "rx_icrc_errors"), 0U);
}

TEST_P(TimedBatches, RouteThatFailsLaterFallsBack) {
    milliseconds_for(here, there, GetParam());
    ASSERT_GT(counter(near, "tx_packets"), 8 * counter(near, "tx_batches"));

    const FixedId nic(a);
    expect_fallback(a, here, there, GetParam());
}

std::string verb_of(const testing::TestParamInfo<ibv_wr_opcode>& info) {
    return info.param == IBV_WR_RDMA_READ ? "Read" : "Write";
}

const auto kVerbs = testing::Values(IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ);
INSTANTIATE_TEST_SUITE_P(Timed, TimedBatches, kVerbs, verb_of);

class TimedBatchesToRxe : public RxeTest, public testing::WithParamInterface<ibv_wr_opcode> {};

TEST_P(TimedBatchesToRxe, NicKeepsTheIdFixed) {
    const FixedId nic(b);

    expect_fallback(b, {ours, kOnLink[0].b}, {rxe, kOnLink[0].a}, GetParam());
}

TEST_P(TimedBatchesToRxe, PeerRefusesThem) {
    run("nft -f -", kRefusal);
    expect_fallback(b, {ours, kOnLink[0].b}, {rxe, kOnLink[0].a}, GetParam());
}

INSTANTIATE_TEST_SUITE_P(Timed, TimedBatchesToRxe, kVerbs, verb_of);

using TimedRoute = Batches;

TEST_F(TimedRoute, NextProgramNeedNotLearnAgainAndACureIsFound) {
    b.run("nft -f -", kRefusal);
    connect().transfer();
    ASSERT_EQ(counter(near, "batch_fallbacks"), 1U);

    const uint64_t resent = counter(near, "resent_packets");
    const Connection next = connect();
    next.transfer();
    EXPECT_EQ(counter(near, "resent_packets"), resent);
    EXPECT_TRUE(contains(a.run("swroce doctor --only batches"),
                         "warning  batches: " + name_of(near) + ": batches to 192.0.2.2 are lost"));

    b.run("nft flush ruleset");
    sleep(2);
    next.transfer();
    EXPECT_TRUE(contains(a.run("swroce status --json"),
                         R"("peers":[{"address":"192.0.2.2","batches":"arrive"}])"));
    EXPECT_TRUE(contains(a.run("swroce doctor --only batches 192.0.2.2"), "192.0.2.2 arrive"));
}

TEST_F(TimedRoute, OwnQdiscRefusesThem) {
    a.run("tc -batch -",
          "qdisc add dev wire clsact\n"
          "filter add dev wire egress pref 1 protocol ip u32 match ip protocol 17 0xff "
          "match u16 0 0xffff at 26 action pass\n"
          "filter add dev wire egress pref 2 protocol ip u32 match ip dport 4791 0xffff action "
          "drop\n");
    connect(kOnLink[0], {.timeout = 14}).transfer();
    EXPECT_EQ(counter(near, "batch_fallbacks"), 1U);
}

TEST_F(TimedRoute, LossAndOutagesAreNoReasonToFallBack) {
    std::deque<Connection> connections;

    for (int i = 0; i < 16; i++) connections.emplace_back(here, there, kPatient);
    for (const Host* host : {&a, &b}) {
        host->run(kOneByOne);
        host->run("nft -f -", rule("input", "numgen random mod 100 == 0 drop"));
    }
    for (const Connection& connection : connections) mixed_traffic(connection, 1);

    b.run("nft -f -", rule("input", "drop"));
    for (const auto& [qp, peer, local, remote] : connections)
        qp.post({.opcode = IBV_WR_RDMA_WRITE, .sges = {local.sge()}, .remote = remote.at(0)});
    usleep(200'000);
    b.run("nft flush ruleset");
    for (const Connection& connection : connections)
        ASSERT_EQ(connection.a.next().status, IBV_WC_SUCCESS);
    EXPECT_EQ(counter(near, "batch_fallbacks") + counter(far, "batch_fallbacks"), 0U);
}

// Each QP's own record must hold, as the others keep proving the peer.
TEST_F(TimedRoute, OneOfTwoPathsRefusesThem) {
    const Connection good(here, there, {}, {.flow_label = 1, .hop_limit = 64});
    const Connection bad(here, there, {}, {.flow_label = 2, .hop_limit = 64});

    b.run("nft -f -", rule("input", "udp sport 0xc002 udp checksum != 0 drop"));
    // The bad one's strikes hold the other up until the first new trial.
    for (const int pause : {2, 0}) {
        for (const Connection* connection : {&good, &bad}) connection->transfer();
        sleep(pause);
    }

    const uint64_t resent = counter(near, "resent_packets"), batches = counter(near, "tx_batches");
    ASSERT_GT(resent, 0U);
    for (int i = 0; i < 20; i++)
        for (const Connection* connection : {&good, &bad})
            ASSERT_EQ(connection->write(60 * kKiB), IBV_WC_SUCCESS);
    EXPECT_LE(counter(near, "resent_packets") - resent, 10U);
    EXPECT_LT(counter(near, "tx_batches") - batches, 20U * (60 + 30));
}

TEST_F(Batches, ManyQpsOnTwoCpusFallBackWithEveryByteRight) {
    std::deque<Connection> connections;
    std::vector<const Connection*> halves[2];

    for (int i = 0; i < 16; i++)
        halves[i % 2].push_back(&connections.emplace_back(here, there, kPatient));
    const Traffic one(halves[0]), other(halves[1]);
    for (const Host* host : {&a, &b}) host->run("nft -f -", kRefusal);
    for (const Device* device : {&near, &far})
        await("a fallback", [&] { return counter(*device, "batch_fallbacks") > 0; });
    one.flows();
    other.flows();
}

// Not even on a route that RC has proved just before it began to fail.
TEST_F(Batches, NoUcOrUdMessageIsLostToThem) {
    constexpr size_t kCount = 16, kSize = 1000;
    const Connection uc = connect(kOnLink[0], {.type = IBV_QPT_UC});
    const Endpoint from(near, {.type = IBV_QPT_UD}), to(far, {.type = IBV_QPT_UD});
    ibv_ah_attr path = here.path_to(there);
    const Owned<ibv_ah, ibv_destroy_ah> ah(check(ibv_create_ah(near.pd(), &path), "ibv_create_ah"));
    const Request datagram = {.sges = {uc.local.sge(0, kSize)}, .ah = ah.get(), .qpn = to.number()};
    std::vector<ibv_send_wr> list(kCount, datagram.work());
    ibv_send_wr* refused = nullptr;

    connect().transfer();
    b.run("nft -f -", kRefusal);
    fill(uc.local.all());
    uc.b.receive({uc.remote.sge()});
    uc.a.post({.sges = {uc.local.sge(0, 20 * kKiB)}});
    ASSERT_EQ(uc.b.next().status, IBV_WC_SUCCESS);
    EXPECT_TRUE(same(uc.local.part(0, 20 * kKiB), uc.remote.part(0, 20 * kKiB)));

    start_datagrams(from);
    start_datagrams(to);
    for (size_t i = 0; i < kCount; i++) {
        to.receive({uc.remote.sge()});
        list[i].next = i + 1 < kCount ? &list[i + 1] : nullptr;
    }
    ASSERT_EQ(ibv_post_send(from.qp(), list.data(), &refused), 0);
    for (size_t i = 0; i < kCount; i++) ASSERT_EQ(to.next().byte_len, kGrhSize + kSize);
}

}  // namespace
}  // namespace verbs

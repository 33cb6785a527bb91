// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The tracepoints tell what happened to a connection.
#include <fstream>

#include "impairments.h"

namespace verbs {
namespace {

class Tracing : public PairTest {
protected:
    Tracing() {
        std::ofstream(root_ + "trace") << "\n";
        std::ofstream(root_ + "events/swroce/enable") << 1;
    }

    ~Tracing() override { std::ofstream(root_ + "events/swroce/enable") << 0; }

    // What each such event says after its QP's number.
    std::vector<std::string> events(const std::string& name, const Endpoint& qp) const {
        const std::string mark = " qpn=" + std::to_string(qp.number()) + " ";
        std::ifstream trace(root_ + "trace");
        std::vector<std::string> found;

        for (std::string line; std::getline(trace, line);)
            if (contains(line, "swroce_" + name + ": dev=") && contains(line, mark))
                found.push_back(line.substr(line.find(mark) + mark.size()));
        return found;
    }

    static uint64_t sum(const std::vector<std::string>& events, const std::string& field) {
        uint64_t total = 0;

        for (const std::string& event : events)
            total += std::stoull(event.substr(event.find(field + "=") + field.size() + 1));
        return total;
    }

private:
    const std::string root_ = "/sys/kernel/debug/tracing/";
};

TEST_F(Tracing, PacketsAndStates) {
    tune(a, near, "min_probe_us 0");
    const Connection connection = connect(kOnLink[0], kPatient);

    ASSERT_EQ(connection.write(10 * kKiB + 1), IBV_WC_SUCCESS);
    connection.a.move(IBV_QPS_ERR);
    connection.a.move(IBV_QPS_RESET);

    for (const auto& seen : {events("send", connection.a), events("receive", connection.b)}) {
        ASSERT_FALSE(seen.empty());
        EXPECT_TRUE(seen[0].starts_with("opcode=0x06 ")) << seen[0];
        EXPECT_EQ(sum(seen, "bytes"), 10 * kKiB + 1);
        EXPECT_EQ(sum(seen, "packets"), counter(far, "rx_packets"));
    }
    EXPECT_EQ(sum(events("send", connection.b), "packets"), counter(near, "rx_packets"));
    EXPECT_TRUE(events("resend", connection.a).empty());
    EXPECT_EQ(events("state", connection.a),
              (std::vector<std::string>{"from=RESET to=INIT", "from=INIT to=RTR", "from=RTR to=RTS",
                                        "from=RTS to=ERR", "from=ERR to=RESET"}));
}

TEST_F(Tracing, NaksAndResends) {
    tune(a, near, "min_probe_us 0");
    const Connection connection = connect(kOnLink[0], kPatient);

    a.run(kOneByOne);
    b.run("nft -f -", rule("input", "numgen inc mod 1000 == 3 drop"));
    ASSERT_EQ(connection.write(), IBV_WC_SUCCESS);

    const auto naks = events("nak", connection.a);
    const auto resends = events("resend", connection.a);
    ASSERT_FALSE(naks.empty());
    ASSERT_FALSE(resends.empty());
    EXPECT_TRUE(naks[0].starts_with("syndrome=0x60 ")) << naks[0];
    EXPECT_EQ(sum({resends[0]}, "psn"), sum({naks[0]}, "psn"));
    EXPECT_EQ(sum(resends, "packets"), counter(near, "resent_packets"));
}

TEST_F(Tracing, EachDenialHasItsReason) {
    const Pd other(check(ibv_alloc_pd(far.context()), "ibv_alloc_pd"));
    const Region good(far.pd(), 4 * kKiB), foreign(other.get(), 4 * kKiB);
    const Region read_only(far.pd(), 4 * kKiB, IBV_ACCESS_REMOTE_READ);
    const std::pair<std::string, Remote> cases[] = {{"key", {good.address(), good.mr->rkey ^ 1}},
                                                    {"pd", foreign.at(0)},
                                                    {"rights", read_only.at(0)},
                                                    {"range", good.at(4 * kKiB - 1)}};

    // One packet is judged as it is placed, and a longer WRITE before it begins.
    for (const size_t size : {size_t{64}, 2 * kKiB}) {
        for (const auto& [reason, target] : cases) {
            const Connection connection = connect();
            const Request write = {.opcode = IBV_WR_RDMA_WRITE,
                                   .sges = {connection.local.sge(0, size)},
                                   .remote = target};

            EXPECT_EQ(connection.a.run(write).status, IBV_WC_REM_ACCESS_ERR);
            EXPECT_EQ(events("denied", connection.b), std::vector{"reason=" + reason});
        }
    }
}

TEST_F(Tracing, RateFallsWithACnp) {
    const Connection connection = connect();

    ASSERT_EQ(connection.write(), IBV_WC_SUCCESS);
    EXPECT_TRUE(events("rate", connection.a).empty());
    a.run("nft -f -", rule("output", kMarkAll));
    ASSERT_EQ(connection.write(), IBV_WC_SUCCESS);

    const auto rates = events("rate", connection.a);
    ASSERT_GE(rates.size(), 2U);
    EXPECT_GT(sum({rates[1]}, "mbps"), 0U);
    EXPECT_LE(sum({rates[1]}, "mbps"), sum({rates[0]}, "mbps"));
    EXPECT_EQ(sum({rates[1]}, "alpha"), 65536U);
}

}  // namespace
}  // namespace verbs

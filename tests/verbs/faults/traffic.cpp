// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Allocations fail at random under traffic, in softirq too. RC must lose nothing by it.
#include "sweep.h"

namespace verbs {
namespace {

class Scarcity : public VerbsTest {
protected:
    // Runs traffic until each of these counters of swr0 has shown that the faults reach the driver.
    void run_until(const std::vector<std::string>& counters, const Device& peer,
                   const Region& there) {
        const Link link(near, peer, {.family = Family::kIpv6, .timeout = 17});
        std::vector<uint64_t> before;

        before.reserve(counters.size());
        for (const auto& name : counters) before.push_back(device_counter(0, name));
        const ScarceMemory scarce(10);
        for (size_t i = 0; i < counters.size(); i++) {
            const auto risen = [&] {
                volley(link, there);
                return HasFailure() ||
                       (scarce.failures() >= 50 && device_counter(0, counters[i]) > before[i]);
            };
            EXPECT_TRUE(eventually(risen, 300)) << counters[i];
        }
        printf("%ld allocations failed\n", scarce.failures());
    }

private:
    void volley(const Link& link, const Region& there) const {
        constexpr size_t kSize = 5000;
        constexpr uint64_t kDepth = 24;
        const ibv_wr_opcode opcodes[] = {IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ};
        const ibv_wc_opcode results[] = {IBV_WC_SEND, IBV_WC_RDMA_WRITE, IBV_WC_RDMA_READ};

        fill(local.all());
        fill(there.all());
        for (uint64_t i = 0; i < kDepth; i += 3) link.b.receive({there.sge(i * kSize, kSize)}, i);
        for (uint64_t i = 0; i < kDepth; i++)
            link.a.post({opcodes[i % 3], {local.sge(i * kSize, kSize)}, there.at(i * kSize), i});
        for (uint64_t i = 0; i < kDepth; i++)
            ASSERT_TRUE(succeeded(link.a.next(), results[i % 3], i));
        for (uint64_t i = 0; i < kDepth; i += 3)
            ASSERT_TRUE(succeeded(link.b.next(), IBV_WC_RECV, i));
        ASSERT_TRUE(same(local.part(0, kDepth * kSize), there.part(0, kDepth * kSize)));
    }
};

// No skb for a batch, and no room for a packet past a gap. The link's drops make the gaps.
TEST_F(Scarcity, AcrossTheLink) {
    const Setting loss("tc qdisc add dev veth1 root netem loss 5%", "tc qdisc del dev veth1 root");
    // Neighbour discovery needs memory too, and has fewer tries than a QP.
    const Setting near_side("ip neigh replace 2001:db8::2 dev veth0 lladdr 02:00:00:00:00:02",
                            "ip neigh del 2001:db8::2 dev veth0");
    const Setting far_side("ip neigh replace 2001:db8::1 dev veth1 lladdr 02:00:00:00:00:01",
                           "ip neigh del 2001:db8::1 dev veth1");

    run_until({"tx_backpressure", "rx_hold_full"}, far, remote);
}

// No parcel for the direct copy.
TEST_F(Scarcity, OnOneDevice) {
    run_until({"tx_dropped"}, near, Region(near.pd(), kRegionSize));
}

}  // namespace
}  // namespace verbs

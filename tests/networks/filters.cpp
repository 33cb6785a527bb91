// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The firewall, IPsec and tc treat batches as they treat single packets.
#include <deque>
#include <set>

#include "fixture.h"

namespace verbs {
namespace {

class Filters : public PairTest {
protected:
    // A batched WRITE must fail, and none of it may reach the far device.
    void expect_blocked(const Addresses& ends) const {
        const uint64_t heard = counter(far, "rx_packets");
        const Connection connection = connect(ends, kImpatient);

        EXPECT_EQ(connection.write(), IBV_WC_RETRY_EXC_ERR) << ends.a;
        EXPECT_TRUE(blank(connection.remote.all())) << ends.a;
        EXPECT_EQ(counter(far, "rx_packets"), heard) << ends.a;
    }

    void expect_batches(const Addresses& ends) const {
        const uint64_t packets = counter(far, "rx_packets");
        const uint64_t batches = counter(far, "rx_batches");

        connect(ends).transfer();
        EXPECT_GT(counter(far, "rx_packets") - packets, 4 * (counter(far, "rx_batches") - batches));
    }

    static void firewall(const Host& host, const std::string& hook, const std::string& rule) {
        host.run("nft -f /dev/stdin", "flush ruleset\ntable inet t { chain c { type filter hook " +
                                          hook + " priority 1000; " + rule + "; }; }\n");
    }

    static std::string esp_state(const std::string& from, const std::string& to) {
        return "xfrm state add src " + from + " dst " + to +
               " proto esp spi 7 mode transport aead rfc4106(gcm(aes)) 0x" + std::string(40, '7') +
               " 128\n";
    }

    static std::string esp_policy(const std::string& from, const std::string& to,
                                  const std::string& direction) {
        return "xfrm policy add src " + from + " dst " + to + " proto 17 dport 4791 dir " +
               direction + " tmpl proto esp mode transport\n";
    }
};

TEST_F(Filters, FirewallAppliesToBatches) {
    firewall(b, "input", "udp dport 4791 ct state != { new, established } drop");
    for (const Addresses& ends : kOnLink) expect_batches(ends);

    firewall(b, "input", "udp dport 4791 drop");
    for (const Addresses& ends : kOnLink) expect_blocked(ends);
    EXPECT_EQ(counter(near, "tx_dropped"), 0);

    b.run("nft flush ruleset");
    firewall(a, "output", "udp dport 4791 drop");
    for (const Addresses& ends : kOnLink) expect_blocked(ends);
    EXPECT_GT(counter(near, "tx_dropped"), 0);
}

TEST_F(Filters, IpsecPolicyAppliesToBatchesAndToOpenConnections) {
    for (const Addresses& ends : kOnLink) {
        const Connection connection = connect(ends, kPatient);
        const bool ipv6 = &ends == &kOnLink[1];
        size_t encrypted = 0;

        expect_batches(ends);
        connection.transfer(kKiB);
        b.ip(esp_state(ends.a, ends.b) + esp_policy(ends.a, ends.b, "in"));
        expect_blocked(ends);

        a.ip(esp_state(ends.a, ends.b) + esp_policy(ends.a, ends.b, "out"));
        const Capture capture(b);
        connection.transfer(32 * kKiB);
        for (const Frame& frame : capture.take())
            if (frame.at(ipv6 ? 20 : 23) == 50) encrypted += frame.size();
        EXPECT_GT(encrypted, 64 * kKiB) << ends.a;
    }
}

class FullQdisc : public PairTest {
protected:
    static constexpr uint32_t kCount = 128;
    static constexpr uint32_t kSlots = 4 * kCount;
    static constexpr size_t kSlot = 512;
    static constexpr Options kOptions = {.type = IBV_QPT_UD, .depth = kSlots};

    struct Receiver {
        Receiver(const Device& device, const std::optional<ibv_gid>& multicast)
            : qp(device, kOptions), slots(device.pd(), kSlots * kSlot), group(multicast) {
            start_datagrams(qp);
            for (uint32_t i = 0; i < kSlots; i++) qp.receive({slots.sge(i * kSlot, kSlot)});
            if (group) check(ibv_attach_mcast(qp.qp(), &*group, 0), "ibv_attach_mcast");
        }
        Receiver(const Receiver&) = delete;
        Receiver& operator=(const Receiver&) = delete;
        ~Receiver() {
            if (group) destroyed(ibv_detach_mcast(qp.qp(), &*group, 0));
        }

        bool has_heard(uint32_t number) {
            while (const auto wc = qp.completions().poll()) {
                EXPECT_EQ(wc->status, IBV_WC_SUCCESS);
                EXPECT_TRUE(heard.insert(wc->imm_data).second) << wc->imm_data << " came twice";
            }
            return heard.lower_bound(number) != heard.end();
        }

        Endpoint qp;
        Region slots;
        std::optional<ibv_gid> group;
        std::set<uint32_t> heard;
    };

    void flood(const std::string& from, const std::string& to, bool multicast) const {
        const Place target{far, to};
        const auto group = multicast ? std::optional(target.gid()) : std::nullopt;
        ibv_ah_attr path = Place{near, from}.path_to(target);
        const Ah ah(check(ibv_create_ah(near.pd(), &path), "ibv_create_ah"));
        const Endpoint sender(near, kOptions);
        const Region payload(near.pd(), kSlot - kGrhSize);
        std::deque<Receiver> receivers;

        receivers.emplace_back(far, group);
        if (multicast) receivers.emplace_back(near, group);

        Request request = {.opcode = IBV_WR_SEND_WITH_IMM,
                           .sges = {payload.sge()},
                           .ah = ah.get(),
                           .qpn = multicast ? 0xffffff : receivers[0].qp.number()};
        std::vector<ibv_send_wr> list(kCount, request.work());
        ibv_send_wr* bad = nullptr;
        for (uint32_t i = 0; i < kCount; i++) {
            list[i].imm_data = i;
            list[i].next = i + 1 < kCount ? &list[i + 1] : nullptr;
        }
        start_datagrams(sender);
        check(ibv_post_send(sender.qp(), list.data(), &bad), "ibv_post_send");
        for (uint32_t i = 0; i < kCount; i++) ASSERT_EQ(sender.next().status, IBV_WC_SUCCESS);

        // Whatever is still queued arrives before a later datagram does.
        request.immediate = kCount;
        for (Receiver& receiver : receivers) {
            await("a later datagram", [&] {
                EXPECT_EQ(sender.run(request).status, IBV_WC_SUCCESS);
                request.immediate++;
                return receiver.has_heard(kCount);
            });
            EXPECT_LT(*receiver.heard.begin(), kCount) << "none of the flood reached " << to;
        }
    }
};

TEST_F(FullQdisc, NoDatagramIsDeliveredTwice) {
    // Membership reports would take the room that is meant for the flood.
    a.run("tc -batch -",
          "qdisc add dev wire clsact\n"
          "filter add dev wire egress protocol ip u32 match ip dst 224.0.0.0/24 action drop\n"
          "filter add dev wire egress protocol ipv6 u32 match ip6 dst ff02::/112 action drop\n");
    for (const Addresses& ends : kOnLink) connect(ends).transfer(1);

    a.run("swroce set " + std::string(near.context()->device->name) + " gso always");
    // The first cuts up a batch and keeps a part of it; the second refuses it whole.
    for (const std::string qdisc :
         {"tbf rate 1mbit burst 3000 limit 3000", "netem delay 20ms limit 1"}) {
        for (const bool multicast : {false, true}) {
            for (const Addresses& ends : multicast ? kGroups : kOnLink) {
                a.run("tc qdisc add dev wire root " + qdisc);
                flood(ends.a, ends.b, multicast);

                const std::string statistics = a.run(
                    "tc -s -batch -", "qdisc show dev wire root\nqdisc delete dev wire root\n");
                EXPECT_TRUE(contains(statistics, "dropped ") && !contains(statistics, "dropped 0,"))
                    << statistics;
            }
        }
    }
    EXPECT_GT(counter(near, "tx_backpressure"), 0);
}

using Mirred = NetworkTest;

// The VRFs keep the two addresses from being local to each other.
TEST_F(Mirred, RedirectsOurPacketsToIngress) {
    const auto port = [](const std::string& name, int number) {
        return "link add vrf_" + name + " up type vrf table " + std::to_string(number) +
               "\nlink add " + name + " address 02:00:00:00:00:01 master vrf_" + name +
               " type dummy\n" + addressed(number, name);
    };
    const auto redirect = [](const std::string& from, const std::string& to) {
        return "qdisc add dev " + from + " clsact\nfilter add dev " + from +
               " egress matchall action mirred ingress redirect dev " + to + "\n";
    };

    a.ip(port("left", 1) + port("right", 2));
    a.run("tc -batch -", redirect("left", "right") + redirect("right", "left"));

    const Device near(a.add_device("left"));
    const Device far(a.add_device("right"));
    for (const Addresses& ends : kOnLink) Connection({near, ends.a}, {far, ends.b}).transfer();
}

}  // namespace
}  // namespace verbs

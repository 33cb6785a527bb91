// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Rounds of checked traffic, each with one kind of weather on the link and one upset.
// tests/vm/soak.sh sets the guest up, with veth1 in the namespace "far".
#include <gtest/gtest.h>
#include <net/if.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <chrono>
#include <random>

#include "child.h"
#include "support/failslab.h"
#include "traffic.h"

namespace verbs {
namespace {

using Clock = std::chrono::steady_clock;

struct Weather {
    const char* name;
    // For both ends of the link.
    const char* qdisc;
    int failing_percent = 0;
};

constexpr Weather kWeathers[] = {
    {"a clear link", "pfifo limit 1000"},
    {"1% loss", "netem loss 1%"},
    {"5% loss", "netem loss 5%"},
    {"duplication and reordering", "netem delay 2ms reorder 25% duplicate 10% loss 1%"},
    {"corruption", "netem corrupt 2%"},
    {"a short queue", "tbf rate 200mbit burst 128k limit 128k"},
    {"scarce memory", "netem loss 1%", 5},
};

enum Upset { kFlap, kKill, kReload, kUpsets };
constexpr const char* kUpsetNames[] = {"link flaps", "kill -9", "a reload"};

struct Worker {
    explicit Worker(uint64_t seed) : child([&] { run_traffic(seed, *tally); }) {}

    Shared<Tally> tally;
    Child child;
};

class Soak : public testing::Test {
protected:
    void round(const Weather& weather, Upset upset) {
        Worker first(random_());
        Worker second(random_());
        std::optional<ScarceMemory> scarce;

        // They connect first: address resolution gives up after a second.
        flows(first);
        flows(second);
        set_link(weather.qdisc);
        if (weather.failing_percent) scarce.emplace(weather.failing_percent);
        pause(5000);
        flows(first);
        flows(second);

        if (upset == kFlap) {
            // IPv6 deletes an address if it finds no memory for its route as the link comes up.
            relieve(scarce);
            flap();
        }
        if (upset == kKill) kill(second);
        if (upset == kReload) unload();
        for (Worker* worker : {&first, &second}) {
            if (upset == kReload)
                expect_end(*worker, Child::End::kError);
            else if (upset != kKill || worker == &first)
                finish(*worker);
            for (const auto& count : worker->tally->messages) messages_ += count;
            bytes_ += worker->tally->bytes;
        }

        relieve(scarce);
        shell("tc qdisc del dev veth0 root && tc -n far qdisc del dev veth1 root");
        if (upset == kReload) add_devices();
    }

    static void add_devices() {
        shell(
            "rdma link add swr0 type swroce netdev veth0 &&"
            "ip netns exec far rdma link add swr1 type swroce netdev veth1");
    }

    void count_resends() {
        resends_ += device_counter(0, "resent_packets") + device_counter(1, "resent_packets");
    }

    void summarise(uint64_t rounds) const {
        printf(
            "soak: seed %lu, %lu rounds, %lu messages, %lu bytes, %lu flaps, %lu kills, "
            "%lu reloads, %lu packets resent, %lu allocations failed\n",
            seed_, rounds, messages_, bytes_, flaps_, kills_, reloads_, resends_,
            failed_allocations_);
    }

    const uint64_t seed_ = number_from("SEED", std::random_device()());
    std::mt19937_64 random_{seed_};
    uint64_t messages_ = 0;
    uint64_t bytes_ = 0;
    uint64_t flaps_ = 0;
    uint64_t kills_ = 0;
    uint64_t reloads_ = 0;
    uint64_t resends_ = 0;
    uint64_t failed_allocations_ = 0;

private:
    void pause(unsigned most_ms) { usleep(random_() % most_ms * 1000); }

    void relieve(std::optional<ScarceMemory>& scarce) {
        if (scarce) failed_allocations_ += scarce->failures();
        scarce.reset();
    }

    // Without batches netem takes packets one by one.
    void set_link(const std::string& qdisc) {
        const std::string gso = random_() % 2 ? "auto" : "never";

        shell("tc qdisc add dev veth0 root " + qdisc + " && tc -n far qdisc add dev veth1 root " +
              qdisc + " && swroce set swr0 gso " + gso + " poll_ms " + (random_() % 8 ? "0" : "1"));
    }

    // Each of the worker's flows must deliver more than could have been on its way.
    static void flows(Worker& worker) {
        const auto& counts = worker.tally->messages;
        std::array<uint64_t, kFlowNames.size()> goals = {};

        for (size_t i = 0; i < goals.size(); i++) goals[i] = counts[i] + 13;
        for (size_t i = 0; i < goals.size(); i++) {
            if (!eventually([&] { return worker.child.ended() || counts[i] >= goals[i]; }, 300))
                throw std::runtime_error(std::string("no progress on ") + kFlowNames[i]);
            if (worker.child.ended())
                throw std::runtime_error("a worker has ended: " + worker.child.complaint());
        }
    }

    static void expect_end(Worker& worker, Child::End end) {
        if (worker.child.wait() != end)
            throw std::runtime_error("a worker has ended wrongly: " + worker.child.complaint());
    }

    static void finish(Worker& worker) {
        flows(worker);
        worker.tally->stop = true;
        expect_end(worker, Child::End::kReturned);
    }

    // No program is started for this, as that can take longer than the QPs' patience.
    void flap() {
        const Descriptor control(socket(AF_INET, SOCK_DGRAM, 0), "socket");
        ifreq request = {.ifr_ifrn = {"veth0"}};

        check(ioctl(control, SIOCGIFFLAGS, &request), "reading the link's flags");
        for (uint64_t steps = 2 * (1 + random_() % 3); steps--; flaps_ += steps % 2) {
            request.ifr_flags ^= IFF_UP;
            check(ioctl(control, SIOCSIFFLAGS, &request), "flapping the link");
            pause(500);
        }
    }

    void kill(Worker& worker) {
        pause(300);
        worker.child.kill();
        expect_end(worker, Child::End::kKilled);
        kills_++;
    }

    void unload() {
        count_resends();
        shell("rmmod swroce");
        reloads_++;
    }
};

TEST_F(Soak, EveryByteArrives) {
    const auto end = Clock::now() + std::chrono::minutes(number_from("MINUTES", 3));
    std::vector<Weather> weathers(std::begin(kWeathers), std::end(kWeathers));
    uint64_t rounds = 0;

    printf("soak: seed %lu\n", seed_);
    choose_failing_caches();
    add_devices();
    // However short the time, each weather and each upset has its turn.
    for (; rounds < weathers.size() || Clock::now() < end; rounds++) {
        if (rounds % weathers.size() == 0) std::ranges::shuffle(weathers, random_);
        const Weather& weather = weathers[rounds % weathers.size()];
        const auto upset = static_cast<Upset>(rounds % kUpsets);

        printf("round %lu: %s, %s\n", rounds + 1, weather.name, kUpsetNames[upset]);
        round(weather, upset);
    }
    count_resends();
    summarise(rounds);
    EXPECT_GT(resends_, 0U);
    EXPECT_GT(failed_allocations_, 0U);
}

}  // namespace
}  // namespace verbs

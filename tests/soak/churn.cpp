// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Connections come and go, and the kernel's memory returns to where it started.
#include <gtest/gtest.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <random>
#include <sstream>

#include "child.h"
#include "support/cm.h"
#include "support/system.h"

namespace verbs {
namespace {

using Clock = std::chrono::steady_clock;

// In bytes: each slab cache's live objects, and what vmalloc and the per-CPU allocator hold.
using Usage = std::map<std::string, int64_t>;

Usage kernel_usage() {
    Usage usage;

    write_text("/proc/sys/vm/drop_caches", "2");
    // This empties the per-CPU lists and KASAN's quarantine, whose objects count as live.
    for (const auto& cache : std::filesystem::directory_iterator("/sys/kernel/slab"))
        if (!cache.is_symlink()) write_text(cache.path() / "shrink", "1");

    std::istringstream lines(read_text("/proc/slabinfo"));
    for (std::string line; std::getline(lines, line);) {
        std::string name;
        int64_t live = 0;
        int64_t slots = 0;
        int64_t size = 0;

        if (std::istringstream(line) >> name >> live >> slots >> size) usage[name] = live * size;
    }
    for (const char* name : {"VmallocUsed:", "Percpu:"})
        usage[name] = read_field("/proc/meminfo", name) * 1024;
    return usage;
}

int64_t total(const Usage& usage) {
    int64_t sum = 0;

    for (const auto& [name, bytes] : usage) sum += bytes;
    return sum;
}

// The CM keeps a closed connection for some seconds, and much else is freed after a grace period.
Usage settled_usage() {
    Usage last = kernel_usage();

    for (;;) {
        sleep(5);
        const Usage now = kernel_usage();
        if (total(now) >= total(last)) return last;
        last = now;
    }
}

void expect_memory_back(const Usage& start) {
    constexpr int64_t kNoise = 256 * 1024;
    Usage end;

    EXPECT_TRUE(
        eventually([&] { return total(end = kernel_usage()) <= total(start) + kNoise; }, 120));
    printf("churn: kernel memory went from %ld to %ld KiB\n", total(start) / 1024,
           total(end) / 1024);
    for (const auto& [name, bytes] : end)
        if (const int64_t more = bytes - (start.contains(name) ? start.at(name) : 0);
            more > kNoise / 8)
            printf("churn: %s has %ld KiB more\n", name.c_str(), more / 1024);
}

struct Board {
    std::atomic<uint64_t> cycles;
    std::atomic<bool> listening;
};

// Whatever becomes of a client, the server carries on.
void serve(uint16_t port, Board& board) {
    const CmChannel channel;
    const CmId listeners[] = {channel.listen(Family::kIpv4, port),
                              channel.listen(Family::kIpv6, port)};
    const CmSide side(listeners[0]->verbs);

    board.listening = true;
    for (;;) {
        const CmEvent event = channel.next();

        if (event.type == RDMA_CM_EVENT_ESTABLISHED) continue;
        CmId id(event.id);
        if (event.type == RDMA_CM_EVENT_REJECTED && event.status == kStaleConnection)
            throw std::runtime_error("stale connection");
        if (event.type != RDMA_CM_EVENT_CONNECT_REQUEST) continue;
        try {
            side.accept(id.get());
            std::ignore = id.release();
        } catch (const std::system_error& error) {
            // The client is dead already. A live one would complain of the rejection.
            if (error.code().value() != EINVAL) throw;
        }
    }
}

void call(uint16_t port, Board& board) {
    const CmChannel channel;
    const CmSide side(channel.resolve(Family::kIpv4, port)->verbs);

    for (;; board.cycles++) {
        const CmId id = channel.resolve(board.cycles % 2 ? Family::kIpv6 : Family::kIpv4, port);

        side.connect(id.get());
        side.round_trip(id.get(), channel.expect(RDMA_CM_EVENT_ESTABLISHED).offer);
        // The server answers by destroying its end.
        check(rdma_disconnect(id.get()), "rdma_disconnect");
        channel.expect(RDMA_CM_EVENT_DISCONNECTED);
    }
}

class Churn : public testing::Test {
protected:
    // Each client is killed at a random moment, and now and then its server just before it.
    void run(uint64_t cycles) {
        const uint64_t goal = board->cycles + cycles;

        while (board->cycles < goal) {
            board->listening = false;
            Child server([this] { serve(kPort, *board); });

            await([this] { return board->listening.load(); }, {&server});
            for (bool last = false; !last;) {
                const uint64_t until = std::min(goal, board->cycles + 1 + random() % 200);
                Child client([this] { call(kPort, *board); });

                while (board->cycles < until)
                    await([&, seen = board->cycles.load()] { return board->cycles > seen; },
                          {&server, &client});
                usleep(random() % 50'000);
                last = until == goal || random() % 4 == 0;
                await([] { return true; }, {&server, &client});
                if (last) server.kill();
                client.kill();
                kills += 1 + last;
            }
        }
    }

    const uint64_t seed = number_from("SEED", std::random_device()());
    std::mt19937_64 random{seed};
    Shared<Board> board;
    uint64_t kills = 0;

private:
    static constexpr uint16_t kPort = 7471;

    static void await(const std::function<bool()>& condition,
                      std::initializer_list<Child*> children) {
        const auto watched = [&] {
            for (Child* child : children)
                if (child->ended())
                    throw std::runtime_error("a child has ended: " + child->complaint());
            return condition();
        };

        check(eventually(watched, 180) ? 0 : ETIMEDOUT, "waiting for progress");
    }
};

TEST_F(Churn, ConnectCycles) {
    constexpr uint64_t kReportEvery = 1000;
    const uint64_t cycles = number_from("CYCLES", 1000);

    printf("churn: seed %lu\n", seed);
    // What the kernel sets up at first use is no leak.
    run(100);
    const Usage start = settled_usage();
    const auto began = Clock::now();

    board->cycles = kills = 0;
    while (board->cycles < cycles) {
        run(std::min(cycles - board->cycles, kReportEvery));
        printf("churn: %lu connect cycles and %lu kills in %.0f s\n", board->cycles.load(), kills,
               std::chrono::duration<double>(Clock::now() - began).count());
        fflush(stdout);
    }
    expect_memory_back(start);
}

// tests/vm/churn-nvme.sh has set up the target.
TEST_F(Churn, NvmeDiscover) {
    const auto discover = [](int times) {
        while (times--)
            shell(
                "nvme discover -t rdma -w 192.0.2.1 -a 192.0.2.2 -s 4420"
                " --hostnqn nqn.2000-01.org.example:test-host"
                " --hostid 00000000-0000-4000-8000-000000000001 |"
                " grep 'subnqn: *nqn.2000-01.org.example:test$' >/dev/null");
    };

    discover(3);
    const Usage start = settled_usage();
    discover(100);
    expect_memory_back(start);
}

}  // namespace
}  // namespace verbs

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Several devices write to one, on the network that guest.sh's build_incast makes.
#include <poll.h>

#include <cstdio>
#include <deque>

#include "commands.h"
#include "connect.h"
#include "traffic.h"

namespace {

constexpr uint32_t kBins = 40;

class Sender {
public:
    Sender(uint32_t number, const Shape& shape)
        : near_("swr" + std::to_string(number), "198.51.100." + std::to_string(4 * number + 1),
                shape),
          far_("swr0", "198.51.100.1", shape) {
        connect_by_hand(near_, far_);
    }

    pollfd wait() const { return {near_.completions.cq()->channel->fd, POLLIN, 0}; }

    // Compares each message that has completed, and posts another with new bytes.
    void advance(uint32_t bin) {
        if (near_.completions.has_event()) near_.completions.take_event();
        near_.completions.arm();
        while (const auto wc = near_.completions.poll()) {
            failed |= wc->status != IBV_WC_SUCCESS;
            if (failed) continue;
            require_same(near_.slot(completed_), far_.slot(completed_));
            completed_++;
            bytes[bin] += near_.shape.size;
        }
        for (; !failed && posted_ - completed_ < near_.shape.depth; posted_++) {
            verbs::fill(near_.slot(posted_));
            near_.post_request(posted_);
        }
    }

    bool failed = false;
    uint64_t bytes[kBins] = {};

private:
    Side near_, far_;
    uint64_t posted_ = 0, completed_ = 0;
};

void report(const std::deque<Sender>& senders, uint32_t bin_ms) {
    uint32_t failed = 0;

    printf(R"({"seconds": %g, "mbps": [)", bin_ms * kBins / 1e3);
    for (const Sender& sender : senders) {
        failed += sender.failed;
        printf("%s", &sender == &senders.front() ? "" : ", ");
        for (uint32_t bin = 0; bin < kBins; bin++)
            printf("%s%.2f", bin ? ", " : "[", sender.bytes[bin] * 8e-3 / bin_ms);
        printf("]");
    }
    printf("], \"failed_qps\": %u}\n", failed);
}

}  // namespace

// One more sender starts in each bin. The probe runs before, halfway and at the end.
void run_incast(Arguments& arguments) {
    const Shape shape = Shape::parse(arguments);
    const uint32_t count = arguments.number("senders", 8);
    const uint32_t bin_ms = arguments.number("seconds", 10) * 1000 / kBins;
    const std::string probe = arguments.text("probe", "true");
    std::deque<Sender> senders;
    std::vector<pollfd> waits;

    arguments.finish();
    if (shape.opcode != IBV_WR_RDMA_WRITE || !bin_ms || !count || count > kBins / 2)
        throw std::invalid_argument("incast takes WRITE, 1 to 20 senders and some seconds");
    for (uint32_t number = 1; number <= count; number++)
        waits.push_back(senders.emplace_back(number, shape).wait());

    verbs::shell(probe);
    const auto start = Clock::now();
    const auto now_ms = [&] { return static_cast<uint32_t>(nanoseconds_since(start) / 1e6); };
    for (uint32_t bin = 0; bin < kBins; bin++) {
        if (bin < count) senders[bin].advance(bin);
        if (bin == kBins / 2) verbs::shell(probe);
        for (uint32_t now = 0; (now = now_ms()) < (bin + 1) * bin_ms;) {
            const int ready = poll(waits.data(), count, static_cast<int>((bin + 1) * bin_ms - now));

            verbs::check(ready < 0 ? -1 : 0, "poll");
            for (uint32_t i = 0; i < count; i++)
                if (waits[i].revents) senders[i].advance(bin);
        }
    }
    verbs::shell(probe);
    report(senders, bin_ms);
}

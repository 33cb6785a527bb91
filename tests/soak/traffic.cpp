// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "traffic.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <random>
#include <thread>

#include "child.h"
#include "support/system.h"
#include "support/xrc.h"

namespace verbs {
namespace {

using Random = std::mt19937_64;

// Requests that a flow has in flight, each with a slot of its own at both ends.
constexpr uint32_t kDepth = 12;
constexpr size_t kLongest = 128 * 1024;
constexpr size_t kGuard = 16;
constexpr size_t kSlot = kLongest + 4096 + 2 * kGuard;

// The bytes follow from the seed alone, so a receiver can tell what a datagram should hold.
void paint(Bytes bytes, uint64_t seed) {
    for (size_t at = 0; at < bytes.size(); at += sizeof(seed)) {
        seed = seed * 6364136223846793005 + 1442695040888963407;
        const uint64_t word = seed ^ seed >> 32;

        if (bytes.size() - at >= sizeof(word))
            memcpy(&bytes[at], &word, sizeof(word));
        else
            memcpy(&bytes[at], &word, bytes.size() - at);
    }
}

bool painted(Bytes bytes, uint64_t seed) {
    static uint8_t expected[kLongest];

    paint({expected, bytes.size()}, seed);
    return same(bytes, {expected, bytes.size()});
}

void demand(bool right, const char* what, const ibv_wc& wc) {
    if (right) return;
    throw WrongData(std::string("wrong ") + what + " at a completion with opcode " +
                    std::to_string(wc.opcode) + " and length " + std::to_string(wc.byte_len));
}

ibv_wc successful(const ibv_wc& wc) {
    if (wc.status != IBV_WC_SUCCESS) throw std::runtime_error(ibv_wc_status_str(wc.status));
    return wc;
}

// The long timeout outlasts a flap, also on a loaded machine. Probes repair most losses sooner.
Options random_options(Random& random, ibv_qp_type type, ibv_srq* srq = nullptr) {
    return {.type = type,
            .family = random() % 2 ? Family::kIpv4 : Family::kIpv6,
            .mtu = static_cast<ibv_mtu>(IBV_MTU_256 + random() % 5),
            .psn = static_cast<uint32_t>(0xffffff - random() % 3000),
            .timeout = 19,
            .rnr_timer = 20,
            .reads = static_cast<uint8_t>(1 << random() % 5),
            .srq = srq};
}

Options without_srq(Options options) {
    options.srq = nullptr;
    return options;
}

class Flow {
public:
    Flow(const Device& near, const Device& far, const Options& options, Random& random,
         int access = kFullAccess, const XrcQueue* xrc = nullptr)
        : random_(random),
          options_(options),
          local_(near.pd(), (kDepth + 1) * kSlot, access),
          remote_(far.pd(), (kDepth + 1) * kSlot, access),
          link_(near, xrc ? xrc->sender(options) : without_srq(options), far,
                xrc ? xrc->receiver(options) : options) {}
    virtual ~Flow() = default;

    virtual void post() = 0;
    // Returns the size of each message that it has checked.
    virtual std::vector<size_t> collect() = 0;

protected:
    Sges scatter(const Region& region, size_t offset, size_t size) const {
        Sges sges;

        for (int cuts = random_() % 3; cuts && size > 1; cuts--) {
            const size_t part = 1 + random_() % (size - 1);

            sges.push_back(region.sge(offset, part));
            offset += part;
            size -= part;
        }
        if (size) sges.push_back(region.sge(offset, size));
        return sges;
    }

    Random& random_;
    Options options_;
    Region local_;
    Region remote_;
    Link link_;
};

class ReliableFlow : public Flow {
public:
    using Flow::Flow;

    void post() override {
        // Now and then the receives come late, for the sake of RNR NAKs.
        const bool late = random_() % 8 == 0;

        messages_.resize(1 + random_() % kDepth);
        for (size_t i = 0; i < messages_.size(); i++) messages_[i] = compose(i);
        if (!late) post_receives();
        for (const Message& message : messages_) link_.a.post(message.request);
        if (late) post_receives();
    }

    std::vector<size_t> collect() override {
        std::vector<size_t> sizes;
        size_t checked = 0;

        // A completion also vouches for the unsignalled requests before it.
        for (const Message& message : messages_) {
            if (!(message.request.flags & IBV_SEND_SIGNALED)) continue;
            const ibv_wc wc = successful(link_.a.completions().next(120));

            demand(wc.wr_id == message.request.id, "order", wc);
            for (; checked <= wc.wr_id; checked++) {
                verify(messages_[checked], wc);
                sizes.push_back(messages_[checked].size);
            }
        }
        return sizes;
    }

private:
    struct Message {
        Request request;
        size_t size;
        size_t remote_offset;
        // With a guard at each end.
        Bytes target;
        // Of the bytes, or the value that an atomic must find.
        uint64_t seed;
    };

    static constexpr size_t kCounter = kDepth * kSlot;

    static bool is_atomic(const Request& request) {
        return request.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD ||
               request.opcode == IBV_WR_ATOMIC_CMP_AND_SWP;
    }
    static bool takes_receive(const Request& request) {
        return request.opcode == IBV_WR_SEND || request.opcode == IBV_WR_SEND_WITH_IMM ||
               request.opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
    }

    Message compose(size_t index) {
        constexpr ibv_wr_opcode kOpcodes[] = {IBV_WR_SEND,
                                              IBV_WR_SEND_WITH_IMM,
                                              IBV_WR_RDMA_WRITE,
                                              IBV_WR_RDMA_WRITE_WITH_IMM,
                                              IBV_WR_RDMA_READ,
                                              IBV_WR_RDMA_READ,
                                              IBV_WR_ATOMIC_FETCH_AND_ADD,
                                              IBV_WR_ATOMIC_CMP_AND_SWP};
        const bool signalled = index + 1 == messages_.size() || random_() % 4;
        Request request = {.opcode = kOpcodes[random_() % std::size(kOpcodes)],
                           .id = index,
                           .flags = signalled ? unsigned{IBV_SEND_SIGNALED} : 0,
                           .immediate = static_cast<uint32_t>(random_())};

        if (random_() % 16 == 0) request.flags |= IBV_SEND_FENCE;
        return is_atomic(request) ? compose_atomic(request) : compose_transfer(request);
    }

    Message compose_atomic(Request request) {
        const size_t offset = request.id * kSlot;
        const uint64_t before = counter_;

        counter_ = random_();
        request.sges = {local_.sge(offset + kGuard, sizeof(counter_))};
        request.remote = remote_.at(kCounter);
        request.compare_add =
            request.opcode == IBV_WR_ATOMIC_CMP_AND_SWP ? before : counter_ - before;
        request.swap = counter_;
        const Bytes target = local_.part(offset, sizeof(counter_) + 2 * kGuard);
        std::ranges::fill(target, 0);
        return {request, sizeof(counter_), kCounter, target, before};
    }

    Message compose_transfer(Request request) {
        const bool read = request.opcode == IBV_WR_RDMA_READ;
        const size_t most = kLongest >> random_() % 9 * 2;
        const size_t size = random_() % (most + 1);
        const size_t here = request.id * kSlot + random_() % 4096;
        const size_t there = request.id * kSlot + random_() % 4096;
        const Bytes source = (read ? remote_ : local_).part(read ? there : here, size + 2 * kGuard);
        const Bytes target = (read ? local_ : remote_).part(read ? here : there, size + 2 * kGuard);
        const uint64_t seed = random_();

        paint(source.subspan(kGuard, size), seed);
        std::ranges::fill(target, 0);
        request.sges = scatter(local_, here + kGuard, size);
        request.remote = remote_.at(there + kGuard);
        if (!read && size <= options_.inline_size && random_() % 2)
            request.flags |= IBV_SEND_INLINE;
        return {request, size, there + kGuard, target, seed};
    }

    void post_receives() const {
        for (const Message& message : messages_)
            if (takes_receive(message.request))
                link_.b.receive(scatter(remote_, message.remote_offset, message.size),
                                message.request.id);
    }

    void verify(const Message& message, const ibv_wc& sent) const {
        const Request& request = message.request;
        const Bytes bytes = message.target.subspan(kGuard, message.size);

        if (takes_receive(request)) {
            const ibv_wc wc = successful(link_.b.next());

            demand(wc.wr_id == request.id && wc.byte_len == message.size, "receive", wc);
            demand(request.opcode == IBV_WR_SEND || wc.imm_data == request.immediate, "immediate",
                   wc);
        }
        if (is_atomic(request))
            demand(!memcmp(bytes.data(), &message.seed, bytes.size()), "old value", sent);
        else
            demand(painted(bytes, message.seed), "bytes", sent);
        demand(blank(message.target.first(kGuard)) && blank(message.target.last(kGuard)), "guards",
               sent);
    }

    std::vector<Message> messages_;
    uint64_t counter_ = 0;
};

// Messages may be lost, late or repeated, but each that arrives is whole. Its immediate data
// gives its size and its bytes.
class UnreliableFlow : public Flow {
public:
    UnreliableFlow(const Device& near, const Device& far, const Options& options, Random& random,
                   int access = kFullAccess)
        : Flow(near, far, options, random, access),
          header_(options.type == IBV_QPT_UD ? kGrhSize : 0),
          longest_(options.type == IBV_QPT_UD ? 4096 : 4 * (128 << options.mtu)) {
        if (options.type == IBV_QPT_UD) ah_ = near.address_of(far.gid(options.family));
        for (uint32_t i = 0; i < kDepth; i++) offer(i);
    }

    void post() override {
        for (uint32_t i = 0; i < kDepth / 2; i++) {
            const auto seed = static_cast<uint32_t>(random_());

            paint(local_.part(i * kSlot, size_of(seed)), seed);
            link_.a.post({.opcode = IBV_WR_SEND_WITH_IMM,
                          .sges = scatter(local_, i * kSlot, size_of(seed)),
                          .immediate = seed,
                          .ah = ah_.get(),
                          .qpn = link_.b.number()});
        }
    }

    std::vector<size_t> collect() override {
        std::vector<size_t> sizes;

        for (uint32_t i = 0; i < kDepth / 2; i++) successful(link_.a.next());
        while (const auto arrival = link_.b.completions().poll()) {
            const ibv_wc wc = successful(*arrival);
            const size_t size = size_of(wc.imm_data);

            demand(wc.byte_len == header_ + size, "length", wc);
            demand(painted(remote_.part(wc.wr_id * kSlot + header_, size), wc.imm_data), "bytes",
                   wc);
            demand(blank(remote_.part(wc.wr_id * kSlot + header_ + longest_, kGuard)), "guards",
                   wc);
            sizes.push_back(size);
            offer(wc.wr_id);
        }
        return sizes;
    }

private:
    size_t size_of(uint32_t seed) const { return seed % (longest_ + 1); }
    void offer(uint64_t slot) const {
        link_.b.receive({remote_.sge(slot * kSlot, header_ + longest_)}, slot);
    }

    size_t header_;
    size_t longest_;
    Ah ah_;
};

}  // namespace

void run_traffic(uint64_t seed, Tally& tally) {
    Random random(seed);
    const Device near(0);
    const Device far(1);
    ibv_srq_init_attr init = {.attr = {kDepth, 4}};
    const Srq srq(check(ibv_create_srq(far.pd(), &init), "ibv_create_srq"));
    ReliableFlow plain(near, far, random_options(random, IBV_QPT_RC), random);
    ReliableFlow shared(near, far, random_options(random, IBV_QPT_RC, srq.get()), random);
    ReliableFlow direct(near, near, random_options(random, IBV_QPT_RC), random);
    UnreliableFlow connected(near, far, random_options(random, IBV_QPT_UC), random);
    UnreliableFlow datagrams(far, near, random_options(random, IBV_QPT_UD), random);
    const Xrcd domain = open_xrcd(far.context());
    const XrcQueue queue(domain.get(), far.pd());
    ReliableFlow extended(near, far, random_options(random, IBV_QPT_RC), random, kOnDemand, &queue);
    UnreliableFlow paged(near, far, random_options(random, IBV_QPT_UD), random, kOnDemand);
    const std::array<Flow*, kFlowNames.size()> flows = {&plain,     &shared,   &direct, &connected,
                                                        &datagrams, &extended, &paged};

    for (uint64_t volley = 0; !tally.stop; volley++) {
        for (Flow* flow : flows) flow->post();
        // Now and then all pages become shared, and so leave the on-demand regions.
        if (random() % 4 == 0) fork_and_wait();
        for (size_t i = 0; i < flows.size(); i++) {
            for (const size_t size : flows[i]->collect()) {
                tally.bytes += size;
                tally.messages[i]++;
            }
        }
        // The QPs fall idle too, and the host has time for other work.
        if (volley % 4 == 3) std::this_thread::sleep_for(std::chrono::milliseconds(random() % 200));
    }
}

}  // namespace verbs

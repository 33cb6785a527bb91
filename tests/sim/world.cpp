// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "world.h"

#include <cstdio>
#include <functional>
#include <memory>

#include "describe.h"
#include "frame.h"
#include "monitor.h"
#include "reliable_flow.h"
#include "unreliable_flow.h"

namespace sim {
namespace {

constexpr u64 kLatency = 10 * kMicrosecond;
constexpr u32 kMaxEvents = 2'000'000;

// In percent. Each kind is absent from half of the worlds, so that none hides another.
struct Faults {
    explicit Faults(Random& random) {
        for (u32* rate : {&loss, &duplication, &reordering, &corruption})
            *rate = random.pick({0, 0, 0, 1, 4, 15});
        for (u32* rate : {&back_pressure, &short_turns}) *rate = random.pick({0, 0, 30, 90});
        marks = random.pick({0, 0, 3, 40});
        late_receives = random.percent(40);
        pauses = random.percent(20);
    }
    bool ordered() const { return !duplication && !reordering; }
    bool lossless() const { return ordered() && !loss && !corruption && !late_receives; }

    u32 loss, duplication, reordering, corruption, marks, back_pressure, short_turns;
    bool late_receives, pauses;
};

struct Arrival {
    Bytes frame;
    bool intact;
};

struct Side {
    Side(const swr_attr& attr, u32 send_psn, u32 recv_psn)
        : node(attr, send_psn, recv_psn), monitor(attr, send_psn) {}

    Node node;
    Monitor monitor;
    std::unique_ptr<Flow> flow;
    Side* peer = nullptr;
    std::multimap<u64, Arrival> inbox;
    u64 wake = SWR_NEVER;
    bool fetching = false;
};

class World {
public:
    World(const Kind& kind, u64 seed, bool trace);
    void run();
    void finish(Counters& totals);

private:
    swr_attr random_attr(swr_qp_type type, u32 mtu_shift, u32 qpn, u32 dest_qpn);
    u32 random_psn();
    void after(u64 delay, std::function<void()> action);
    void wake(Side& side, u64 delay);
    void post_sends(Side& side);
    void post_receives(Side& side);
    void pause(Side& side);
    void evict(Side& side, u32 times);
    void fetch_pages(Side& side);
    void take_turn(Side& side);
    void transmit(Side& side, Bytes frame);
    void log(const Side& side, const char* what, const Bytes& frame) const;

    Kind kind_;
    Random random_;
    Faults faults_;
    bool trace_;
    u64 now_ = 0;
    std::deque<Side> sides_;
    std::multimap<u64, std::function<void()>> agenda_;
};

World::World(const Kind& kind, u64 seed, bool trace)
    : kind_(kind), random_(seed), faults_(random_), trace_(trace) {
    const swr_qp_type type = kind.type;
    u32 mtu_shift = random_.pick({8, 8, 9, 10, 11, 12});
    u32 psns[] = {random_psn(), random_psn()};

    for (u32 i : {0, 1}) {
        // The two ends agree on only the 24 bits of the wire.
        u32 recv_psn = psns[1 - i] ^ (random_.pick({0, 0xff}) << 24);
        sides_.emplace_back(random_attr(type, mtu_shift, 17 + i, 18 - i), psns[i], recv_psn);
    }
    for (u32 i : {0, 1}) {
        Side& side = sides_[i];
        side.peer = &sides_[1 - i];
        // A strict responder has no more room than its peer may use.
        side.node.attr.strict = seed % 4 == i;
        if (side.node.attr.strict)
            side.node.attr.max_dest_rd_atomic = side.peer->node.attr.max_rd_atomic;
        side.node.random = Random(random_.next());
        side.node.predicts = random_.percent(50);
        side.node.attr.fence_all = random_.percent(10);
        side.node.hold_room = random_.pick({0, 3, kUnlimited, kUnlimited});
        side.node.tuning.min_probe_us = random_.pick({0, 1, 500, 500});
        // Any slower, and a peer's paced READ responses would outlast the shortest timeouts.
        side.node.tuning.min_rate_mbps = 100;
        if (type == SWR_QP_RC)
            side.flow = std::make_unique<ReliableFlow>(random_, side.node, side.peer->node,
                                                       faults_.corruption);
        else
            side.flow = std::make_unique<UnreliableFlow>(random_, side.node, side.peer->node,
                                                         faults_.ordered(), faults_.lossless());
        post_receives(side);
        post_sends(side);
        if (faults_.pauses)
            after(random_.below(200 * kMicrosecond), [this, &side] { pause(side); });
    }
    if (!kind.on_demand) return;
    for (Side& side : sides_) {
        if (random_.percent(50)) side.node.memory.evict(0, side.node.memory.size());
        evict(side, random_.below(20));
    }
}

swr_attr World::random_attr(swr_qp_type type, u32 mtu_shift, u32 qpn, u32 dest_qpn) {
    swr_attr attr{};

    attr.qpn = qpn;
    attr.dest_qpn = dest_qpn;
    attr.qkey = 0x1000 + qpn;
    attr.access = SWR_ACCESS_REMOTE;
    attr.type = type;
    attr.mtu_shift = mtu_shift;
    attr.timeout = random_.between(1, 16);
    attr.retry_cnt = 7;
    attr.rnr_retry = SWR_RNR_FOREVER;
    attr.min_rnr_timer = random_.between(6, 16);
    attr.max_rd_atomic = random_.pick({1, 2, 16, SWR_MAX_RD_ATOMIC});
    attr.max_dest_rd_atomic = SWR_MAX_RD_ATOMIC;
    attr.xrc = kind_.xrc;
    attr.shared_rq = random_.percent(30) || attr.xrc;
    attr.notify_drained = true;
    return attr;
}

u32 World::random_psn() {
    u32 edge = random_.pick({1U << 23, 1U << 24, 1U << 31, 0, random_.below(1U << 24)});
    return edge - random_.below(random_.pick({4, 40, 400}));
}

void World::after(u64 delay, std::function<void()> action) {
    agenda_.emplace(now_ + delay, std::move(action));
}

void World::wake(Side& side, u64 delay) {
    side.wake = std::min(side.wake, now_ + delay);
}

void World::post_sends(Side& side) {
    if (side.flow->post_sends(random_.pick({1, 3, 10, kUnlimited})))
        after(random_.below(60 * kMicrosecond), [this, &side] { post_sends(side); });
    wake(side, 0);
}

void World::post_receives(Side& side) {
    if (side.flow->post_receives(faults_.late_receives ? random_.below(4) : kUnlimited))
        after(random_.below(kMillisecond), [this, &side] { post_receives(side); });
}

// Enters SQD. take_turn() leaves it when the queue has drained.
void World::pause(Side& side) {
    swr_conn_set_state(&side.node, SWR_STATE_SQD);
    wake(side, 0);
}

void World::evict(Side& side, u32 times) {
    if (!times) return;
    side.node.memory.evict(random_.below(side.node.memory.size()), random_.pick({1, 4000, 40'000}));
    after(random_.below(200 * kMicrosecond), [this, &side, times] { evict(side, times - 1); });
}

// A page may take longer than all of a peer's retries.
void World::fetch_pages(Side& side) {
    if (side.fetching || !side.node.memory.awaits_pages()) return;

    const u64 wait = random_.below(200) ? random_.pick({5'000, 50'000, 2'000'000}) : 300'000'000;
    side.fetching = true;
    after(random_.below(wait), [this, &side] {
        side.fetching = false;
        side.node.bring_pages();
        wake(side, 0);
    });
}

void World::log(const Side& side, const char* what, const Bytes& frame) const {
    if (!trace_) return;
    printf("%12llu ns  qp %u %-8s %s\n", now_, side.node.attr.qpn, what,
           describe(decode(frame), 0).c_str());
}

void World::transmit(Side& side, Bytes frame) {
    // The network relents before chance alone can use up retry_cnt.
    bool hostile = side.node.req.retries < 4 && side.peer->node.req.retries < 4;
    auto strikes = [&](u32 rate) { return hostile && random_.percent(rate); };
    auto late = [&] { return random_.below(random_.pick({5'000, 100'000, 100'000, 30'000'000})); };

    side.monitor.sent(decode(frame), side.node.window.size);
    if (strikes(faults_.loss)) return log(side, "loses", frame);

    bool corrupt = strikes(faults_.corruption);
    log(side, corrupt ? "corrupts" : "sends", frame);
    if (strikes(faults_.duplication))
        side.peer->inbox.emplace(now_ + kLatency + late(), Arrival{frame, true});
    if (corrupt) {
        size_t at = random_.below(random_.percent(50) ? SWR_BTH_LEN : frame.size());
        frame[at] ^= 1 << random_.below(8);
        corrupt = at != 4;  // the ICRC leaves this byte out
    }
    side.peer->inbox.emplace(now_ + kLatency + (strikes(faults_.reordering) ? late() : 0),
                             Arrival{std::move(frame), !corrupt});
}

// A node runs only when conn.h says that it must, so a lost wake-up is a hang.
void World::take_turn(Side& side) {
    Node& node = side.node;
    auto budget = [&] { return random_.percent(faults_.short_turns) ? random_.below(4) : 256; };
    swr_turn turn = turn_at(now_, budget(), budget());
    u32 allowed = turn.requests + turn.replies;

    side.wake = SWR_NEVER;
    node.blocked = false;
    node.cuts = random_.percent(50);
    node.room = random_.percent(faults_.back_pressure) ? random_.below(5) : kUnlimited;
    for (u32 batch = random_.pick({1, 4, 64});
         batch && !side.inbox.empty() && side.inbox.begin()->first <= now_; batch--) {
        Arrival arrival = std::move(side.inbox.extract(side.inbox.begin()).mapped());
        if (arrival.intact) {
            log(side, "receives", arrival.frame);
            side.monitor.delivered(decode(arrival.frame));
        }
        node.receive(turn, arrival.frame, random_.percent(faults_.marks));
        // An application on another CPU sees each completion at once.
        for (Side& each : sides_) each.flow->poll();
    }
    node.selected = 0;
    if (swr_conn_run(&node, &turn)) wake(side, 200);
    fetch_pages(side);
    if (node.blocked) wake(side, random_.below(5 * kMicrosecond));
    require(turn.requests + turn.replies <= allowed, "a turn's budget is overdrawn");

    for (Bytes& frame : node.sent) transmit(side, std::move(frame));
    for (Bytes& frame : node.cnps) transmit(side, std::move(frame));
    node.sent.clear();
    node.cnps.clear();
    for (Side& each : sides_) each.flow->poll();
    for (swr_event event : node.events) {
        require(event == SWR_EVENT_DRAINED && node.state == SWR_STATE_SQD, "an event is uncalled");
        swr_conn_set_state(&node, SWR_STATE_RTS);
        wake(side, kMicrosecond);
    }
    node.events.clear();
}

void World::run() {
    for (u32 events = 0; events < kMaxEvents; events++) {
        u64 next = agenda_.empty() ? SWR_NEVER : agenda_.begin()->first;
        Side* due = nullptr;

        for (Side& side : sides_) {
            u64 at = std::min({side.wake, swr_conn_deadline(&side.node),
                               side.inbox.empty() ? SWR_NEVER : side.inbox.begin()->first});
            if (at >= next) continue;
            next = at;
            due = &side;
        }
        if (next == SWR_NEVER) return;
        now_ = std::max(now_, next);
        if (due)
            take_turn(*due);
        else
            agenda_.extract(agenda_.begin()).mapped()();
    }
    throw Violation("the world never comes to rest");
}

// A probe may come too early, and is then a duplicate. Nothing else has an excuse.
void check_undisturbed(const Side& side) {
    bool probed = side.node.counters[SWR_CNT_PROBES] || side.peer->node.counters[SWR_CNT_PROBES];

    for (size_t i = 0; i < SWR_NR_COUNTERS; i++) {
        bool marks = i == SWR_CNT_ECN_MARKED || i == SWR_CNT_CNP_SENT || i == SWR_CNT_CNP_HANDLED;
        bool probes = i == SWR_CNT_PROBES || i == SWR_CNT_RESENT_PACKETS ||
                      i == SWR_CNT_DUPLICATE_REQUEST || i == SWR_CNT_STALE_RESPONSE;

        require(!side.node.counters[i] || marks || (probes && probed),
                "a perfect network needs recovery");
    }
}

void World::finish(Counters& totals) {
    for (Side& side : sides_) {
        const Node& node = side.node;

        require(node.state == SWR_STATE_RTS, "a QP has left RTS");
        side.flow->finish();
        require(!node.req.reads.count && !node.rsp.ack_pending &&
                    node.rsp.reply_next == node.rsp.reply_end,
                "an idle QP still owes or awaits something");
        require(node.held[SWR_REQUESTS].empty() && node.held[SWR_RESPONSES].empty(),
                "an idle QP still holds packets");
        for (size_t i = 0; i < totals.size(); i++) totals[i] += node.counters[i];
        if (faults_.lossless() && !kind_.on_demand) check_undisturbed(side);
    }
}

}  // namespace

void simulate(const Kind& kind, u64 seed, bool trace, Counters& totals) {
    World world(kind, seed, trace);

    world.run();
    world.finish(totals);
}

}  // namespace sim

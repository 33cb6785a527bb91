// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "fabric.h"

#include <algorithm>
#include <numeric>
#include <queue>
#include <utility>

#include "cubic.h"
#include "frame.h"
#include "node.h"

namespace sim {
namespace {

// Preamble, Ethernet, IPv4, UDP, FCS and the gap between frames.
constexpr u64 kFraming = 8 + 14 + 20 + 8 + 4 + 12;
constexpr u32 kBudget = 192;
constexpr u64 kPostedBytes = 64 << 20;

struct Host {
    Host(const swr_attr& attr, u32 index, bool source)
        : node(attr, 0, 0), index(index), source(source) {}

    Node node;
    u32 index;
    bool source;  // of the data, which goes through the port
    Host* peer = nullptr;
    swroce_sge buffer{};
    bool completed = false;
    u64 link_free = 0;
    u64 timer = SWR_NEVER;
    u32 unsent_psn = 0;  // of the data
};

struct Event {
    enum Kind { kStart, kWake, kAtPort, kArrival, kTcpStart, kTcpDelivered, kTcpLost } kind;
    Host* host = nullptr;
    swr_pkt pkt = {};
    Bytes frame = {};  // empty if hollow
    u64 sent_at = 0;
};

// Events in the order of their times, and then of their making.
class Agenda {
public:
    void add(u64 at, Event event) {
        if (unused_.empty()) {
            unused_.push_back(events_.size());
            events_.emplace_back();
        }
        events_[unused_.back()] = std::move(event);
        order_.emplace(at, made_++, unused_.back());
        unused_.pop_back();
    }
    u64 next() const { return order_.empty() ? SWR_NEVER : std::get<0>(order_.top()); }
    Event take() {
        unused_.push_back(std::get<2>(order_.top()));
        order_.pop();
        return std::move(events_[unused_.back()]);
    }

private:
    using Entry = std::tuple<u64, u32, u32>;

    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> order_;
    std::vector<Event> events_;
    std::vector<u32> unused_;
    u32 made_ = 0;
};

class Run {
public:
    explicit Run(const Fabric& fabric);
    Outcome finish();

private:
    Host& add_host(u32 index, bool source);
    bool is_late() const { return now_ >= fabric_.duration / 2; }
    u32 mtu() const { return 1U << fabric_.mtu_shift; }
    // Without this, one flow's packets can always come just as a place in the queue falls free.
    u64 reaction_time() { return random_.below(time_of(mtu(), fabric_.mbps)); }
    void post(Host& host);
    void wake(Host& host, u64 at);
    void take_turn(Host& host, const Event& event);
    void count_data(Host& host, const swr_pkt& pkt);
    void transmit(Host& host, swr_pkt pkt, Bytes frame = {});
    void enqueue(Event event);
    void propagate(u64 from, Event event);
    void run_tcp(const Event& event);
    void sum_up();

    Fabric fabric_;
    Random random_;
    Port port_;
    std::deque<Host> hosts_;
    swr_start starts_[2] = {};
    Cubic tcp_;
    Agenda agenda_;
    u64 now_ = 0, queue_sum_ = 0, queue_samples_ = 0, tcp_bytes_ = 0;
    Outcome outcome_;
};

Host& Run::add_host(u32 index, bool source) {
    swr_attr attr{};

    attr.qpn = source ? 2 : 3;
    attr.dest_qpn = source ? 3 : 2;
    attr.access = SWR_ACCESS_REMOTE;
    attr.type = SWR_QP_RC;
    attr.mtu_shift = fabric_.mtu_shift;
    attr.timeout = 14;
    attr.retry_cnt = 7;
    attr.max_rd_atomic = fabric_.max_rd_atomic;
    attr.max_dest_rd_atomic = fabric_.max_rd_atomic;

    Host& host = hosts_.emplace_back(attr, index, source);
    Node& node = host.node;
    node.random = Random(random_.next());
    node.path = random_.next();
    node.hollow = fabric_.hollow;
    if (fabric_.one_device) node.start = &starts_[source];
    if (fabric_.hollow)
        host.buffer = {Memory::kBase, fabric_.size, Memory::kKey};
    else
        host.buffer = node.memory.allocate(random_.bytes(fabric_.size));
    if (fabric_.plain_receivers && !source) {
        node.hold_room = 0;
        node.tuning.ecn = 0;
    }
    return host;
}

Run::Run(const Fabric& fabric)
    : fabric_(fabric), random_(fabric.seed), port_(fabric.queue, fabric.mbps) {
    outcome_.mbps.assign(fabric.senders, std::vector<double>(Outcome::kBins));
    for (u32 i = 0; i < fabric.senders; i++) {
        Host& source = add_host(i, true);
        Host& sink = add_host(i, false);

        source.peer = &sink;
        sink.peer = &source;
        agenda_.add(fabric.qps_from + i * fabric.stagger,
                    {Event::kStart, fabric.opcode == SWROCE_WR_READ ? &sink : &source});
    }
    agenda_.add(fabric.tcp_from, {Event::kTcpStart});
}

void Run::post(Host& host) {
    Request request;

    request.wr.opcode = fabric_.opcode;
    request.wr.flags = SWROCE_SEND_SIGNALED;
    request.wr.rdma.addr = host.peer->buffer.addr;
    request.wr.rdma.rkey = host.peer->buffer.lkey;
    request.list = {host.buffer};
    host.node.post(request);
    if (fabric_.opcode == SWROCE_WR_SEND) host.peer->node.post_recv(0, {host.peer->buffer});
}

void Run::wake(Host& host, u64 at) {
    if (at >= host.timer) return;
    host.timer = at;
    agenda_.add(at, {Event::kWake, &host});
}

void Run::propagate(u64 from, Event event) {
    if (random_.below(1'000'000) < fabric_.loss_ppm) return;
    event.kind = Event::kArrival;
    agenda_.add(from + fabric_.round_trip / 2 + random_.below(fabric_.jitter + 1),
                std::move(event));
}

void Run::enqueue(Event event) {
    queue_sum_ += is_late() ? port_.queued(now_) : 0;
    queue_samples_ += is_late();
    if (const auto out = port_.enqueue(now_, swr_pkt_size(&event.pkt) + kFraming, random_)) {
        event.pkt.congested = out->marked;
        propagate(out->at, std::move(event));
    } else {
        outcome_.drops++;
        outcome_.late_drops += is_late();
    }
}

// By the wire, and not by what the transport says of itself.
void Run::count_data(Host& host, const swr_pkt& pkt) {
    const bool resent = swr_psn_diff(pkt.psn, host.unsent_psn) < 0;

    if (!resent) host.unsent_psn = pkt.psn + 1;
    outcome_.packets++;
    outcome_.resent += resent;
    outcome_.late_packets += is_late();
    outcome_.late_resent += resent && is_late();
}

void Run::transmit(Host& host, swr_pkt pkt, Bytes frame) {
    host.link_free = std::max(host.link_free, now_ + reaction_time()) +
                     time_of(swr_pkt_size(&pkt) + kFraming, fabric_.host_mbps);
    if (host.source && pkt.op.kind != SWR_KIND_ACK) count_data(host, pkt);
    if (now_ >= fabric_.spine_fails_at && host.node.path % 2) return;

    pkt.congested = false;
    Event event{Event::kAtPort, host.peer, pkt, std::move(frame)};
    if (host.source)
        agenda_.add(host.link_free, std::move(event));
    else
        propagate(host.link_free, std::move(event));
}

void Run::take_turn(Host& host, const Event& event) {
    Node& node = host.node;
    swr_turn turn = turn_at(now_, kBudget, kBudget);
    const u64 limit = u64{node.tuning.queue_kib} << 10;
    const u64 queued = (std::max(host.link_free, now_) - now_) * fabric_.host_mbps / 8000;
    const u32 before = node.rsp.psn + node.req.psn_unacked;
    const u64 depth = std::clamp<u64>(kPostedBytes / fabric_.size / fabric_.senders, 4, 1024);

    node.room = (limit - std::min(limit, queued)) >> fabric_.mtu_shift;
    node.blocked = false;
    if (event.kind == Event::kStart)
        for (u64 i = 0; i < depth; i++) post(host);
    else if (event.kind == Event::kArrival && fabric_.hollow)
        node.receive(turn, event.pkt);
    else if (event.kind == Event::kArrival)
        node.receive(turn, event.frame, event.pkt.congested);
    for (const Completion& cqe : std::exchange(node.send_cq, {})) {
        require(!cqe.status, "a request has failed");
        host.completed = true;
        post(host);
    }
    node.recv_cq.clear();

    if (swr_conn_run(&node, &turn)) wake(host, now_ + kMicrosecond);
    require(node.state == SWR_STATE_RTS, "a QP has left RTS");
    for (auto* frames : {&node.cnps, &node.sent})
        for (const Bytes& frame : std::exchange(*frames, {})) transmit(host, decode(frame), frame);
    for (const swr_pkt& pkt : node.outlines) transmit(host, pkt);
    node.outlines.clear();
    if (node.blocked)
        wake(host, std::max(now_, host.link_free - time_of(limit / 2, fabric_.host_mbps)));
    wake(host, swr_conn_deadline(&node));

    // Each PSN that the sink gets past is one packet's payload, delivered in order.
    if (!host.source)
        outcome_.mbps[host.index][now_ * Outcome::kBins / fabric_.duration] +=
            8000.0 * (node.rsp.psn + node.req.psn_unacked - before) * fabric_.size /
            swr_packet_count(fabric_.size, fabric_.mtu_shift) * Outcome::kBins /
            static_cast<double>(fabric_.duration);
}

void Run::run_tcp(const Event& event) {
    if (event.kind == Event::kTcpLost) tcp_.lost(now_, event.sent_at);
    if (event.kind == Event::kTcpDelivered) {
        tcp_.delivered(now_);
        tcp_bytes_ += is_late() ? mtu() : 0;
    }
    while (now_ < fabric_.tcp_until && tcp_.send()) {
        const u64 bytes = mtu() + SWR_PACKET_OVERHEAD;
        const auto out = port_.enqueue(now_, bytes, random_);
        const u64 left = out ? out->at : now_ + time_of(port_.queued(now_), fabric_.mbps);

        agenda_.add(left + fabric_.round_trip + 2 * reaction_time(),
                    {.kind = out ? Event::kTcpDelivered : Event::kTcpLost, .sent_at = now_});
    }
}

void Run::sum_up() {
    const auto port_mbps = static_cast<double>(fabric_.mbps);
    double sum = 0, squares = 0;

    outcome_.slowest_mbps = port_mbps;
    for (const auto& bins : outcome_.mbps) {
        double mean = std::accumulate(bins.begin() + Outcome::kBins / 2, bins.end(), 0.0) * 2 /
                      Outcome::kBins;
        sum += mean;
        squares += mean * mean;
        outcome_.slowest_mbps = std::min(outcome_.slowest_mbps, mean);
    }
    outcome_.share = sum / port_mbps;
    outcome_.tcp_share = 2.0 * static_cast<double>(time_of(tcp_bytes_, fabric_.mbps)) /
                         static_cast<double>(fabric_.duration);
    outcome_.fairness = sum * sum / (squares * fabric_.senders);
    outcome_.mean_queue = queue_sum_ / std::max<u64>(queue_samples_, 1);
    for (const Host& host : hosts_) {
        outcome_.timeouts += host.node.counters[SWR_CNT_ACK_TIMEOUT];
        if (!host.completed || fabric_.hollow) continue;
        Bytes theirs = host.peer->node.memory.read({host.peer->buffer});
        require(host.node.memory.holds({host.buffer}, theirs), "the bytes that arrived are wrong");
    }
}

Outcome Run::finish() {
    while (agenda_.next() < fabric_.duration) {
        const u64 at = agenda_.next();
        Event event = agenda_.take();

        now_ = std::max(now_, at);
        if (!event.host) {
            run_tcp(event);
        } else if (event.kind == Event::kAtPort) {
            enqueue(std::move(event));
        } else if (event.kind != Event::kWake || at == event.host->timer) {
            if (event.kind == Event::kWake) event.host->timer = SWR_NEVER;
            take_turn(*event.host, event);
        }
    }
    sum_up();
    return outcome_;
}

}  // namespace

Outcome run(const Fabric& fabric) {
    return Run(fabric).finish();
}

}  // namespace sim

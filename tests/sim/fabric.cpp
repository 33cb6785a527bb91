// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "fabric.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "frame.h"
#include "node.h"

namespace sim {
namespace {

constexpr u32 kMtuShift = 12;
// Preamble, Ethernet, IPv4, UDP, FCS and the gap between frames.
constexpr u64 kFraming = 8 + 14 + 20 + 8 + 4 + 12;
constexpr u32 kBudget = 192;
constexpr u64 kPostedBytes = 32 << 20;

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
};

struct Event {
    enum Kind { kStart, kWake, kAtPort, kArrival } kind;
    Host* host;
    Bytes frame = {};
    bool marked = false;
};

class Run {
public:
    explicit Run(const Fabric& fabric);
    Outcome finish();

private:
    static swr_attr attr_of(u32 qpn, u32 dest_qpn);
    static u64 time_of(u64 bytes, u64 mbps) { return bytes * 8000 / mbps; }
    u64 host_mbps() const { return std::max<u64>(fabric_.mbps, 10'000); }
    void post(Host& host);
    void wake(Host& host, u64 at);
    void take_turn(Host& host, const Event& event);
    void transmit(Host& host, Bytes frame);
    void enqueue(Event event);
    void propagate(u64 from, Event event);
    void sum_up();

    Fabric fabric_;
    Random random_{1};
    std::deque<Host> hosts_;
    std::multimap<u64, Event> agenda_;
    u64 now_ = 0, port_free_ = 0, queue_sum_ = 0, queue_samples_ = 0;
    Outcome outcome_;
};

swr_attr Run::attr_of(u32 qpn, u32 dest_qpn) {
    swr_attr attr{};

    attr.qpn = qpn;
    attr.dest_qpn = dest_qpn;
    attr.access = SWR_ACCESS_REMOTE;
    attr.type = SWR_QP_RC;
    attr.mtu_shift = kMtuShift;
    attr.timeout = 14;
    attr.retry_cnt = 7;
    attr.max_rd_atomic = SWR_MAX_RD_ATOMIC;
    attr.max_dest_rd_atomic = SWR_MAX_RD_ATOMIC;
    return attr;
}

Run::Run(const Fabric& fabric) : fabric_(fabric) {
    outcome_.mbps.assign(fabric.senders, std::vector<double>(Outcome::kBins));
    for (u32 i = 0; i < fabric.senders; i++) {
        Host& source = hosts_.emplace_back(attr_of(2, 3), i, true);
        Host& sink = hosts_.emplace_back(attr_of(3, 2), i, false);

        source.peer = &sink;
        sink.peer = &source;
        source.buffer = source.node.memory.allocate(random_.bytes(fabric.size));
        sink.buffer = sink.node.memory.allocate(fabric.size);
        if (fabric.plain_receivers) {
            sink.node.hold_room = 0;
            sink.node.tuning.ecn = 0;
        }
        agenda_.emplace(i * fabric.stagger,
                        Event{Event::kStart, fabric.opcode == SWROCE_WR_READ ? &sink : &source});
    }
}

void Run::post(Host& host) {
    Request request;

    request.wr.opcode = fabric_.opcode;
    request.wr.flags = SWROCE_SEND_SIGNALED;
    request.wr.rdma.addr = host.peer->buffer.addr;
    request.wr.rdma.rkey = host.peer->buffer.lkey;
    request.list = {host.buffer};
    host.node.post(request);
}

void Run::wake(Host& host, u64 at) {
    if (at >= host.timer) return;
    host.timer = at;
    agenda_.emplace(at, Event{Event::kWake, &host});
}

void Run::propagate(u64 from, Event event) {
    if (random_.below(1'000'000) < fabric_.loss_ppm) return;
    event.kind = Event::kArrival;
    agenda_.emplace(from + fabric_.round_trip / 2 + random_.below(fabric_.jitter + 1),
                    std::move(event));
}

void Run::enqueue(Event event) {
    u64 bytes = event.frame.size() + kFraming;
    u64 queued = (std::max(port_free_, now_) - now_) * fabric_.mbps / 8000;
    bool late = now_ >= fabric_.duration / 2;

    queue_sum_ += late ? queued : 0;
    queue_samples_ += late;
    if (queued + bytes > fabric_.buffer) {
        outcome_.drops++;
        outcome_.late_drops += late;
        return;
    }
    event.marked =
        queued >= fabric_.mark_max ||
        (queued > fabric_.mark_min && random_.below((fabric_.mark_max - fabric_.mark_min) * 100) <
                                          (queued - fabric_.mark_min) * fabric_.mark_percent);
    port_free_ = std::max(port_free_, now_) + time_of(bytes, fabric_.mbps);
    propagate(port_free_, std::move(event));
}

void Run::transmit(Host& host, Bytes frame) {
    host.link_free = std::max(host.link_free, now_) + time_of(frame.size() + kFraming, host_mbps());
    Event event{Event::kAtPort, host.peer, std::move(frame)};

    outcome_.packets += host.source;
    if (host.source)
        agenda_.emplace(host.link_free, std::move(event));
    else
        propagate(host.link_free, std::move(event));
}

void Run::take_turn(Host& host, const Event& event) {
    Node& node = host.node;
    swr_turn turn = turn_at(now_, kBudget, kBudget);
    u64 limit = u64{node.tuning.queue_kib} << 10;
    u64 queued = (std::max(host.link_free, now_) - now_) * host_mbps() / 8000;
    u32 before = host.source ? 0 : node.rsp.psn + node.req.psn_unacked;

    node.room = (limit - std::min(limit, queued)) >> kMtuShift;
    node.blocked = false;
    u32 resent = node.counters[SWR_CNT_RESENT_PACKETS];
    if (event.kind == Event::kStart)
        for (u64 i = 0; i < std::clamp<u64>(kPostedBytes / fabric_.size / fabric_.senders, 8, 512);
             i++)
            post(host);
    if (event.kind == Event::kArrival) node.receive(turn, event.frame, event.marked);
    for (const Completion& cqe : std::exchange(node.send_cq, {})) {
        require(!cqe.status, "a request has failed");
        host.completed = true;
        post(host);
    }

    if (swr_conn_run(&node, &turn)) wake(host, now_ + kMicrosecond);
    require(node.state == SWR_STATE_RTS, "a QP has left RTS");
    for (Bytes& frame : std::exchange(node.cnps, {})) transmit(host, std::move(frame));
    for (Bytes& frame : std::exchange(node.sent, {})) transmit(host, std::move(frame));
    if (node.blocked) wake(host, std::max(now_, host.link_free - time_of(limit / 2, host_mbps())));
    wake(host, swr_conn_deadline(&node));
    if (now_ >= fabric_.duration / 2)
        outcome_.late_resent += node.counters[SWR_CNT_RESENT_PACKETS] - resent;

    // Each PSN that the sink gets past is one packet's payload, delivered in order.
    if (!host.source)
        outcome_.mbps[host.index][now_ * Outcome::kBins / fabric_.duration] +=
            (node.rsp.psn + node.req.psn_unacked - before) * std::min(fabric_.size, 4096U) *
            8000.0 * Outcome::kBins / static_cast<double>(fabric_.duration);
}

void Run::sum_up() {
    double sum = 0, squares = 0;

    for (const auto& bins : outcome_.mbps) {
        double mean = std::accumulate(bins.begin() + Outcome::kBins / 2, bins.end(), 0.0) * 2 /
                      Outcome::kBins;
        sum += mean;
        squares += mean * mean;
    }
    outcome_.share = sum / static_cast<double>(fabric_.mbps);
    outcome_.fairness = sum * sum / (squares * fabric_.senders);
    outcome_.mean_queue = queue_sum_ / std::max<u64>(queue_samples_, 1);
    for (const Host& host : hosts_) {
        outcome_.resent += host.node.counters[SWR_CNT_RESENT_PACKETS];
        outcome_.timeouts += host.node.counters[SWR_CNT_ACK_TIMEOUT];
        if (!host.completed) continue;
        Bytes theirs = host.peer->node.memory.read({host.peer->buffer});
        require(host.node.memory.holds({host.buffer}, theirs), "the bytes that arrived are wrong");
    }
}

Outcome Run::finish() {
    while (!agenda_.empty() && agenda_.begin()->first < fabric_.duration) {
        auto next = agenda_.extract(agenda_.begin());
        Event& event = next.mapped();

        now_ = std::max(now_, next.key());
        if (event.kind == Event::kAtPort) {
            enqueue(std::move(event));
        } else if (event.kind != Event::kWake || next.key() == event.host->timer) {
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

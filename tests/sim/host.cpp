// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// transport/host.h on a Node. A call that breaks the contract throws a Violation.
#include <utility>

#include "frame.h"
#include "node.h"

using sim::Node;
using sim::require;

namespace {

Node& node_of(swr_conn* conn) {
    return *static_cast<Node*>(conn);
}

Node& verified_node_of(swr_conn* conn) {
    require(node_of(conn).verified, "a packet takes effect before its ICRC is checked");
    return node_of(conn);
}

void require_selected(const Node& node) {
    require(!node.attr.xrc || node.selected, "a request is served that has selected no SRQ");
}

swr_outcome place(Node& node, const swr_pkt* pkt, const swr_span* to) {
    if (node.hollow) return SWR_DONE;
    if (pkt->op.kind < SWR_KIND_READ_RESP) require_selected(node);

    const sim::Bytes& frame =
        pkt == node.incoming_pkt ? *node.incoming : static_cast<const sim::Held*>(pkt)->frame;

    return node.memory.scatter(*to, &frame.at(pkt->op.header_len), pkt->len);
}

// The host has to say why whenever it says no. Here there is only one reason.
bool granted(Node& node, bool allowed) {
    if (!allowed) node.cause = {SWROCE_REASON_STALE_KEY};
    return allowed;
}

swr_outcome explained(Node& node, swr_outcome outcome) {
    granted(node, !swr_is_denied(outcome));
    if (outcome == SWR_ABSENT) node.counters[SWR_CNT_PAGE_FAULTS]++;
    return outcome;
}

swroce_reason report(Node& node) {
    require(node.cause.reason, "something is reported that has no cause");
    return node.reports.emplace_back(std::exchange(node.cause, {})).reason;
}

void emit(Node& node, std::vector<sim::Bytes>& frames, const swr_pkt& pkt, const u8* payload) {
    if (node.hollow)
        node.outlines.emplace_back(pkt).psn &= SWR_PSN_MASK;
    else
        frames.push_back(sim::encode(pkt, payload));
}

}  // namespace

swr_wqe* swr_host_send_wqe(swr_conn* conn, u32 index) {
    Node& node = node_of(conn);
    u32 at = index - node.retired;

    require(at <= node.send_queue.size(), "a send entry is asked for out of order");
    if (at == node.send_queue.size()) return nullptr;
    return reinterpret_cast<swr_wqe*>(node.send_queue[at].data());
}

void swr_host_retire_send(swr_conn* conn, swroce_cqe* cqe) {
    Node& node = node_of(conn);

    require(!node.send_queue.empty(), "a send is retired that was not posted");
    node.send_queue.pop_front();
    require(!cqe || !cqe->status == !cqe->vendor_err, "an error completion has no reason");
    node.retired++;
    if (cqe) node.send_cq.push_back({*cqe, false, 0});
}

bool swr_host_select(swr_conn* conn, u32 srqn) {
    Node& node = node_of(conn);

    node.selected = srqn >= sim::kFirstSrq && srqn < sim::kFirstSrq + sim::kSrqs ? srqn : 0;
    return node.selected;
}

const swr_rqe* swr_host_take_recv(swr_conn* conn) {
    Node& node = node_of(conn);

    require_selected(node);
    node.taken_from = node.selected;
    require(node.held_recv.empty(), "two receives are held at once");
    if (node.recv_queue.empty()) return nullptr;
    node.held_recv.resize(sizeof(swr_rqe) + sim::kMaxSge * sizeof(swroce_sge));
    auto* rqe = reinterpret_cast<swr_rqe*>(node.held_recv.data());
    swr_snapshot_recv(rqe, node.recv_queue.front().data(), sim::kMaxSge);
    node.recv_queue.pop_front();
    return rqe;
}

void swr_host_complete_recv(swr_conn* conn, swroce_cqe* cqe, bool solicited) {
    Node& node = node_of(conn);

    require(!node.held_recv.empty(), "a receive is completed that is not held");
    require(!cqe->status || cqe->status == SWROCE_WC_FLUSH_ERR || node.cause.reason,
            "a receive fails with no cause");
    node.held_recv = sim::Bytes();
    node.recv_cq.push_back({*cqe, solicited, node.taken_from});
}

u32 swr_host_send(swr_conn* conn, swr_burst* burst) {
    Node& node = node_of(conn);
    u8 payload[SWR_MAX_MTU];
    u32 bytes = 0;

    require(burst->count, "a burst is empty");
    if (burst->kind == SWR_BURST_CNP) {
        swr_burst_select(burst, 0);
        emit(verified_node_of(conn), node.cnps, burst->pkt, burst->source.bytes);
        return 1;
    }
    if (node.cuts && node.room && node.room <= burst->count) {
        node.blocked = true;
        swr_burst_cut(burst, node.room);
    }
    for (u32 i = 0; i < burst->count; i++) {
        if (!node.room) {
            node.blocked = true;
            return i;
        }
        swr_burst_select(burst, i);
        if (burst->kind == SWR_BURST_REPLY && burst->length) require_selected(node);
        const swr_outcome outcome =
            node.hollow ? SWR_DONE
                        : node.memory.gather(burst->source, bytes, payload, burst->pkt.len);
        if (explained(node, outcome)) {
            burst->status = outcome == SWR_ABSENT ? SWR_BURST_ABSENT : SWROCE_WC_LOC_PROT_ERR;
            return i;
        }
        emit(node, node.sent, burst->pkt, payload);
        node.room--;
        bytes += burst->pkt.len;
    }
    require(bytes == swr_burst_bytes(burst), "a burst's bytes are not those of its packets");
    return burst->count;
}

bool swr_host_is_queued(swr_conn* conn, swr_side) {
    return node_of(conn).queued_until == SWR_NEVER;
}

u64 swr_host_queued_until(swr_conn* conn, u64 now, bool blocked) {
    const Node& node = node_of(conn);

    if (node.queue_stopped) return 0;
    return blocked ? now : std::min(now, node.queued_until);
}

bool swr_host_is_local(swr_conn*) {
    return false;
}

swr_start* swr_host_lock_start(swr_conn* conn) {
    return node_of(conn).start;
}

void swr_host_unlock_start(swr_conn*) {}

void swr_host_excuse_path(swr_conn*) {}

void swr_host_change_path(swr_conn* conn) {
    node_of(conn).path = swr_host_random(conn);
    node_of(conn).counters[SWR_CNT_PATH_CHANGES]++;
}

u64 swr_host_wall_time(swr_conn* conn, u64 now) {
    return now + node_of(conn).wall_clock;
}

u32 swr_host_random(swr_conn* conn) {
    return node_of(conn).jitters ? node_of(conn).random.next() : 0;
}

bool swr_host_ooo_add(swr_conn* conn, swr_side side, const swr_pkt* pkt) {
    Node& node = verified_node_of(conn);
    auto& held = node.held.at(side);
    auto before = held.rbegin();

    require(pkt == node.incoming_pkt, "a packet is held that is not being received");
    while (before != held.rend() && swr_psn_diff(before->psn, pkt->psn) > 0) ++before;
    if (held.size() >= node.hold_room || (before != held.rend() && before->psn == pkt->psn))
        return false;
    held.insert(before.base(), {*pkt, *node.incoming});
    return true;
}

bool swr_host_park(swr_conn* conn, const swr_pkt* pkt) {
    Node& node = verified_node_of(conn);

    require(pkt == node.incoming_pkt, "a packet is parked that is not being received");
    if (node.held[SWR_REQUESTS].size() >= node.park_room) return false;
    node.held[SWR_REQUESTS].push_back({*pkt, *node.incoming});
    return true;
}

void swr_host_unpark(swr_conn* conn) {
    node_of(conn).held[SWR_REQUESTS].pop_front();
}

const swr_pkt* swr_host_ooo_first(swr_conn* conn, swr_side side) {
    auto& held = node_of(conn).held.at(side);

    return held.empty() ? nullptr : &held.front();
}

void swr_host_ooo_drop(swr_conn* conn, swr_side side, u32 psn, u32 end) {
    auto& held = node_of(conn).held.at(side);

    for (auto at = held.begin(); at != held.end() && swr_psn_diff(at->psn, end) < 0;)
        at = swr_psn_diff(at->psn, psn) >= 0 ? held.erase(at) : std::next(at);
}

bool swr_host_verify(swr_conn* conn, const swr_pkt* pkt) {
    Node& node = node_of(conn);

    node.verified = node.hollow || sim::icrc_holds(*node.incoming, *pkt);
    return node.verified;
}

swr_outcome swr_host_place(swr_conn* conn, const swr_pkt* pkt, const swr_span* to, bool verified) {
    Node& node = verified ? verified_node_of(conn) : node_of(conn);
    const swr_outcome outcome = place(node, pkt, to);

    if (outcome) return verified ? explained(node, outcome) : outcome;
    return verified || swr_host_verify(conn, pkt) ? SWR_DONE : SWR_TRY_LATER;
}

swr_outcome swr_host_place_grh(swr_conn* conn, const swr_pkt* pkt, const swr_span* to,
                               swroce_cqe* cqe) {
    const sim::Bytes grh(SWR_GRH_LEN, sim::kGrhByte);

    cqe->flags |= SWROCE_WC_GRH;
    return swr_host_store(conn, pkt, to, grh.data(), SWR_GRH_LEN);
}

bool swr_host_check(swr_conn* conn, const swroce_sge* range, u32 access) {
    require_selected(node_of(conn));
    return granted(node_of(conn), node_of(conn).memory.allows(*range, access));
}

swr_outcome swr_host_store(swr_conn* conn, const swr_pkt*, const swr_span* to, const void* from,
                           u32 len) {
    Node& node = verified_node_of(conn);

    return explained(node, node.memory.scatter(*to, static_cast<const u8*>(from), len));
}

swr_outcome swr_host_atomic(swr_conn* conn, const swr_pkt* pkt, u64* original) {
    sim::Memory& memory = verified_node_of(conn).memory;
    swroce_sge word{pkt->va, sizeof(u64), pkt->rkey};
    bool write = pkt->op.kind == SWR_KIND_ATOMIC_WRITE;

    require(pkt->va % sizeof(u64) == 0, "an atomic is not aligned");
    if (!memory.allows(word, write ? SWR_ACCESS_REMOTE_WRITE : SWR_ACCESS_REMOTE_ATOMIC))
        return explained(node_of(conn), SWR_DENIED_KEY);
    if (!memory.is_present(word)) return explained(node_of(conn), SWR_ABSENT);
    require_selected(node_of(conn));
    memcpy(original, memory.read({word}).data(), sizeof(u64));
    if (pkt->op.kind == SWR_KIND_FETCH_ADD)
        memory.write({word}, sim::bytes_of(*original + pkt->value));
    else if (write || *original == pkt->compare)
        memory.write({word}, sim::bytes_of(pkt->value));
    return SWR_DONE;
}

bool swr_host_flush(swr_conn* conn, const swr_pkt* pkt) {
    Node& node = verified_node_of(conn);

    node.flushes++;
    return granted(node,
                   node.memory.allows({pkt->va, pkt->dma_len, pkt->rkey}, swr_flush_needs(pkt)));
}

bool swr_host_invalidate(swr_conn* conn, u32 rkey) {
    return granted(node_of(conn), verified_node_of(conn).memory.revoke(rkey));
}

swroce_wc_status swr_host_local_op(swr_conn* conn, const swr_wqe* wqe) {
    Node& node = node_of(conn);
    const swroce_send_wqe& wr = wqe->wr;

    node.local_ops.push_back(wr.wr_id);
    if (wr.opcode == SWROCE_WR_LOCAL_INV)
        return granted(node, node.memory.revoke(wr.invalidate_rkey)) ? SWROCE_WC_SUCCESS
                                                                     : SWROCE_WC_LOC_QP_OP_ERR;
    swroce_sge range{wr.bind.addr, static_cast<u32>(wr.bind.length), wr.bind.mr_lkey};
    return granted(node, node.memory.allows(range, 0)) ? SWROCE_WC_SUCCESS : SWROCE_WC_MW_BIND_ERR;
}

void swr_host_blame(swr_conn* conn, swroce_reason reason, u32 value, u32 limit) {
    node_of(conn).cause = {reason, value, limit};
}

swroce_reason swr_host_report_request(swr_conn* conn, const swr_wqe*) {
    return report(node_of(conn));
}

void swr_host_report_packet(swr_conn* conn, u8, u32, bool) {
    report(node_of(conn));
}

void swr_host_event(swr_conn* conn, swr_event event) {
    node_of(conn).events.push_back(event);
}

void swr_host_count(swr_conn* conn, swr_counter counter, u32 n) {
    node_of(conn).counters.at(counter) += n;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "node.h"

#include "frame.h"

namespace sim {
namespace {

template <typename Head, typename Tail>
Bytes slot_of(const Head& head, const std::vector<Tail>& tail) {
    Bytes slot(sizeof(head) + tail.size() * sizeof(Tail));
    memcpy(slot.data(), &head, sizeof(head));
    if (!tail.empty()) memcpy(&slot[sizeof(head)], tail.data(), slot.size() - sizeof(head));
    return slot;
}

}  // namespace

Node::Node(const swr_attr& attributes, u32 send_psn, u32 recv_psn) : swr_conn{} {
    swr_conn_init(this, &attributes, &tuning, &rings);
    swr_conn_set_recv_psn(this, recv_psn);
    swr_conn_set_send_psn(this, send_psn);
    swr_conn_set_state(this, SWR_STATE_RTS);
}

void Node::post(const Request& request) {
    swr_send_limits limits{kMaxSge, kMaxInline,
                           swr_send_opcodes(static_cast<swr_qp_type>(attr.type), attr.xrc, false),
                           false, false};
    swroce_send_wqe wr = request.wr;
    bool inlined = wr.flags & SWROCE_SEND_INLINE;

    wr.count = inlined ? request.inlined.size() : request.list.size();
    Bytes slot = inlined ? slot_of(wr, request.inlined) : slot_of(wr, request.list);
    Bytes& copy = send_queue.emplace_back(sizeof(swr_wqe) + swr_send_tail_size(&limits));
    swr_snapshot_send(reinterpret_cast<swr_wqe*>(copy.data()), slot.data(), &limits);
}

void Node::post_recv(u64 wr_id, const List& list) {
    recv_queue.push_back(slot_of(swroce_recv_wqe{wr_id, static_cast<u32>(list.size()), 0}, list));
}

// The short way that the kernel takes for the middle packets of a batch.
bool Node::receive_middle(swr_turn& turn, const Bytes& frame) {
    const bool xrc = swr_opcodes[frame[0]].flags & SWR_HAS_XRCETH;
    const u32 mtu = 1U << attr.mtu_shift, header = swr_middle_len(xrc);
    swr_middles middles;

    if (!predicts || frame.size() != header + mtu + SWR_ICRC_LEN ||
        !swr_conn_expect_middles(this, frame[0], &middles) ||
        !swr_middle_is(frame.data(), middles.opcode, attr.qpn, middles.psn) ||
        (xrc && swr_middle_srqn(frame.data()) != middles.srqn))
        return false;

    bool intact = icrc_holds(frame, decode(frame));
    if (!(intact || middles.copy_before_verify) ||
        memory.scatter(middles.to, &frame[header], mtu) != SWR_DONE || !intact)
        return false;
    swr_conn_received_middles(this, &turn, &middles, 1, swr_middle_asks(frame.data()));
    return true;
}

void Node::bring_pages() {
    memory.bring_pages();
    incoming_pkt = nullptr;
    verified = true;
    swr_conn_pages_arrived(this);
}

void Node::receive(swr_turn& turn, const swr_pkt& outline) {
    static const Bytes nothing;

    incoming = &nothing;
    incoming_pkt = &outline;
    swr_conn_receive(this, &turn, &outline);
}

void Node::receive(swr_turn& turn, const Bytes& frame, bool congested) {
    swr_pkt pkt;

    selected = 0;
    if (!congested && receive_middle(turn, frame)) return;
    // The kernel does not clear it either, so nothing may depend on a field that is not parsed.
    memset(&pkt, 0xee, sizeof(pkt));
    if (!swr_pkt_parse(&pkt, frame.data(), frame.size())) {
        counters[SWR_CNT_RX_MALFORMED]++;
    } else if (pkt.qpn != attr.qpn) {
        counters[SWR_CNT_RX_UNKNOWN_QP]++;
    } else {
        pkt.congested = congested;
        incoming = &frame;
        incoming_pkt = &pkt;
        verified = false;
        swr_conn_receive(this, &turn, &pkt);
        incoming = nullptr;
    }
}

}  // namespace sim

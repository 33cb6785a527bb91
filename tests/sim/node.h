// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// One QP with its queues and memory. host.cpp serves transport/host.h from it.
#pragma once

#include <array>
#include <deque>
#include <list>

#include "memory.h"

namespace sim {

constexpr u32 kMaxSge = 4;
constexpr u32 kMaxInline = 300;  // more than the smallest MTU
constexpr u32 kUnlimited = ~0U;
constexpr u8 kGrhByte = 0x6b;
// The SRQs of an XRC node. They draw on one queue, and a completion tells which it was.
constexpr u32 kFirstSrq = 0xabcdef, kSrqs = 3;

struct Request {
    swroce_send_wqe wr{};
    List list;
    Bytes inlined;
};

struct Completion : swroce_cqe {
    bool solicited;
    u32 srqn;
};

struct Cause {
    swroce_reason reason = SWROCE_REASON_NONE;
    u32 value = 0, limit = 0;

    bool operator==(const Cause&) const = default;
};

struct Held : swr_pkt {
    Bytes frame;
};

inline swr_turn turn_at(u64 now, u32 requests, u32 replies) {
    return {now, requests, replies, SWR_STATE_RESET, false, false, SWR_NEVER};
}

struct Node : swr_conn {
    Node(const swr_attr& attributes, u32 send_psn, u32 recv_psn);
    Node(const Node&) = delete;

    void post(const Request& request);
    void post_recv(u64 wr_id, const List& list);
    void receive(swr_turn& turn, const Bytes& frame, bool congested = false);
    void receive(swr_turn& turn, const swr_pkt& outline);
    bool receive_middle(swr_turn& turn, const Bytes& frame);
    void bring_pages();

    swr_settings tuning = swr_default_settings();
    bool predicts = false;
    u64 queued_until = 0;           // packets wait in the host until then
    bool queue_stopped = false;     // the host has given up on its queue
    bool cuts = false;              // it ends a burst for which it has too little room
    size_t hold_room = kUnlimited;  // in packets, for each side
    size_t park_room = kUnlimited;
    bool hollow = false;  // its packets are outlines, with no bytes to copy or check
    Memory memory;
    Random random{1};
    bool jitters = true;  // or chance adds nothing to a wait
    swr_start own_start{};
    swr_start* start = &own_start;  // a device's QPs with one peer share it
    u64 wall_clock = 0;             // at time 0
    u32 path = 0;                   // as the UDP source port
    u32 room = kUnlimited;          // how many more packets the link takes
    bool blocked = false;           // it has refused one

    // What the transport has done. Whoever looks takes them away.
    std::vector<Bytes> sent, cnps;
    std::vector<swr_pkt> outlines;
    std::vector<Completion> send_cq, recv_cq;
    std::vector<swr_event> events;
    std::vector<Cause> reports;
    std::vector<u64> local_ops;
    u32 flushes = 0;
    std::array<u32, SWR_NR_COUNTERS> counters{};

    // Each entry has an allocation of its own, so that ASan sees any use after its completion.
    std::deque<Bytes> send_queue, recv_queue;
    Bytes held_recv;
    u32 retired = 0;
    u32 selected = 0, taken_from = 0;  // XRC's SRQs

    std::array<std::list<Held>, SWR_NR_SIDES> held;
    swr_rings rings{};
    const Bytes* incoming = nullptr;
    const swr_pkt* incoming_pkt = nullptr;
    bool verified = false;
    Cause cause;  // that is yet to be reported
};

}  // namespace sim

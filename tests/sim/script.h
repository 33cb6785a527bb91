// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// One node, with the test as its peer. What the node does is told as a line of text.
#pragma once

#include "node.h"

namespace sim {

// A packet for the node. Its PSN counts from the start of the connection.
class Packet {
public:
    Packet(u32 opcode, int psn, u32 len = 0);

    Packet& ack_req();
    Packet& at(const swroce_sge& range);
    Packet& syndrome(u8 code);
    Packet& value(u64 number);
    Packet& imm(u32 number);
    Packet& fill(u8 byte);
    Packet& corrupt();
    Packet& marked();
    Bytes frame() const;

    swr_pkt pkt{};

private:
    u8 fill_ = 1;
    bool corrupt_ = false;
};

inline Packet ack(int psn, u8 syndrome = SWR_ACK_NO_CREDITS) {
    return Packet(SWR_OP_ACK, psn).syndrome(syndrome);
}

class Script {
public:
    static constexpr u32 kFirstPsn = ~1U;  // both wraps come after two packets
    static constexpr u32 kMtu = 256;
    static constexpr u64 kTimeout = 4096 << 14;
    static constexpr u32 kQkey = 0x1234;

    // Probes and jitter are off, so that a wait can reach the ACK timeout exactly.
    explicit Script(swr_qp_type type = SWR_QP_RC);

    // Requests and receives are numbered from 0, and each gets a buffer of its own.
    Request request(u32 opcode, u32 length = 8, u32 flags = SWROCE_SEND_SIGNALED);
    swroce_sge post(u32 opcode, u32 length = 8, u32 flags = SWROCE_SEND_SIGNALED);
    swroce_sge post_recv(u32 length);

    // One turn. Returns the packets sent, then the completions, then the events. A "!" is AckReq.
    std::string turn(const std::vector<Packet>& in = {});
    std::string wait(u64 time);
    bool holds(const swroce_sge& range, u8 byte) const;
    u64 deadline() const { return swr_conn_deadline(&node); }

    Node node;
    u64 now = 0;
    u32 budget = 256;
    bool unfinished = false;    // what swr_conn_run() returned
    std::vector<Bytes> frames;  // sent in the last turn

private:
    u64 requests_ = 0, receives_ = 0;
};

}  // namespace sim

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "script.h"

#include <utility>

#include "describe.h"
#include "frame.h"

namespace sim {
namespace {

constexpr u32 kQpn = 17, kPeerQpn = 18;

swr_attr usual_attr(swr_qp_type type) {
    swr_attr attr{};

    attr.qpn = kQpn;
    attr.dest_qpn = kPeerQpn;
    attr.qkey = Script::kQkey;
    attr.access = SWR_ACCESS_REMOTE;
    attr.type = type;
    attr.mtu_shift = 8;
    attr.timeout = 14;
    attr.retry_cnt = 2;
    attr.rnr_retry = 2;
    attr.min_rnr_timer = 12;
    attr.max_rd_atomic = 4;
    attr.max_dest_rd_atomic = 4;
    attr.notify_drained = true;
    return attr;
}

}  // namespace

Packet::Packet(u32 opcode, int psn, u32 len) {
    swr_pkt_set_opcode(&pkt, opcode);
    pkt.pkey = SWR_DEFAULT_PKEY;
    pkt.qpn = kQpn;
    pkt.src_qpn = kPeerQpn;
    pkt.qkey = Script::kQkey;
    pkt.flush = SWR_FLUSH_GLOBAL;
    pkt.psn = Script::kFirstPsn + psn;
    pkt.len = len;
}

Packet& Packet::ack_req() {
    pkt.ack_req = true;
    return *this;
}

Packet& Packet::at(const swroce_sge& range) {
    pkt.va = range.addr;
    pkt.dma_len = range.length;
    pkt.rkey = range.lkey;
    return *this;
}

Packet& Packet::syndrome(u8 code) {
    pkt.syndrome = code;
    return *this;
}

Packet& Packet::value(u64 number) {
    pkt.value = number;
    return *this;
}

Packet& Packet::imm(u32 number) {
    pkt.imm = number;
    return *this;
}

Packet& Packet::fill(u8 byte) {
    fill_ = byte;
    return *this;
}

Packet& Packet::corrupt() {
    corrupt_ = true;
    return *this;
}

Packet& Packet::marked() {
    pkt.congested = true;
    return *this;
}

Bytes Packet::frame() const {
    Bytes result = encode(pkt, Bytes(pkt.len, fill_).data());
    result.back() ^= corrupt_;
    return result;
}

Script::Script(swr_qp_type type) : node(usual_attr(type), kFirstPsn, kFirstPsn) {
    node.tuning.min_probe_us = 0;
    node.jitters = false;
}

Request Script::request(u32 opcode, u32 length, u32 flags) {
    Request result;

    result.wr.wr_id = requests_++;
    result.wr.opcode = opcode;
    result.wr.flags = flags;
    result.list = {node.memory.allocate(length)};
    return result;
}

swroce_sge Script::post(u32 opcode, u32 length, u32 flags) {
    Request made = request(opcode, length, flags);

    node.post(made);
    return made.list[0];
}

swroce_sge Script::post_recv(u32 length) {
    swroce_sge buffer = node.memory.allocate(length);

    node.post_recv(receives_++, {buffer});
    return buffer;
}

std::string Script::turn(const std::vector<Packet>& in) {
    swr_turn this_turn = turn_at(now, budget, budget);
    std::string story;
    auto tell = [&](const std::string& what) { story += (story.empty() ? "" : ", ") + what; };

    for (const Packet& packet : in) node.receive(this_turn, packet.frame(), packet.pkt.congested);
    unfinished = swr_conn_run(&node, &this_turn);

    frames = std::exchange(node.cnps, {});
    for (Bytes& frame : std::exchange(node.sent, {})) frames.push_back(std::move(frame));
    for (const Bytes& frame : frames) tell(describe(decode(frame), kFirstPsn));
    for (const Completion& cqe : std::exchange(node.send_cq, {})) tell("send " + describe(cqe));
    for (const Completion& cqe : std::exchange(node.recv_cq, {})) tell("recv " + describe(cqe));
    for (swr_event event : std::exchange(node.events, {})) tell(describe(event));
    require(node.memory.guards_intact(), "a guard byte is overwritten");
    return story;
}

std::string Script::wait(u64 time) {
    now += time;
    return turn();
}

bool Script::holds(const swroce_sge& range, u8 byte) const {
    return node.memory.holds({range}, Bytes(range.length, byte));
}

}  // namespace sim

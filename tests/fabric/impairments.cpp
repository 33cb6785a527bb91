// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "impairments.h"

#include <zlib.h>

#include <cstring>

namespace verbs {
namespace {

constexpr size_t kUdpSize = 8;

size_t ip_size(bool ipv6) {
    return ipv6 ? 40 : 20;
}

void require(bool holds, const std::string& otherwise) {
    if (!holds) throw std::runtime_error(otherwise);
}

}  // namespace

std::string name_of(const Device& device) {
    return device.context()->device->name;
}

void tune(const Host& host, const Device& device, const std::string& settings) {
    host.run("swroce set " + name_of(device) + " " + settings);
}

std::string rule(const std::string& hook, const std::string& action) {
    return "add table inet bad\nadd chain inet bad " + hook + " { type filter hook " + hook +
           " priority 0; }\nadd rule inet bad " + hook + " udp dport 4791 " + action + "\n";
}

void mixed_traffic(const Connection& connection, int rounds) {
    constexpr size_t kSize = 9000;
    constexpr uint64_t kDepth = 24;
    constexpr size_t kCounterAt = kDepth * kSize;
    const ibv_wr_opcode opcodes[] = {IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ};
    const auto& [a, b, local, remote] = connection;
    const auto next = [](const Endpoint& end, uint64_t id) {
        const ibv_wc wc = end.next();

        require(wc.status == IBV_WC_SUCCESS, ibv_wc_status_str(wc.status));
        require(wc.wr_id == id, "completions are out of order");
    };

    for (int round = 0; round < rounds; round++) {
        fill(local.all());
        fill(remote.all());
        remote.word(kCounterAt / 8) = 0;
        for (uint64_t i = 0; i < kDepth; i += 3) b.receive({remote.sge(i * kSize, kSize)}, i);
        for (uint64_t i = 0; i < kDepth; i++) {
            a.post({.opcode = opcodes[i % 3],
                    .sges = {local.sge(i * kSize, kSize)},
                    .remote = remote.at(i * kSize),
                    .id = 2 * i});
            a.post({.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD,
                    .sges = {local.sge(kCounterAt + 8 * i, 8)},
                    .remote = remote.at(kCounterAt),
                    .id = 2 * i + 1,
                    .compare_add = 1});
        }
        for (uint64_t i = 0; i < 2 * kDepth; i++) next(a, i);
        for (uint64_t i = 0; i < kDepth; i += 3) next(b, i);
        require(same(local.part(0, kCounterAt), remote.part(0, kCounterAt)), "the bytes differ");
        for (uint64_t i = 0; i < kDepth; i++)
            require(local.word(kCounterAt / 8 + i) == i, "an atomic has a wrong result");
        require(remote.word(kCounterAt / 8) == kDepth, "an atomic ran twice");
    }
}

std::span<const uint8_t> Seen::transport() const {
    return std::span(packet).subspan(ip_size(ipv6) + kUdpSize);
}

bool Seen::icrc_is_right() const {
    Frame masked(8, 0xff);
    uint32_t stored = 0;

    masked.insert(masked.end(), packet.begin(), packet.end() - sizeof(stored));
    memcpy(&stored, &packet[packet.size() - sizeof(stored)], sizeof(stored));
    uint8_t* ip = &masked[8];
    if (ipv6) ip[0] |= 0x0f;
    for (const size_t at :
         ipv6 ? std::array<size_t, 4>{1, 2, 3, 7} : std::array<size_t, 4>{1, 8, 10, 11})
        ip[at] = 0xff;
    for (const size_t at : {6, 7, 12}) ip[ip_size(ipv6) + at] = 0xff;
    return crc32_z(0, masked.data(), masked.size()) == le32toh(stored);
}

std::vector<Seen> roce_in(const std::vector<Frame>& frames) {
    std::vector<Seen> seen;

    for (const Frame& frame : frames) {
        const auto word = [&](size_t at) { return frame.at(at) << 8 | frame.at(at + 1); };
        const bool tagged = word(12) == 0x8100;
        const size_t ip = tagged ? 18 : 14;
        const bool ipv6 = word(ip - 2) == 0x86dd;

        if ((!ipv6 && word(ip - 2) != 0x0800) || frame.at(ip + (ipv6 ? 6 : 9)) != 17 ||
            word(ip + ip_size(ipv6) + 2) != 4791)
            continue;
        seen.push_back({.ipv6 = ipv6,
                        .pcp = tagged ? frame[14] >> 5 : -1,
                        .traffic_class = static_cast<uint8_t>(word(ip) >> (ipv6 ? 4 : 0)),
                        .opcode = frame.at(ip + ip_size(ipv6) + kUdpSize),
                        .packet = {frame.begin() + static_cast<ptrdiff_t>(ip), frame.end()}});
    }
    return seen;
}

}  // namespace verbs

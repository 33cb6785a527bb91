// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "frame.h"

namespace sim {
namespace {

u32 icrc(const Bytes& frame, u32 header_len) {
    const u8 ip_and_udp[SWR_IPV4_LEN + SWR_UDP_LEN] = {0x45};
    swr_icrc_prefix prefix;

    swr_icrc_prefix_init(&prefix, ip_and_udp, false);
    swr_icrc_prefix_fill(&prefix, frame.data(), header_len, frame.size(), 0);
    u32 crc = crc32_le(0, prefix.bytes + prefix.start, prefix.length);
    return htole32(~crc32_le(crc, &frame[header_len], frame.size() - header_len - SWR_ICRC_LEN));
}

}  // namespace

Bytes encode(const swr_pkt& pkt, const u8* payload) {
    require(pkt.op.kind != SWR_KIND_UNKNOWN, "a packet has no known opcode");
    Bytes frame(swr_pkt_size(&pkt));
    swr_pkt_build(&pkt, frame.data());
    if (pkt.len) memcpy(&frame[pkt.op.header_len], payload, pkt.len);
    u32 crc = icrc(frame, pkt.op.header_len);
    memcpy(&frame[frame.size() - SWR_ICRC_LEN], &crc, SWR_ICRC_LEN);
    return frame;
}

swr_pkt decode(const Bytes& frame) {
    swr_pkt pkt{};
    require(swr_pkt_parse(&pkt, frame.data(), frame.size()), "a packet is malformed");
    return pkt;
}

Bytes payload_of(const Bytes& frame) {
    swr_pkt pkt = decode(frame);
    const u8* payload = &frame[pkt.op.header_len];
    return {payload, payload + pkt.len};
}

bool icrc_holds(const Bytes& frame, const swr_pkt& pkt) {
    u32 crc = icrc(frame, pkt.op.header_len);
    return memcmp(&frame[frame.size() - SWR_ICRC_LEN], &crc, SWR_ICRC_LEN) == 0;
}

}  // namespace sim

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Any bytes as a packet. ASan sees a read past the part that the parser is promised.
#include <algorithm>

#include "basics.h"

using sim::require;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t length) {
    if (length < 2) return 0;

    // The size on the wire is independent of the bytes given, so that long packets are cheap.
    const u32 size = get_unaligned_be16(data);
    sim::Bytes header(data + 2, data + length);
    swr_pkt pkt{};

    header.resize(std::min<u32>(size, SWR_MAX_HEADER_LEN));
    header.shrink_to_fit();
    if (!swr_pkt_parse(&pkt, header.data(), size)) return 0;

    require(pkt.len <= SWR_MAX_MTU && pkt.op.header_len + pkt.len + SWR_ICRC_LEN <= size,
            "a payload reaches past its packet");

    sim::Bytes built(pkt.op.header_len), again(pkt.op.header_len);
    swr_pkt second{};
    swr_pkt_build(&pkt, built.data());
    require(swr_pkt_parse(&second, built.data(), swr_pkt_size(&pkt)), "we refuse what we build");
    swr_pkt_build(&second, again.data());
    require(built == again && second.len == pkt.len, "a field changes on the way");

    const bool plain = pkt.pkey == SWR_DEFAULT_PKEY && !(header[1] & 0x30);
    require(swr_middle_is(header.data(), pkt.opcode, pkt.qpn, pkt.psn) == plain,
            "the short way and the parser disagree");
    return 0;
}

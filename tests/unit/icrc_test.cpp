// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// kernel/wire/icrc.c, against zlib and against frames from other implementations.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "bytes.h"

namespace {

// Each `packet` runs from the IP header to the ICRC.
u32 bth_offset(const Bytes& packet) {
    return packet[0] >> 4 == 6 ? 48 : 28;
}

u32 ours(const Bytes& packet, const Bytes& first_of_batch) {
    u32 bth = bth_offset(packet), size = packet.size() - bth;
    swr_icrc_prefix prefix;
    swr_pkt pkt;

    if (!swr_pkt_parse(&pkt, &packet[bth], size)) throw std::runtime_error("malformed");
    u32 header_len = pkt.op.header_len;
    swr_icrc_prefix_init(&prefix, first_of_batch.data(), bth == 48);
    swr_icrc_prefix_fill(&prefix, &packet[bth], header_len, size, get_unaligned_be16(&packet[4]));
    u32 crc = crc32_le(0, prefix.bytes + prefix.start, prefix.length);
    return ~crc32_le(crc, &packet[bth + header_len], size - header_len - 4);
}

u32 by_zlib(Bytes packet) {
    Bytes mask =
        from_hex(bth_offset(packet) == 48 ? "0fffffff 000000ff" + std::string(64, '0')
                                          : "00ff0000 00000000 ff00ffff 00000000 00000000");

    for (u8 byte : from_hex("00000000 0000ffff  00000000 ff")) mask.push_back(byte);
    for (size_t i = 0; i < mask.size(); i++) packet[i] |= mask[i];
    packet.insert(packet.begin(), 8, 0xff);
    return crc32(0, packet.data(), packet.size() - 4);
}

void compare_with_zlib(bool ipv6) {
    u32 bth = ipv6 ? 48 : 28;

    for (u32 opcode = 0; opcode < 256; opcode++) {
        const swr_opcode& op = swr_opcodes[opcode];
        if (!op.kind) continue;

        u32 size = op.header_len + (op.flags & SWR_HAS_PAYLOAD ? 4 * opcode : 0) + 4;
        Bytes first = noise(bth + size, opcode);
        first[0] = ipv6 ? 0x63 : 0x45;

        Bytes packet = first;
        packet[bth] = opcode;
        packet[bth + 1] = 0;
        packet[5]++;  // the next IPv4 ID
        put_unaligned_be16(8 + size, &packet[bth - 4]);
        put_unaligned_be16(ipv6 ? 8 + size : 28 + size, &packet[ipv6 ? 4 : 2]);
        EXPECT_EQ(ours(packet, first), by_zlib(packet)) << opcode;
    }
}

TEST(Icrc, Ipv4MatchesZlib) {
    compare_with_zlib(false);
}

TEST(Icrc, Ipv6MatchesZlib) {
    compare_with_zlib(true);
}

// Both counters pass every power of two, and wrap.
TEST(Icrc, SeriesMatchesEachPacketsOwnHeaders) {
    for (const int form : {0, 1, 2, 3}) {
        const bool ipv6 = form & 1, xrc = form & 2;
        const Bytes ip = noise(SWR_IPV6_LEN + SWR_UDP_LEN, 1),
                    first = noise(swr_middle_len(xrc), 2);
        swr_icrc_prefix prefix{};
        const auto crc_of = [&](u32 psn, u32 ip_id, bool ack_req) {
            u8 bth[SWR_MAX_HEADER_LEN];

            swr_middle_follow(bth, first.data(), psn, ack_req, xrc);
            swr_icrc_prefix_fill(&prefix, bth, swr_middle_len(xrc), 1040, ip_id);
            return crc32_le(0, swr_icrc_prefix_start(&prefix), prefix.length);
        };

        swr_icrc_prefix_init(&prefix, ip.data(), ipv6);
        for (u32 bit = 0; bit <= 24; bit++) {
            u32 psn = (1U << bit) - 3, ip_id = (1U << bit % 17) - 2;
            swr_icrc_series series = swr_icrc_series_at(&prefix, crc_of(psn, ip_id, bit % 2), xrc);

            for (int i = 0; i < 6; i++, swr_icrc_series_step(&series, xrc)) {
                EXPECT_EQ(series.value, crc_of(psn + i, ip_id + i, false)) << bit;
                EXPECT_EQ(series.value ^ swr_icrc_flips[xrc].ack_req,
                          crc_of(psn + i, ip_id + i, true));
            }
        }
    }
}

// This program lies under build/, at a depth that depends on the kind of build.
std::filesystem::path top_of_tree() {
    auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();

    while (folder.has_relative_path() && !exists(folder / "Kconfig")) folder = folder.parent_path();
    return folder;
}

TEST(Icrc, FramesOfOtherImplementationsCheckOut) {
    std::ifstream file(top_of_tree() / "../shared/roce-frames.txt");
    std::string name;
    int checked = 0;

    if (!file) GTEST_SKIP() << "../shared/roce-frames.txt is absent";
    for (std::string line; std::getline(file, line);) {
        if (line.starts_with("name: ")) name = line;
        if (!line.starts_with("hex: ")) continue;

        Bytes frame = from_hex(line.substr(5));
        u32 type_at = get_unaligned_be16(&frame[12]) == 0x8100 ? 16 : 12;
        if (get_unaligned_be16(&frame[type_at]) == 0x8915) continue;  // RoCE v1

        Bytes packet(frame.begin() + type_at + 2, frame.end());
        EXPECT_EQ(ours(packet, packet),
                  __builtin_bswap32(get_unaligned_be32(&packet[packet.size() - 4])))
            << name;
        checked++;
    }
    EXPECT_GT(checked, 0);
}

}  // namespace

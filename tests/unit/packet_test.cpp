// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// kernel/wire/: the parser, the builder and PSN arithmetic.
#include <gtest/gtest.h>

#include <map>

#include "bytes.h"

namespace {

// The bytes of headers after the BTH, and whether a payload follows: stated apart from opcode.c.
std::map<u32, std::pair<u32, bool>> known_opcodes() {
    const u32 of_messages[] = {0, 0, 0, 4, 0, 4, 16, 0, 0, 4, 16, 20};
    std::map<u32, std::pair<u32, bool>> known = {
        {0x0c, {16, false}}, {0x0d, {4, true}},  {0x0e, {0, true}},   {0x0f, {4, true}},
        {0x10, {4, true}},   {0x11, {4, false}}, {0x12, {12, false}}, {0x13, {28, false}},
        {0x14, {28, false}}, {0x16, {4, true}},  {0x17, {4, true}},   {0x1c, {20, false}},
        {0x1d, {24, false}}, {0x64, {8, true}},  {0x65, {12, true}},  {0x81, {0, true}},
    };
    for (u32 i = 0; i < std::size(of_messages); i++)
        known[i] = known[0x20 + i] = {of_messages[i], true};
    // XRC's requests have an XRCETH.
    for (u32 i = 0; i <= 0x17; i++)
        if (known.contains(i))
            known[0xa0 + i] = {known[i].first + (i < 0x0d || i > 0x12 ? 4 : 0), known[i].second};
    return known;
}

// The buffer is no longer than the parser may read, so that ASan sees it go further.
bool parse(swr_pkt& pkt, u8 opcode, u8 second, u32 size) {
    Bytes header(std::min<u32>(size, SWR_MAX_HEADER_LEN));

    if (size > 0) header[0] = opcode;
    if (size > 1) header[1] = second;
    return swr_pkt_parse(&pkt, header.data(), size);
}

swr_pkt parse_and_rebuild(const std::string& hex, u32 payload_and_pad = 0) {
    Bytes header = from_hex(hex), built(header.size());
    swr_pkt pkt{};

    EXPECT_TRUE(swr_pkt_parse(&pkt, header.data(), header.size() + payload_and_pad + 4));
    swr_pkt_build(&pkt, built.data());
    EXPECT_EQ(built, header);
    return pkt;
}

TEST(Parser, TakesExactlyTheSizesThatEachOpcodeAndPadAllow) {
    auto known = known_opcodes();

    for (u32 opcode = 0; opcode < 256; opcode++) {
        bool exists = known.contains(opcode);
        auto [extension, loaded] = exists ? known[opcode] : std::pair{0U, false};
        for (u32 pad = 0; pad < 4; pad++) {
            for (u32 size = 0; size < 4160; size = size == 64 ? 4100 : size + 1) {
                int len = static_cast<int>(size - 12 - extension - pad - 4);
                bool good = exists && size % 4 == 0 && len >= 0 && len <= (loaded ? 4096 : 0);
                swr_pkt pkt;
                ASSERT_EQ(parse(pkt, opcode, pad << 4, size), good)
                    << "opcode " << opcode << " pad " << pad << " size " << size;
                ASSERT_TRUE(!good || (pkt.len == u32(len) && swr_pkt_size(&pkt) == size));
            }
        }
    }
}

TEST(Parser, TakesOnlyVersionZeroAndEitherMigReq) {
    swr_pkt pkt;

    for (u32 second = 0; second < 256; second++)
        EXPECT_EQ(parse(pkt, SWR_OP_SEND_ONLY, second, 24), second % 16 == 0) << second;
}

TEST(Parser, BuildsWhatItParsedForEveryOpcode) {
    for (const auto& [opcode, form] : known_opcodes()) {
        Bytes header = noise(12 + form.first, opcode), built(header.size());
        swr_pkt pkt;

        header[0] = opcode;
        header[1] = opcode == 0x81 ? 0x80 : 0xc0;  // a CNP has MigReq clear
        header[4] = opcode == 0x81 ? 0x40 : 0;
        header[8] &= 0x80;
        if (opcode == 0x64 || opcode == 0x65) header[16] = 0;
        if (swr_opcodes[opcode].flags & SWR_HAS_XRCETH) header[12] = 0;
        if (opcode == 0x1c) put_unaligned_be32(0x12, &header[12]);
        ASSERT_TRUE(swr_pkt_parse(&pkt, header.data(), header.size() + 4));
        swr_pkt_build(&pkt, built.data());
        EXPECT_EQ(built, header) << opcode;
    }
}

TEST(Fields, BthRethAndImmediate) {
    swr_pkt pkt = parse_and_rebuild(
        "0b f0 8001 00123456 80abcdef  0102030405060708 0a0b0c0d 00000005  11223344", 8);

    EXPECT_TRUE(pkt.solicited && pkt.ack_req);
    EXPECT_EQ(std::tie(pkt.pkey, pkt.qpn, pkt.psn, pkt.len),
              std::tuple(0x8001, 0x123456U, 0xabcdefU, 5U));
    EXPECT_EQ(std::tie(pkt.va, pkt.rkey, pkt.dma_len, pkt.imm),
              std::tuple(0x0102030405060708U, 0x0a0b0c0dU, 5U, 0x11223344U));
}

TEST(Fields, AtomicRequestAndAnswer) {
    swr_pkt pkt = parse_and_rebuild(
        "13 40 ffff 00000001 00000002  0000000000000008 00000003 0000000000000004 "
        "0000000000000005");
    EXPECT_EQ(std::tie(pkt.va, pkt.rkey, pkt.value, pkt.compare), std::tuple(8U, 3U, 4U, 5U));

    pkt = parse_and_rebuild("12 40 ffff 00000001 00000002  1f000007 0100000000000009");
    EXPECT_EQ(std::tie(pkt.syndrome, pkt.msn, pkt.value),
              std::tuple(0x1f, 7U, 0x0100000000000009U));
}

TEST(Fields, XrcRequestAndAck) {
    swr_pkt pkt = parse_and_rebuild(
        "ab 40 ffff 00000001 00000002  00abcdef  0000000000000008 00000003 00000004  00000005", 4);
    Bytes ack(SWR_ACK_LEN);

    EXPECT_EQ(std::tie(pkt.srqn, pkt.va, pkt.rkey, pkt.imm), std::tuple(0xabcdefU, 8U, 3U, 5U));
    swr_ack_build(ack.data(), SWR_SERVICE_XRC, 1, 2, 0x1f, 7);
    EXPECT_EQ(ack, from_hex("b1 40 ffff 00000001 00000002  1f000007"));
}

TEST(Fields, Datagram) {
    swr_pkt pkt = parse_and_rebuild("65 40 ffff 00000001 00000002  80010000 00000003 00000004");
    EXPECT_EQ(std::tie(pkt.qkey, pkt.src_qpn, pkt.imm), std::tuple(0x80010000U, 3U, 4U));
}

TEST(Fields, FlushAndAtomicWrite) {
    swr_pkt pkt = parse_and_rebuild(
        "1c 40 ffff 00000001 00000002  00000011  0000000000000008 00000003 00000004");
    EXPECT_EQ(std::tie(pkt.flush, pkt.va, pkt.rkey, pkt.dma_len), std::tuple(0x11, 8U, 3U, 4U));

    pkt = parse_and_rebuild(
        "1d 40 ffff 00000001 00000002  0000000000000008 00000003 00000008  0102030405060708");
    EXPECT_EQ(be64toh(pkt.value), 0x0102030405060708U) << "these bytes are payload, not a number";
}

TEST(Psn, DifferenceIsTheShortWayRoundIn24Bits) {
    for (u32 base : {0U, 0x7fffffU, 0xffffffU, 0x1000000U, 0x80000000U, 0xffffffffU})
        for (s32 ahead : {0, 1, -1, 128, -128, (1 << 23) - 1, -(1 << 23)})
            EXPECT_EQ(swr_psn_diff((base + ahead) & 0xffffff, base), ahead) << base;
}

TEST(Psn, BeforeHoldsAcrossTheWrap) {
    EXPECT_TRUE(swr_before(0xffffffff, 0));
    EXPECT_TRUE(swr_before(0x7fffffff, 0x80000000));
    EXPECT_FALSE(swr_before(0, 0xffffffff));
    EXPECT_FALSE(swr_before(5, 5));
}

TEST(Psn, PacketCountRoundsUpWithoutOverflow) {
    for (u32 shift = 8; shift <= 12; shift++)
        for (u64 length : {0U, 1U, 256U, 257U, 4096U, 4097U, 0x80000000U, 0xffffffffU})
            EXPECT_EQ(swr_packet_count(length, shift),
                      std::max<u64>(1, (length + (1 << shift) - 1) >> shift));
}

}  // namespace

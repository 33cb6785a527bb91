// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A packet with a wrong ICRC changes nothing that a program may rely on. The test plays the near
// end by hand, and after each damaged packet sends the sound one, which must still take effect.
#include <arpa/inet.h>
#include <netinet/udp.h>

#include <cstring>

#include "fixture.h"
#include "support/system.h"

namespace verbs {
namespace {

using Packet = std::vector<uint8_t>;

enum Opcode : uint8_t {
    kSendOnly = 0x04,
    kWriteFirst = 0x06,
    kWriteMiddle = 0x07,
    kWriteLast = 0x08,
    kWriteOnly = 0x0a,
    kReadResponseOnly = 0x10,
    kAcknowledge = 0x11,
    kFetchAdd = 0x14,
};

constexpr uint16_t kSourcePort = 0xc123;
constexpr uint16_t kRocePort = 4791;
constexpr size_t kBthSize = 12;
constexpr size_t kMtu = 1024;
constexpr uint32_t kPsn = Options().psn;

Packet operator+(Packet left, std::span<const uint8_t> right) {
    left.insert(left.end(), right.begin(), right.end());
    return left;
}

Packet big_endian(uint64_t value, size_t size) {
    Packet bytes(size);

    for (; size--; value >>= 8) bytes[size] = value;
    return bytes;
}

uint32_t crc32(const Packet& bytes) {
    uint32_t crc = ~0U;

    for (const uint8_t byte : bytes) {
        crc ^= byte;
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return ~crc;
}

Packet flipped(Packet packet, size_t offset) {
    packet.at(offset) ^= 8;
    return packet;
}

// Over IPv6 the ICRC covers nothing that a UDP socket keeps to itself.
class Corruption : public VerbsTest {
protected:
    void SetUp() override {
        const sockaddr_in6 from = address(near, kSourcePort);
        const sockaddr_in6 to = address(far, kRocePort);

        ASSERT_EQ(bind(udp, reinterpret_cast<const sockaddr*>(&from), sizeof(from)), 0);
        ASSERT_EQ(connect(udp, reinterpret_cast<const sockaddr*>(&to), sizeof(to)), 0);
        victim.connect_to(silent);
        fill(local.all());
    }

    static sockaddr_in6 address(const Device& device, uint16_t port) {
        sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_port = htons(port)};

        memcpy(&address.sin6_addr, device.gid(Family::kIpv6).raw, sizeof(address.sin6_addr));
        return address;
    }

    Packet packet(Opcode opcode, uint32_t psn, const Packet& rest) const {
        const Packet start = {opcode, 0, 0xff, 0xff};
        const Packet end = big_endian(victim.number(), 3) + big_endian(psn, 4) + rest;
        const Packet length = big_endian(sizeof(udphdr) + kBthSize + rest.size() + 4, 2);
        const Packet ip = big_endian(0x6fff'ffff, 4) + length + Packet{IPPROTO_UDP, 0xff} +
                          near.gid(Family::kIpv6).raw + far.gid(Family::kIpv6).raw;
        const Packet ports = big_endian(kSourcePort, 2) + big_endian(kRocePort, 2);
        const uint32_t icrc = crc32(Packet(8, 0xff) + ip + ports + length + Packet(2, 0xff) +
                                    start + Packet{0xff} + end);

        return start + Packet{0} + end + big_endian(__builtin_bswap32(icrc), 4);
    }

    Packet target() const {
        return big_endian(remote.address(), 8) + big_endian(remote.mr->rkey, 4);
    }

    // With `segment`, as one batch of packets of that size.
    void send(const Packet& bytes, int segment = 0) const {
        ASSERT_EQ(setsockopt(udp, SOL_UDP, UDP_SEGMENT, &segment, sizeof(segment)), 0);
        ASSERT_EQ(write(udp, bytes.data(), bytes.size()), std::ssize(bytes));
    }

    void send_damaged(const Packet& bytes, int segment = 0) const {
        const uint64_t before = device_counter(1, "rx_icrc_errors");

        send(bytes, segment);
        ASSERT_TRUE(eventually([&] { return device_counter(1, "rx_icrc_errors") > before; }));
        // The query waits for the end of the QP's turn.
        EXPECT_EQ(victim.state(), IBV_QPS_RTS);
        EXPECT_FALSE(victim.completions().poll());
        EXPECT_FALSE(far.has_event());
    }

    // In the PSN, in each given place after the BTH, and in the ICRC itself.
    void send_each_damage(const Packet& sound, std::initializer_list<size_t> places) const {
        send_damaged(flipped(sound, kBthSize - 1));
        for (const size_t place : places) send_damaged(flipped(sound, kBthSize + place));
        send_damaged(flipped(sound, sound.size() - 1));
    }

    bool arrives(size_t size) const {
        return eventually([&] { return same(local.part(0, size), remote.part(0, size)); }) &&
               blank(remote.all().subspan(size));
    }

    Descriptor udp{socket(AF_INET6, SOCK_DGRAM, 0), "socket"};
    Endpoint silent{near};
    Endpoint victim{far, {.family = Family::kIpv6, .timeout = 0}};
};

TEST_F(Corruption, WriteLeavesNoByte) {
    const Packet write = packet(kWriteOnly, kPsn, target() + big_endian(64, 4) + local.part(0, 64));

    send_each_damage(write, {7, 11, 16, 79});
    EXPECT_TRUE(blank(remote.all()));
    send(write);
    EXPECT_TRUE(arrives(64));
}

TEST_F(Corruption, MiddleOfABatchLeavesNoByte) {
    const auto part = [this](Opcode opcode, uint32_t i) {
        return packet(opcode, kPsn + i, Packet() + local.part(i * kMtu, kMtu));
    };
    const Packet third = part(kWriteMiddle, 3);

    send(packet(kWriteFirst, kPsn, target() + big_endian(5 * kMtu, 4) + local.part(0, kMtu)));
    ASSERT_TRUE(arrives(kMtu));
    send_damaged(part(kWriteMiddle, 1) + part(kWriteMiddle, 2) + flipped(third, 500), third.size());
    EXPECT_TRUE(arrives(3 * kMtu));
    send(third + part(kWriteLast, 4), third.size());
    EXPECT_TRUE(arrives(5 * kMtu));
}

TEST_F(Corruption, AtomicDoesNotRun) {
    const Packet add = packet(kFetchAdd, kPsn, target() + big_endian(5, 8) + big_endian(0, 8));

    send_each_damage(add, {7, 11, 19});
    EXPECT_TRUE(blank(remote.all()));
    send(add);
    EXPECT_TRUE(eventually([&] { return remote.word(0) == 5; }));
}

TEST_F(Corruption, SendUsesUpNoReceiveAndSparesACompletedOne) {
    const Packet message = packet(kSendOnly, kPsn, Packet() + local.part(0, 64));

    victim.receive({remote.sge(0, 64)}, 1);
    send_each_damage(message, {0, 63});
    send(message);
    ASSERT_TRUE(succeeded(victim.next(), IBV_WC_RECV, 1));
    send_each_damage(message, {0, 63});
    EXPECT_TRUE(arrives(64));
}

TEST_F(Corruption, AnswerCompletesNothing) {
    const Packet aeth = {0x1f, 0, 0, 1};
    const Packet ack = packet(kAcknowledge, kPsn, aeth);
    const Packet response = packet(kReadResponseOnly, kPsn + 1, aeth + local.part(0, 64));

    victim.post({.id = 1});
    send_each_damage(ack, {0, 3});
    send(ack);
    ASSERT_TRUE(succeeded(victim.next(), IBV_WC_SEND, 1));

    victim.post({.opcode = IBV_WR_RDMA_READ, .sges = {remote.sge(0, 64)}, .id = 2});
    // A change of nothing makes the kernel take the post, even if it rang no doorbell.
    victim.move(IBV_QPS_RTS);
    send_each_damage(response, {4, 67});
    send(response);
    ASSERT_TRUE(succeeded(victim.next(), IBV_WC_RDMA_READ, 2));
    send_each_damage(response, {4, 67});
    EXPECT_TRUE(arrives(64));
}

}  // namespace
}  // namespace verbs

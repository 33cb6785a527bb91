// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "doctor/probe.h"

#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <vector>

#include "device.h"
#include "error.h"
#include "system.h"

namespace swroce {
namespace {

constexpr int kPings = 3;
constexpr int kPingWaitMs = 400;

uint16_t last_knock_port;

int ip_level(const Address& peer) {
    return peer.ipv4() ? IPPROTO_IP : IPPROTO_IPV6;
}

[[noreturn]] void fail(int fd, const Address& peer) {
    const int error = errno;
    close(fd);
    throw Error(peer.text() + ": " + std::strerror(error), error);
}

// Returns a descriptor that reports ICMP errors and never fragments, or -1.
int open_socket(const Address& peer, int type, int protocol) {
    const int fd = socket(peer.family(), type | SOCK_CLOEXEC | SOCK_NONBLOCK, protocol);
    if (fd < 0) return fd;

    static_assert(IP_PMTUDISC_DO == IPV6_PMTUDISC_DO);
    const int on = 1, whole = IP_PMTUDISC_DO, level = ip_level(peer);
    if (setsockopt(fd, level, peer.ipv4() ? IP_RECVERR : IPV6_RECVERR, &on, sizeof on) ||
        setsockopt(fd, level, peer.ipv4() ? IP_MTU_DISCOVER : IPV6_MTU_DISCOVER, &whole,
                   sizeof whole))
        fail(fd, peer);
    return fd;
}

int connect_to(const Address& peer, int type, int protocol, uint16_t port) {
    const int fd = open_socket(peer, type, protocol);
    const sockaddr_storage address = peer.with_port(port);
    if (fd >= 0 && connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address))
        fail(fd, peer);
    return fd;
}

// Returns the port. It is in the same place in both families.
uint16_t bind_any_port(int fd, const Address& peer) {
    sockaddr_in6 any = {};
    any.sin6_family = peer.family();
    socklen_t size = sizeof any;
    auto* address = reinterpret_cast<sockaddr*>(&any);
    if (bind(fd, address, size) || getsockname(fd, address, &size))
        throw Error(std::string("cannot open a UDP socket: ") + std::strerror(errno));
    return ntohs(any.sin6_port);
}

using Bytes = std::vector<uint8_t>;

uint32_t crc32(const Bytes& bytes) {
    uint32_t crc = UINT32_MAX;
    for (const uint8_t byte : bytes) {
        crc ^= byte;
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return ~crc;
}

// A BTH for RC SEND Only, and its ICRC. With a wrong one, the peer would suspect NAT.
Bytes knock_packet(const Address& source, uint16_t port, const Address& peer) {
    constexpr uint8_t kUdpLength = 8 + 12 + 4;
    Bytes packet = {0x04, 0, 0xff, 0xff, 0, 0, 0, 0, 0, 0, 0, 0};

    // What may change on the way is all ones. The IPv4 ID of an unconnected socket with DF is 0.
    const Bytes ipv4 = {0x45, 0xff, 0,    20 + kUdpLength, 0,    0,
                        0x40, 0,    0xff, IPPROTO_UDP,     0xff, 0xff};
    const Bytes ipv6 = {0x6f, 0xff, 0xff, 0xff, 0, kUdpLength, IPPROTO_UDP, 0xff};
    const Bytes udp = {uint8_t(port >> 8),
                       uint8_t(port),
                       kRocePort >> 8,
                       kRocePort & 0xff,
                       0,
                       kUdpLength,
                       0xff,
                       0xff};
    Bytes covered(8, 0xff);
    for (const Bytes& part :
         {peer.ipv4() ? ipv4 : ipv6, Bytes(source.bytes(), source.bytes() + source.size()),
          Bytes(peer.bytes(), peer.bytes() + peer.size()), udp, packet})
        covered.insert(covered.end(), part.begin(), part.end());
    covered[covered.size() - packet.size() + 4] = 0xff;

    const uint32_t icrc = crc32(covered);
    for (int shift = 0; shift < 32; shift += 8) packet.push_back(icrc >> shift);
    return packet;
}

uint16_t checksum(const Bytes& bytes) {
    uint32_t sum = 0;
    for (size_t i = 0; i < bytes.size(); i++) sum += bytes[i] << (i % 2 ? 0 : 8);
    while (sum >> 16) sum = (sum & 0xffff) + (sum >> 16);
    return htons(~sum);
}

// The two versions of ICMP lay an echo out alike. The kernel fills in IPv6's checksum.
Bytes echo_request(const Address& peer, unsigned size) {
    Bytes packet(size - (peer.ipv4() ? 20 : 40));
    icmphdr header = {};
    header.type = peer.ipv4() ? ICMP_ECHO : ICMP6_ECHO_REQUEST;
    header.un.echo = {htons(getpid()), htons(size)};
    std::memcpy(packet.data(), &header, sizeof header);
    header.checksum = checksum(packet);
    std::memcpy(packet.data(), &header, sizeof header);
    return packet;
}

// A raw socket also gets the peer's other ICMP, and over IPv4 the IP header.
bool hears_reply(int fd, const Address& peer, bool raw, unsigned size) {
    constexpr int kMostStrays = 100;
    pollfd waiting = {fd, POLLIN, 0};
    for (int i = 0; i < kMostStrays && poll(&waiting, 1, kPingWaitMs) > 0; i++) {
        uint8_t packet[128] = {};
        if (recv(fd, packet, sizeof packet, 0) < 0) return false;
        icmphdr header = {};
        std::memcpy(&header, packet + (raw && peer.ipv4() ? 4 * (packet[0] & 15) : 0),
                    sizeof header);
        if (header.type == (peer.ipv4() ? ICMP_ECHOREPLY : ICMP6_ECHO_REPLY) &&
            header.un.echo.sequence == htons(size))
            return true;
    }
    return false;
}

}  // namespace

unsigned route_mtu(const Address& peer) {
    const Descriptor udp(connect_to(peer, SOCK_DGRAM, 0, kRocePort));
    int mtu = 0;
    socklen_t size = sizeof mtu;
    if (getsockopt(udp.get(), ip_level(peer), peer.ipv4() ? IP_MTU : IPV6_MTU, &mtu, &size))
        throw Error(std::string("cannot read the route's MTU: ") + std::strerror(errno));
    return mtu;
}

bool answers_ping(const Address& peer, unsigned size) {
    const int protocol = peer.ipv4() ? int(IPPROTO_ICMP) : int(IPPROTO_ICMPV6);
    const int raw = connect_to(peer, SOCK_RAW, protocol, 0);
    const Descriptor icmp(raw >= 0 ? raw : connect_to(peer, SOCK_DGRAM, protocol, 0));
    if (!icmp) throw Error("pinging the peer takes root");

    const Bytes request = echo_request(peer, size);
    for (int i = 0; i < kPings; i++)
        if (send(icmp.get(), request.data(), request.size(), 0) >= 0 &&
            hears_reply(icmp.get(), peer, raw >= 0, size))
            return true;
    return false;
}

Knock knock(const Address& source, const Address& peer, int wait_ms) {
    const Descriptor udp(open_socket(peer, SOCK_DGRAM, 0));
    last_knock_port = bind_any_port(udp.get(), peer);
    const Bytes packet = knock_packet(source, last_knock_port, peer);
    const sockaddr_storage to = peer.with_port(kRocePort);
    if (sendto(udp.get(), packet.data(), packet.size(), 0, reinterpret_cast<const sockaddr*>(&to),
               sizeof to) < 0)
        return {errno, false};

    pollfd waiting = {udp.get(), 0, 0};
    int error = 0;
    socklen_t size = sizeof error;
    if (poll(&waiting, 1, wait_ms) > 0) getsockopt(udp.get(), SOL_SOCKET, SO_ERROR, &error, &size);
    return {error, true};
}

uint16_t knock_port() {
    return last_knock_port;
}

}  // namespace swroce

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "address.h"

#include <arpa/inet.h>
#include <netdb.h>

#include <cstring>

#include "error.h"

namespace swroce {

Address::Address(int family, const void* bytes) {
    if (family == AF_INET) {
        gid_.s6_addr16[5] = 0xffff;
        std::memcpy(&gid_.s6_addr32[3], bytes, sizeof(in_addr));
    } else {
        std::memcpy(&gid_, bytes, sizeof gid_);
    }
}

std::optional<Address> Address::parse(const std::string& text) {
    in6_addr bytes = {};
    for (const int family : {AF_INET, AF_INET6})
        if (inet_pton(family, text.c_str(), &bytes) == 1) return Address(family, &bytes);
    return std::nullopt;
}

Address Address::resolve(const std::string& name) {
    addrinfo* found = nullptr;
    addrinfo hints = {};
    hints.ai_socktype = SOCK_DGRAM;
    if (const int error = getaddrinfo(name.c_str(), nullptr, &hints, &found))
        throw Error(name + ": " + gai_strerror(error));

    Address address;
    if (found->ai_family == AF_INET) {
        address = Address(AF_INET, &reinterpret_cast<sockaddr_in*>(found->ai_addr)->sin_addr);
    } else {
        const auto* ipv6 = reinterpret_cast<sockaddr_in6*>(found->ai_addr);
        address = Address(AF_INET6, &ipv6->sin6_addr);
        address.scope_ = ipv6->sin6_scope_id;
    }
    freeaddrinfo(found);
    return address;
}

std::string Address::text() const {
    char text[INET6_ADDRSTRLEN];
    return inet_ntop(family(), bytes(), text, sizeof text);
}

sockaddr_storage Address::with_port(uint16_t port) const {
    sockaddr_storage storage = {};
    if (ipv4()) {
        const sockaddr_in address = {AF_INET, htons(port), {gid_.s6_addr32[3]}, {}};
        std::memcpy(&storage, &address, sizeof address);
    } else {
        const sockaddr_in6 address = {AF_INET6, htons(port), 0, gid_, uint32_t(scope_)};
        std::memcpy(&storage, &address, sizeof address);
    }
    return storage;
}

bool Address::within(const Address& network, unsigned prefix_length) const {
    if (family() != network.family()) return false;
    for (unsigned bit = 0; bit < prefix_length && bit < 8 * size(); bit++)
        if ((bytes()[bit / 8] ^ network.bytes()[bit / 8]) & (0x80 >> bit % 8)) return false;
    return true;
}

}  // namespace swroce

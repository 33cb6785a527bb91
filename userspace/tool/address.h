// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// An IP address in the form of a RoCEv2 GID: IPv4 is mapped into IPv6.
#pragma once

#include <netinet/in.h>

#include <optional>
#include <string>

namespace swroce {

class Address {
public:
    Address() = default;
    Address(int family, const void* bytes);

    static std::optional<Address> parse(const std::string& text);
    // Also takes a host name, and ADDRESS%NETDEV. Throws an Error.
    static Address resolve(const std::string& name);

    bool ipv4() const { return IN6_IS_ADDR_V4MAPPED(&gid_); }
    bool unspecified() const { return IN6_IS_ADDR_UNSPECIFIED(&gid_); }
    bool wildcard() const { return ipv4() ? !gid_.s6_addr32[3] : unspecified(); }
    bool loopback() const {
        return ipv4() ? bytes()[0] == IN_LOOPBACKNET : IN6_IS_ADDR_LOOPBACK(&gid_);
    }
    bool link_local() const { return IN6_IS_ADDR_LINKLOCAL(&gid_); }
    int family() const { return ipv4() ? AF_INET : AF_INET6; }
    // The netdev that a link-local address was given with, or 0.
    int scope() const { return scope_; }

    // As its own family has it.
    const uint8_t* bytes() const { return gid_.s6_addr + sizeof gid_ - size(); }
    size_t size() const { return ipv4() ? sizeof(in_addr) : sizeof(in6_addr); }
    std::string text() const;
    sockaddr_storage with_port(uint16_t port) const;

    bool within(const Address& network, unsigned prefix_length) const;
    bool operator==(const Address& other) const { return IN6_ARE_ADDR_EQUAL(&gid_, &other.gid_); }

private:
    in6_addr gid_ = {};
    int scope_ = 0;
};

}  // namespace swroce

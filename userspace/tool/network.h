// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// This namespace's netdevs and routes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "address.h"

namespace swroce {

struct Netdev {
    int index = 0;
    std::string name;
    // As "ip link add" has it. Empty for a NIC.
    std::string kind = {};
    unsigned mtu = 0;
    bool ethernet = false;
    bool up = false;
    bool carrier = false;
    // The netdev under a VLAN, if that is in this namespace; else 0.
    int vlan_parent = 0;
};

struct Route {
    int netdev = 0;
    // Unspecified if this host has no address to send from.
    Address source;
    // The destination is this host.
    bool local = false;
};

std::vector<Netdev> read_netdevs();
std::optional<Netdev> read_netdev(int index);
// The index of the netdev with that name, if it has that address; else 0.
int netdev_with(const std::string& name, const Address& address);
std::optional<Route> route_to(const Address& destination);

}  // namespace swroce

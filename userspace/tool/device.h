// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The swroce devices whose netdev is in this namespace.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "network.h"

namespace swroce {

constexpr uint16_t kRocePort = 4791;
constexpr unsigned kMinPathMtu = 256;
constexpr unsigned kMaxPathMtu = 4096;
// What the module leaves for IPv6, UDP, BTH, RETH, immediate data and ICRC.
constexpr unsigned kHeaderRoom = 84;

struct Gid {
    unsigned index;
    Address address;
    // The device's own, or one stacked on it.
    std::string netdev;
    // That netdev is in another namespace, such as a container's macvlan.
    bool foreign = false;
};

struct Device {
    std::string name;
    // For the RDMA core. Nothing in exclusive mode, while the device is in another namespace.
    std::optional<uint32_t> index;
    Netdev netdev;
    // It is another namespace's, and `netdev` is our macvlan or ipvlan on top of its own.
    bool borrowed = false;

    bool active() const { return netdev.up && netdev.carrier; }
    unsigned path_mtu() const;
    // Those of RoCEv2. The first call reads them.
    const std::vector<Gid>& gids() const;

    mutable std::optional<std::vector<Gid>> known_gids = {};
};

// There are none without the module.
std::vector<Device> read_devices();
// Those of other namespaces that have an address of this one.
std::vector<Device> read_borrowed_devices();
// All, or the one that `names` has. Throws an Error that says what to do if that leaves none.
std::vector<Device> select_devices(const std::vector<std::string>& names);

}  // namespace swroce

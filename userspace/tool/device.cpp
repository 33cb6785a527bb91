// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "device.h"

#include <algorithm>

#include "error.h"
#include "family.h"
#include "namespaces.h"
#include "rdma.h"
#include "settings.h"
#include "system.h"

namespace swroce {

unsigned Device::path_mtu() const {
    unsigned mtu = kMaxPathMtu;
    while (mtu > kMinPathMtu && mtu + kHeaderRoom > netdev.mtu) mtu /= 2;
    return mtu;
}

// From sysfs, which unlike libibverbs works without the provider.
const std::vector<Gid>& Device::gids() const {
    if (known_gids) return *known_gids;

    std::vector<Gid>& gids = known_gids.emplace();
    for (unsigned slot = 0;; slot++) {
        const auto read = [&](const char* folder) {
            return first_line(format("%s/class/infiniband/%s/ports/1/%s/%u", Visit::sysfs().c_str(),
                                     name.c_str(), folder, slot));
        };
        const auto address = Address::parse(read("gids"));
        if (!address) return gids;
        if (address->unspecified() || read("gid_attrs/types") != "RoCE v2") continue;

        const std::string holder = read("gid_attrs/ndevs");
        // The core makes the first GIDs from the MAC address, whether or not the netdev has them.
        const bool made_up =
            slot < 2 && address->link_local() && !borrowed && holder == netdev.name;
        gids.push_back({slot, *address, holder, !made_up && !netdev_with(holder, *address)});
    }
}

std::vector<Device> read_devices() {
    if (!module_loaded()) return {};

    const auto indices = Rdma().devices();
    std::vector<Device> devices;
    for (const auto& [name, settings] : read_all_settings()) {
        const auto index = indices.contains(name) ? std::optional(indices.at(name)) : std::nullopt;
        if (const auto netdev = read_netdev(settings.netdev))
            devices.push_back({name, index, *netdev});
    }
    return devices;
}

std::vector<Device> read_borrowed_devices() {
    const auto stacked = [](const Netdev& one) {
        return one.kind == "macvlan" || one.kind == "ipvlan";
    };
    if (!module_loaded() || std::ranges::none_of(read_netdevs(), stacked)) return {};

    Rdma rdma;
    const auto own = read_all_settings();
    std::vector<Device> devices;
    for (const auto& [name, index] : rdma.devices()) {
        if (own.contains(name)) continue;
        Device device = {name, index, {}, true};
        for (const Gid& gid : device.gids())
            if (!gid.foreign && !device.netdev.index)
                device.netdev =
                    read_netdev(netdev_with(gid.netdev, gid.address)).value_or(Netdev());
        if (stacked(device.netdev) && rdma.is_swroce(index)) devices.push_back(device);
    }
    return devices;
}

std::vector<Device> select_devices(const std::vector<std::string>& names) {
    std::vector<Device> devices = read_devices();
    if (devices.empty())
        throw Error("no swroce device has its netdev in this namespace; see swroce doctor");
    if (names.empty()) return devices;

    for (const Device& device : devices)
        if (device.name == names[0]) return {device};
    throw Error(names[0] + ": no such swroce device in this network namespace");
}

}  // namespace swroce

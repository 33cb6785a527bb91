// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "doctor/checks.h"

#include "system.h"

namespace swroce {

void Findings::add(const Finding& finding) {
    for (const Finding& earlier : all_)
        if (earlier.text == finding.text) return;
    all_.push_back(finding);
}

Case Case::open(const std::vector<std::string>& words) {
    Case subject = {read_devices(), {}, {}, {}};
    for (const Device& device : read_borrowed_devices()) subject.devices.push_back(device);
    if (words.empty()) return subject;

    const Address peer = Address::resolve(words[0]);
    const auto route = route_to(peer);
    subject.peer = peer;
    subject.route = route;
    if (!route) return subject;

    for (const Device& device : subject.devices)
        for (const Gid& gid : device.gids())
            if (!gid.foreign && gid.address == (route->local ? peer : route->source))
                subject.path = {device, gid, peer};
    return subject;
}

std::string add_link_command(const Netdev& netdev) {
    if (const auto parent = read_netdev(netdev.vlan_parent)) return add_link_command(*parent);

    // Names are global, and sysfs shows the other namespaces' devices too.
    unsigned number = 0;
    while (exists(format("/sys/class/infiniband/swr%u", number))) number++;
    return format("rdma link add swr%u type swroce netdev %s", number, quoted(netdev.name).c_str());
}

}  // namespace swroce

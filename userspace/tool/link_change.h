// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Adding and deleting a link, for apply and reload.
#pragma once

#include <optional>
#include <string>

#include "namespaces.h"
#include "network.h"
#include "system.h"

namespace swroce {

// Lets one swroce at a time change links: at boot, udev and the service come for the same one.
class LinksLock {
public:
    LinksLock();

private:
    Descriptor file_;
};

// Why the module would refuse this netdev, if its kind or its MTU is the reason.
std::optional<std::string> obstacle(const Netdev& netdev);

// The Error says why not.
void add_link(const std::string& device, const Netdev& netdev);

// A namespace in which the RDMA core shows the device: ours, unless the core is in exclusive mode.
Namespace home_of(const std::string& device);
void delete_link(const std::string& device, const Namespace& home);

}  // namespace swroce

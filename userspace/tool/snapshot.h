// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// All that goes with the module, in every namespace, and bringing it back.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "device.h"
#include "namespaces.h"
#include "rdma.h"
#include "settings.h"
#include "users.h"

namespace swroce {

struct SavedLink {
    // With its GIDs read.
    Device device;
    Namespace netdev_namespace;
    Settings settings;
    unsigned faults = 0;

    // Where the RDMA core shows it. The rest is read there.
    std::optional<Namespace> home = {};
    std::vector<User> users = {};
    std::optional<CharDevice> node = {};
    // max_rd_atomic as it was when the link was added. Asking takes the provider.
    std::optional<unsigned> reads = {};
    bool keeps_reads = true;
    std::string description = {};
    // By path: what others keep for the device in configfs and the cgroups.
    std::map<std::string, std::string> files = {};

    // DEVICE on NETDEV [in namespace NAME]
    std::string text() const;
};

struct Snapshot {
    // In the order of their device files, so that these get the same numbers if they can.
    std::vector<SavedLink> links;
    // Devices whose netdev is in a namespace that was not found, with their users.
    std::map<std::string, std::vector<User>> strays;

    static Snapshot take();
};

// What is not as it was.
struct Differences {
    // Someone has to act.
    std::vector<std::string> losses;
    std::vector<std::string> notes;
};

// Adds the link unless it is there. Returns whether it is there now.
bool restore(const SavedLink& link, Differences& differences);

}  // namespace swroce

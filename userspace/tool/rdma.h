// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What the RDMA core offers over its own netlink protocol.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "netlink.h"

namespace swroce {

// Counters and gauges, by the module's names for them.
using Figures = std::map<std::string, uint64_t>;

struct QueuePair {
    uint32_t number = 0;
    std::string type;
    std::string state;
    // 0 for a kernel user.
    uint32_t pid = 0;
    std::string owner;
    Figures figures;
};

struct CharDevice {
    std::string path;
    dev_t number = 0;
};

class Rdma {
public:
    Rdma();

    // The index of each device, of any driver, that this namespace can see.
    std::map<std::string, uint32_t> devices();
    Figures counters(uint32_t device);
    std::vector<QueuePair> queue_pairs(uint32_t device);

    // These load the module that serves it, and return nothing if there is none.
    std::optional<CharDevice> verbs_node(uint32_t device);
    std::optional<CharDevice> cm_node();

    void add_link(const std::string& name, const std::string& netdev);

private:
    std::optional<CharDevice> node(const Message& message);

    Netlink socket_;
};

}  // namespace swroce

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What the RDMA core offers over its own netlink protocol.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "address.h"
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

// An ID of rdma_cm's: a listener, or one end of a connection.
struct Endpoint {
    // 0 for a kernel user.
    uint32_t pid = 0;
    std::string owner;
    bool listens = false;
    Address address = {};
    uint16_t port = 0;
};

struct CharDevice {
    std::string path;
    dev_t number = 0;
    uint32_t driver = 0;
};

class Rdma {
public:
    Rdma();

    // The index of each device, of any driver, that this namespace can see.
    std::map<std::string, uint32_t> devices();
    Figures counters(uint32_t device);
    std::vector<QueuePair> queue_pairs(uint32_t device);
    std::vector<Endpoint> endpoints(uint32_t device);
    // Those that have it open.
    std::set<uint32_t> processes(uint32_t device);

    // These load the module that serves it, and return nothing if there is none.
    std::optional<CharDevice> verbs_node(uint32_t device);
    std::optional<CharDevice> cm_node();
    bool is_swroce(uint32_t device);

    void add_link(const std::string& name, const std::string& netdev);
    void delete_link(uint32_t device);
    // To the network namespace with that descriptor, in exclusive mode.
    void move(uint32_t device, int target);

private:
    void each_resource(uint32_t device, int request, int table,
                       const std::function<void(const Attributes&)>& on_entry);
    std::optional<CharDevice> node(const Message& message);

    Netlink socket_;
};

}  // namespace swroce

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "users.h"

#include <algorithm>
#include <map>

#include "rdma.h"
#include "system.h"

namespace swroce {
namespace {

struct Holdings {
    unsigned connections = 0;
    unsigned queue_pairs = 0;
    std::vector<std::string> listeners;
};

std::string describe(const Holdings& held) {
    std::string text;
    const auto add = [&](const std::string& part) { text += (text.empty() ? "" : ", ") + part; };
    const auto count = [&](unsigned number, const char* what) {
        if (number) add(format("%u %s%s", number, what, number == 1 ? "" : "s"));
    };
    count(held.connections, "connection");
    count(held.queue_pairs, "QP");
    for (const std::string& listener : held.listeners) add("listens at " + listener);
    return text.empty() ? "has it open" : text;
}

}  // namespace

std::string User::text() const {
    return (pid ? format("process %u (%s)", pid, name.c_str()) : "the kernel's " + name) + ": " +
           use;
}

std::vector<User> read_users(uint32_t device) {
    Rdma rdma;
    std::map<std::pair<uint32_t, std::string>, Holdings> holders;
    bool kernel_connects = false;

    for (const uint32_t pid : rdma.processes(device)) holders[{pid, process_name(pid)}];
    for (const Endpoint& end : rdma.endpoints(device)) {
        // A listener at every address, such as the NFS server's, moves to a new device by itself.
        if (end.listens && end.address.wildcard()) continue;
        Holdings& held = holders[{end.pid, end.owner}];
        if (end.listens)
            held.listeners.push_back(format("%s port %u", end.address.text().c_str(), end.port));
        else
            held.connections++;
        kernel_connects = kernel_connects || (!end.pid && !end.listens);
    }
    for (const QueuePair& qp : rdma.queue_pairs(device)) {
        // Every port has the first. The QPs of a kernel user's connections bear rdma_cm's name.
        if (qp.type == "GSI" || (!qp.pid && qp.owner == "rdma_cm" && kernel_connects)) continue;
        holders[{qp.pid, qp.owner}].queue_pairs++;
    }

    std::vector<User> users;
    users.reserve(holders.size());
    for (const auto& [who, held] : holders)
        users.push_back({who.first, who.second, describe(held)});
    return users;
}

}  // namespace swroce

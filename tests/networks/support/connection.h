// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <atomic>
#include <optional>
#include <thread>

#include "host.h"
#include "support/endpoint.h"

namespace verbs {

constexpr size_t kKiB = 1024;
constexpr size_t kMiB = kKiB * kKiB;

// An address of a device, of either IP version.
struct Place {
    const Device& device;
    std::string address;
    ibv_gid_type type = IBV_GID_TYPE_ROCE_V2;

    ibv_gid gid() const;
    // Netdevs in several namespaces may have the address. `skip` passes over so many.
    std::optional<int> gid_index(int skip = 0) const;
    // Waits for the GID. The class, label and hop limit are those of `header`.
    ibv_ah_attr path_to(const Place& other, ibv_global_route header = {.hop_limit = 64}) const;
};

std::string sysfs_of(const Device& device);
uint64_t counter(const Device& device, const std::string& name);
ibv_port_attr port_of(const Device& device);

// Moves an RC or UC QP from INIT to RTR. Returns an errno.
int try_path(const Endpoint& qp, const Endpoint& peer, const ibv_ah_attr& path,
             const Options& options = {});

// The same from RESET to RTS.
void connect_qp(const Endpoint& qp, const Endpoint& peer, const ibv_ah_attr& path,
                const Options& options);

// Moves a UD QP from RESET to RTS.
void start_datagrams(const Endpoint& qp);

// Two RC QPs, connected by hand, each with a region.
struct Connection {
    Connection(const Place& from, const Place& to, const Options& options = {},
               const ibv_global_route& header = {.hop_limit = 64});

    // A SEND, a WRITE and a READ. Throws unless each succeeds and brings the same bytes.
    void transfer(size_t size = kSize) const;
    // A WRITE that may fail.
    ibv_wc_status write(size_t size = 60 * kKiB) const;

    static constexpr size_t kSize = 256 * kKiB + 3;

    Endpoint a;
    Endpoint b;
    Region local;
    Region remote;
};

// Checked transfers on each connection in turn, from a thread, until one fails.
class Traffic {
public:
    // Returns once it flows.
    explicit Traffic(const std::vector<const Connection*>& connections);
    explicit Traffic(const Connection& connection) : Traffic(std::vector{&connection}) {}

    // Returns when every connection has made a transfer that began after the call.
    void flows() const;
    std::string await_failure() const;

private:
    std::atomic<uint64_t> rounds_ = 0;
    std::atomic<bool> failed_ = false;
    std::string failure_;
    std::jthread thread_;
};

// Throws unless the stock rping -V makes all its round trips.
void rping(const Host& client, const std::string& from, const Host& server, const std::string& to);

}  // namespace verbs

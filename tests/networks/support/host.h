// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <string>
#include <vector>

#include "process.h"

namespace verbs {

// A network namespace, with lo up. Only its name holds it, as after `ip netns add`.
class Host {
public:
    Host();
    Host(const Host&) = delete;
    Host& operator=(const Host&) = delete;
    ~Host() { remove(); }

    const std::string& name() const { return name_; }
    void remove() const;

    std::string run(const std::string& command, const std::string& input = "") const;
    void ip(const std::string& lines) const { run("ip -batch -", lines); }
    // A setting under /proc/sys/net.
    void set(const std::string& setting, int value) const;
    // These two start no process.
    void set_up(const std::string& netdev, bool up) const;
    void set_ipv4(const std::string& netdev, const std::string& address) const;
    uint64_t bytes_received(const std::string& netdev) const;
    // Starts to resolve the neighbour that leads to an address. Left to do that itself, the RDMA
    // core misses an answer that comes at once, and waits out its whole timeout.
    void greet(const std::string& address, const std::string& netdev = "wire") const;

    // Returns N of the new device swrN.
    int add_device(const std::string& netdev = "wire") const;

private:
    std::string name_;
};

// Keeps the calling thread in a host for a scope.
class Inside {
public:
    explicit Inside(const Host& host);
    ~Inside();

private:
    Descriptor home_;
};

using Frame = std::vector<uint8_t>;

// The frames that a netdev sends and receives from now on.
class Capture {
public:
    explicit Capture(const Host& host, const std::string& netdev = "wire");

    // Those that have come since the last call.
    std::vector<Frame> take() const;

private:
    Descriptor socket_;
};

// Lines for Host::ip().
std::string veth(const std::string& name, const Host& other, const std::string& peer_name);
// Brings a netdev up as 192.0.2.N and 2001:db8::N.
std::string addressed(int number, const std::string& netdev = "wire");

}  // namespace verbs

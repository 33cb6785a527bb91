// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "link_change.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <cstring>

#include "device.h"
#include "error.h"
#include "family.h"
#include "rdma.h"

namespace swroce {
namespace {

constexpr const char* kLockPath = "/run/swroce.lock";

// The kernel has only an errno to give.
std::string explain(const Error& refusal, const Netdev& netdev) {
    switch (refusal.code()) {
    case EADDRINUSE:
        return "UDP port 4791 is in use; see swroce doctor";
    case EEXIST:
        return "another RDMA device has that name";
    case EINVAL:
        if (!module_loaded()) return "the module does not load; see swroce doctor";
        return "the netdev cannot carry RoCE: " + obstacle(netdev).value_or("dmesg says why");
    default:
        return refusal.what();
    }
}

}  // namespace

LinksLock::LinksLock() : file_(open(kLockPath, O_RDONLY | O_CREAT | O_CLOEXEC, 0600)) {
    // A container may have no /run to write to, and then nothing else there takes the lock.
    if (!file_ && (errno == EROFS || errno == ENOENT)) return;
    if (!file_ || flock(file_.get(), LOCK_EX))
        throw Error(format("%s: %s", kLockPath, std::strerror(errno)));
}

std::optional<std::string> obstacle(const Netdev& netdev) {
    if (const auto parent = read_netdev(netdev.vlan_parent))
        return netdev.name + " is a VLAN; name " + parent->name + ", whose device serves its VLANs";
    if (netdev.kind == "vlan")
        return netdev.name +
               " is a VLAN of another namespace's netdev; name a macvlan on top of it";
    if (netdev.kind == "vrf") return netdev.name + " is a VRF; name one of its members";
    if (netdev.kind == "ipoib")
        return netdev.name + " is IP over InfiniBand; use the adapter's own RDMA device";
    if (netdev.mtu < kMinPathMtu + kHeaderRoom)
        return format("%s has an MTU of %u, and RoCE needs %u", netdev.name.c_str(), netdev.mtu,
                      kMinPathMtu + kHeaderRoom);
    return std::nullopt;
}

void add_link(const std::string& device, const Netdev& netdev) try {
    Rdma().add_link(device, netdev.name);
} catch (const Error& refusal) {
    throw Error("cannot add " + device + " on " + netdev.name + ": " + explain(refusal, netdev));
}

Namespace home_of(const std::string& device) {
    if (Rdma().devices().contains(device)) return Namespace::own();

    std::optional<Namespace> home;
    for_each_namespace(Search::kThorough, [&](const Namespace& here) {
        if (!home && Rdma().devices().contains(device)) home = here;
    });
    if (!home) throw Error(device + " is in a namespace that cannot be entered");
    return *home;
}

void delete_link(const std::string& device, const Namespace& home) {
    const Visit visit(home);
    Rdma rdma;
    if (const auto devices = rdma.devices(); devices.contains(device))
        rdma.delete_link(devices.at(device));
}

}  // namespace swroce

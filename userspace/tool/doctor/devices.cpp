// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The devices, their GIDs and what their counters say.
#include <cinttypes>

#include "doctor/checks.h"
#include "peers.h"
#include "rdma.h"
#include "system.h"

namespace swroce {
namespace {

// That of the route to the peer, or else of the default route, or else any that could serve.
Netdev likely_netdev(const Case& subject) {
    const auto route = subject.route ? subject.route : route_to(Address::resolve("192.0.2.0"));
    if (const auto netdev = read_netdev(route && !route->local ? route->netdev : 0)) return *netdev;
    for (const Netdev& netdev : read_netdevs())
        if (netdev.ethernet && netdev.up) return netdev;
    return {.name = "NETDEV"};
}

void check_device(const Device& device, Findings& findings) {
    const Netdev& netdev = device.netdev;
    const std::string name = quoted(netdev.name), about = device.name + ": " + netdev.name;

    if (!device.index)
        findings.fault(device.name +
                           " is in another namespace than its netdev, and the RDMA "
                           "core is in exclusive mode; move it here from there",
                       "rdma dev set " + quoted(device.name) + " netns NAMESPACE");
    else if (!netdev.up)
        findings.fault(about + " is down", "ip link set " + name + " up");
    else if (!netdev.carrier)
        findings.fault(about + " has no carrier; check its cable, or its other end",
                       "ethtool " + name);
    else if (netdev.mtu < kMinPathMtu + kHeaderRoom)
        findings.fault(about + format(" has an MTU of %u, and RoCE needs %u", netdev.mtu,
                                      kMinPathMtu + kHeaderRoom),
                       "ip link set " + name + " mtu 1500");
    else if (!netdev.ethernet)
        findings.warning(
            about +
                " is not Ethernet, so programs that use rdma_cm cannot connect; "
                "a dummy netdev serves one host",
            "ip link add rdma0 up type dummy && " + add_link_command({.name = "rdma0"}));
    else if (device.borrowed)
        findings.ok(about + " is up, on top of the device's netdev in another namespace");
    else
        findings.ok(about + format(" is up, with a path MTU of %u", device.path_mtu()));
}

}  // namespace

void check_devices(const Case& subject, Findings& findings) {
    if (subject.devices.empty())
        findings.fault("no swroce device has its netdev in this namespace",
                       add_link_command(likely_netdev(subject)));
    for (const Device& device : subject.devices) check_device(device, findings);
}

void check_gids(const Case& subject, Findings& findings) {
    for (const Device& device : subject.devices) {
        if (!device.index || !device.active()) continue;
        std::string usable;
        for (const Gid& gid : device.gids())
            if (!gid.address.link_local())
                usable += format("%sGID %u is %s", usable.empty() ? "" : ", ", gid.index,
                                 gid.address.text().c_str()) +
                          (gid.foreign ? " in another namespace" : "");
        if (usable.empty())
            findings.warning(device.name + " has no GID but a link-local one, as " +
                                 device.netdev.name + " has no other address",
                             "ip address add ADDRESS/PREFIX dev " + quoted(device.netdev.name));
        else
            findings.ok(device.name + ": " + usable);
    }
}

void check_icrc(const Case& subject, Findings& findings) {
    for (const Device& device : subject.devices)
        if (const uint64_t errors =
                device.index ? Rdma().counters(*device.index)["rx_icrc_errors"] : 0)
            findings.warning(
                format("%s has dropped %" PRIu64
                       " packets for a wrong ICRC; unless there is NAT on "
                       "the way, the sender's NIC cuts batches wrongly; if that count goes on "
                       "rising, run this there",
                       device.name.c_str(), errors),
                "swroce set DEVICE gso auto");
}

void check_batches(const Case& subject, Findings& findings) {
    for (const Device& device : subject.devices) {
        if (device.borrowed) continue;
        for (const Peer& peer : read_peers(device.name)) {
            if (subject.peer && *subject.peer != peer.address) continue;
            const std::string about = device.name + ": batches to " + peer.address.text();
            if (!peer.takes_batches)
                findings.warning(
                    about +
                        " are lost, so packets go singly, which costs more CPU; if "
                        "the NIC cuts them wrongly, let the kernel do it",
                    "ethtool -K " + quoted(device.netdev.name) + " tx-udp-segmentation off");
            else if (subject.peer)
                findings.ok(about + " arrive");
        }
    }
}

}  // namespace swroce

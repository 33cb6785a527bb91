// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The way to the peer: the route, the MTU, and whether anything is listening there.
#include <cerrno>
#include <cstring>

#include "doctor/checks.h"
#include "doctor/probe.h"
#include "error.h"
#include "system.h"

namespace swroce {
namespace {

constexpr unsigned kSmallPing = 84;
// Ethernet, the usual tunnels, IPv6's least, and RoCE's two smallest.
constexpr unsigned kUsualMtus[] = {1500, 1450, 1280, 512 + kHeaderRoom, kMinPathMtu + kHeaderRoom};
constexpr int kKnockWaitMs = 300;
// Long enough for ARP or neighbour discovery to give up.
constexpr int kNeighbourWaitMs = 3500;

unsigned largest_packet(const Path& path) {
    constexpr unsigned kIpv4Saving = 20;
    return path.device.path_mtu() + kHeaderRoom - (path.peer.ipv4() ? kIpv4Saving : 0);
}

std::string set_mtu_command(const Path& path, unsigned mtu) {
    return format("ip link set %s mtu %u", quoted(path.device.netdev.name).c_str(), mtu);
}

void report_no_source(const Case& subject, const std::string& peer, const Route& route,
                      Findings& findings) {
    if (subject.peer && subject.peer->loopback())
        return findings.fault("rdma_cm cannot connect to " + peer +
                                  ", which is no device's address; on one host, connect to an "
                                  "address that this lists",
                              "swroce status");
    if (route.local)
        return findings.fault(peer +
                                  " is this host, but no swroce device has that address; use "
                                  "one that has",
                              "swroce status");

    const Netdev netdev = read_netdev(route.netdev).value_or(Netdev());
    const std::string text = "the route to " + peer + " leaves by " + netdev.name;
    for (const Device& device : subject.devices)
        if (device.netdev.index == netdev.index || device.netdev.index == netdev.vlan_parent)
            return findings.fault(text + ", which has no address to send from",
                                  "ip address add ADDRESS/PREFIX dev " + quoted(netdev.name));
    findings.fault(text + ", which has no swroce device", add_link_command(netdev));
}

void check_large_packets(const Path& path, Findings& findings) {
    const unsigned size = largest_packet(path);
    const std::string peer = path.peer.text();
    if (answers_ping(path.peer, size))
        return findings.ok(format("%s answers pings of %u bytes", peer.c_str(), size));

    const std::string text = format(
        "%s answers small pings but not those of %u bytes, so "
        "transfers will hang",
        peer.c_str(), size);
    for (const unsigned mtu : kUsualMtus)
        if (mtu < size && answers_ping(path.peer, mtu))
            return findings.fault(text + "; raise the MTU there and on the way, or lower it here",
                                  set_mtu_command(path, mtu));
    findings.fault(text + "; find the hop that drops them", "tracepath " + peer);
}

// Returns whether the knock met with silence.
bool check_knock(const Path& path, bool pinged, Findings& findings) {
    const std::string peer = path.peer.text();
    const std::string there = "swroce doctor " + path.source.address.text();
    const auto [error, sent] =
        knock(path.source.address, path.peer, pinged ? kKnockWaitMs : kNeighbourWaitMs);

    if (!sent)
        findings.fault("this host refuses to send to UDP port 4791 of " + peer + ": " +
                           std::strerror(error) + "; find the rule",
                       "nft list ruleset; iptables-save; ip xfrm policy");
    else if (error == ECONNREFUSED)
        findings.fault("UDP port 4791 of " + peer +
                           " is closed: it has no RoCE device, or its "
                           "firewall refuses; run this there",
                       there);
    else if (error && pinged)
        findings.fault("a firewall at " + peer +
                           " or on the way rejects UDP port 4791; run this "
                           "there",
                       there);
    else if (error)
        findings.fault(peer + " cannot be reached; check its address and that it is up",
                       "ping " + peer);
    return !error;
}

}  // namespace

void check_route(const Case& subject, Findings& findings) {
    if (!subject.peer || subject.devices.empty()) return;
    const std::string peer = subject.peer->text();
    if (!subject.route)
        return findings.fault(
            "there is no route to " + peer +
                "; if it is not on the link, add 'via GATEWAY' to this",
            "ip route replace " + peer + " dev " + quoted(subject.devices[0].netdev.name));
    if (!subject.path) return report_no_source(subject, peer, *subject.route, findings);

    const Path& path = *subject.path;
    const unsigned mtu = route_mtu(path.peer);
    if (mtu < largest_packet(path))
        return findings.fault(
            format("the route to %s has an MTU of %u, and %s sends up to %u bytes", peer.c_str(),
                   mtu, path.device.name.c_str(), largest_packet(path)),
            set_mtu_command(path, mtu));
    findings.ok(format("to %s from %s, GID %u (%s)", peer.c_str(), path.device.name.c_str(),
                       path.source.index, path.source.address.text().c_str()));
}

void check_peer(const Case& subject, Findings& findings) {
    const Path* path = subject.remote_path();
    if (!path) return;

    std::optional<bool> pinged;
    try {
        pinged = answers_ping(path->peer, kSmallPing);
    } catch (const Error& error) {
        findings.skipped(error.what());
    }
    const bool silent = check_knock(*path, pinged == true, findings);

    if (pinged == true && route_mtu(path->peer) >= largest_packet(*path))
        check_large_packets(*path, findings);
    else if (pinged == false && silent)
        findings.warning(path->peer.text() +
                             " does not answer pings, so the MTU of the way is "
                             "untested; if it is up, run this there",
                         "swroce doctor " + path->source.address.text());
}

}  // namespace swroce

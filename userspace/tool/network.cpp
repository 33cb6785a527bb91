// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "network.h"

#include <linux/rtnetlink.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <netlink/attr.h>

#include <cerrno>

#include "error.h"
#include "netlink.h"

namespace swroce {
namespace {

Netdev to_netdev(const nlmsghdr* reply) {
    const auto* link = static_cast<const ifinfomsg*>(NLMSG_DATA(reply));
    const Attributes attributes(reply, sizeof *link);
    const std::string kind = attributes.nest(IFLA_LINKINFO).text(IFLA_INFO_KIND);
    const bool vlan = kind == "vlan" && !attributes.find(IFLA_LINK_NETNSID);
    return {
        .index = link->ifi_index,
        .name = attributes.text(IFLA_IFNAME),
        .kind = kind,
        .mtu = unsigned(attributes.number(IFLA_MTU).value_or(0)),
        .ethernet = link->ifi_type == ARPHRD_ETHER,
        .up = (link->ifi_flags & IFF_UP) != 0,
        .carrier = attributes.number(IFLA_CARRIER) == 1,
        .vlan_parent = vlan ? int(attributes.number(IFLA_LINK).value_or(0)) : 0,
    };
}

// An index of 0 asks for all.
std::vector<Netdev> get_links(int index) {
    ifinfomsg link = {};
    link.ifi_index = index;
    std::vector<Netdev> netdevs;
    Netlink(NETLINK_ROUTE)
        .request(Message(RTM_GETLINK, index ? 0 : NLM_F_DUMP).header(link),
                 [&](const nlmsghdr* reply) { netdevs.push_back(to_netdev(reply)); });
    return netdevs;
}

}  // namespace

std::vector<Netdev> read_netdevs() {
    return get_links(0);
}

std::optional<Netdev> read_netdev(int index) try {
    return index ? std::optional(get_links(index).at(0)) : std::nullopt;
} catch (const Error& error) {
    if (error.code() != ENODEV) throw;
    return std::nullopt;
}

int netdev_with(const std::string& name, const Address& address) {
    const unsigned index = if_nametoindex(name.c_str());
    if (!index) return 0;

    ifaddrmsg query = {};
    query.ifa_family = address.family();
    bool found = false;
    Netlink(NETLINK_ROUTE)
        .request(Message(RTM_GETADDR, NLM_F_DUMP).header(query), [&](const nlmsghdr* reply) {
            const auto* entry = static_cast<const ifaddrmsg*>(NLMSG_DATA(reply));
            const Attributes attributes(reply, sizeof query);
            const nlattr* own =
                attributes.find(attributes.find(IFA_LOCAL) ? IFA_LOCAL : IFA_ADDRESS);
            if (own && entry->ifa_index == index && entry->ifa_family == query.ifa_family)
                found = found || Address(entry->ifa_family, nla_data(own)) == address;
        });
    return found ? int(index) : 0;
}

std::optional<Route> route_to(const Address& destination) try {
    rtmsg query = {};
    query.rtm_family = destination.family();
    query.rtm_dst_len = 8 * destination.size();
    Message message(RTM_GETROUTE, 0);
    message.header(query).put(RTA_DST, destination.bytes(), destination.size());
    if (destination.scope()) message.put_u32(RTA_OIF, destination.scope());

    Route route;
    Netlink(NETLINK_ROUTE).request(message, [&](const nlmsghdr* reply) {
        const Attributes attributes(reply, sizeof query);
        route.netdev = attributes.number(RTA_OIF).value_or(0);
        route.local = static_cast<const rtmsg*>(NLMSG_DATA(reply))->rtm_type == RTN_LOCAL;
        if (const nlattr* source = attributes.find(RTA_PREFSRC))
            route.source = Address(destination.family(), nla_data(source));
    });
    return route;
} catch (const Error& error) {
    // A missing route, and those of the types unreachable, prohibit and blackhole.
    for (const int code : {ENETUNREACH, EHOSTUNREACH, EACCES, EINVAL})
        if (error.code() == code) return std::nullopt;
    throw;
}

}  // namespace swroce

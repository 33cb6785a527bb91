// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// NAT rewrites what the ICRC covers. Conntrack knows whether this host does it.
#include <arpa/inet.h>
#include <linux/netfilter/nf_conntrack_common.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/netfilter/nfnetlink_conntrack.h>
#include <netlink/attr.h>

#include <cerrno>

#include "doctor/checks.h"
#include "doctor/probe.h"
#include "error.h"
#include "netlink.h"
#include "system.h"

namespace swroce {
namespace {

// What conntrack does not track, no NAT rule sees.
constexpr const char* kExempt =
    "nft 'table inet swroce {"
    " chain in { type filter hook prerouting priority raw; udp dport 4791 notrack; };"
    " chain out { type filter hook output priority raw; udp dport 4791 notrack; }; }'";

std::string address_of(const Attributes& tuple, int ipv4_type, int ipv6_type) {
    const Attributes ip = tuple.nest(CTA_TUPLE_IP);
    if (const nlattr* ipv4 = ip.find(ipv4_type)) return Address(AF_INET, nla_data(ipv4)).text();
    if (const nlattr* ipv6 = ip.find(ipv6_type)) return Address(AF_INET6, nla_data(ipv6)).text();
    return "?";
}

// With a source port, only that flow counts: those from before a repair linger for a while.
std::optional<std::string> translation(const Attributes& flow, uint16_t source_port) {
    const Attributes tuple = flow.nest(CTA_TUPLE_ORIG), ports = tuple.nest(CTA_TUPLE_PROTO);
    if (!(ntohl(flow.number(CTA_STATUS).value_or(0)) & IPS_NAT_MASK) ||
        ports.number(CTA_PROTO_NUM) != IPPROTO_UDP ||
        ports.number(CTA_PROTO_DST_PORT) != htons(kRocePort) ||
        (source_port && ports.number(CTA_PROTO_SRC_PORT) != htons(source_port)))
        return std::nullopt;
    return "from " + address_of(tuple, CTA_IP_V4_SRC, CTA_IP_V6_SRC) + " to " +
           address_of(tuple, CTA_IP_V4_DST, CTA_IP_V6_DST);
}

std::optional<std::string> find_translation() try {
    std::optional<std::string> found;
    Message dump(NFNL_SUBSYS_CTNETLINK << 8 | IPCTNL_MSG_CT_GET, NLM_F_DUMP);
    Netlink(NETLINK_NETFILTER).request(dump.header(nfgenmsg{}), [&](const nlmsghdr* reply) {
        if (!found) found = translation(Attributes(reply, sizeof(nfgenmsg)), knock_port());
    });
    return found;
} catch (const Error& error) {
    throw Error(error.code() == EPERM ? "reading conntrack takes root"
                                      : std::string("cannot read conntrack: ") + error.what());
}

}  // namespace

void check_nat(const Case& /*subject*/, Findings& findings) {
    // Asking would load conntrack.
    const std::string flows = first_line("/proc/sys/net/netfilter/nf_conntrack_count");
    const auto found = flows.empty() || flows == "0" ? std::nullopt : find_translation();
    if (!found) return findings.ok("this namespace translates no RoCE traffic");

    findings.fault("RoCE " + *found +
                       " goes through NAT, which breaks its ICRC; exempt it, and "
                       "give each end a route to the other's own address",
                   kExempt);
}

}  // namespace swroce

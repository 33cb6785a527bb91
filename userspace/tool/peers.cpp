// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "peers.h"

#include <netlink/attr.h>

#include "error.h"
#include "family.h"
#include "settings.h"

namespace swroce {

std::vector<Peer> read_peers(const std::string& device) try {
    if (read_settings(device)[SWROCE_SETTING_GSO] != SWROCE_GSO_AUTO) return {};

    Family family;
    std::vector<Peer> peers;
    family.request(family.message(SWROCE_CMD_GET_PEERS, NLM_F_DUMP), [&](const Attributes& reply) {
        const auto batches = reply.number(SWROCE_ATTR_BATCHES).value_or(SWROCE_BATCHES_UNKNOWN);
        if (reply.text(SWROCE_ATTR_DEVICE) == device && batches != SWROCE_BATCHES_UNKNOWN)
            peers.push_back({Address(AF_INET6, nla_data(reply.find(SWROCE_ATTR_PEER))),
                             batches == SWROCE_BATCHES_ARRIVE});
    });
    return peers;
} catch (const Error& error) {
    // After an upgrade the module that is still loaded may be older than the tool.
    if (error.code() != EOPNOTSUPP) throw;
    return {};
}

}  // namespace swroce

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Ways to make a link bad, and to see what RoCE does about it.
#pragma once

#include "../networks/fixture.h"

namespace verbs {

std::string name_of(const Device& device);
void tune(const Host& host, const Device& device, const std::string& settings);

// Input for `nft -f -`: does `action` to the RoCE packets that pass `hook`.
std::string rule(const std::string& hook, const std::string& action);
constexpr char kMarkAll[] = "ip ecn != not-ect ip ecn set ce";
constexpr char kMarkAll6[] = "ip6 ecn != not-ect ip6 ecn set ce";

// Cuts batches into packets before the link, so that each meets its own fate.
constexpr char kOneByOne[] = "ethtool -K wire tso off gso off tx-udp-segmentation off";

// SENDs, WRITEs, READs and atomics in flight together. Throws unless every result is right.
void mixed_traffic(const Connection& connection, int rounds);

// A RoCEv2 packet in a capture.
struct Seen {
    bool ipv6;
    int pcp;  // -1 with no VLAN tag
    uint8_t traffic_class;
    uint8_t opcode;
    Frame packet;  // from the IP header on

    std::span<const uint8_t> transport() const;
    bool icrc_is_right() const;
};

std::vector<Seen> roce_in(const std::vector<Frame>& frames);

}  // namespace verbs

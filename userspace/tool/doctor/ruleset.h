// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What a firewall would do with a RoCE packet, from its rules. A condition that
// is not understood may or may not hold, so the answer can be "either".
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "address.h"

namespace swroce {

// A UDP packet to port 4791. It is always the first of its flow to conntrack, as nothing
// ever comes back to its source port.
struct Packet {
    bool inbound;
    bool ipv4;
    std::string netdev;
    std::optional<Address> source;
    std::optional<Address> destination;
};

// In this order, "and" is the lesser of two and "or" the greater.
enum class Truth { kNo, kMaybe, kYes };

Truth truth(bool value);
Truth negated(Truth value);

enum class Field { kProtocol, kPort, kSource, kDestination, kInput, kOutput, kState, kFamily };

// Whether the packet's field has one of the values in this list, as nft or iptables spells them.
Truth matches(const Packet& packet, Field field, const std::string& list);

enum class Action { kContinue, kAccept, kDrop, kReturn, kJump, kGoto };

struct Rule {
    Truth applies = Truth::kYes;
    Action action = Action::kContinue;
    std::string target;
    // iptables names a rule by its text, and nft by its handle.
    std::string text;
    std::string handle;

    void require(Truth condition) { applies = std::min(applies, condition); }
};

struct Chain {
    // The packet starts here.
    bool on_path = false;
    bool drops_by_default = false;
    std::vector<Rule> rules;
};

// The chains of one table, as they bear on one packet.
using Table = std::map<std::string, Chain>;

struct Fate {
    bool may_pass = false;
    bool may_drop = false;
    // The first rule that may drop it. Null if only the policy does.
    const Rule* dropper = nullptr;
};

Fate fate_in(const Table& table, const std::string& chain);

// From "nft --json list ruleset", by "FAMILY NAME".
std::map<std::string, Table> read_nftables(const std::string& json, const Packet& packet);
// The filter table, from iptables-save.
Table read_iptables(const std::string& text, const Packet& packet);

}  // namespace swroce

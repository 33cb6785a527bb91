// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "doctor/ruleset.h"

#include <strings.h>

#include <algorithm>
#include <cstdio>

#include "device.h"
#include "system.h"

namespace swroce {
namespace {

bool is(const std::string& value, std::initializer_list<const char*> names) {
    return std::ranges::any_of(names, [&](auto name) { return !strcasecmp(value.c_str(), name); });
}

// 4791, 4000-5000 or 4000:5000
Truth port_matches(const std::string& value) {
    unsigned low = 0, high = 0;
    const int found = std::sscanf(value.c_str(), "%u%*[-:]%u", &low, &high);
    if (found < 1) return Truth::kMaybe;
    return truth(low <= kRocePort && kRocePort <= (found == 2 ? high : low));
}

Truth address_matches(const std::optional<Address>& address, const std::string& value) {
    const size_t slash = value.find('/');
    const auto network = Address::parse(value.substr(0, slash));
    unsigned length = 128;
    if (!network || (slash != value.npos && value.find('.', slash) != value.npos))
        return Truth::kMaybe;
    if (slash != value.npos) std::sscanf(&value[slash + 1], "%u", &length);
    if (address) return truth(address->within(*network, length));
    return length ? Truth::kMaybe : Truth::kYes;
}

Truth netdev_matches(const std::string& netdev, std::string value) {
    if (!value.ends_with('*') && !value.ends_with('+')) return truth(netdev == value);
    value.pop_back();
    return truth(netdev.starts_with(value));
}

Truth matches_one(const Packet& packet, Field field, const std::string& value) {
    // A named set.
    if (value.starts_with('@')) return Truth::kMaybe;
    switch (field) {
    case Field::kProtocol:
        return truth(is(value, {"udp", "17", "all"}));
    case Field::kPort:
        return port_matches(value);
    case Field::kSource:
        return address_matches(packet.source, value);
    case Field::kDestination:
        return address_matches(packet.destination, value);
    case Field::kInput:
        return packet.inbound ? netdev_matches(packet.netdev, value) : Truth::kNo;
    case Field::kOutput:
        return packet.inbound ? Truth::kNo : netdev_matches(packet.netdev, value);
    case Field::kState:
        return truth(is(value, {"new"}));
    case Field::kFamily:
        return truth(packet.ipv4 ? is(value, {"ip", "ipv4"}) : is(value, {"ip6", "ipv6"}));
    }
    return Truth::kMaybe;
}

// The kernel refuses rules that loop. Returns whether the packet may come back from the chain.
bool walk(const Table& table, const std::string& name, Fate& fate) {
    // A target that is no chain, such as LOG.
    if (!table.contains(name)) return true;

    bool may_return = false;
    for (const Rule& rule : table.at(name).rules) {
        if (rule.applies == Truth::kNo || rule.action == Action::kContinue) continue;
        const bool calls = rule.action == Action::kJump || rule.action == Action::kGoto;
        const bool comes_back = calls && walk(table, rule.target, fate);

        if (rule.action == Action::kAccept) fate.may_pass = true;
        if (rule.action == Action::kDrop && !fate.dropper) fate.dropper = &rule;
        if (rule.action == Action::kReturn || (rule.action == Action::kGoto && comes_back))
            may_return = true;
        if (rule.applies == Truth::kYes && !(rule.action == Action::kJump && comes_back))
            return may_return;
    }
    return true;
}

}  // namespace

Truth truth(bool value) {
    return value ? Truth::kYes : Truth::kNo;
}

Truth negated(Truth value) {
    return value == Truth::kMaybe ? value : truth(value == Truth::kNo);
}

Truth matches(const Packet& packet, Field field, const std::string& list) {
    Truth any = Truth::kNo;
    for (const std::string& value : split(list, ","))
        any = std::max(any, matches_one(packet, field, value));
    return any;
}

Fate fate_in(const Table& table, const std::string& chain) {
    Fate fate;
    const bool meets_policy = walk(table, chain, fate), drops = table.at(chain).drops_by_default;
    fate.may_pass = fate.may_pass || (meets_policy && !drops);
    fate.may_drop = fate.dropper || (meets_policy && drops);
    return fate;
}

}  // namespace swroce

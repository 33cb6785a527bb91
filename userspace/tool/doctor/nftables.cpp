// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Reads the output of "nft --json list ruleset", which libnftables-json(5) describes.
#include <jansson.h>

#include <memory>
#include <set>

#include "doctor/ruleset.h"
#include "error.h"

namespace swroce {
namespace {

using Node = json_t*;

const std::map<std::string, Field> kFields = {
    {"meta l4proto", Field::kProtocol}, {"ip protocol", Field::kProtocol},
    {"ip6 nexthdr", Field::kProtocol},  {"udp dport", Field::kPort},
    {"th dport", Field::kPort},         {"ip saddr", Field::kSource},
    {"ip6 saddr", Field::kSource},      {"ip daddr", Field::kDestination},
    {"ip6 daddr", Field::kDestination}, {"meta iif", Field::kInput},
    {"meta iifname", Field::kInput},    {"meta oif", Field::kOutput},
    {"meta oifname", Field::kOutput},   {"ct state", Field::kState},
    {"meta nfproto", Field::kFamily},   {"meta protocol", Field::kFamily},
};

const std::map<std::string, Action> kActions = {
    {"accept", Action::kAccept}, {"drop", Action::kDrop}, {"reject", Action::kDrop},
    {"return", Action::kReturn}, {"jump", Action::kJump}, {"goto", Action::kGoto},
};

const std::set<std::string> kOtherProtocols = {"tcp",  "tcp option", "icmp", "icmpv6", "igmp",
                                               "sctp", "dccp",       "esp",  "ah",     "udplite"};
const std::set<std::string> kHarmless = {"counter", "log", "notrack", "continue", "mangle"};

// Each of these takes a node that is absent or of another type, and then gives nothing.
Node member(Node object, const char* key) {
    return json_object_get(object, key);
}

std::string text(Node node) {
    if (json_is_integer(node)) return std::to_string(json_integer_value(node));
    return json_is_string(node) ? json_string_value(node) : "";
}

std::string text(Node object, const char* key) {
    return text(member(object, key));
}

std::vector<Node> items(Node array) {
    std::vector<Node> nodes(json_array_size(array));
    for (size_t i = 0; i < nodes.size(); i++) nodes[i] = json_array_get(array, i);
    return nodes;
}

// A statement or an expression is an object of one member, {KIND: BODY}.
std::pair<std::string, Node> kind_and_body(Node node) {
    void* first = json_object_iter(node);
    if (!first) return {};
    return {json_object_iter_key(first), json_object_iter_value(first)};
}

Truth has_value(const Packet& packet, Field field, Node value) {
    const auto [kind, body] = kind_and_body(value);
    if (json_is_array(value) || kind == "set") {
        Truth any = Truth::kNo;
        for (Node item : items(body ? body : value))
            any = std::max(any, has_value(packet, field, item));
        return any;
    }
    if (kind == "elem") return has_value(packet, field, member(body, "val"));
    if (kind == "prefix")
        return matches(packet, field, text(body, "addr") + "/" + text(body, "len"));
    if (kind == "range" && field == Field::kPort)
        return matches(packet, field,
                       text(json_array_get(body, 0)) + "-" + text(json_array_get(body, 1)));
    return kind.empty() ? matches(packet, field, text(value)) : Truth::kMaybe;
}

// Whether the expression `left` compares so with `right`.
Truth holds(const Packet& packet, Node left, const std::string& comparison, Node right) {
    const auto [kind, body] = kind_and_body(left);
    if (kind == "&") {
        const Truth masked = holds(packet, json_array_get(body, 0), "&", nullptr);
        return std::min(masked, Truth::kMaybe);
    }
    const bool header = kind == "payload";
    const std::string source = header ? text(body, "protocol") : kind;
    if (kOtherProtocols.contains(source) || source == (packet.ipv4 ? "ip6" : "ip"))
        return Truth::kNo;

    const std::string name = source + " " + text(body, header ? "field" : "key");
    const bool same = comparison == "==" || comparison == "in";
    if (name == "ct status" && same && text(right) == "dnat") return Truth::kNo;
    if (!kFields.contains(name) || !(same || comparison == "!=" || comparison == "!"))
        return Truth::kMaybe;
    const Truth found = has_value(packet, kFields.at(name), right);
    return same ? found : negated(found);
}

bool take_verdict(Rule& rule, Node statement) {
    auto [kind, body] = kind_and_body(statement);
    if (kind == "xt" && text(body, "name") == "REJECT") kind = "reject";
    if (!kActions.contains(kind)) return false;
    rule.action = kActions.at(kind);
    rule.target = text(body, "target");
    return true;
}

void add_unknown_verdict(Rule rule, std::vector<Rule>& rules) {
    rule.require(Truth::kMaybe);
    rule.action = Action::kAccept;
    rules.push_back(rule);
}

// Becomes a rule for each entry, [VALUE, VERDICT].
void add_verdict_map(const Rule& rule, Node map, const Packet& packet, std::vector<Rule>& rules) {
    Node entries = member(member(map, "data"), "set");
    if (!entries) return add_unknown_verdict(rule, rules);
    for (Node entry : items(entries)) {
        Rule branch = rule;
        branch.require(holds(packet, member(map, "key"), "==", json_array_get(entry, 0)));
        take_verdict(branch, json_array_get(entry, 1));
        rules.push_back(branch);
    }
}

void add_rule(Node source, const Packet& packet, std::vector<Rule>& rules) {
    Rule rule;
    rule.handle = text(source, "handle");
    for (Node statement : items(member(source, "expr"))) {
        const auto [kind, body] = kind_and_body(statement);
        // What nft cannot put in JSON, such as a jump to a chain with no name, is a string.
        if (kind.empty()) return add_unknown_verdict(rule, rules);
        if (kind == "vmap") return add_verdict_map(rule, body, packet, rules);
        if (take_verdict(rule, statement)) return rules.push_back(rule);
        if (kind == "match")
            rule.require(
                holds(packet, member(body, "left"), text(body, "op"), member(body, "right")));
        else if (!kHarmless.contains(kind) && !(kind == "xt" && text(body, "name") == "comment"))
            rule.require(Truth::kMaybe);
    }
}

void read_hook(Node source, const Packet& packet, Chain& chain) {
    const std::string hook = text(source, "hook");
    chain.on_path = text(source, "type") == "filter" &&
                    (packet.inbound ? hook == "input" || hook == "prerouting"
                                    : hook == "output" || hook == "postrouting");
    chain.drops_by_default = text(source, "policy") == "drop";
}

}  // namespace

std::map<std::string, Table> read_nftables(const std::string& json, const Packet& packet) {
    json_error_t error;
    const std::unique_ptr<json_t, void (*)(json_t*)> root(json_loads(json.c_str(), 0, &error),
                                                          json_decref);
    if (!root) throw Error(std::string("cannot read the JSON of nft: ") + error.text);

    std::map<std::string, Table> tables;
    for (Node item : items(member(root.get(), "nftables"))) {
        const auto [kind, body] = kind_and_body(item);
        const std::string family = text(body, "family"), table = family + " " + text(body, "table");
        if (family != "inet" && family != (packet.ipv4 ? "ip" : "ip6")) continue;
        if (kind == "chain") read_hook(body, packet, tables[table][text(body, "name")]);
        if (kind == "rule") add_rule(body, packet, tables[table][text(body, "chain")].rules);
    }
    return tables;
}

}  // namespace swroce

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Reads the output of "nft --stateless list ruleset".
#include <algorithm>
#include <set>

#include "doctor/ruleset.h"
#include "system.h"

namespace swroce {
namespace {

using Words = std::vector<std::string>;

const std::map<std::string, Field> kFields = {
    {"meta l4proto", Field::kProtocol}, {"ip protocol", Field::kProtocol},
    {"ip6 nexthdr", Field::kProtocol},  {"udp dport", Field::kPort},
    {"th dport", Field::kPort},         {"ip saddr", Field::kSource},
    {"ip6 saddr", Field::kSource},      {"ip daddr", Field::kDestination},
    {"ip6 daddr", Field::kDestination}, {"iif", Field::kInput},
    {"iifname", Field::kInput},         {"oif", Field::kOutput},
    {"oifname", Field::kOutput},        {"ct state", Field::kState},
    {"meta nfproto", Field::kFamily},   {"meta protocol", Field::kFamily},
};

const std::map<std::string, Action> kActions = {
    {"accept", Action::kAccept}, {"drop", Action::kDrop}, {"reject", Action::kDrop},
    {"return", Action::kReturn}, {"jump", Action::kJump}, {"goto", Action::kGoto},
};

const std::set<std::string> kOtherProtocols = {"tcp",  "icmp", "icmpv6", "igmp",   "sctp",
                                               "dccp", "esp",  "ah",     "udplite"};
// "log" and its options, and the like.
const std::set<std::string> kHarmless = {"counter", "log", "notrack", "continue"};
const std::set<std::string> kHarmlessWithValue = {"prefix", "level", "flags", "group", "comment"};

// Turns one line into rules: one, or one for each entry of a verdict map.
class RuleReader {
public:
    RuleReader(const std::string& line, const Packet& packet, std::vector<Rule>& rules)
        : tokens_(tokens_of(line)), packet_(packet), rules_(rules) {
        rule_.text = line.substr(line.find_first_not_of(" \t"));
    }

    void read() {
        // The parts of a concatenation cannot be judged one by one.
        const bool opaque = std::ranges::count(tokens_, ".") > 0;
        while (!peek().empty() && rule_.action == Action::kContinue) {
            const std::string word = take();
            if (word == "vmap") return add_unknown_verdict();
            if (set_action(rule_, word) || kHarmless.contains(word)) continue;
            if (kHarmlessWithValue.contains(word))
                take();
            else
                rule_.require(opaque ? Truth::kMaybe : read_condition(word));
        }
        rules_.push_back(rule_);
    }

private:
    std::string peek() const { return at_ < tokens_.size() ? tokens_[at_] : ""; }
    std::string take() { return at_ < tokens_.size() ? tokens_[at_++] : ""; }
    bool accept(const char* word) { return peek() == word && !take().empty(); }

    std::string take_without_comma() {
        std::string word = take();
        if (word.ends_with(',')) word.pop_back();
        // After a quoted string, the comma is a token of its own.
        accept(",");
        return word;
    }

    bool set_action(Rule& rule, const std::string& word) {
        if (!kActions.contains(word)) return false;
        rule.action = kActions.at(word);
        if (word == "jump" || word == "goto") rule.target = take_without_comma();
        return true;
    }

    Words take_values() {
        if (!accept("{")) return {take()};
        Words values;
        while (!peek().empty() && !accept("}")) values.push_back(take_without_comma());
        return values;
    }

    void add_unknown_verdict() {
        rule_.require(Truth::kMaybe);
        rule_.action = Action::kAccept;
        rules_.push_back(rule_);
    }

    // { VALUE : VERDICT, ... }
    void add_verdict_map(Field field) {
        if (!accept("{")) return add_unknown_verdict();
        while (!peek().empty() && !accept("}")) {
            Rule entry = rule_;
            entry.require(matches(packet_, field, {take()}));
            accept(":");
            set_action(entry, take_without_comma());
            rules_.push_back(entry);
        }
    }

    Truth read_condition(const std::string& word) {
        if (kOtherProtocols.contains(word) || word == (packet_.ipv4 ? "ip6" : "ip"))
            return Truth::kNo;
        if (word == "ct" && accept("status")) return accept("dnat") ? Truth::kNo : Truth::kMaybe;

        const std::string name = kFields.contains(word) ? word : word + " " + peek();
        if (!kFields.contains(name)) return Truth::kMaybe;
        if (name != word) take();

        if (accept("vmap")) {
            add_verdict_map(kFields.at(name));
            return Truth::kNo;
        }
        const bool differs = accept("!=") || accept("!");
        if (peek().find_first_of("<>&|") == 0) return Truth::kMaybe;
        const Truth holds = matches(packet_, kFields.at(name), take_values());
        return differs ? negated(holds) : holds;
    }

    Words tokens_;
    size_t at_ = 0;
    const Packet& packet_;
    std::vector<Rule>& rules_;
    Rule rule_;
};

// type filter hook input priority 0; policy drop;
void read_hook(const std::string& line, const Packet& packet, Chain& chain) {
    const auto has = [&](const char* text) { return line.find(text) != line.npos; };
    chain.on_path =
        has("type filter") && (packet.inbound ? has("hook input") || has("hook prerouting")
                                              : has("hook output") || has("hook postrouting"));
    chain.drops_by_default = has("policy drop");
}

}  // namespace

std::map<std::string, Table> read_nftables(const std::string& text, const Packet& packet) {
    std::map<std::string, Table> tables;
    Table* table = nullptr;
    Chain* chain = nullptr;

    for (const std::string& line : split(text, "\n")) {
        const Words words = tokens_of(line);
        if (words.empty()) continue;
        if (line.starts_with("table ") && words.size() > 2) {
            const bool sees_it = words[1] == "inet" || words[1] == (packet.ipv4 ? "ip" : "ip6");
            table = sees_it ? &tables[words[1] + " " + words[2]] : nullptr;
        } else if (line.starts_with("\tchain ") && words.size() > 1) {
            chain = table ? &(*table)[words[1]] : nullptr;
        } else if (line == "\t}") {
            chain = nullptr;
        } else if (chain && words[0] == "type") {
            read_hook(line, packet, *chain);
        } else if (chain) {
            RuleReader(line, packet, chain->rules).read();
        }
    }
    return tables;
}

}  // namespace swroce

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Reads the output of iptables-save.
#include <cctype>
#include <span>

#include "doctor/ruleset.h"
#include "system.h"

namespace swroce {
namespace {

const std::map<std::string, Field> kFields = {
    {"-p", Field::kProtocol}, {"--dport", Field::kPort},    {"--dports", Field::kPort},
    {"-s", Field::kSource},   {"-d", Field::kDestination},  {"-i", Field::kInput},
    {"-o", Field::kOutput},   {"--ctstate", Field::kState}, {"--state", Field::kState},
};

const std::map<std::string, Action> kTargets = {
    {"ACCEPT", Action::kAccept},
    {"DROP", Action::kDrop},
    {"REJECT", Action::kDrop},
    {"RETURN", Action::kReturn},
};

// Words, where a "quoted string" is one, and loses its quotes but for the first.
std::vector<std::string> tokens_of(const std::string& line) {
    std::vector<std::string> tokens(1);
    bool inside = false;
    for (size_t i = 0; i < line.size(); i++) {
        const char c = line[i];
        if (c == '"') inside = !inside;
        if (inside && c == '\\' && i + 1 < line.size())
            tokens.back() += line[++i];
        else if (inside || !(std::isspace(static_cast<unsigned char>(c)) || c == '"'))
            tokens.back() += c;
        else if (!tokens.back().empty())
            tokens.emplace_back();
    }
    if (tokens.back().empty()) tokens.pop_back();
    return tokens;
}

Truth condition(const Packet& packet, const std::string& option, const std::string& value) {
    if (kFields.contains(option)) return matches(packet, kFields.at(option), value);
    if (option == "--dst-type" && packet.inbound) return truth(value.find("LOCAL") != value.npos);
    // A module is judged by its options.
    return option == "-m" || option == "--comment" ? Truth::kYes : Truth::kMaybe;
}

Rule read_rule(std::span<const std::string> tokens, const Packet& packet) {
    Rule rule;
    for (size_t i = 0; i + 1 < tokens.size(); i++) {
        const std::string &option = tokens[i], &value = tokens[i + 1];
        if (option == "-j" || option == "-g") {
            rule.target = value;
            rule.action = kTargets.contains(value) ? kTargets.at(value)
                          : option == "-g"         ? Action::kGoto
                                                   : Action::kJump;
            break;
        }
        if (!option.starts_with('-')) continue;
        const Truth holds = condition(packet, option, value);
        rule.require(i > 0 && tokens[i - 1] == "!" ? negated(holds) : holds);
    }
    return rule;
}

}  // namespace

Table read_iptables(const std::string& text, const Packet& packet) {
    Table table;
    bool in_filter = false;
    for (const std::string& line : split(text, "\n")) {
        if (line.starts_with('*')) in_filter = line == "*filter";
        const auto tokens = tokens_of(line);
        if (!in_filter || tokens.size() < 2) continue;

        if (line.starts_with(':')) {
            Chain& chain = table[tokens[0].substr(1)];
            chain.on_path = tokens[0] == (packet.inbound ? ":INPUT" : ":OUTPUT");
            chain.drops_by_default = tokens[1] == "DROP";
        } else if (tokens[0] == "-A") {
            auto& rules = table[tokens[1]].rules;
            rules.push_back(read_rule(std::span(tokens).subspan(2), packet));
            rules.back().text = line;
        }
    }
    return table;
}

}  // namespace swroce

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Whether this namespace's firewall lets RoCE in and out.
#include "doctor/checks.h"
#include "doctor/ruleset.h"
#include "system.h"

namespace swroce {
namespace {

// Over the path, or else to and from each address that is not link-local.
std::vector<Packet> packets_of(const Case& subject) {
    std::vector<Packet> packets;
    const auto add = [&](const Gid& gid, const std::string& netdev, std::optional<Address> peer) {
        packets.push_back({true, gid.address.ipv4(), netdev, peer, gid.address});
        packets.push_back({false, gid.address.ipv4(), netdev, gid.address, peer});
    };
    if (const auto& path = subject.path) {
        add(path->source, subject.remote_path() ? path->source.netdev : "lo", path->peer);
        return packets;
    }
    for (const Device& device : subject.devices)
        for (const Gid& gid : device.gids())
            if (!gid.foreign && !gid.address.link_local()) add(gid, gid.netdev, std::nullopt);
    return packets;
}

class Firewall {
public:
    explicit Firewall(Findings& findings) : findings_(findings) {}

    void judge(const Packet& packet) {
        const auto& nft = listing("nft --json --stateless --terse list ruleset");
        const auto tables = read_nftables(nft.value_or("{}"), packet);
        const std::string iptables = packet.ipv4 ? "iptables" : "ip6tables";
        const std::string filter = packet.ipv4 ? "ip filter" : "ip6 filter";
        const bool legacy =
            read_file(format("/proc/net/%s_tables_names", packet.ipv4 ? "ip" : "ip6"))
                .value_or("")
                .find("filter") != npos;

        // The plain name is either kind of iptables. nft also shows one kind's rules, but badly.
        const std::string plain =
            !nft || legacy || tables.contains(filter) ? judge_iptables(iptables, packet) : "";
        const bool shown_twice = plain.find("(nf_tables)") != npos;
        if (legacy && (shown_twice || plain.find("*filter") == npos))
            judge_iptables(iptables + "-legacy", packet);

        for (const auto& [name, table] : tables)
            for (const auto& [chain, content] : table)
                if (content.on_path &&
                    !(shown_twice && name == filter && (chain == "INPUT" || chain == "OUTPUT")))
                    judge_nft_chain(name, table, chain, packet);
    }

    bool readable() const {
        for (const auto& [command, text] : listings_)
            if (text) return true;
        return false;
    }

private:
    static constexpr size_t npos = std::string::npos;

    const std::optional<std::string>& listing(const std::string& command) {
        if (!listings_.contains(command)) listings_[command] = output_of(command);
        return listings_[command];
    }

    // Returns what it read.
    std::string judge_iptables(const std::string& program, const Packet& packet) {
        std::string text = listing(program + "-save").value_or("");
        const Table table = read_iptables(text, packet);
        const std::string chain = packet.inbound ? "INPUT" : "OUTPUT";
        if (!table.contains(chain)) return text;

        const bool ufw = table.contains("ufw-user-input") || table.contains("ufw6-user-input");
        const Fate fate = fate_in(table, chain);
        report(fate, fate.dropper ? fate.dropper->text : "", packet, program + " chain " + chain,
               ufw ? format("ufw allow %s 4791/udp", packet.inbound ? "in" : "out")
                   : program + " -I " + chain + " -p udp --dport 4791 -j ACCEPT");
        return text;
    }

    // As its owner would have typed it.
    std::string nft_rule_text(const std::string& table, const std::string& handle) {
        const std::string mark = " # handle " + handle;
        const auto& text = listing("nft --handle --stateless --terse list table " + quoted(table));
        for (const std::string& line : split(text.value_or(""), "\t\n"))
            if (line.ends_with(mark) && !line.starts_with("table "))
                return line.substr(0, line.size() - mark.size());
        return "handle " + handle;
    }

    void judge_nft_chain(const std::string& name, const Table& table, const std::string& chain,
                         const Packet& packet) {
        const Fate fate = fate_in(table, chain);
        report(fate, fate.dropper ? nft_rule_text(name, fate.dropper->handle) : "", packet,
               "nft chain " + name + " " + chain,
               name == "inet firewalld"
                   ? "firewall-cmd --add-port=4791/udp && firewall-cmd --runtime-to-permanent"
                   : "nft insert rule " + name + " " + chain + " udp dport 4791 accept");
    }

    void report(const Fate& fate, const std::string& rule, const Packet& packet,
                const std::string& chain, const std::string& fix) {
        if (!fate.may_drop) return;
        const std::string cause = fate.dropper ? "the rule '" + rule + "'" : "its policy";
        const std::string text =
            format("%s %s %s UDP port 4791 on %s, by %s", chain.c_str(),
                   fate.may_pass ? "may drop" : "drops", packet.inbound ? "incoming" : "outgoing",
                   packet.netdev.c_str(), cause.c_str());
        fate.may_pass ? findings_.warning(text, fix) : findings_.fault(text, fix);
    }

    Findings& findings_;
    std::map<std::string, std::optional<std::string>> listings_;
};

}  // namespace

void check_firewall(const Case& subject, Findings& findings) {
    const std::vector<Packet> packets = packets_of(subject);
    if (packets.empty()) return;

    Firewall firewall(findings);
    for (const Packet& packet : packets) firewall.judge(packet);
    if (!firewall.readable())
        findings.skipped("reading the rules takes root, and nft or iptables");
    else if (findings.all().empty())
        findings.ok("no rule drops UDP port 4791");
}

}  // namespace swroce

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>
#include <cstdio>

#include "command.h"
#include "doctor/checks.h"
#include "error.h"
#include "json.h"
#include "system.h"

namespace swroce {
namespace {

struct Check {
    const char* name;
    void (*run)(const Case& subject, Findings& findings);
};

// The probes of "peer" leave the conntrack entries that "nat" reads.
constexpr Check kChecks[] = {
    {"module", check_module},   {"port", check_port},        {"links", check_links},
    {"device", check_devices},  {"gid", check_gids},         {"provider", check_provider},
    {"memlock", check_memlock}, {"route", check_route},      {"firewall", check_firewall},
    {"peer", check_peer},       {"nat", check_nat},          {"icrc", check_icrc},
    {"batches", check_batches}, {"adapter", check_adapters}, {"targets", check_targets},
    {"smc", check_smc},
};

std::string word_for(Level level) {
    constexpr const char* kWords[] = {"ok", "skipped", "warning", "fault"};
    return kWords[static_cast<int>(level)];
}

void print(const char* check, const Finding& finding) {
    std::printf("%-8s %s: %s\n", word_for(finding.level).c_str(), check, finding.text.c_str());
    if (!finding.fix.empty()) std::printf("    fix: %s\n", finding.fix.c_str());
    std::fflush(stdout);
}

Json to_json(const char* check, const Finding& finding) {
    return Json::object()
        .set("check", Json(check))
        .set("level", word_for(finding.level))
        .set("text", finding.text)
        .set("fix", finding.fix.empty() ? Json() : Json(finding.fix));
}

// In their own order, whatever the list's.
std::vector<Check> chosen_checks(const std::vector<std::string>& names) {
    for (const std::string& name : names)
        if (std::ranges::count(kChecks, name, &Check::name) == 0)
            throw UsageError("there is no check called '" + name + "'");

    std::vector<Check> chosen;
    for (const Check& check : kChecks)
        if (names.empty() || std::ranges::count(names, check.name) > 0) chosen.push_back(check);
    return chosen;
}

int run(const Arguments& arguments) {
    const std::vector<Check> checks = chosen_checks(split(arguments.option("only", ""), ","));
    const Case subject = Case::open(arguments.words);
    Json list = Json::array();
    bool faulty = false;

    for (const Check& check : checks) {
        Findings findings;
        try {
            check.run(subject, findings);
        } catch (const Error& error) {
            findings.skipped(error.what());
        }
        for (const Finding& finding : findings.all()) {
            faulty = faulty || finding.level == Level::kFault;
            list.push(to_json(check.name, finding));
            if (!arguments.json) print(check.name, finding);
        }
    }
    if (arguments.json) list.print();
    return faulty ? 1 : 0;
}

}  // namespace

const Command kDoctor = {
    "doctor",
    "[--only CHECK,...] [PEER]",
    "find out why it does not connect, and print the commands that fix it",
    "Checks the module, the provider, the devices and their GIDs, UDP port 4791, the memlock\n"
    "limit, the firewall and NAT. With PEER, an address or host name, also checks the route and\n"
    "the MTU, and sends PEER a few pings and one packet to port 4791. Run it as root, at both\n"
    "ends. It changes no setting, and exits with 1 if it finds a fault.\n"
    "\n"
    "The checks: module port links device gid provider memlock route firewall peer nat icrc\n"
    "batches adapter targets smc\n",
    {"only"},
    1,
    run,
};

}  // namespace swroce

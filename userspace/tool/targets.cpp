// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "targets.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "namespaces.h"
#include "rdma.h"
#include "system.h"

namespace swroce {
namespace {

constexpr const char* kNvmePorts = "/sys/kernel/config/nvmet/ports/*";
constexpr const char* kIscsiPortals = "/sys/kernel/config/target/iscsi/*/tpgt_*/np/*";
constexpr const char* kNvmeDefaultPort = "4420";

struct Target {
    const char* kind;
    std::string host;
    std::string port;
    std::string fix;
};

// A port listens from its first subsystem until it has none.
void add_nvme_targets(std::vector<Target>& targets) {
    for (const std::string& port : matching_paths(kNvmePorts)) {
        if (first_line(port + "/addr_trtype") != "rdma") continue;
        std::string links, subsystems;
        for (const std::filesystem::path link : matching_paths(port + "/subsystems/*")) {
            std::error_code gone;
            links += " " + swroce::quoted(link);
            subsystems += " " + swroce::quoted(std::filesystem::canonical(link, gone));
        }
        if (links.empty()) continue;
        const std::string service = first_line(port + "/addr_trsvcid");
        targets.push_back({"NVMe-oF", first_line(port + "/addr_traddr"),
                           service.empty() ? kNvmeDefaultPort : service,
                           format("rm%s && ln -s%s %s/subsystems/", links.c_str(),
                                  subsystems.c_str(), port.c_str())});
    }
}

// Portal groups with one address share a listener, which lasts until all have let go.
void add_iser_targets(std::vector<Target>& targets) {
    std::map<std::string, std::string> switches;
    for (const std::string& portal : matching_paths(kIscsiPortals))
        if (first_line(portal + "/iser") == "1")
            switches[split(portal, "/").back()] += " " + swroce::quoted(portal + "/iser");

    for (const auto& [portal, files] : switches) {
        const size_t colon = portal.rfind(':');
        std::string host = portal.substr(0, colon);
        std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
        targets.push_back(
            {"iSER", host, portal.substr(colon + 1),
             format("echo 0 | tee%s && echo 1 | tee%s", files.c_str(), files.c_str())});
    }
}

bool is_deaf(const Target& target, const Device& device) {
    const auto address = Address::parse(target.host.substr(0, target.host.find('%')));
    const auto ours = [&](const Gid& gid) { return gid.address == address && !gid.foreign; };
    if (!device.index || std::ranges::none_of(device.gids(), ours)) return false;

    return std::ranges::none_of(Rdma().endpoints(*device.index), [&](const Endpoint& end) {
        return end.listens && !end.pid && end.address == address &&
               end.port == std::strtoul(target.port.c_str(), nullptr, 0);
    });
}

}  // namespace

std::vector<DeafTarget> deaf_targets(const std::vector<Device>& devices) {
    if (!sees_all_processes()) return {};

    std::vector<Target> targets;
    add_nvme_targets(targets);
    add_iser_targets(targets);

    std::vector<DeafTarget> deaf;
    for (const Target& target : targets)
        if (std::ranges::any_of(devices, [&](const Device& one) { return is_deaf(target, one); }))
            deaf.push_back({format("the %s target at %s port %s has lost its RDMA listener",
                                   target.kind, target.host.c_str(), target.port.c_str()),
                            target.fix});
    return deaf;
}

}  // namespace swroce

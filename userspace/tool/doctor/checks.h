// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The checks of "swroce doctor". One that does not apply adds no finding.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "device.h"

namespace swroce {

enum class Level { kOk, kSkipped, kWarning, kFault };

struct Finding {
    Level level;
    std::string text;
    // One line for root's shell.
    std::string fix;
};

class Findings {
public:
    void ok(const std::string& text) { add({Level::kOk, text, {}}); }
    void skipped(const std::string& why) { add({Level::kSkipped, why, {}}); }
    void warning(const std::string& text, const std::string& fix) {
        add({Level::kWarning, text, fix});
    }
    void fault(const std::string& text, const std::string& fix) { add({Level::kFault, text, fix}); }

    const std::vector<Finding>& all() const { return all_; }

private:
    // Two devices often have one cause.
    void add(const Finding& finding);

    std::vector<Finding> all_;
};

// The way from one of our devices to the peer.
struct Path {
    Device device;
    Gid source;
    Address peer;
};

// What every check starts from.
struct Case {
    std::vector<Device> devices;
    std::optional<Address> peer;
    std::optional<Route> route;
    // Only if the route's source address is a GID.
    std::optional<Path> path;

    // `words` is empty, or names the peer.
    static Case open(const std::vector<std::string>& words);

    // The path, unless the peer is this host.
    const Path* remote_path() const { return path && route && !route->local ? &*path : nullptr; }
};

// The command that adds a device, with a free name, to serve this netdev.
std::string add_link_command(const Netdev& netdev);

void check_module(const Case& subject, Findings& findings);
void check_port(const Case& subject, Findings& findings);
void check_links(const Case& subject, Findings& findings);
void check_devices(const Case& subject, Findings& findings);
void check_gids(const Case& subject, Findings& findings);
void check_icrc(const Case& subject, Findings& findings);
void check_batches(const Case& subject, Findings& findings);
void check_provider(const Case& subject, Findings& findings);
void check_memlock(const Case& subject, Findings& findings);
void check_route(const Case& subject, Findings& findings);
void check_peer(const Case& subject, Findings& findings);
void check_firewall(const Case& subject, Findings& findings);
void check_nat(const Case& subject, Findings& findings);
void check_adapters(const Case& subject, Findings& findings);
void check_targets(const Case& subject, Findings& findings);
void check_smc(const Case& subject, Findings& findings);

}  // namespace swroce

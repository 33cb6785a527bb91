// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <net/if.h>
#include <syslog.h>

#include <cstdio>

#include "command.h"
#include "device.h"
#include "error.h"
#include "link_change.h"
#include "links_file.h"

namespace swroce {
namespace {

// Returns whether it was missing.
bool add_device(const Link& link, const Netdev& netdev) {
    for (const Device& device : read_devices()) {
        if (device.netdev.index != netdev.index) continue;
        if (device.name == link.device) return false;
        throw Error(link.netdev + " already has the device " + device.name);
    }
    add_link(link.device, netdev);
    return true;
}

const char* apply(const Link& link) {
    const auto netdev = read_netdev(int(if_nametoindex(link.netdev.c_str())));
    if (!netdev) return "waiting";

    const LinksLock lock;
    const bool added = add_device(link, *netdev);
    try {
        if (!link.settings.empty()) write_settings(link.device, link.settings);
    } catch (const Error&) {
        if (added) delete_link(link.device, home_of(link.device));
        throw;
    }
    return added ? "added" : "present";
}

// For udev, which asks about every netdev. A bad line may be meant for any but one that it names.
void keep_only(LinksFile& file, const std::string& netdev) {
    const unsigned index = if_nametoindex(netdev.c_str());
    if (!index) throw Error("there is no netdev called " + netdev);
    std::erase_if(file.links,
                  [&](const Link& link) { return if_nametoindex(link.netdev.c_str()) != index; });
    std::erase_if(file.bad_lines, [&](const BadLine& bad) {
        const unsigned named = if_nametoindex(bad.netdev.c_str());
        return named && named != index;
    });
}

// udev throws away what its programs print.
void log_bad_lines(const LinksFile& file) {
    for (const BadLine& bad : file.bad_lines)
        syslog(LOG_DAEMON | LOG_ERR, "%s", file.describe(bad).c_str());
}

int run(const Arguments& arguments) {
    LinksFile file = LinksFile::read(arguments.option("file", kLinksPath));
    if (!arguments.words.empty()) keep_only(file, arguments.words[0]);

    Json results = Json::array();
    for (const Link& link : file.links) {
        std::string result = "failed";
        try {
            result = apply(link);
        } catch (const Error& error) {
            file.bad_lines.push_back({link.line, error.what()});
        }
        results.push(Json::object()
                         .set("device", link.device)
                         .set("netdev", link.netdev)
                         .set("result", result));
        if (!arguments.json)
            std::printf("%s on %s: %s%s\n", link.device.c_str(), link.netdev.c_str(),
                        result.c_str(), result == "waiting" ? " for the netdev" : "");
    }
    if (arguments.json)
        Json::object().set("links", results).set("errors", file.bad_lines_json()).print();
    if (!arguments.words.empty()) log_bad_lines(file);
    return file.report_bad_lines();
}

}  // namespace

const Command kApply = {
    "apply",
    "[--file FILE] [NETDEV]",
    "add the links of the links file, with their settings",
    "Adds each link of /etc/swroce/links, or of FILE, that is missing, and sets the settings that\n"
    "its line names. A line applies whole or not at all, and one that fails does not stop the\n"
    "others. It removes nothing, and a netdev that is absent is no failure. With NETDEV, only "
    "that\n"
    "netdev's line is used, and failures also go to the system log.\n",
    {"file"},
    1,
    run,
};

}  // namespace swroce

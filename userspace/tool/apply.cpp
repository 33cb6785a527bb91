// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <fcntl.h>
#include <net/if.h>
#include <sys/file.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "command.h"
#include "device.h"
#include "error.h"
#include "family.h"
#include "links_file.h"
#include "rdma.h"
#include "system.h"

namespace swroce {
namespace {

constexpr const char* kLockPath = "/run/swroce.lock";

// The kernel has only an errno to give.
std::string explain(const Error& refusal) {
    switch (refusal.code()) {
    case EADDRINUSE:
        return "UDP port 4791 is in use; see swroce doctor";
    case EEXIST:
        return "another RDMA device has that name";
    case EINVAL:
        return module_loaded() ? "the netdev cannot carry RoCE; dmesg says why"
                               : "the module does not load; see swroce doctor";
    default:
        return refusal.what();
    }
}

// Returns whether it was missing.
bool add_device(const Link& link, const Netdev& netdev) {
    for (const Device& device : read_devices()) {
        if (device.netdev.index != netdev.index) continue;
        if (device.name == link.device) return false;
        throw Error(link.netdev + " already has the device " + device.name);
    }
    try {
        Rdma().add_link(link.device, netdev.name);
    } catch (const Error& refusal) {
        throw Error("cannot add " + link.device + " on " + link.netdev + ": " + explain(refusal));
    }
    return true;
}

const char* apply(const Link& link) {
    const auto netdev = read_netdev(int(if_nametoindex(link.netdev.c_str())));
    if (!netdev) return "waiting";

    // At boot, udev and the service come for the same link at once.
    const Descriptor lock(open(kLockPath, O_RDONLY | O_CREAT | O_CLOEXEC, 0600));
    if (!lock || flock(lock.get(), LOCK_EX))
        throw Error(format("%s: %s", kLockPath, std::strerror(errno)));

    const bool added = add_device(link, *netdev);
    if (!link.settings.empty()) write_settings(link.device, link.settings);
    return added ? "added" : "present";
}

// For udev, which asks about every netdev and has no use for the faults of other lines.
void keep_only(LinksFile& file, const std::string& netdev) {
    const unsigned index = if_nametoindex(netdev.c_str());
    if (!index) throw Error("there is no netdev called " + netdev);
    std::erase_if(file.links,
                  [&](const Link& link) { return if_nametoindex(link.netdev.c_str()) != index; });
    file.bad_lines.clear();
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
    return file.report_bad_lines();
}

}  // namespace

const Command kApply = {
    "apply",
    "[--file FILE] [NETDEV]",
    "add the links of the links file, with their settings",
    "Adds each link of /etc/swroce/links, or of FILE, that is missing, and sets the settings that\n"
    "its line names. It removes nothing. A line that fails does not stop the others, and a netdev\n"
    "that is absent is no failure. With NETDEV, only that netdev's line is used.\n",
    {"file"},
    1,
    run,
};

}  // namespace swroce

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The file of links that come back at boot. A line is DEVICE NETDEV [NAME VALUE]...
#pragma once

#include <string>
#include <vector>

#include "settings.h"

namespace swroce {

constexpr const char* kLinksPath = "/etc/swroce/links";

struct Link {
    unsigned line;
    std::string device;
    std::string netdev;
    Settings settings;
};

struct BadLine {
    unsigned line;
    std::string reason;
    // Its second word, which may be a netdev's name.
    std::string netdev = {};
};

struct LinksFile {
    std::string path;
    std::vector<Link> links;
    std::vector<BadLine> bad_lines;

    // The file at kLinksPath may be absent. Any other that cannot be read is an Error.
    static LinksFile read(const std::string& path);

    // PATH:LINE: REASON
    std::string describe(const BadLine& bad) const;
    Json bad_lines_json() const;
    // Names each on standard error, and returns the exit status.
    int report_bad_lines() const;
};

}  // namespace swroce

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Whether the devices are as the links file says.
#include <net/if.h>

#include "doctor/checks.h"
#include "error.h"
#include "link_change.h"
#include "links_file.h"
#include "module.h"
#include "system.h"

namespace swroce {
namespace {

std::string edit_command(unsigned line) {
    return format("editor +%u %s", line, kLinksPath);
}

// Another build may have other defaults than those that we know.
bool defaults_are_known() {
    static const bool kKnown = installed_build().value_or(running_build()) == running_build();
    return kKnown;
}

void check_settings(const LinksFile& file, const Link& link, Findings& findings) {
    const Settings defaults = default_settings();
    for (const auto& [id, value] : read_settings(link.device)) {
        const bool named = link.settings.contains(id);
        const Settings due = {{id, (named ? link.settings : defaults).at(id)}};
        if (value == due.at(id)) continue;

        const std::string text = file.describe(
            {link.line, link.device + " has " + settings_text({{id, value}}) + ", and its line "});
        if (named)
            findings.fault(text + "says " + settings_text(due), "swroce apply");
        else if (defaults_are_known())
            findings.warning(text + "does not; add that to keep it past a boot, or else undo it",
                             "swroce set " + quoted(link.device) + " " + settings_text(due));
    }
}

void check_link(const Case& subject, const LinksFile& file, const Link& link, Findings& findings) {
    const auto about = [&](const std::string& text) { return file.describe({link.line, text}); };
    const auto netdev = read_netdev(int(if_nametoindex(link.netdev.c_str())));
    if (!netdev)
        return findings.warning(about("there is no netdev called " + link.netdev),
                                edit_command(link.line));

    std::string text = link.device + " is not on " + link.netdev, deletions;
    for (const Device& device : subject.devices) {
        const bool name = device.name == link.device, place = device.netdev.index == netdev->index;
        if (device.borrowed || !(name || place)) continue;
        if (name && place) return check_settings(file, link, findings);
        text += "; " + device.name + " is on " + device.netdev.name;
        deletions += "rdma link delete " + quoted(device.name) + " && ";
    }
    if (const auto cause = obstacle(*netdev))
        findings.fault(about(text + ": " + *cause), edit_command(link.line));
    else
        findings.fault(about(text), deletions + "swroce apply");
}

}  // namespace

void check_links(const Case& subject, Findings& findings) {
    LinksFile file;
    try {
        file = LinksFile::read(kLinksPath);
    } catch (const Error& error) {
        return findings.fault(error.what(), format("editor %s", kLinksPath));
    }
    for (const BadLine& bad : file.bad_lines)
        findings.fault(file.describe(bad), edit_command(bad.line));
    for (const Link& link : file.links) check_link(subject, file, link, findings);
    if (findings.all().empty() && !file.links.empty())
        findings.ok(format("every link of %s is there, with its settings", kLinksPath));
}

}  // namespace swroce

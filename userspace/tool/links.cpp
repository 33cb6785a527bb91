// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <cstdio>

#include "command.h"
#include "links_file.h"

namespace swroce {
namespace {

void print(const Link& link) {
    std::printf("%s %s", link.device.c_str(), link.netdev.c_str());
    for (const auto& [name, value] : setting_words(link.settings))
        std::printf(" %s %s", name.c_str(), value.c_str());
    std::puts("");
}

Json to_json(const LinksFile& file) {
    Json links = Json::array();
    for (const Link& link : file.links)
        links.push(Json::object()
                       .set("line", link.line)
                       .set("device", link.device)
                       .set("netdev", link.netdev)
                       .set("settings", settings_json(link.settings)));
    return Json::object().set("links", links).set("errors", file.bad_lines_json());
}

int run(const Arguments& arguments) {
    const LinksFile file = LinksFile::read(arguments.option("file", kLinksPath));
    if (arguments.json)
        to_json(file).print();
    else
        for (const Link& link : file.links) print(link);
    return file.report_bad_lines();
}

}  // namespace

const Command kLinks = {
    "links",
    "[--file FILE]",
    "check and list the links file, changing nothing",
    "Reads /etc/swroce/links, or FILE. Each line is DEVICE NETDEV [NAME VALUE]..., and # starts a\n"
    "comment. A bad line is named by its number. It needs neither root nor the module.\n"
    "\n"
    "  swr0 eth0\n"
    "  swr1 eth1 gso never\n",
    {"file"},
    0,
    run,
};

}  // namespace swroce

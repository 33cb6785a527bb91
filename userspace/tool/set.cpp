// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <cstdio>

#include "command.h"
#include "settings.h"

namespace swroce {
namespace {

void print_settings(const Settings& settings) {
    for (const auto& [name, value] : setting_words(settings))
        std::printf("%-16s %s\n", name.c_str(), value.c_str());
}

void show_all(bool json) {
    Json devices = Json::object();
    const char* gap = "";
    for (const auto& [device, settings] : read_all_settings()) {
        devices.set(device, settings_json(settings.values));
        if (json) continue;
        std::printf("%s%s:\n", gap, device.c_str());
        print_settings(settings.values);
        gap = "\n";
    }
    if (json) devices.print();
}

int run(const Arguments& arguments) {
    if (arguments.words.empty()) {
        show_all(arguments.json);
        return 0;
    }

    const std::string& device = arguments.words[0];
    const Settings changes = parse_settings(std::span(arguments.words).subspan(1));
    if (!changes.empty()) write_settings(device, changes);
    if (arguments.json)
        settings_json(read_settings(device)).print();
    else if (changes.empty())
        print_settings(read_settings(device));
    return 0;
}

}  // namespace

const Command kSet = {
    "set",
    "[DEVICE [NAME VALUE]...]",
    "show or change the settings of a device",
    "With no NAME, shows every setting; with no DEVICE, those of every device. A change takes\n"
    "effect at once, wholly or not at all, and lasts as long as the device; to keep it, put it\n"
    "in /etc/swroce/links. Run this in the network namespace of the device's netdev.\n"
    "\n"
    "  swroce set swr0 gso never max_window 1024\n",
    {},
    SIZE_MAX,
    run,
};

}  // namespace swroce

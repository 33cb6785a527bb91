// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The settings of a device, as words and over the module's netlink family.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "json.h"

namespace swroce {

// Values by enum swroce_setting.
using Settings = std::map<int, uint32_t>;

// From NAME VALUE pairs. The ranges are the kernel's to check.
Settings parse_settings(std::span<const std::string> words);
// The same, and checks them here.
Settings parse_settings_in_range(std::span<const std::string> words);
Settings default_settings();

// The reverse.
std::vector<std::pair<std::string, std::string>> setting_words(const Settings& settings);
std::string settings_text(const Settings& settings);
Json settings_json(const Settings& settings);

struct DeviceSettings {
    int netdev = 0;
    Settings values;
};

Settings read_settings(const std::string& device);
// Of every device whose netdev is in this namespace.
std::map<std::string, DeviceSettings> read_all_settings();
void write_settings(const std::string& device, const Settings& settings);

}  // namespace swroce

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The kernel module: the one that runs, and the one that is installed.
#pragma once

#include <map>
#include <optional>
#include <string>

namespace swroce {

using Parameters = std::map<std::string, std::string>;

struct Build {
    // Both are empty for the first release.
    std::string version;
    std::string checksum;

    std::string text() const;
    bool operator==(const Build& other) const = default;
};

// What modinfo says of it. Nothing if it is not installed for this kernel.
std::optional<std::string> module_info(const char* field, const char* module = "swroce");

// False for one that is built into the kernel.
bool is_loaded_module(const std::string& module);
Build running_build();
std::optional<Build> installed_build();

Parameters running_parameters();
bool installed_module_takes(const std::string& parameter);
std::string parameter_path(const std::string& parameter);

// Each throws an Error that says why not. The first is for while another is loaded.
void check_installed_module_loads();
void load_module(const Parameters& parameters);
void unload_module();

}  // namespace swroce

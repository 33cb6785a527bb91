// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Where the provider is on this host.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace swroce {

constexpr const char* kDriverFile = "/etc/libibverbs.d/swroce.driver";

struct ProviderFiles {
    // What RDMAV_DRIVERS or a .driver file names, and libibverbs ends with -rdmav<N>.so.
    std::string stem;
    // One for each <N>.
    std::vector<std::string> paths;

    // The provider that this .driver file names by its path.
    static std::optional<ProviderFiles> named_in(const std::string& driver_file);
    // The one in RDMAV_DRIVERS.
    static std::optional<ProviderFiles> from_environment();
    // That one, or else the installed one: the order in which libibverbs loads them.
    static std::optional<ProviderFiles> find();
};

}  // namespace swroce

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "provider_files.h"

#include <cstdlib>

#include "system.h"

namespace swroce {
namespace {

std::optional<ProviderFiles> first_provider(const std::vector<std::string>& stems) {
    constexpr int kAbiLimit = 200;

    for (const std::string& stem : stems) {
        if (!stem.starts_with('/') || !stem.ends_with("/libswroce")) continue;

        ProviderFiles files = {stem, {}};
        for (int abi = 0; abi < kAbiLimit; abi++)
            if (const std::string path = format("%s-rdmav%d.so", stem.c_str(), abi); exists(path))
                files.paths.push_back(path);
        if (!files.paths.empty()) return files;
    }
    return std::nullopt;
}

}  // namespace

std::optional<ProviderFiles> ProviderFiles::named_in(const std::string& driver_file) {
    std::vector<std::string> stems;
    for (const std::string& line : split(read_file(driver_file).value_or(""), "\n"))
        if (const auto words = split(line, " \t"); words.size() > 1 && words[0] == "driver")
            stems.push_back(words[1]);
    return first_provider(stems);
}

std::optional<ProviderFiles> ProviderFiles::from_environment() {
    const char* list = std::getenv("RDMAV_DRIVERS");
    return first_provider(split(list ? list : "", ":;"));
}

std::optional<ProviderFiles> ProviderFiles::find() {
    const auto chosen = from_environment();
    return chosen ? chosen : named_in(kDriverFile);
}

}  // namespace swroce

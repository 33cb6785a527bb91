// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What main() and the commands agree on. Each command has a file of its name.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace swroce {

struct Arguments {
    std::vector<std::string> words;
    // By name, without the dashes.
    std::map<std::string, std::string> options;
    bool json = false;

    std::string option(const std::string& name, const std::string& otherwise) const {
        return options.contains(name) ? options.at(name) : otherwise;
    }
};

struct Command {
    const char* name;
    const char* synopsis;
    const char* summary;
    const char* details;
    // Besides --json and --help. Each takes a value.
    std::vector<std::string> options;
    size_t max_words;
    // Returns the exit status.
    int (*run)(const Arguments& arguments);
    // Options that take no value.
    std::vector<std::string> flags = {};
};

extern const Command kApply, kCdi, kDoctor, kFault, kLinks, kReload, kSet, kStatus, kTop, kWhy;

}  // namespace swroce

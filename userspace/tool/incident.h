// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// One of a device's records of what has gone wrong, as a sentence and as JSON.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "json.h"
#include "netlink.h"

namespace swroce {

class Incident {
public:
    Incident(std::string device, const Attributes& attributes);

    const std::string& device() const { return device_; }
    uint64_t time() const { return time_; }
    std::string sentence() const;
    Json json() const;

private:
    bool has(const std::string& key) const { return texts_.contains(key); }
    std::string fill(const std::string& pattern) const;
    std::string who() const;
    std::string what() const;
    std::string why() const;
    std::string reason() const;

    std::string device_;
    uint64_t time_;
    uint64_t subject_;
    bool fatal_;
    bool at_peer_;
    // By JSON key. Each number also has a text.
    std::map<std::string, uint64_t> numbers_;
    std::map<std::string, std::string> texts_;
};

// Those that this user may see, of every device of this namespace, oldest first.
std::vector<Incident> read_incidents();

}  // namespace swroce

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Who would be cut off if a device went.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace swroce {

struct User {
    // 0 for a kernel user, whose name is its module's.
    uint32_t pid = 0;
    std::string name;
    // Such as "2 connections".
    std::string use;

    std::string text() const;
};

// `device` is an index of the RDMA core's, in this namespace.
std::vector<User> read_users(uint32_t device);

}  // namespace swroce

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The kernel's storage targets, which do not listen again when their RDMA device comes back.
#pragma once

#include <string>
#include <vector>

#include "device.h"

namespace swroce {

struct DeafTarget {
    std::string text;
    // One line for root's shell.
    std::string fix;
};

// Those that configfs has at an address of one of these devices, with no listener there.
std::vector<DeafTarget> deaf_targets(const std::vector<Device>& devices);

}  // namespace swroce

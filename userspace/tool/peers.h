// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What "gso auto" has learnt of the peers of a device.
#pragma once

#include <string>
#include <vector>

#include "address.h"

namespace swroce {

struct Peer {
    Address address;
    bool takes_batches;
};

// Leaves out those of which nothing is known yet, and all unless the device's gso is auto.
std::vector<Peer> read_peers(const std::string& device);

}  // namespace swroce

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <vector>

#include "region.h"

namespace verbs {

// What this process has mapped of the kernel's arenas, but for those in `known`.
std::vector<Bytes> ring_mappings(const std::vector<Bytes>& known = {});

}  // namespace verbs

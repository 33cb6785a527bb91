// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "rings.h"

#include <algorithm>
#include <fstream>
#include <sstream>

namespace verbs {

std::vector<Bytes> ring_mappings(const std::vector<Bytes>& known) {
    std::ifstream maps("/proc/self/maps");
    std::vector<Bytes> found;

    for (std::string line; std::getline(maps, line);) {
        uintptr_t start = 0;
        uintptr_t end = 0;
        char dash = 0;

        if (line.find("/dev/infiniband/uverbs") == std::string::npos) continue;
        std::istringstream(line) >> std::hex >> start >> dash >> end;
        const Bytes mapping(reinterpret_cast<uint8_t*>(start), end - start);
        if (std::ranges::none_of(known, [&](Bytes old) { return old.data() == mapping.data(); }))
            found.push_back(mapping);
    }
    return found;
}

}  // namespace verbs

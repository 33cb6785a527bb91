// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "port.h"

namespace sim {

std::optional<Port::Departure> Port::enqueue(u64 now, u64 bytes, Random& random) {
    const auto& [buffer, mark_min, mark_max, mark_percent] = queue_;
    const u64 ahead = queued(now);

    if (ahead + bytes > buffer) return {};
    free_at_ = std::max(free_at_, now) + time_of(bytes, mbps_);
    return Departure{free_at_, ahead >= mark_max ||
                                   (ahead > mark_min && random.below((mark_max - mark_min) * 100) <
                                                            (ahead - mark_min) * mark_percent)};
}

}  // namespace sim

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "cubic.h"

#include <algorithm>
#include <cmath>

namespace sim {
namespace {

constexpr double kBeta = 0.7, kScale = 0.4;

}  // namespace

bool Cubic::send() {
    if (in_flight_ + 1 > window_) return false;
    in_flight_++;
    return true;
}

void Cubic::delivered(u64 now) {
    in_flight_--;
    if (!lost_at_) {
        window_++;
        return;
    }

    const double plateau = std::cbrt(before_loss_ * (1 - kBeta) / kScale);
    const double seconds = static_cast<double>(now - lost_at_) / 1e9;
    const double curve = before_loss_ + kScale * std::pow(seconds - plateau, 3);

    reno_ += 3 * (1 - kBeta) / (1 + kBeta) / window_;
    window_ = std::max(reno_, window_ + std::clamp(curve / window_ - 1, 0.0, 0.5));
}

void Cubic::lost(u64 now, u64 sent_at) {
    in_flight_--;
    if (sent_at < lost_at_) return;
    lost_at_ = now;
    before_loss_ = window_;
    window_ = reno_ = std::max(window_ * kBeta, 2.0);
}

}  // namespace sim

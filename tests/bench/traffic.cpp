// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "traffic.h"

#include <cmath>

double Laps::relative_error() const {
    const double mean = times_[kCount - 1] / kCount;
    double squares = 0, before = 0;

    for (const double time : times_) {
        squares += std::pow(time - before - mean, 2);
        before = time;
    }
    return std::sqrt(squares / (kCount - 1) / kCount) / mean;
}

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include "support/region.h"

using Clock = std::chrono::steady_clock;

inline double nanoseconds_since(Clock::time_point start) {
    return std::chrono::duration<double, std::nano>(Clock::now() - start).count();
}

inline void require_same(verbs::Bytes source, verbs::Bytes destination) {
    if (!verbs::same(source, destination)) throw std::runtime_error("wrong data arrived");
}

// Notes the time after each eighth of a run, without pausing it.
class Laps {
public:
    static constexpr uint64_t kCount = 8;

    explicit Laps(uint64_t operations) : operations_(operations), next_(operations / kCount) {}

    void note(uint64_t done) {
        while (done >= next_ && taken_ < kCount) {
            // Completions come in batches, so `done` may be past the end of the lap.
            times_[taken_++] = nanoseconds_since(start_) * (next_ + 1) / (done + 1);
            next_ = operations_ * (taken_ + 1) / kCount;
        }
    }

    // The standard error of the mean lap, as a part of that mean.
    double relative_error() const;

private:
    Clock::time_point start_ = Clock::now();
    uint64_t operations_, next_, taken_ = 0;
    double times_[kCount] = {};
};

// Messages from one buffer to another, with both ends in this thread.
class Traffic {
public:
    virtual ~Traffic() = default;

    // If `checked`, each message gets new bytes and is compared as it completes.
    virtual Laps run(uint64_t operations, bool checked) = 0;
    virtual verbs::Bytes source() const = 0;
    virtual verbs::Bytes destination() const = 0;
};

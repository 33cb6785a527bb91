// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <sched.h>

#include <atomic>

namespace swroce {

// A spin lock that yields, since its holder may have been preempted on this very CPU.
class Lock {
public:
    // For an object that the application has promised to use from one thread at a time.
    void disable() { enabled_ = false; }

    void lock() {
        if (enabled_ && held_.exchange(true, std::memory_order_acquire)) [[unlikely]]
            contend();
    }

    void unlock() { held_.store(false, std::memory_order_release); }

private:
    [[gnu::noinline, gnu::cold]] void contend() {
        constexpr unsigned kSpinsBeforeYield = 256;

        for (unsigned spins = 0;; spins++) {
            if (!held_.load(std::memory_order_relaxed) &&
                !held_.exchange(true, std::memory_order_acquire))
                return;
            if (spins >= kSpinsBeforeYield) sched_yield();
        }
    }

    std::atomic<bool> held_ = false;
    bool enabled_ = true;
};

}  // namespace swroce

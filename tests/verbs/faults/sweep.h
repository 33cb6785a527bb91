// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "../fixture.h"
#include "../support/failslab.h"

namespace verbs {

// One round of a sweep.
class Fault {
public:
    explicit Fault(unsigned nth) : nth_(nth) {}

    // Runs `step` with its nth allocation failing, and returns the errno that it throws, or 0.
    int during(const std::function<void()>& step);
    // The same, but the error must be ENOMEM or one of `others`, and a second try must work.
    void survive(const std::function<void()>& step, const std::set<int>& others = {});

    // The sweep leaves out so many of the allocations after this one.
    void skip(unsigned count) { nth_ += count; }

    unsigned nth() const { return nth_; }
    bool injected() const { return injected_; }
    bool refused() const { return refused_; }

private:
    NthAllocation allocation_;
    unsigned nth_;
    bool injected_ = false;
    bool refused_ = false;
};

// Runs `round` with no fault, then for the first allocation, the second and so on, until its step
// has no more. At least `refusals` of the faults must end in an error.
void sweep(unsigned refusals, const std::function<void(Fault&)>& round);

}  // namespace verbs

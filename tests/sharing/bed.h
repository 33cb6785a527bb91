// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A link as hosts really have it: a transmit queue for each CPU, and a qdisc that limits the rate.
#pragma once

#include <chrono>

#include "../fabric/impairments.h"

namespace verbs {

using Clock = std::chrono::steady_clock;
using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;

double milliseconds_since(Clock::time_point start);
// How far a loop gets in that time. CPU time would include the softirqs that interrupt it.
double progress_in(Clock::duration time);
void pin_to(int cpu);
// Prints a figure for the log, and returns it.
double noted(const std::string& what, double value);

bool is_metered();
// For cases that assert times. They run under the count meter, whose clock repeats from run to run.
void skip_without_meter();

// Two connected QPs of any type but UD.
struct Pair {
    Pair(const Place& from, const Place& to, const Options& options,
         const Completions* completions_of_a = nullptr);

    Endpoint a;
    Endpoint b;
};

class Bed : public NetworkTest {
protected:
    Bed() : near((lay_cable(), a.add_device())), far(b.add_device()) {}

    // What a sends leaves at this rate, from this qdisc.
    void limit_rate(int mbps, const std::string& qdisc) const;
    // Each CPU of a sends through a queue of its own, and b receives all on one CPU.
    void use_two_queues(int mbps) const;

    Device near;
    Device far;
    const Place here{near, kOnLink[0].a};
    const Place there{far, kOnLink[0].b};

private:
    void lay_cable() const;
};

class TimedBed : public Bed {
protected:
    void SetUp() override { skip_without_meter(); }
};

}  // namespace verbs

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sweep.h"

#include <cstring>

namespace verbs {
namespace {

class Caches : public testing::Environment {
    void SetUp() override { choose_failing_caches(); }
};

const testing::Environment* const kCaches = testing::AddGlobalTestEnvironment(new Caches);

}  // namespace

int Fault::during(const std::function<void()>& step) {
    int error = 0;

    allocation_.arm(nth_);
    try {
        step();
    } catch (const std::system_error& failure) {
        error = failure.code().value();
    } catch (...) {
        allocation_.disarm();
        throw;
    }
    injected_ = !allocation_.disarm() && nth_;
    refused_ = error;
    EXPECT_TRUE(injected_ || !error) << "with no fault: " << strerror(error);
    return error;
}

void Fault::survive(const std::function<void()>& step, const std::set<int>& others) {
    const int error = during(step);

    if (!error) return;
    EXPECT_TRUE(error == ENOMEM || others.contains(error)) << strerror(error);
    step();
}

void sweep(unsigned refusals, const std::function<void(Fault&)>& round) {
    unsigned injected = 0;
    unsigned refused = 0;

    // Round 0 pages the code in, as a fault there would end in SIGBUS.
    for (unsigned nth = 0; !testing::Test::HasFailure(); nth++) {
        SCOPED_TRACE(testing::Message() << "allocation " << nth);
        Fault fault(nth);

        ASSERT_NO_THROW(round(fault));
        if (nth && !fault.injected()) break;
        injected += fault.injected();
        refused += fault.refused();
        nth = fault.nth();
    }
    if (testing::Test::HasFailure()) return;
    printf("%u allocations failed, and %u of them failed the call\n", injected, refused);
    EXPECT_GT(injected, 0U);
    EXPECT_GE(refused, refusals);
}

}  // namespace verbs

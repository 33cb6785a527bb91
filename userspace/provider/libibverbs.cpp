// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Finds out which libibverbs has loaded the provider.
#include "libibverbs.h"

// One for each private ABI whose layouts have been compared with libibverbs.h. Weak references do
// the work of dlsym(), which would tie the provider to glibc 2.34 or later.
extern "C" {
using Register = void(const swroce::lib::Driver* driver);
[[gnu::weak]] Register verbs_register_driver_34;
[[gnu::weak]] Register verbs_register_driver_57;
[[gnu::weak]] Register verbs_register_driver_59;
[[gnu::weak]] Register verbs_register_driver_64;
[[gnu::weak]] Register verbs_register_driver_65;
}

namespace swroce::lib {

Fit register_driver(const Driver* driver) {
    Register* const known[] = {verbs_register_driver_34, verbs_register_driver_57,
                               verbs_register_driver_59, verbs_register_driver_64,
                               verbs_register_driver_65};

    // The youngest of the public calls that the provider makes.
    if (!ibv_import_dm) return Fit::kTooOld;
    if (!new_context || !finish_context || !set_operations) return Fit::kUnknown;
    for (Register* function : known) {
        if (!function) continue;
        function(driver);
        return Fit::kServed;
    }
    return Fit::kUnknown;
}

// ibv_qp_to_qp_ex() reads the traits and nothing else, so it shows where they lie.
int count_later_calls() {
    struct {
        Qp qp;
        std::byte for_a_longer_one[512];
    } trial = {};

    for (int count = 0; count <= Qp::kMaxLaterCalls; count++) {
        trial.qp.set_tail(count, Qp::kHasWrCalls);
        if (ibv_qp_to_qp_ex(&trial.qp.ex.qp_base)) return count;
    }
    return -1;
}

}  // namespace swroce::lib

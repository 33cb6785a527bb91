// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Registers the provider. libibverbs loads it into every verbs process, so nothing else runs then.
#include <rdma/swroce-abi.h>

#include <cstdio>

#include "context.h"
#include "libibverbs.h"
#include "object.h"

namespace swroce {
namespace {

constexpr lib::Match kMatches[] = {
    {.driver_id = SWROCE_DRIVER_ID, .kind = lib::Match::kByDriverId},
    {},
};

constexpr lib::Driver kDriver = {
    .name = "swroce",
    // The library would repeat its own complaint, and hide the device. Opening it explains once.
    .min_abi = 0,
    .max_abi = UINT32_MAX,
    .matches = kMatches,
    .open = open_context,
    .import = import_context,
    .new_device = [](void*) { return make<lib::Device>().release(); },
    .delete_device = [](lib::Device* device) { dispose(*device); },
};

[[gnu::constructor]] void register_provider() {
    const lib::Fit fit = lib::register_driver(&kDriver);

    if (fit == lib::Fit::kServed) return;
    (void)fprintf(
        stderr, "swroce: this libibverbs is %s, so it lists no swroce device; %s\n",
        fit == lib::Fit::kTooOld ? "too old" : "newer than the provider",
        fit == lib::Fit::kTooOld ? "rdma-core 39 or later is needed" : "a newer swroce is needed");
}

}  // namespace
}  // namespace swroce

// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Registers the provider. libibverbs loads it into every verbs process, so nothing else runs then.
#include <rdma/swroce-abi.h>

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
    lib::register_driver(&kDriver);
}

}  // namespace
}  // namespace swroce

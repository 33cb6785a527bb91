// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The kernel's pure code, as C++ sees it.
#pragma once

#include "kernel_twin.h"

extern "C" {
#include "mem/crc.h"
#include "mem/range.h"
#include "queue/ring.h"
#include "queue/snapshot.h"
#include "transport/host.h"
#include "transport/state.h"
#include "wire/icrc.h"
}

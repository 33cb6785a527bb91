// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// All that the provider assumes about libibverbs beyond <infiniband/verbs.h>: four functions and
// five layouts, which are the same in each release that README.md lists. The operations table is
// not among them, because it moves; see operations.h.
#pragma once

#include <infiniband/verbs.h>

#include <cstddef>
#include <cstdint>

namespace swroce::lib {

// A list of these, ended by a zeroed one, tells the library which devices are ours.
struct Match {
    static constexpr uint8_t kByDriverId = 3;

    void* unused_data;
    uint64_t driver_id;
    uint16_t unused_pci_ids[2];
    uint8_t kind;
};

struct Device;

struct Driver {
    const char* name;
    uint32_t min_abi;
    uint32_t max_abi;
    const Match* matches;
    void* unused_hooks[2];
    // These two own the descriptor, and return the start of the library's verbs_context.
    void* (*open)(ibv_device* device, int fd, void* unused);
    void* (*import)(ibv_device* device, int fd);
    Device* (*new_device)(void* unused);
    void (*delete_device)(Device* device);
};

// The provider allocates this zeroed, and the library fills it in.
struct Device {
    ibv_device ibv;
    const Driver* driver;
    int references;
    // Four words are in use. One is the sysfs entry, without which opening touches no file.
    uint64_t library_words[16];
};

// What the library reads behind an ibv_mr.
struct Mr {
    static constexpr int kRegistered = 0;
    static constexpr int kImported = 2;
    static constexpr int kDmaBuf = 3;

    ibv_mr ibv;
    int origin;
    int access;
};

// What the library reads behind an ibv_qp.
struct Qp {
    static constexpr uint32_t kHasWrCalls = 1U << 1;

    ibv_qp_ex ex;
    uint32_t traits;
    void* unused_xrcd;
};

using Slot = void (*)();

// The name ends in the number of the private ABI, which the build reads from the library.
void register_driver(const Driver* driver) __asm__(SWROCE_REGISTER_DRIVER);

// Returns `size` zeroed bytes for free(), with a verbs_context set up `offset` bytes in.
// Closes `fd` if it fails.
void* new_context(ibv_device* device, int fd, size_t size, uintptr_t offset,
                  uint32_t driver_id) __asm__("_verbs_init_and_alloc_context");

// Closes the context's descriptors, but does not free it.
void finish_context(void* verbs_context) __asm__("verbs_uninit_context");

// Takes over the slots that are not null.
void set_operations(void* verbs_context, const Slot* table) __asm__("verbs_set_ops");

}  // namespace swroce::lib

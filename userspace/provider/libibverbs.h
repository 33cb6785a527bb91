// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// All that the provider assumes about libibverbs beyond <infiniband/verbs.h>: four functions and
// five layouts, which are the same in each release that Documentation/provider.md lists. The
// operations table is not among them, because it moves; see operations.h.
#pragma once

#include <infiniband/verbs.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

// Weak, like the private functions below, so that the provider loads into a library that lacks
// them and can say so. imports/ has the calls that every library must have.
#pragma weak _ibv_query_gid_ex
#pragma weak ibv_import_dm
#pragma weak ibv_import_mr
#pragma weak ibv_import_pd
#pragma weak ibv_reg_dmabuf_mr
#pragma weak ibv_unimport_dm
#pragma weak ibv_unimport_mr
#pragma weak ibv_unimport_pd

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

// The calls that ibv_qp_ex has gained after wr_abort, in their order.
enum LaterCall { kAtomicWrite, kFlush };

// What the library reads behind an ibv_qp. In its eyes, whatever our verbs.h says, the ibv_qp_ex
// ends with some number of later calls, and a word of traits follows.
struct Qp {
    static constexpr uint32_t kHasWrCalls = 1U << 1;
    static constexpr int kMaxLaterCalls = 9;
    static constexpr size_t kTailOffset = offsetof(ibv_qp_ex, wr_abort) + sizeof(void*);
    // The traits and one pointer, which stays null.
    static constexpr size_t kSize = kTailOffset + (kMaxLaterCalls + 2) * sizeof(void*);

    // Sets a later call, or after the last one the traits.
    template <class Word>
    void set_tail(int index, Word word) {
        static_assert(sizeof(word) <= sizeof(void*));
        memcpy(reinterpret_cast<std::byte*>(this) + kTailOffset + index * sizeof(void*), &word,
               sizeof(word));
    }

    ibv_qp_ex ex;
    std::byte room[kSize - sizeof(ibv_qp_ex)];
};

using Slot = void (*)();

enum class Fit { kServed, kTooOld, kUnknown };

// Registers nothing with a library that is not served.
Fit register_driver(const Driver* driver);

// How many later calls the library's ibv_qp_ex has. Negative if a Qp has no room for them.
int count_later_calls();

// Returns `size` zeroed bytes for free(), with a verbs_context set up `offset` bytes in.
// Closes `fd` if it fails.
[[gnu::weak]] void* new_context(ibv_device* device, int fd, size_t size, uintptr_t offset,
                                uint32_t driver_id) __asm__("_verbs_init_and_alloc_context");

// Closes the context's descriptors, but does not free it.
[[gnu::weak]] void finish_context(void* verbs_context) __asm__("verbs_uninit_context");

// Takes over the slots that are not null.
[[gnu::weak]] void set_operations(void* verbs_context, const Slot* table) __asm__("verbs_set_ops");

}  // namespace swroce::lib

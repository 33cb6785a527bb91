// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <cstddef>

#include "probe.h"

namespace swroce {

// The provider's verbs, laid out for the libibverbs of this process.
struct Operations {
    size_t context_offset;
    Table table;
    // The first verb that has no slot of its own, if any.
    const char* misfit;

    template <class Function>
    void bind(const char* name, int slot, Function* function) {
        if (slot != Probe::kNotFound && !table[slot])
            table[slot] = reinterpret_cast<lib::Slot>(function);
        else if (!misfit)
            misfit = name;
    }
};

// Probes the library on the first call. Null, after a message, if the provider does not fit it.
const Operations* bound_operations();

}  // namespace swroce

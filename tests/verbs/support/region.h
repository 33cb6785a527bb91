// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <infiniband/verbs.h>

#include <cstdint>
#include <span>

#include "check.h"

namespace verbs {

using Bytes = std::span<uint8_t>;
using Mr = Owned<ibv_mr, ibv_dereg_mr>;

constexpr int kRemoteAccess =
    IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC;
constexpr int kFullAccess = kRemoteAccess | IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND;
constexpr int kOnDemand = kFullAccess | IBV_ACCESS_ON_DEMAND;

// Bytes that are never zero, and differ from those of any earlier call.
void fill(Bytes bytes);
bool same(Bytes left, Bytes right);
bool blank(Bytes bytes);

// Zeroed pages.
class Memory {
public:
    explicit Memory(size_t size, int mmap_flags = 0);
    Memory(const Memory&) = delete;
    Memory& operator=(const Memory&) = delete;
    ~Memory();

    Bytes all() const { return bytes_; }
    Bytes part(size_t offset, size_t length) const { return bytes_.subspan(offset, length); }
    uint64_t address(size_t offset = 0) const {
        return reinterpret_cast<uintptr_t>(bytes_.data()) + offset;
    }
    // Zeroes them again by throwing them away, so that no page is behind them.
    void discard() const;
    uint64_t& word(size_t index) const { return reinterpret_cast<uint64_t*>(bytes_.data())[index]; }

private:
    Bytes bytes_;
};

struct Remote {
    uint64_t address;
    uint32_t rkey;
};

// Zeroed pages, registered.
class Region : public Memory {
public:
    Region(ibv_pd* pd, size_t size, int access = kFullAccess, int mmap_flags = 0);

    ibv_sge sge(size_t offset, size_t length) const {
        return {address(offset), static_cast<uint32_t>(length), mr->lkey};
    }
    ibv_sge sge() const { return sge(0, all().size()); }
    Remote at(size_t offset) const { return {address(offset), mr->rkey}; }

    Mr mr;
};

}  // namespace verbs

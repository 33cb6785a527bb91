// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A node's address space and the keys to it.
#pragma once

#include <map>
#include <set>

#include "basics.h"

namespace sim {

constexpr u32 kAllRights =
    SWR_ACCESS_LOCAL_WRITE | (SWR_ACCESS_REMOTE & ~SWR_ACCESS_FLUSH_PERSISTENT);

class Memory {
public:
    static constexpr u64 kBase = 0x7f00ffff0000;  // so that addresses carry out of 32 bits
    static constexpr u32 kKey = 0x100;            // grants everything, guard bytes too
    static constexpr u8 kGuard = 0xa5;

    Memory();

    // New bytes with guards around them, at an address that is `skew` past a multiple of 8.
    swroce_sge allocate(u32 length, u32 skew = 0);
    swroce_sge allocate(const Bytes& content, u32 skew = 0);
    u32 grant(const swroce_sge& range, u32 access = kAllRights);
    bool revoke(u32 key);
    bool allows(const swroce_sge& range, u32 access) const;

    // The application's view, which needs no keys.
    Bytes read(const List& list) const;
    void write(const List& list, const Bytes& content);
    bool holds(const List& list, const Bytes& content) const;
    bool guards_intact() const;

    // The device's view. An access stops at an absent page, which it then has asked for.
    swr_outcome gather(const swr_span& from, u32 skip, u8* to, u32 length);
    swr_outcome scatter(const swr_span& to, const u8* from, u32 length);
    bool is_present(const swroce_sge& range);

    // On-demand paging, with pages so small that a packet has several.
    void evict(u32 offset, u32 length);
    bool awaits_pages() const { return !asked_.empty(); }
    void bring_pages();
    size_t size() const { return bytes_.size(); }

private:
    template <typename Visit>
    swr_outcome walk(const swr_span& span, u32 offset, u32 length, Visit visit);

    Bytes bytes_;
    List allocations_;
    std::map<u32, swr_grant> grants_;
    std::set<u64> absent_, asked_;
};

}  // namespace sim

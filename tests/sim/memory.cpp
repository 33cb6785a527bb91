// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "memory.h"

#include <algorithm>

namespace sim {
namespace {

constexpr u32 kGuardLength = 16;
constexpr u32 kPage = 512;

}  // namespace

Memory::Memory() : bytes_(kGuardLength, kGuard) {
    grant({kBase, ~0U, 0});
}

swroce_sge Memory::allocate(u32 length, u32 skew) {
    size_t at = (bytes_.size() + 7) / 8 * 8 + skew;
    bytes_.resize(at + length + kGuardLength, kGuard);
    return allocations_.emplace_back(swroce_sge{kBase + at, length, kKey});
}

swroce_sge Memory::allocate(const Bytes& content, u32 skew) {
    swroce_sge range = allocate(content.size(), skew);
    write({range}, content);
    return range;
}

u32 Memory::grant(const swroce_sge& range, u32 access) {
    u32 key = kKey + grants_.size();
    grants_[key] = {range.addr, range.length, nullptr, key, 0, access, 0, true, false};
    return key;
}

bool Memory::revoke(u32 key) {
    auto found = grants_.find(key);
    if (found == grants_.end() || !found->second.valid) return false;
    found->second.valid = false;
    return true;
}

bool Memory::allows(const swroce_sge& range, u32 access) const {
    auto found = grants_.find(range.lkey);
    swr_subject who{};
    return found != grants_.end() &&
           swr_grant_allows(&found->second, &who, range.lkey, range.addr, range.length, access);
}

Bytes Memory::read(const List& list) const {
    Bytes result;
    for (const swroce_sge& part : list) {
        const u8* from = &bytes_.at(part.addr - kBase);
        result.insert(result.end(), from, from + part.length);
    }
    return result;
}

void Memory::write(const List& list, const Bytes& content) {
    size_t done = 0;
    for (const swroce_sge& part : list) {
        size_t length = std::min<size_t>(part.length, content.size() - done);
        std::copy_n(content.data() + done, length, &bytes_.at(part.addr - kBase));
        done += length;
    }
}

bool Memory::holds(const List& list, const Bytes& content) const {
    Bytes found = read(list);
    return found.size() >= content.size() &&
           std::equal(content.begin(), content.end(), found.begin());
}

bool Memory::guards_intact() const {
    auto intact = [this](size_t from, size_t to) {
        return std::all_of(bytes_.data() + from, bytes_.data() + to,
                           [](u8 byte) { return byte == kGuard; });
    };
    size_t at = 0;
    for (const swroce_sge& range : allocations_) {
        if (!intact(at, range.addr - kBase)) return false;
        at = range.addr - kBase + range.length;
    }
    return intact(at, bytes_.size());
}

void Memory::evict(u32 offset, u32 length) {
    for (u64 at = offset; at < u64{offset} + length; at += kPage) absent_.insert(at / kPage);
}

void Memory::bring_pages() {
    for (const u64 page : asked_) absent_.erase(page);
    asked_.clear();
}

bool Memory::is_present(const swroce_sge& range) {
    const auto first = absent_.lower_bound((range.addr - kBase) / kPage);
    const auto end = absent_.upper_bound((range.addr - kBase + range.length - 1) / kPage);

    asked_.insert(first, end);
    return first == end;
}

// No key is looked at for no bytes.
template <typename Visit>
swr_outcome Memory::walk(const swr_span& span, u32 offset, u32 length, Visit visit) {
    for (u32 i = 0, done = 0; done < length; i++) {
        require(i < span.count, "a span is shorter than its payload");
        const swroce_sge& part = span.sge[i];
        if (offset >= part.length) {
            offset -= part.length;
            continue;
        }
        swroce_sge piece{part.addr + offset, std::min(part.length - offset, length - done),
                         part.lkey};
        if (!allows(piece, span.access)) return SWR_DENIED_KEY;
        if (!is_present(piece)) return SWR_ABSENT;
        require(piece.addr - kBase + piece.length <= bytes_.size(), "an access is beyond memory");
        visit(piece.addr - kBase, done, piece.length);
        done += piece.length;
        offset = 0;
    }
    return SWR_DONE;
}

swr_outcome Memory::gather(const swr_span& from, u32 skip, u8* to, u32 length) {
    if (!from.sge) {
        if (length) memcpy(to, from.bytes + from.offset + skip, length);
        return SWR_DONE;
    }
    return walk(from, from.offset + skip, length,
                [&](size_t at, u32 done, u32 size) { memcpy(to + done, &bytes_[at], size); });
}

swr_outcome Memory::scatter(const swr_span& to, const u8* from, u32 length) {
    require(to.access & (SWR_ACCESS_LOCAL_WRITE | SWR_ACCESS_REMOTE_WRITE),
            "a store asks for no right to write");
    return walk(to, to.offset, length,
                [&](size_t at, u32 done, u32 size) { memcpy(&bytes_[at], from + done, size); });
}

}  // namespace sim

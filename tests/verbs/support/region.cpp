// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "region.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstring>

namespace verbs {

void fill(Bytes bytes) {
    static std::atomic<uint64_t> calls;
    uint64_t state = ++calls * 0x9e3779b97f4a7c15;
    const auto next = [&state] {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        return state | 0x0101010101010101;
    };
    size_t done = 0;

    for (; done + sizeof(state) <= bytes.size(); done += sizeof(state)) {
        const uint64_t word = next();
        memcpy(&bytes[done], &word, sizeof(word));
    }
    for (; done < bytes.size(); done++) bytes[done] = static_cast<uint8_t>(next());
}

bool same(Bytes left, Bytes right) {
    return std::equal(left.begin(), left.end(), right.begin(), right.end());
}

bool blank(Bytes bytes) {
    return bytes.empty() || (!bytes[0] && same(bytes.first(bytes.size() - 1), bytes.subspan(1)));
}

Memory::Memory(size_t size, int mmap_flags) {
    void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | mmap_flags, -1, 0);

    check(start == MAP_FAILED ? -1 : 0, "mmap");
    bytes_ = {static_cast<uint8_t*>(start), size};
}

Memory::~Memory() {
    munmap(bytes_.data(), bytes_.size());
}

void Memory::discard() const {
    check(madvise(bytes_.data(), bytes_.size(), MADV_DONTNEED), "madvise");
}

Region::Region(ibv_pd* pd, size_t size, int access, int mmap_flags)
    : Memory(size, mmap_flags),
      mr(check(ibv_reg_mr(pd, all().data(), size, access), "ibv_reg_mr")) {}

}  // namespace verbs

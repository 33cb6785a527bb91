// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What all parts of the simulator share.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

#include "pure_code.h"

namespace sim {

using Bytes = std::vector<u8>;
using List = std::vector<swroce_sge>;

constexpr u64 kMicrosecond = 1000;
constexpr u64 kMillisecond = 1000 * kMicrosecond;

struct Violation : std::runtime_error {
    using std::runtime_error::runtime_error;
};

inline void require(bool holds, const char* rule) {
    if (!holds) throw Violation(rule);
}

// SplitMix64: unlike the standard distributions, it gives a seed one meaning everywhere.
class Random {
public:
    explicit Random(u64 seed) : state_(seed) {}

    u64 next() {
        u64 z = state_ += 0x9e3779b97f4a7c15;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
        z = (z ^ z >> 27) * 0x94d049bb133111eb;
        return z ^ z >> 31;
    }
    u32 below(u64 limit) { return next() % limit; }
    u32 between(u32 low, u32 high) { return low + below(u64{high} - low + 1); }
    bool percent(u32 chance) { return below(100) < chance; }
    u32 pick(std::initializer_list<u32> choices) { return choices.begin()[below(choices.size())]; }

    Bytes bytes(size_t length) {
        Bytes result(length + sizeof(u64));
        u8* data = result.data();
        for (size_t at = 0; at < length; at += sizeof(u64)) {
            u64 word = next();
            memcpy(data + at, &word, sizeof(word));
        }
        result.resize(length);
        return result;
    }

private:
    u64 state_;
};

inline Bytes bytes_of(u64 value) {
    Bytes result(sizeof(value));
    memcpy(result.data(), &value, sizeof(value));
    return result;
}

}  // namespace sim

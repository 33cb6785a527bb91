// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The fused copy and CRC against memcpy, on blocks streamed from memory. Prints JSON.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

#include "pure_code.h"

namespace {

constexpr size_t kBlock = 4096;
// Several times any last-level cache.
constexpr size_t kBlocks = (512 << 20) / kBlock;
constexpr int kRounds = 7;

struct alignas(kBlock) Block {
    u8 bytes[kBlock];
};

struct Variant {
    std::string name;
    swr_isa isa;
    u32 (*run)(swr_isa isa, u8* to, const u8* from);
    std::vector<double> speeds = {};
};

u32 plain(swr_isa, u8* to, const u8* from) {
    // The C library's, and not what the compiler would put in its place.
    static void* (*volatile copy)(void*, const void*, size_t) = memcpy;

    copy(to, from, kBlock);
    return 0;
}

template <swr_pass Pass>
u32 fused(swr_isa isa, u8* to, const u8* from) {
    swr_crc crc = {.value = ~0U, .head_len = 0, .head = nullptr};

    swr_crc_add(Pass, isa, &crc, {to, from, kBlock, from, kBlock});
    return ~swr_crc_value(isa, &crc);
}

std::vector<Variant> variants() {
    std::vector<Variant> result = {{"memcpy", SWR_ISA_NONE, plain}};
#ifdef __x86_64__
    const auto add = [&](const std::string& name, swr_isa isa) {
        result.push_back({name + " gather", isa, fused<SWR_CRC_GATHER>});
        result.push_back({name + " scatter", isa, fused<SWR_CRC_SCATTER>});
    };

    add("Plain", SWR_ISA_NONE);
    if (!__builtin_cpu_supports("pclmul")) return result;
    add("PCLMULQDQ", SWR_ISA_PCLMUL);
    if (!__builtin_cpu_supports("avx2")) return result;
    add("AVX2", SWR_ISA_AVX2);
    if (!__builtin_cpu_supports("vpclmulqdq")) return result;
    add("VPCLMULQDQ", SWR_ISA_VPCLMUL);
    if (__builtin_cpu_supports("avx512f")) add("AVX-512", SWR_ISA_AVX512);
#endif
    return result;
}

}  // namespace

int main() {
    using Clock = std::chrono::steady_clock;
    std::vector<Block> source(kBlocks), target(kBlocks);
    std::vector<u32> wanted(kBlocks), crcs(kBlocks);
    std::vector<Variant> all = variants();
    u64 state = 1;

    for (size_t i = 0; i < kBlocks; i++) {
        for (u8& byte : source[i].bytes) byte = (state = state * 6364136223846793005 + 1) >> 56;
        wanted[i] = crc32_z(0, source[i].bytes, kBlock);
    }
    for (int round = 0; round < kRounds; round++) {
        for (Variant& variant : all) {
            memset(target.data(), 0, kBlocks * kBlock);
            const auto start = Clock::now();
            for (size_t i = 0; i < kBlocks; i++)
                crcs[i] = variant.run(variant.isa, target[i].bytes, source[i].bytes);
            const std::chrono::duration<double, std::nano> elapsed = Clock::now() - start;

            variant.speeds.push_back(kBlocks * kBlock / elapsed.count());
            if (memcmp(source.data(), target.data(), kBlocks * kBlock) != 0 ||
                (variant.run != plain && crcs != wanted)) {
                fprintf(stderr, "crc-bench: wrong data from %s\n", variant.name.c_str());
                return 1;
            }
        }
    }
    for (Variant& variant : all) {
        std::sort(variant.speeds.begin(), variant.speeds.end());
        printf("%s\"%s\": {\"gb_per_second\": %.2f}", &variant == &all[0] ? "{" : ", ",
               variant.name.c_str(), variant.speeds[kRounds / 2]);
    }
    puts("}");
    return 0;
}

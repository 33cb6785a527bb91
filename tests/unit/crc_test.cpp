// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// kernel/mem/crc*: every variant against a table, at every length and many alignments.
#include <gtest/gtest.h>
#include <sys/auxv.h>

#include <array>

#include "bytes.h"

namespace {

constexpr size_t kLongest = 4096 + 300;
constexpr size_t kSkews[] = {0, 1, 4, 15, 16, 31, 33};
constexpr u8 kUntouched = 0x5a;

u32 add_byte(u32 crc, u8 byte) {
    static const auto table = [] {
        std::array<u32, 256> entries{};
        for (u32 i = 0; i < entries.size(); i++) {
            entries[i] = i;
            for (int bit = 0; bit < 8; bit++)
                entries[i] = entries[i] >> 1 ^ (entries[i] & 1 ? 0xedb88320 : 0);
        }
        return entries;
    }();
    return crc >> 8 ^ table[(crc ^ byte) & 0xff];
}

#ifdef __x86_64__
constexpr swr_isa kIsas[] = {SWR_ISA_NONE, SWR_ISA_PCLMUL, SWR_ISA_AVX2, SWR_ISA_VPCLMUL,
                             SWR_ISA_AVX512};

bool cpu_has(swr_isa isa) {
    return isa == SWR_ISA_NONE ||
           (__builtin_cpu_supports("pclmul") &&
            (isa < SWR_ISA_AVX2 || __builtin_cpu_supports("avx2")) &&
            (isa < SWR_ISA_VPCLMUL || __builtin_cpu_supports("vpclmulqdq")) &&
            (isa < SWR_ISA_AVX512 || __builtin_cpu_supports("avx512f")));
}
#elif defined(__aarch64__)
constexpr swr_isa kIsas[] = {SWR_ISA_NONE, SWR_ISA_ARM_CRC32};

bool cpu_has(swr_isa isa) {
    return isa == SWR_ISA_NONE || (getauxval(AT_HWCAP) & HWCAP_CRC32);
}
#else
constexpr swr_isa kIsas[] = {SWR_ISA_NONE};

bool cpu_has(swr_isa) {
    return true;
}
#endif

struct Crc : testing::TestWithParam<swr_isa> {
    void SetUp() override {
        if (!cpu_has(GetParam())) GTEST_SKIP() << "this CPU lacks the instructions";
    }

    // `run` returns whether it got the CRC that it is given. ASan does not see into
    // assembly, so the bytes around the copy are compared.
    template <typename Run>
    void sweep(bool copies, Run run) {
        const Bytes source = noise(kLongest + 64, 1), blank(kLongest + 256, kUntouched);
        Bytes target = blank, wanted = blank;

        for (size_t skew : kSkews) {
            const u8* from = &source[skew];
            u32 seed = ~u32(skew * 0x9e3779b9), crc = seed;
            for (size_t len = 0; len < kLongest; crc = add_byte(crc, from[len++])) {
                size_t at = 64 + (skew * 5 + len / 7) % 64;
                memset(target.data(), kUntouched, target.size());
                memset(wanted.data(), kUntouched, wanted.size());
                if (copies) memcpy(&wanted[at], from, len);
                ASSERT_TRUE(run(seed, &target[at], from, len, crc)) << len << " at " << skew;
                ASSERT_TRUE(target == wanted) << len << " at " << skew;
            }
        }
    }
};

template <swr_pass kPass>
bool gives(u32 seed, u8* to, const u8* from, size_t len, u32 wanted) {
    swr_isa isa = Crc::GetParam();
    swr_crc crc{seed, 0, nullptr};

    swr_crc_add(kPass, isa, &crc, {to, from, len, from, 4096});
    return swr_crc_value(isa, &crc) == wanted;
}

TEST_P(Crc, Alone) {
    sweep(false, gives<SWR_CRC_ALONE>);
}

TEST_P(Crc, Gather) {
    sweep(true, gives<SWR_CRC_GATHER>);
}

TEST_P(Crc, Scatter) {
    sweep(true, gives<SWR_CRC_SCATTER>);
}

TEST_P(Crc, ScatterOfOtherBytes) {
    const Bytes checked = noise(1200, 4), copied = noise(1200, 5);
    u32 wanted = 7;

    for (size_t len = 0; len < checked.size(); wanted = add_byte(wanted, checked[len++])) {
        Bytes target(len + 1, kUntouched);
        swr_crc crc{7, 0, nullptr};

        swr_crc_add(SWR_CRC_SCATTER, GetParam(), &crc,
                    {target.data(), checked.data(), len, copied.data(), 0});
        ASSERT_EQ(crc.value, wanted) << len;
        ASSERT_TRUE(!memcmp(target.data(), copied.data(), len) && target[len] == kUntouched) << len;
    }
}

// The sweep meets only some pairs of alignments. These lengths reach every loop on arm64.
TEST_P(Crc, EveryPairOfAlignments) {
    const Bytes source = noise(256, 3);
    Bytes target(source.size());

    for (size_t pair = 0; pair < size_t{16} * 16; pair++) {
        const u8* from = &source[pair % 16];
        u8* to = &target[pair / 16];
        u32 crc = 7;
        for (size_t len = 0; len < 180; crc = add_byte(crc, from[len++])) {
            ASSERT_TRUE(gives<SWR_CRC_ALONE>(7, to, from, len, crc)) << len << " at " << pair;
            for (auto fused : {gives<SWR_CRC_GATHER>, gives<SWR_CRC_SCATTER>}) {
                memset(to, kUntouched, len + 1);
                ASSERT_TRUE(fused(7, to, from, len, crc) && !memcmp(to, from, len) &&
                            to[len] == kUntouched)
                    << len << " at " << pair;
            }
        }
    }
}

TEST_P(Crc, HeadComesFirst) {
    const Bytes source = noise(1024, 2);
    Bytes target(source.size());

    for (u32 head = 0; head <= 112; head += 16) {
        u32 wanted = crc32_le(7, source.data(), head);
        for (size_t len = 0; len < 600; wanted = add_byte(wanted, source[head + len++])) {
            for (swr_pass pass : {SWR_CRC_ALONE, SWR_CRC_GATHER, SWR_CRC_SCATTER}) {
                swr_crc crc{7, head, source.data()};
                swr_crc_add(pass, GetParam(), &crc,
                            {target.data(), &source[head], len, &source[head], 0});
                ASSERT_EQ(swr_crc_value(GetParam(), &crc), wanted) << head << " and " << len;
            }
        }
    }
}

TEST_P(Crc, Copy) {
    sweep(true, [](u32, u8* to, const u8* from, size_t len, u32) {
        swr_copy(GetParam(), to, from, len);
        return true;
    });
}

std::string isa_name(const testing::TestParamInfo<swr_isa>& info) {
    return std::array{"Plain", "Pclmul", "Avx2", "Vpclmul", "Avx512", "ArmCrc32"}.at(info.param);
}

INSTANTIATE_TEST_SUITE_P(, Crc, testing::ValuesIn(kIsas), isa_name);

}  // namespace

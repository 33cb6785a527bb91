/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The few kernel names that the pure code uses, for building it as part of a program. */
#ifndef SWR_KERNEL_TWIN_H
#define SWR_KERNEL_TWIN_H

// clang-format off
#ifdef __ASSEMBLER__

#define SYM_FUNC_START(name) .globl name; .type name, %function; name:
#define SYM_FUNC_END(name) .size name, . - name
#define RET ret
.section .note.GNU-stack, "", %progbits

#else

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <zlib.h>

#include <linux/types.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;

#ifdef __x86_64__
#define CONFIG_X86_64 1
#else
#define CONFIG_X86_64 0
#endif
#ifdef __aarch64__
#define CONFIG_ARM64 1
#else
#define CONFIG_ARM64 0
#endif
#define IS_ENABLED(option) (option)

#define U32_MAX (~0U)
#define BIT(n) (1UL << (n))
#define BIT_ULL(n) (1ULL << (n))
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#define __ffs(n) ((unsigned long)__builtin_ctzl(n))
#define barrier() __asm__ volatile("" ::: "memory")
#define READ_ONCE(x) __atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, v) __atomic_store_n(&(x), v, __ATOMIC_RELAXED)
#define smp_load_acquire(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)
#define smp_store_release(p, v) __atomic_store_n(p, v, __ATOMIC_RELEASE)
#define cpu_to_be32 htobe32
#define be32_to_cpu be32toh

#ifndef __cplusplus
#define static_assert(condition) _Static_assert(condition, #condition)
#define noinline __attribute__((noinline))
#define min(a, b) ((a) < (b) ? (a) : (b))
#define min3(a, b, c) min(min(a, b), c)
#define min_t(type, a, b) min((type)(a), (type)(b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define max3(a, b, c) max(max(a, b), c)
#define max_t(type, a, b) max((type)(a), (type)(b))
#define clamp(value, low, high) min(max(value, low), high)
#define clamp_t(type, value, low, high) min_t(type, max_t(type, value, low), high)
#define div_u64(a, b) ((u64)(a) / (u32)(b))
#define div64_u64(a, b) ((u64)(a) / (u64)(b))
#define ilog2(n) (63 - __builtin_clzll(n))
#define int_sqrt64(n) ((u32)__builtin_sqrt((double)(n)))
/* As on x86, a quotient that does not fit is a trap. */
#define mul_u64_u32_div(a, b, c)                                               \
	({                                                                     \
		unsigned __int128 q_ = (unsigned __int128)(a) * (u32)(b) / (u32)(c); \
		if (q_ >> 64)                                                  \
			__builtin_trap();                                      \
		(u64)q_;                                                       \
	})
#define rounddown_pow_of_two(n) (1UL << (63 - __builtin_clzl(n)))
#endif

#define SWR_TWIN_UNALIGNED(bits)                                        \
    static inline u##bits get_unaligned_be##bits(const void *p)         \
    {                                                                   \
        u##bits value;                                                  \
        memcpy(&value, p, sizeof(value));                               \
        return be##bits##toh(value);                                    \
    }                                                                   \
    static inline void put_unaligned_be##bits(u##bits value, void *p)   \
    {                                                                   \
        value = htobe##bits(value);                                     \
        memcpy(p, &value, sizeof(value));                               \
    }

SWR_TWIN_UNALIGNED(16)
SWR_TWIN_UNALIGNED(32)
SWR_TWIN_UNALIGNED(64)

#define trace_swroce_nak(...) ((void)0)
#define trace_swroce_rate(...) ((void)0)
#define trace_swroce_receive(...) ((void)0)
#define trace_swroce_resend(...) ((void)0)
#define trace_swroce_state(...) ((void)0)

static inline u32 crc32_le(u32 crc, const u8 *p, size_t len)
{
    return ~(u32)crc32_z(~crc, p, len);
}

#endif
// clang-format on
#endif

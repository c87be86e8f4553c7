/* What the vector loops need from the compiler and the processor. */
#ifndef DOCCLUST_CPU_H
#define DOCCLUST_CPU_H
#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__) || defined(_M_X64)
#define DC_X86 1
#include <immintrin.h>
#elif defined(__aarch64__) || defined(_M_ARM64)
#define DC_NEON 1
#include <arm_neon.h>
#endif

/* These call a loop on the path in use. Every 64-bit ARM processor has NEON, so there is no choice to make there. */
#ifdef DC_X86
#define DC_CHOOSE(avx2, name, ...) ((avx2) ? name##_avx2(__VA_ARGS__) : name##_portable(__VA_ARGS__))
#define DC_CHOOSE_512(avx2, avx512, name, ...) \
    ((avx512) ? name##_avx512(__VA_ARGS__) : (avx2) ? name##_avx2(__VA_ARGS__) : name##_portable(__VA_ARGS__))
#elif defined(DC_NEON)
#define DC_CHOOSE(avx2, name, ...) name##_neon(__VA_ARGS__)
#define DC_CHOOSE_512(avx2, avx512, name, ...) name##_neon(__VA_ARGS__)
#else
#define DC_CHOOSE(avx2, name, ...) name##_portable(__VA_ARGS__)
#define DC_CHOOSE_512(avx2, avx512, name, ...) name##_portable(__VA_ARGS__)
#endif

#ifdef _MSC_VER
#include <intrin.h>
#pragma fp_contract(off)
#define DC_AVX2
#define DC_AVX512
#define DC_VNNI
#define DC_FLATTEN
#define DC_INLINE static __forceinline
#define dc_prefetch(address) ((void)(address))
DC_INLINE int dc_lowest_bit(uint64_t bits) {
    unsigned long position;
    _BitScanForward64(&position, bits);
    return (int)position;
}
#else
#define DC_AVX2 __attribute__((target("avx2,fma")))
#define DC_AVX512 __attribute__((target("avx2,fma,avx512f,avx512bw,avx512dq,avx512vl")))
#define DC_VNNI __attribute__((target("avx2,fma,avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")))
#define DC_FLATTEN __attribute__((flatten))
#define DC_INLINE static inline __attribute__((always_inline))
#define dc_prefetch(address) __builtin_prefetch(address)
#define dc_lowest_bit(bits) __builtin_ctzll(bits)
#endif

/* The return type of a Cython function that is compiled for AVX2, together with everything that it calls. */
#ifdef DC_X86
#define DC_VOID_AVX2 DC_AVX2 DC_FLATTEN void
#else
#define DC_VOID_AVX2 void
#endif

/* Hides a variable's value from GCC, where its unrolling or its addressing would make a vector loop slower. */
#if defined(__GNUC__) && !defined(__clang__)
#define DC_OPAQUE(variable) __asm__("" : "+r"(variable))
#else
#define DC_OPAQUE(variable)
#endif

DC_INLINE ptrdiff_t dc_opaque(ptrdiff_t count) {
    DC_OPAQUE(count);
    return count;
}

static inline int dc_has_neon(void) {
#ifdef DC_NEON
    return 1;
#else
    return 0;
#endif
}

static inline int dc_has_avx2(void) {
#if !defined(DC_X86)
    return 0;
#elif defined(_MSC_VER)
    const int fma_osxsave_avx = 1 << 12 | 1 << 27 | 1 << 28;
    int registers[4];
    __cpuid(registers, 1);
    if ((registers[2] & fma_osxsave_avx) != fma_osxsave_avx || (_xgetbv(0) & 6) != 6) return 0;
    __cpuidex(registers, 7, 0);
    return registers[1] >> 5 & 1;
#else
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
}

/* Ask only where there is AVX2. */
static inline int dc_has_avx512(void) {
#if !defined(DC_X86)
    return 0;
#elif defined(_MSC_VER)
    const unsigned f_dq_bw_vl = 1u << 16 | 1u << 17 | 1u << 30 | 1u << 31;
    int registers[4];
    __cpuidex(registers, 7, 0);
    return (registers[1] & f_dq_bw_vl) == f_dq_bw_vl && (_xgetbv(0) & 0xE0) == 0xE0;
#else
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
#endif
}

/* Ask only where there is AVX-512. */
static inline int dc_has_vnni(void) {
#if !defined(DC_X86)
    return 0;
#elif defined(_MSC_VER)
    int registers[4];
    __cpuidex(registers, 7, 0);
    return registers[2] >> 11 & 1;
#else
    return __builtin_cpu_supports("avx512vnni") != 0;
#endif
}
#endif

/* The vector operations, which vector_portable.h, vector_avx2.h, vector_avx512.h and vector_neon.h each define.

   A *_simd.h header writes its loops once, over these names, and each_path.h compiles them for every path. A vector
   has DC_LANES 32-bit lanes: 4, 8 or 16. Every path must give the same bits, so:
   - each operation rounds as its scalar form in C does, and a product is rounded before it is added;
   - a sum across lanes has a fixed number of partial sums, whatever DC_LANES is, and f32_total adds them up. */
#ifndef DOCCLUST_VECTOR_H
#define DOCCLUST_VECTOR_H
#include <string.h>
#include "cpu.h"

/* DC(name) is name_avx2 while the AVX2 path is compiled, and so on. */
#define DC(name) DC_WITH_PATH(name, DC_PATH)
#define DC_WITH_PATH(name, path) DC_PASTE(name, path)
#define DC_PASTE(name, path) name##_##path

#define DC_LANES DC(dc_lanes)
#define DC_BYTES (4 * DC_LANES)
#define DC_REGISTERS DC(dc_registers) /* how many vectors the processor holds */

/* These declare a loop that Cython calls, and a part of one that is always inlined. */
#define DC_LOOP DC_TARGET static inline
#define DC_OP DC_TARGET DC_INLINE

/* Floats. No load or store needs alignment. */
#define f32v DC(f32v)
#define f32_fill DC(f32_fill)
#define f32_load DC(f32_load)
#define f32_load_first DC(f32_load_first) /* (from, n): reads only the lanes below n, which may be any int; the rest are 0 */
#define f32_store DC(f32_store)
#define f32_add DC(f32_add)
#define f32_sub DC(f32_sub)
#define f32_mul DC(f32_mul)
#define f32_max DC(f32_max) /* a > b ? a : b, also for NaN and signed zeros */
#define f32_sum DC(f32_sum) /* adds the upper half of the lanes to the lower, until one is left */
#define f32_add_product(sum, a, b) f32_add(sum, f32_mul(a, b))
/* (sum, a, b), for factors whose product is exactly a float, as with 8 and 16 significant bits. Only then does a
   fused multiply-add round as two operations do, so each path can take the faster. */
#define f32_add_exact_product DC(f32_add_exact_product)

/* 32-bit integers. */
#define i32v DC(i32v)
#define i32_fill DC(i32_fill)
#define i32_load DC(i32_load) /* from memory of any type */
#define i32_store DC(i32_store)
/* (sum, a, b): adds to each lane the products of its four bytes in a, from 0 to 127, and in b, which are signed. */
#define i32_add_byte_products DC(i32_add_byte_products)

/* The operations below are not defined for AVX-512, because no loop that uses them gains from it. */
#define f32_largest DC(f32_largest)
#define f32_greater DC(f32_greater) /* bit i is set if a > b in lane i */
#define f32_equal DC(f32_equal)     /* bit i is set if a == b in lane i */
#define f32_permute DC(f32_permute) /* (a, indices): lane i is lane indices[i] % DC_LANES of a */
/* A quad is four adjacent lanes. */
#define f32_load_quads DC(f32_load_quads) /* (from, stride): quad q comes from from + q * stride */
#define f32_transpose_quads DC(f32_transpose_quads) /* (four vectors): transposes each 4 x 4 square in place */
#define f32_store_four_sums DC(f32_store_four_sums) /* (to, four vectors): to[j] = f32_sum(vectors[j]) */

#define i32_count_greater DC(i32_count_greater) /* (counts, a, b): counts + (a > b) */

/* Doubles, DC_LANES / 2 to a vector. */
#define f64v DC(f64v)
#define f64_lower DC(f64_lower) /* the lower half of a vector of floats */
#define f64_upper DC(f64_upper)
#define f64_add DC(f64_add)
#define f64_add_exact_product DC(f64_add_exact_product) /* the product of two floats is exactly a double */
#define f64_sum DC(f64_sum)

/* Bytes, DC_BYTES to a vector. A comparison gives 255 or 0 in each. */
#define u8v DC(u8v)
#define u8_fill DC(u8_fill)
#define u8_load DC(u8_load)
#define u8_and DC(u8_and)
#define u8_or DC(u8_or)
#define u8_is DC(u8_is)             /* (a, byte) */
#define u8_within DC(u8_within)     /* (a, low, high): low <= a <= high, where high < 127 */
#define u8_top_bits DC(u8_top_bits) /* (vectors of 64 bytes in all): bit i is the top bit of byte i */

/* These are defined in vector_common.h, from the others. */
#define f32_fold DC(f32_fold)
#define f32_total DC(f32_total)

#ifdef DC_NEON
#define DC_PATH neon
#define DC_TARGET
#include "vector_neon.h"
#else
#define DC_PATH portable
#define DC_TARGET
#include "vector_portable.h"
#endif
#include "vector_common.h"
#undef DC_PATH
#undef DC_TARGET

#ifdef DC_X86
#define DC_PATH avx2
#define DC_TARGET DC_AVX2
#include "vector_avx2.h"
#include "vector_common.h"
#undef DC_PATH
#undef DC_TARGET

#define DC_PATH avx512
#define DC_TARGET DC_AVX512
#include "vector_avx512.h"
#include "vector_common.h"
#undef DC_PATH
#undef DC_TARGET
#endif
#endif

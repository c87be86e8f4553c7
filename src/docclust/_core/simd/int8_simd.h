/* Products of rows that are quantised to 8 bits. The sums are integers, so every path gives the same bits. */
#ifndef DOCCLUST_INT8_SIMD_H
#define DOCCLUST_INT8_SIMD_H
#include <string.h>

#include "cpu.h"

/* out[i][j] = sum over g and b of codes[ids[i]][g][b] * table[j / 32][g][j % 32][b], where a group g holds four
   dimensions b. `n_ids` is a multiple of 8, and `width` of 32. The table's bytes are below 128, so that the 16-bit
   sums of AVX2 cannot saturate. */
#define DC_INT8 const int8_t *codes, const int64_t *ids, ptrdiff_t n_ids, ptrdiff_t n_groups, const uint8_t *table, \
                ptrdiff_t width, int32_t *out

static inline void dc_multiply_int8_portable(DC_INT8) {
    /* A column is unpacked to 16 bits, a piece at a time. Compilers vectorise the dot product with that. */
    int16_t column[512];
    memset(out, 0, n_ids * width * sizeof *out);
    for (ptrdiff_t j = 0; j < width; j++)
        for (ptrdiff_t first = 0; first < n_groups; first += 128) {
            const ptrdiff_t size = 4 * (n_groups - first < 128 ? n_groups - first : 128);
            const uint8_t *from = table + ((j / 32 * n_groups + first) * 32 + j % 32) * 4;
            for (ptrdiff_t at = 0; at < size; at += 4)
                for (int b = 0; b < 4; b++) column[at + b] = from[32 * at + b];
            for (ptrdiff_t i = 0; i < n_ids; i++) {
                const int8_t *row = codes + (ids[i] * n_groups + first) * 4;
                int32_t sum = 0;
                for (ptrdiff_t at = 0; at < size; at++) sum += (int16_t)row[at] * column[at];
                out[i * width + j] += sum;
            }
        }
}

#ifdef DC_X86
/* Defines dc_multiply_int8_<path>, which keeps the sums of `height` rows by two vectors in registers. */
#define DC_DEFINE_INT8(path, target, vector, prefix, suffix, lanes, height, multiply_add)                          \
    target static inline void dc_multiply_int8_##path(DC_INT8) {                                                   \
        for (ptrdiff_t j = 0; j < width; j += 2 * lanes)                                                           \
            for (ptrdiff_t top = 0; top < n_ids; top += height) {                                                  \
                const uint8_t *columns = table + (j / 32 * n_groups * 32 + j % 32) * 4;                            \
                const int8_t *rows[height];                                                                        \
                vector sums[height][2];                                                                            \
                for (int r = 0; r < height; r++) {                                                                 \
                    rows[r] = codes + ids[top + r] * n_groups * 4;                                                 \
                    sums[r][0] = sums[r][1] = prefix##_set1_epi32(0);                                              \
                }                                                                                                  \
                for (ptrdiff_t group = 0; group < n_groups; group++, columns += 128) {                             \
                    const vector left = prefix##_loadu_##suffix((const vector *)columns);                          \
                    const vector right = prefix##_loadu_##suffix((const vector *)columns + 1);                     \
                    for (int r = 0; r < height; r++) {                                                             \
                        int32_t four;                                                                              \
                        memcpy(&four, rows[r] + 4 * group, 4);                                                     \
                        sums[r][0] = multiply_add(sums[r][0], left, prefix##_set1_epi32(four));                    \
                        sums[r][1] = multiply_add(sums[r][1], right, prefix##_set1_epi32(four));                   \
                    }                                                                                              \
                }                                                                                                  \
                for (int r = 0; r < height; r++)                                                                   \
                    for (int v = 0; v < 2; v++)                                                                    \
                        prefix##_storeu_##suffix((vector *)(out + (top + r) * width + j) + v, sums[r][v]);         \
            }                                                                                                      \
    }

#define DC_DPBUSD_AVX2(sum, a, b) \
    _mm256_add_epi32(sum, _mm256_madd_epi16(_mm256_maddubs_epi16(a, b), _mm256_set1_epi16(1)))
DC_DEFINE_INT8(avx2, DC_AVX2, __m256i, _mm256, si256, 8, 4, DC_DPBUSD_AVX2)

#ifdef _MSC_VER
#define DC_VNNI
#else
#define DC_VNNI __attribute__((target("avx512f,avx512vnni")))
#endif
DC_DEFINE_INT8(vnni, DC_VNNI, __m512i, _mm512, si512, 16, 8, _mm512_dpbusd_epi32)
#endif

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

static inline void dc_multiply_int8(int avx2, int vnni, DC_INT8) {
#ifdef DC_X86
    if (vnni) dc_multiply_int8_vnni(codes, ids, n_ids, n_groups, table, width, out);
    else
#endif
        DC_CHOOSE(avx2, dc_multiply_int8, codes, ids, n_ids, n_groups, table, width, out);
}

/* Turns a row's integer products into minus half its squared distances to the columns. */
DC_BOTH(dc_dequantize, (const int32_t *products, const float *scales, const float *half_norms, ptrdiff_t size,
                        int32_t offset, float scale, float half_norm, float *__restrict out),
    for (ptrdiff_t j = 0; j < size; j++) out[j] = (products[j] - offset) * scale * scales[j] - half_norms[j] - half_norm;
)

/* How far each value is above the lower of its own threshold and the common one. */
DC_BOTH(dc_margins, (const float *values, const float *thresholds, ptrdiff_t size, float threshold, float *__restrict out),
    for (ptrdiff_t j = 0; j < size; j++) out[j] = values[j] - (thresholds[j] < threshold ? thresholds[j] : threshold);
)

#define dc_dequantize(avx2, ...) DC_CHOOSE(avx2, dc_dequantize, __VA_ARGS__)
#define dc_margins(avx2, ...) DC_CHOOSE(avx2, dc_margins, __VA_ARGS__)
#endif

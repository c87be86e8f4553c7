/* Vector loops over one sparse row. */
#ifndef DOCCLUST_ROW_SIMD_H
#define DOCCLUST_ROW_SIMD_H
#include "cpu.h"

/* scores[lane] = sum of values[i] * table[terms[i]][lane]; `width` is a multiple of 8.
   The lanes are taken in groups whose size is a compile-time constant, so the sums stay in registers. */
#define DC_ROW const float *values, const int32_t *terms, ptrdiff_t size, const float *table, ptrdiff_t width

DC_INLINE void dc_score_group_portable(DC_ROW, float *scores, const int lanes) {
    float sums[32] = {0};
    for (ptrdiff_t i = 0; i < size; i++) {
        const float *line = table + terms[i] * width;
        const float value = values[i];
        DC_OPAQUE(line);
        for (int lane = 0; lane < lanes; lane++) sums[lane] += value * line[lane];
    }
    for (int lane = 0; lane < lanes; lane++) scores[lane] = sums[lane];
}

static inline void dc_score_portable(DC_ROW, float *scores) {
    for (ptrdiff_t at = 0; at < width; at += 32) {
#define DC_GROUP(n) dc_score_group_portable(values, terms, size, table + at, width, scores + at, n); break
        switch (width - at) {
            case 8: DC_GROUP(8);
            case 16: DC_GROUP(16);
            case 24: DC_GROUP(24);
            default: DC_GROUP(32);
        }
#undef DC_GROUP
    }
}

/* The sum of the squares, in double precision. */
static inline double dc_squares_portable(const float *values, ptrdiff_t size) {
    double sums[4] = {0}; /* several, so that no addition waits for the one before */
    ptrdiff_t i = 0;
    for (; i + 4 <= size; i += 4)
        for (int lane = 0; lane < 4; lane++) sums[lane] += (double)values[i + lane] * values[i + lane];
    for (; i < size; i++) sums[0] += (double)values[i] * values[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* How many of the keys are below `key`. */
static inline int32_t dc_rank_portable(const int32_t *keys, ptrdiff_t size, int32_t key) {
    int32_t rank = 0;
    for (ptrdiff_t i = 0; i < size; i++) rank += keys[i] < key;
    return rank;
}

/* ranks[i] = how many keys are below keys[i]. Both arrays have room for `size` rounded up to 32. */
static inline void dc_ranks_portable(const int32_t *keys, ptrdiff_t size, int32_t *ranks) {
    for (ptrdiff_t i = 0; i < size; i++) ranks[i] = dc_rank_portable(keys, size, keys[i]);
}

#ifdef DC_X86
DC_AVX2 DC_INLINE void dc_score_group_avx2(DC_ROW, float *scores, const int vectors) {
    __m256 sums[14], odd[4];
    ptrdiff_t i = 0;
    for (int v = 0; v < vectors; v++) sums[v] = _mm256_setzero_ps();
    if (vectors <= 4) { /* too few sums to hide the latency of a multiply-add: keep a second set */
        for (int v = 0; v < vectors; v++) odd[v] = _mm256_setzero_ps();
        for (; i + 1 < size; i += 2) {
            const float *first = table + terms[i] * width, *second = table + terms[i + 1] * width;
            const __m256 a = _mm256_set1_ps(values[i]), b = _mm256_set1_ps(values[i + 1]);
            for (int v = 0; v < vectors; v++) {
                sums[v] = _mm256_fmadd_ps(a, _mm256_loadu_ps(first + 8 * v), sums[v]);
                odd[v] = _mm256_fmadd_ps(b, _mm256_loadu_ps(second + 8 * v), odd[v]);
            }
        }
        for (int v = 0; v < vectors; v++) sums[v] = _mm256_add_ps(sums[v], odd[v]);
        if (size) { /* whether an entry is left is unpredictable, so the last is added anyway, perhaps times 0 */
            const float *line = table + terms[size - 1] * width;
            const __m256 left = _mm256_castsi256_ps(_mm256_set1_epi32(-(int)(size & 1)));
            const __m256 value = _mm256_and_ps(_mm256_set1_ps(values[size - 1]), left);
            for (int v = 0; v < vectors; v++) sums[v] = _mm256_fmadd_ps(value, _mm256_loadu_ps(line + 8 * v), sums[v]);
        }
        i = size;
    }
    for (; i < size; i++) {
        const float *line = table + terms[i] * width;
        const __m256 value = _mm256_set1_ps(values[i]);
        for (int v = 0; v < vectors; v++)
            sums[v] = _mm256_fmadd_ps(value, _mm256_loadu_ps(line + 8 * v), sums[v]);
    }
    for (int v = 0; v < vectors; v++) _mm256_storeu_ps(scores + 8 * v, sums[v]);
}

DC_AVX2 static inline void dc_score_avx2(DC_ROW, float *scores) {
    for (ptrdiff_t at = 0; at < width; at += 8 * 14) {
#define DC_GROUP(n) dc_score_group_avx2(values, terms, size, table + at, width, scores + at, n); break
        switch ((width - at) / 8) {
            case 1: DC_GROUP(1);   case 2: DC_GROUP(2);   case 3: DC_GROUP(3);   case 4: DC_GROUP(4);
            case 5: DC_GROUP(5);   case 6: DC_GROUP(6);   case 7: DC_GROUP(7);   case 8: DC_GROUP(8);
            case 9: DC_GROUP(9);   case 10: DC_GROUP(10); case 11: DC_GROUP(11); case 12: DC_GROUP(12);
            case 13: DC_GROUP(13); default: DC_GROUP(14);
        }
#undef DC_GROUP
    }
}

/* Up to 16 values take no loop, whose last branch would cost more than their sum. */
DC_AVX2 static inline double dc_squares_avx2(const float *values, ptrdiff_t size) {
    const __m128i lanes = _mm_setr_epi32(0, 1, 2, 3);
    __m256d sums[4], wide;
    for (int v = 0; v < 4; v++) sums[v] = _mm256_setzero_pd();
    for (; size > 16; size -= 16, values += 16)
        for (int v = 0; v < 4; v++) {
            wide = _mm256_cvtps_pd(_mm_loadu_ps(values + 4 * v));
            sums[v] = _mm256_fmadd_pd(wide, wide, sums[v]);
        }
    for (int v = 0; v < 4; v++) {
        wide = _mm256_cvtps_pd(_mm_maskload_ps(values + 4 * v, _mm_cmpgt_epi32(_mm_set1_epi32((int)size - 4 * v), lanes)));
        sums[v] = _mm256_fmadd_pd(wide, wide, sums[v]);
    }
    wide = _mm256_add_pd(_mm256_add_pd(sums[0], sums[1]), _mm256_add_pd(sums[2], sums[3]));
    const __m128d half = _mm_add_pd(_mm256_castpd256_pd128(wide), _mm256_extractf128_pd(wide, 1));
    return _mm_cvtsd_f64(_mm_add_sd(half, _mm_unpackhi_pd(half, half)));
}

DC_AVX2 static inline void dc_ranks_avx2(const int32_t *keys, ptrdiff_t size, int32_t *ranks) {
    for (ptrdiff_t at = 0; at < size; at += 32) {
        __m256i mine[4], below[4];
        for (int v = 0; v < 4; v++) {
            mine[v] = _mm256_loadu_si256((const __m256i *)(keys + at) + v);
            below[v] = _mm256_setzero_si256();
        }
        for (ptrdiff_t i = 0; i < size; i++) {
            const __m256i key = _mm256_set1_epi32(keys[i]);
            for (int v = 0; v < 4; v++) below[v] = _mm256_sub_epi32(below[v], _mm256_cmpgt_epi32(mine[v], key));
        }
        for (int v = 0; v < 4; v++) _mm256_storeu_si256((__m256i *)(ranks + at) + v, below[v]);
    }
}
#endif

#define dc_score(avx2, ...) DC_CHOOSE(avx2, dc_score, __VA_ARGS__)
#define dc_squares(avx2, ...) DC_CHOOSE(avx2, dc_squares, __VA_ARGS__)
#define dc_ranks(avx2, ...) DC_CHOOSE(avx2, dc_ranks, __VA_ARGS__)
#endif

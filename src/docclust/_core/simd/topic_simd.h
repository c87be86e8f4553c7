/* The vector loops of the topic models' E-step, over the rows of `table` that `indices` selects.
   `width` is a multiple of 8. Non-zeros are taken four at a time, so `size` is a multiple of 4. */
#ifndef DOCCLUST_TOPIC_SIMD_H
#define DOCCLUST_TOPIC_SIMD_H
#include "cpu.h"

#define DC_GATHER const int32_t *indices, ptrdiff_t size, const float *table, ptrdiff_t width

/* What CVB0 needs of the row being updated. With b = table[indices[i]] and t = b * removed[i], the token's
   responsibility is weights * t. Taking it out of both factors leaves, for each topic:
       joint[i] = max(weights - own_slope * t, own_floor) * max(b - other_slope * t, other_floor) */
typedef struct {
    float *weights, *own_slope, *own_floor, *other_slope, *other_floor;
} dc_cvb0_row;

DC_INLINE float dc_larger(float a, float b) { return a > b ? a : b; }

DC_INLINE float dc_total(const float *sums) {
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
}

/* dots[i] = weights . table[indices[i]] */
static inline void dc_dots_portable(DC_GATHER, const float *weights, float *dots) {
    for (ptrdiff_t i = 0; i < size; i++) {
        const float *other = table + indices[i] * width;
        float sums[8] = {0};
        for (ptrdiff_t at = 0; at < width; at += 8)
            for (int lane = 0; lane < 8; lane++) sums[lane] += weights[at + lane] * other[at + lane];
        dots[i] = dc_total(sums);
    }
}

/* Writes `joint` as above, and the total of each of its rows. The table rows `upcoming` are read next. */
static inline void dc_leave_one_out_portable(DC_GATHER, const int32_t *upcoming, const dc_cvb0_row *row,
                                             const float *removed, float *__restrict joint, float *totals) {
    const dc_cvb0_row r = *row;
    (void)upcoming;
    for (ptrdiff_t i = 0; i < size; i++, joint += width) {
        const float *other = table + indices[i] * width, fraction = removed[i];
        float sums[8] = {0};
        for (ptrdiff_t at = 0; at < width; at++) {
            const float t = other[at] * fraction;
            joint[at] = dc_larger(r.weights[at] - r.own_slope[at] * t, r.own_floor[at]) *
                        dc_larger(other[at] - r.other_slope[at] * t, r.other_floor[at]);
        }
        for (ptrdiff_t at = 0; at < width; at += 8)
            for (int lane = 0; lane < 8; lane++) sums[lane] += joint[at + lane];
        totals[i] = dc_total(sums);
    }
}

#ifdef DC_X86
DC_AVX2 DC_INLINE __m128 dc_four_totals(const __m256 *sums) {
    const __m256 ab = _mm256_add_ps(_mm256_unpacklo_ps(sums[0], sums[1]), _mm256_unpackhi_ps(sums[0], sums[1]));
    const __m256 cd = _mm256_add_ps(_mm256_unpacklo_ps(sums[2], sums[3]), _mm256_unpackhi_ps(sums[2], sums[3]));
    const __m256 halves = _mm256_add_ps(_mm256_shuffle_ps(ab, cd, 0x44), _mm256_shuffle_ps(ab, cd, 0xEE));
    return _mm_add_ps(_mm256_castps256_ps128(halves), _mm256_extractf128_ps(halves, 1));
}

DC_AVX2 static inline void dc_dots_avx2(DC_GATHER, const float *weights, float *dots) {
    for (ptrdiff_t i = 0; i < size; i += 4) {
        const float *others[4];
        __m256 sums[4];
        for (int j = 0; j < 4; j++) others[j] = table + indices[i + j] * width, sums[j] = _mm256_setzero_ps();
        for (ptrdiff_t at = 0; at < width; at += 8) {
            const __m256 weight = _mm256_loadu_ps(weights + at);
            for (int j = 0; j < 4; j++) sums[j] = _mm256_fmadd_ps(weight, _mm256_loadu_ps(others[j] + at), sums[j]);
        }
        _mm_storeu_ps(dots + i, dc_four_totals(sums));
    }
}

DC_AVX2 static inline void dc_leave_one_out_avx2(DC_GATHER, const int32_t *upcoming, const dc_cvb0_row *row,
                                                 const float *removed, float *joint, float *totals) {
    const dc_cvb0_row r = *row;
    for (ptrdiff_t i = 0; i < size; i += 4, joint += 4 * width) {
        const float *others[4];
        __m256 sums[4], fractions[4];
        for (int j = 0; j < 4; j++) {
            /* This loop is bound by arithmetic and dc_dots by memory, so the waiting is done here. */
            const float *next = table + upcoming[i + j] * width;
            for (ptrdiff_t at = 0; at < width; at += 16) dc_prefetch(next + at);
            others[j] = table + indices[i + j] * width;
            sums[j] = _mm256_setzero_ps(), fractions[j] = _mm256_set1_ps(removed[i + j]);
        }
        for (ptrdiff_t at = 0; at < width; at += 8) {
            const __m256 weight = _mm256_loadu_ps(r.weights + at);
            const __m256 own_slope = _mm256_loadu_ps(r.own_slope + at), other_slope = _mm256_loadu_ps(r.other_slope + at);
            const __m256 own_floor = _mm256_loadu_ps(r.own_floor + at), other_floor = _mm256_loadu_ps(r.other_floor + at);
            for (int j = 0; j < 4; j++) {
                const __m256 b = _mm256_loadu_ps(others[j] + at), t = _mm256_mul_ps(b, fractions[j]);
                const __m256 product = _mm256_mul_ps(_mm256_max_ps(_mm256_fnmadd_ps(own_slope, t, weight), own_floor),
                                                     _mm256_max_ps(_mm256_fnmadd_ps(other_slope, t, b), other_floor));
                _mm256_storeu_ps(joint + j * width + at, product);
                sums[j] = _mm256_add_ps(sums[j], product);
            }
        }
        _mm_storeu_ps(totals + i, dc_four_totals(sums));
    }
}
#endif

#define dc_dots(avx2, ...) DC_CHOOSE(avx2, dc_dots, __VA_ARGS__)
#define dc_leave_one_out(avx2, ...) DC_CHOOSE(avx2, dc_leave_one_out, __VA_ARGS__)
#endif

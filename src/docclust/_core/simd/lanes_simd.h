/* Vector loops across one document's scores, a lane per cluster. `width` is a multiple of 8. */
#ifndef DOCCLUST_LANES_SIMD_H
#define DOCCLUST_LANES_SIMD_H
#include <math.h>
#include <string.h>
#include "cpu.h"

static inline float dc_top_portable(const float *scores, ptrdiff_t width) {
    float top = scores[0];
    for (ptrdiff_t lane = 1; lane < width; lane++) top = scores[lane] > top ? scores[lane] : top;
    return top;
}

/* The first lane that holds `score`, or 0. */
static inline ptrdiff_t dc_lane_of_portable(const float *scores, ptrdiff_t width, float score) {
    for (ptrdiff_t lane = 0; lane < width; lane++)
        if (scores[lane] == score) return lane;
    return 0;
}

/* scores = scores * factor * scales + biases. Returns whether any score was not 0 before. */
#define DC_RESCALE float *scores, float factor, const float *scales, const float *biases, ptrdiff_t width
static inline int dc_rescale_portable(DC_RESCALE) {
    int touched = 0;
    for (ptrdiff_t lane = 0; lane < width; lane++) {
        touched |= scores[lane] != 0;
        scores[lane] = scores[lane] * factor * scales[lane] + biases[lane];
    }
    return touched;
}

/* log2(1 + f) for f in [0, 1), to 2e-4, and exact at both ends. */
#define DC_LOG_1 1.4380676f
#define DC_LOG_2 -0.6746666f
#define DC_LOG_3 0.3179700f
#define DC_LOG_4 -0.0813710f

DC_INLINE float dc_log2(float x) {
    int32_t bits, mantissa;
    float f;
    memcpy(&bits, &x, 4);
    mantissa = (bits & 0x7FFFFF) | 0x3F800000;
    memcpy(&f, &mantissa, 4);
    f -= 1;
    return (float)((bits >> 23) - 127) + f * (DC_LOG_1 + f * (DC_LOG_2 + f * (DC_LOG_3 + f * DC_LOG_4)));
}

/* Each positive lane becomes its base-2 logarithm. */
DC_BOTH(dc_logs, (float *lanes, ptrdiff_t width),
    DC_EACH_LANE(lane, width) lanes[lane] = dc_log2(lanes[lane]);
)

/* The next takes eight lanes of a terms-by-lanes table. */
#define DC_ENTRIES const float *values, const int32_t *terms, ptrdiff_t size

/* table[terms[i]][lane] += values[i] * shares[lane] */
DC_INLINE void dc_spread_portable(DC_ENTRIES, const float *shares, float *table, ptrdiff_t width) {
    float own[8], line[8];
    memcpy(own, shares, sizeof own);
    for (ptrdiff_t i = 0; i < size; i++) {
        memcpy(line, table + terms[i] * width, sizeof line);
        for (int lane = 0; lane < 8; lane++) line[lane] += values[i] * own[lane];
        memcpy(table + terms[i] * width, line, sizeof line);
    }
}

#ifdef DC_X86
DC_AVX2 static inline void dc_spread_avx2(DC_ENTRIES, const float *shares, float *table, ptrdiff_t width) {
    const __m256 own = _mm256_loadu_ps(shares);
    for (ptrdiff_t i = 0; i < size; i++) {
        float *line = table + terms[i] * width;
        _mm256_storeu_ps(line, _mm256_fmadd_ps(_mm256_set1_ps(values[i]), own, _mm256_loadu_ps(line)));
    }
}

DC_AVX2 static inline int dc_rescale_avx2(DC_RESCALE) {
    int touched = 0;
    for (ptrdiff_t at = 0; at < width; at += 8) {
        const __m256 old = _mm256_loadu_ps(scores + at);
        const __m256 scaled = _mm256_mul_ps(_mm256_mul_ps(old, _mm256_set1_ps(factor)), _mm256_loadu_ps(scales + at));
        touched |= _mm256_movemask_ps(_mm256_cmp_ps(old, _mm256_setzero_ps(), _CMP_NEQ_UQ));
        _mm256_storeu_ps(scores + at, _mm256_add_ps(scaled, _mm256_loadu_ps(biases + at)));
    }
    return touched != 0;
}

DC_AVX2 static inline float dc_top_avx2(const float *scores, ptrdiff_t width) {
    __m256 top = _mm256_loadu_ps(scores);
    for (ptrdiff_t at = 8; at < width; at += 8) top = _mm256_max_ps(top, _mm256_loadu_ps(scores + at));
    __m128 half = _mm_max_ps(_mm256_castps256_ps128(top), _mm256_extractf128_ps(top, 1));
    half = _mm_max_ps(half, _mm_movehl_ps(half, half));
    return _mm_cvtss_f32(_mm_max_ss(half, _mm_movehdup_ps(half)));
}

DC_AVX2 static inline ptrdiff_t dc_lane_of_avx2(const float *scores, ptrdiff_t width, float score) {
    for (ptrdiff_t first = 0; first < width; first += 64) { /* 64 lanes to a branch: it is unpredictable */
        uint64_t hits = 0;
        for (ptrdiff_t at = (width < first + 64 ? width : first + 64) - 8; at >= first; at -= 8) {
            const __m256 equal = _mm256_cmp_ps(_mm256_loadu_ps(scores + at), _mm256_set1_ps(score), _CMP_EQ_OQ);
            hits = hits << 8 | (uint64_t)_mm256_movemask_ps(equal);
        }
        if (hits) return first + dc_lowest_bit(hits);
    }
    return 0;
}
#endif

#define dc_top(avx2, ...) DC_CHOOSE(avx2, dc_top, __VA_ARGS__)
#define dc_lane_of(avx2, ...) DC_CHOOSE(avx2, dc_lane_of, __VA_ARGS__)
#define dc_rescale(avx2, ...) DC_CHOOSE(avx2, dc_rescale, __VA_ARGS__)
#define dc_logs(avx2, ...) DC_CHOOSE(avx2, dc_logs, __VA_ARGS__)
#define dc_spread(avx2, ...) DC_CHOOSE(avx2, dc_spread, __VA_ARGS__)
#endif

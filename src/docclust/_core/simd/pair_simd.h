/* Vector loops over a run of similarities. */
#ifndef DOCCLUST_PAIR_SIMD_H
#define DOCCLUST_PAIR_SIMD_H
#include <math.h>

#include "cpu.h"

/* The first position in [at, stop) whose value is above `threshold`, or `stop`. */
static inline ptrdiff_t dc_find_above_portable(const float *values, ptrdiff_t at, ptrdiff_t stop, float threshold) {
    for (; at + 32 <= stop; at += 32) {
        int found = 0;
        for (int lane = 0; lane < 32; lane++) found += values[at + lane] > threshold;
        if (found) break;
    }
    while (at < stop && !(values[at] > threshold)) at++;
    return at;
}

/* out[ranks[j]] = values[j] for the kept j in [at, stop). ranks[j] counts the kept positions below j, and
   `kept` lists them, with 8 spare entries. It works in place if no value moves to a higher address. */
#define DC_COMPACT const float *values, ptrdiff_t at, ptrdiff_t stop, const int32_t *ranks, const int32_t *kept, float *out
static inline void dc_compact_portable(DC_COMPACT) {
    for (ptrdiff_t rank = ranks[at], end = ranks[stop]; rank < end; rank++) out[rank] = values[kept[rank]];
}

/* out[column][row] = values[row][column] */
#define DC_TRANSPOSE const float *values, ptrdiff_t height, ptrdiff_t width, ptrdiff_t stride, float *out, ptrdiff_t out_stride
static inline void dc_transpose_portable(DC_TRANSPOSE) {
    for (ptrdiff_t column = 0; column < width; column++)
        for (ptrdiff_t row = 0; row < height; row++) out[column * out_stride + row] = values[row * stride + column];
}

#ifdef DC_X86
DC_AVX2 static inline void dc_transpose_avx2(DC_TRANSPOSE) {
    const ptrdiff_t rows = height / 8 * 8, columns = width / 4 * 4;
    for (ptrdiff_t column = 0; column < columns; column += 4)
        for (ptrdiff_t row = 0; row < rows; row += 8) {
            __m256 in[4]; /* two squares of four by four, one in each half */
            for (int i = 0; i < 4; i++) {
                const float *from = values + (row + i) * stride + column;
                in[i] = _mm256_insertf128_ps(_mm256_castps128_ps256(_mm_loadu_ps(from)), _mm_loadu_ps(from + 4 * stride), 1);
            }
            const __m256 a = _mm256_unpacklo_ps(in[0], in[1]), b = _mm256_unpacklo_ps(in[2], in[3]);
            const __m256 c = _mm256_unpackhi_ps(in[0], in[1]), d = _mm256_unpackhi_ps(in[2], in[3]);
            float *to = out + column * out_stride + row;
            _mm256_storeu_ps(to, _mm256_shuffle_ps(a, b, 0x44));
            _mm256_storeu_ps(to + out_stride, _mm256_shuffle_ps(a, b, 0xEE));
            _mm256_storeu_ps(to + 2 * out_stride, _mm256_shuffle_ps(c, d, 0x44));
            _mm256_storeu_ps(to + 3 * out_stride, _mm256_shuffle_ps(c, d, 0xEE));
        }
    dc_transpose_portable(values + rows * stride, height - rows, columns, stride, out + rows, out_stride);
    dc_transpose_portable(values + columns, height, width - columns, stride, out + columns * out_stride, out_stride);
}

DC_AVX2 static inline ptrdiff_t dc_find_above_avx2(const float *values, ptrdiff_t at, ptrdiff_t stop, float threshold) {
    const __m256 thresholds = _mm256_set1_ps(threshold);
    for (; at + 32 <= stop; at += 32) {
        const __m256 low = _mm256_max_ps(_mm256_loadu_ps(values + at), _mm256_loadu_ps(values + at + 8));
        const __m256 high = _mm256_max_ps(_mm256_loadu_ps(values + at + 16), _mm256_loadu_ps(values + at + 24));
        if (_mm256_movemask_ps(_mm256_cmp_ps(_mm256_max_ps(low, high), thresholds, _CMP_GT_OQ))) {
            uint64_t found = 0;
            for (int lane = 0; lane < 32; lane += 8) {
                const __m256 above = _mm256_cmp_ps(_mm256_loadu_ps(values + at + lane), thresholds, _CMP_GT_OQ);
                found |= (uint64_t)_mm256_movemask_ps(above) << lane;
            }
            return at + dc_lowest_bit(found);
        }
    }
    return dc_find_above_portable(values, at, stop, threshold);
}

DC_AVX2 static inline void dc_compact_avx2(DC_COMPACT) {
    const ptrdiff_t aligned = (at + 7) / 8 * 8 < stop ? (at + 7) / 8 * 8 : stop;
    dc_compact_portable(values, at, aligned, ranks, kept, out);
    for (at = aligned; at + 8 <= stop; at += 8) {
        /* The permutation reads the low three bits of each kept position: its lane in this vector. */
        const __m256i lanes = _mm256_loadu_si256((const __m256i *)(kept + ranks[at]));
        _mm256_storeu_ps(out + ranks[at], _mm256_permutevar8x32_ps(_mm256_loadu_ps(values + at), lanes));
    }
    dc_compact_portable(values, at, stop, ranks, kept, out);
}
#endif

/* A cosine within rounding of 1 is 1, so that copies of a document are at distance 0. */
DC_INLINE float dc_clip_cosine(float cosine) {
    const float clipped = cosine > 0.999999f ? 1.0f : cosine;
    return clipped < -1.0f ? -1.0f : clipped;
}

DC_BOTH(dc_clip_cosines, (const float *values, ptrdiff_t size, float *out),
    for (ptrdiff_t j = 0; j < size; j++) out[j] = dc_clip_cosine(values[j]);
)

DC_BOTH(dc_maximum, (const float *values, ptrdiff_t size, float *best),
    for (ptrdiff_t j = 0; j < size; j++) best[j] = values[j] > best[j] ? values[j] : best[j];
)

DC_BOTH(dc_count_above, (const float *values, ptrdiff_t size, float threshold, int32_t *count_out),
    int32_t count = 0;
    for (ptrdiff_t j = 0; j < size; j++) count += values[j] > threshold;
    *count_out = count;
)

/* Makes `doc` the nearest of every j in another component that it is closer to than best[j]. */
DC_BOTH(dc_update_nearest, (const float *values, const int32_t *components, ptrdiff_t size, int32_t doc,
                            int32_t component, float *__restrict best, int32_t *__restrict nearest),
    for (ptrdiff_t j = 0; j < size; j++) {
        const float value = values[j], old = best[j];
        const int32_t better = -((value > old) & (components[j] != component));
        nearest[j] = (doc & better) | (nearest[j] & ~better);
        best[j] = better ? value : old;
    }
)

/* Turns products of cluster means into Ward's similarity: 1 minus the rise in the sum of squares. */
DC_BOTH(dc_ward, (const float *squared_norms, const float *inverse_sizes, ptrdiff_t size, float squared_norm,
                  float inverse_size, float *__restrict values),
    for (ptrdiff_t j = 0; j < size; j++)
        values[j] = 1 - (squared_norm + squared_norms[j] - 2 * values[j]) / (inverse_size + inverse_sizes[j]);
)

#define dc_find_above(avx2, ...) DC_CHOOSE(avx2, dc_find_above, __VA_ARGS__)
#define dc_transpose(avx2, ...) DC_CHOOSE(avx2, dc_transpose, __VA_ARGS__)
#define dc_compact(avx2, ...) DC_CHOOSE(avx2, dc_compact, __VA_ARGS__)
#define dc_clip_cosines(avx2, ...) DC_CHOOSE(avx2, dc_clip_cosines, __VA_ARGS__)
#define dc_maximum(avx2, ...) DC_CHOOSE(avx2, dc_maximum, __VA_ARGS__)
#define dc_update_nearest(avx2, ...) DC_CHOOSE(avx2, dc_update_nearest, __VA_ARGS__)
#define dc_count_above(avx2, ...) DC_CHOOSE(avx2, dc_count_above, __VA_ARGS__)
#define dc_ward(avx2, ...) DC_CHOOSE(avx2, dc_ward, __VA_ARGS__)
#endif

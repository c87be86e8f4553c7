/* Vector loops across one document's scores, a lane per cluster. `width` is a multiple of 8. */
#ifndef DOCCLUST_LANES_SIMD_H
#define DOCCLUST_LANES_SIMD_H
#include <math.h>
#include "cpu.h"

/* The first lane whose score is the largest. */
static inline ptrdiff_t dc_best_portable(const float *scores, ptrdiff_t width) {
    ptrdiff_t best = 0;
    float top = scores[0];
    for (ptrdiff_t lane = 1; lane < width; lane++)
        if (scores[lane] > top) top = scores[lane], best = lane;
    return best;
}

#ifdef DC_X86
DC_AVX2 static inline ptrdiff_t dc_best_avx2(const float *scores, ptrdiff_t width) {
    __m256 top = _mm256_loadu_ps(scores);
    for (ptrdiff_t at = 8; at < width; at += 8) top = _mm256_max_ps(top, _mm256_loadu_ps(scores + at));
    top = _mm256_max_ps(top, _mm256_permute2f128_ps(top, top, 1));
    top = _mm256_max_ps(top, _mm256_permute_ps(top, 0x4E));
    top = _mm256_max_ps(top, _mm256_permute_ps(top, 0xB1));
    for (ptrdiff_t first = 0; first < width; first += 64) { /* 64 lanes to a branch: it is unpredictable */
        uint64_t hits = 0;
        for (ptrdiff_t at = first; at < width && at < first + 64; at += 8) {
            const __m256 equal = _mm256_cmp_ps(_mm256_loadu_ps(scores + at), top, _CMP_EQ_OQ);
            hits |= (uint64_t)_mm256_movemask_ps(equal) << (at - first);
        }
        if (hits) return first + dc_lowest_bit(hits);
    }
    return 0;
}
#endif

#define dc_best(avx2, ...) DC_CHOOSE(avx2, dc_best, __VA_ARGS__)
#endif

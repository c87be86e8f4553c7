/* What each cluster gains by a move, a lane per cluster. These take the path of the loop that they are inlined in. */
#ifndef DOCCLUST_GAIN_SIMD_H
#define DOCCLUST_GAIN_SIMD_H
#include <math.h>
#include "cpu.h"

/* How much a vector of this length grows when its square grows by `step`, in a form that does not cancel. */
DC_INLINE float dc_growth(float length, float step) {
    return step / (sqrtf(fabsf(length * length + step)) + length + 1e-30f);
}

/* A row joins each cluster but its `own`. Partition says what `factors` and `offsets` hold. */
DC_INLINE void dc_join_gains(int euclidean, const float *__restrict dots, float row_square,
                             const float *__restrict factors, const float *__restrict offsets, ptrdiff_t width,
                             int own, float *__restrict gains) {
    if (euclidean)
        DC_EACH_LANE(lane, width)
            gains[lane] = (2 * dots[lane] + row_square) * factors[lane] + offsets[lane] + ((int)lane == own ? -INFINITY : 0);
    else
        DC_EACH_LANE(lane, width)
            gains[lane] = dc_growth(factors[lane], row_square + 2 * dots[lane]) + offsets[lane] + ((int)lane == own ? -INFINITY : 0);
}

/* The same for the Euclidean objective and a row that has been scaled by its `weight`. */
DC_INLINE void dc_weighted_join_gains(const float *__restrict dots, float row_square, float weight,
                                      const float *__restrict factors, const float *__restrict offsets,
                                      ptrdiff_t width, int own, float *__restrict gains) {
    DC_EACH_LANE(lane, width)
        gains[lane] = (2 * dots[lane] + row_square + weight * offsets[lane]) / (factors[lane] + weight)
                      + ((int)lane == own ? -INFINITY : 0);
}

/* A row joins (its share is its weight) or leaves (minus that) each of eight halves. The last row of a half cannot
   leave; totals of weights are rounded, so a half counts as empty with under a thousandth of the row's. */
DC_INLINE void dc_half_gains(int euclidean, const float *__restrict dots, float row_square, float weight,
                             const float *__restrict shares, const float *__restrict sizes,
                             const float *__restrict levels, float *__restrict gains) {
    const float square = weight * weight * row_square, least = 1e-3f * weight;
    if (euclidean)
        DC_EACH_LANE(lane, 8) {
            const float after = sizes[lane] + shares[lane], barred = after < least ? -1e30f : 0;
            const float step = square + 2 * shares[lane] * dots[lane] - shares[lane] * levels[lane];
            gains[lane] = barred + step / (after - barred);
        }
    else
        DC_EACH_LANE(lane, 8)
            gains[lane] = dc_growth(levels[lane], square + 2 * shares[lane] * dots[lane])
                          + (sizes[lane] + shares[lane] < least ? -1e30f : 0);
}

/* The halves take these `shares` of a row. A level is |S|, or if `euclidean` |S|^2 / n. */
DC_INLINE void dc_half_update(int euclidean, const float *__restrict dots, float row_square,
                              const float *__restrict shares, double *__restrict squares, float *__restrict sizes,
                              float *__restrict levels) {
    DC_EACH_LANE(lane, 8) {
        squares[lane] += shares[lane] * (2 * dots[lane] + shares[lane] * row_square);
        sizes[lane] += shares[lane];
        levels[lane] = (float)squares[lane];
    }
    if (euclidean) DC_EACH_LANE(lane, 8) levels[lane] /= sizes[lane] + 1e-30f;
    else DC_EACH_LANE(lane, 8) levels[lane] = sqrtf(fabsf(levels[lane]));
}
#endif

/* Upper bounds on a row's score for joining each cluster, from 8-bit products. dense_partition.pyx defines the scores. */
#ifndef DOCCLUST_SCREENING_SIMD_H
#define DOCCLUST_SCREENING_SIMD_H
#include <math.h>
#include "cpu.h"

/* A row x is about `step` times its codes. `offset` is what the table's offset adds to each of its integer products. */
typedef struct {
    float step, norm, origin_product;
    int32_t offset;
} dc_row_scale;

/* By cluster. Its mean less the origin is about `steps` times its codes, and has the length `radii`. */
typedef struct {
    float *steps, *radii, *slopes, *intercepts, *inverse_masses;
} dc_cluster_scales;

/* Estimates x . mean, and adds the bound on its error (`sign` 1) or subtracts it (-1).
   A rounding error is uniform over a step, with a standard deviation of 0.29 steps, so the error of a product has one of
   at most 0.29 (row step * radius + cluster step * norm). The bound is 2.4 times that, and a move is missed only if the
   errors of two products together exceed both their bounds. */
DC_INLINE float dc_product_bound(int32_t product, dc_row_scale row, float step, float radius, float sign) {
    const float estimate = (float)(product - row.offset) * row.step * step + row.origin_product;
    return estimate + sign * 0.7f * (row.step * radius + step * row.norm);
}

#define DC_LOOPS "screening_simd.h"
#define DC_LOOPS_512 DC_AVX512
#include "each_path.h"

#define dc_join_bounds(avx2, avx512, ...) DC_CHOOSE_512(avx2, avx512, dc_join_bounds, __VA_ARGS__)

#elif defined(DC_PATH)

/* Euclidean: -m / (m + w) |x - mean|^2, where m / (m + w) >= 1 - w / m. Spherical: the tangent of the square root.
   The row's `own` cluster gets minus infinity, as does one with that intercept. */
DC_LOOP void DC(dc_join_bounds)(int euclidean, const int32_t *__restrict products, dc_row_scale row, float weight,
                                int own, dc_cluster_scales clusters, ptrdiff_t width, float *__restrict bounds) {
    const float *steps = clusters.steps, *radii = clusters.radii, *slopes = clusters.slopes;
    const float *intercepts = clusters.intercepts, *inverse_masses = clusters.inverse_masses;
    if (euclidean)
        for (ptrdiff_t j = 0; j < width; j++) {
            const float product = dc_product_bound(products[j], row, steps[j], radii[j], 1);
            const float share = 1 - weight * inverse_masses[j], barred = (int)j == own ? -INFINITY : 0;
            bounds[j] = (2 * product + intercepts[j] - row.norm * row.norm) * (share > 0 ? share : 0) + barred;
        }
    else
        for (ptrdiff_t j = 0; j < width; j++) {
            const float product = dc_product_bound(products[j], row, steps[j], radii[j], 1);
            const float barred = (int)j == own ? -INFINITY : 0;
            bounds[j] = (product + 0.5f * weight * inverse_masses[j]) * slopes[j] + intercepts[j] + barred;
        }
}
#endif

/* The vector loops of the topic models' E-step, over the rows of `table` that `indices` selects.
   `width` is a multiple of 8, and a row has eight partial sums. Non-zeros are taken four at a time, so `size` is a
   multiple of 4. */
#ifndef DOCCLUST_TOPIC_SIMD_H
#define DOCCLUST_TOPIC_SIMD_H

/* What CVB0 needs of the row being updated. With b = table[indices[i]] and t = b * removed[i], the token's
   responsibility is weights * t. Taking it out of both factors leaves, for each topic:
       joint[i] = max(weights - own_slope * t, own_floor) * max(b - other_slope * t, other_floor) */
typedef struct {
    float *weights, *own_slope, *own_floor, *other_slope, *other_floor;
} dc_cvb0_row;

#define DC_GATHER const int32_t *indices, ptrdiff_t size, const float *table, ptrdiff_t width
#define DC_LOOPS "topic_simd.h"
#include "each_path.h"

#define dc_dots(avx2, ...) DC_CHOOSE(avx2, dc_dots, __VA_ARGS__)
#define dc_leave_one_out(avx2, ...) DC_CHOOSE(avx2, dc_leave_one_out, __VA_ARGS__)

#elif defined(DC_PATH)

DC_OP void DC(dc_store_totals)(float *totals, f32v sums[4][8 / DC_LANES]) {
    f32v folded[4];
    for (int j = 0; j < 4; j++) folded[j] = f32_fold(sums[j], 8);
    f32_store_four_sums(totals, folded);
}

/* dots[i] = weights . table[indices[i]] */
DC_LOOP void DC(dc_dots)(DC_GATHER, const float *weights, float *dots) {
    enum { n_vectors = 8 / DC_LANES };
    for (ptrdiff_t i = 0; i < size; i += 4) {
        const float *others[4];
        f32v sums[4][n_vectors];
        for (int j = 0; j < 4; j++) {
            others[j] = table + indices[i + j] * width;
            for (int v = 0; v < n_vectors; v++) sums[j][v] = f32_fill(0);
        }
        for (ptrdiff_t first = 0; first < width; first += 8)
            for (int v = 0; v < n_vectors; v++) {
                const ptrdiff_t at = first + DC_LANES * v;
                const f32v weight = f32_load(weights + at);
                for (int j = 0; j < 4; j++) sums[j][v] = f32_add_product(sums[j][v], weight, f32_load(others[j] + at));
            }
        DC(dc_store_totals)(dots + i, sums);
    }
}

/* Writes `joint` as above, and the total of each of its rows. The table rows `upcoming` are read next. */
DC_LOOP void DC(dc_leave_one_out)(DC_GATHER, const int32_t *upcoming, const dc_cvb0_row *row, const float *removed,
                                  float *joint, float *totals) {
    enum { n_vectors = 8 / DC_LANES };
    const dc_cvb0_row r = *row;
    for (ptrdiff_t i = 0; i < size; i += 4, joint += 4 * width) {
        const float *others[4];
        f32v sums[4][n_vectors], fractions[4];
        for (int j = 0; j < 4; j++) {
            /* This loop is bound by arithmetic and dc_dots by memory, so the waiting is done here. */
            const float *next = table + upcoming[i + j] * width;
            for (ptrdiff_t at = 0; at < width; at += 16) dc_prefetch(next + at);
            others[j] = table + indices[i + j] * width;
            fractions[j] = f32_fill(removed[i + j]);
            for (int v = 0; v < n_vectors; v++) sums[j][v] = f32_fill(0);
        }
        for (ptrdiff_t first = 0; first < width; first += 8)
            for (int v = 0; v < n_vectors; v++) {
                const ptrdiff_t at = first + DC_LANES * v;
                const f32v weight = f32_load(r.weights + at);
                const f32v own_slope = f32_load(r.own_slope + at), other_slope = f32_load(r.other_slope + at);
                const f32v own_floor = f32_load(r.own_floor + at), other_floor = f32_load(r.other_floor + at);
                for (int j = 0; j < 4; j++) {
                    const f32v b = f32_load(others[j] + at), t = f32_mul(b, fractions[j]);
                    const f32v own = f32_max(f32_sub(weight, f32_mul(own_slope, t)), own_floor);
                    const f32v other = f32_max(f32_sub(b, f32_mul(other_slope, t)), other_floor);
                    const f32v product = f32_mul(own, other);
                    f32_store(joint + j * width + at, product);
                    sums[j][v] = f32_add(sums[j][v], product);
                }
            }
        DC(dc_store_totals)(totals + i, sums);
    }
}
#endif

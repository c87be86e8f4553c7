/* Vector loops across one document's scores, a lane per cluster. `width` is a multiple of 8. */
#ifndef DOCCLUST_LANES_SIMD_H
#define DOCCLUST_LANES_SIMD_H
#define DC_LOOPS "lanes_simd.h"
#include "each_path.h"

#define dc_top(avx2, ...) DC_CHOOSE(avx2, dc_top, __VA_ARGS__)
#define dc_lane_of(avx2, ...) DC_CHOOSE(avx2, dc_lane_of, __VA_ARGS__)
#define dc_rescale(avx2, ...) DC_CHOOSE(avx2, dc_rescale, __VA_ARGS__)
#define dc_spread(avx2, ...) DC_CHOOSE(avx2, dc_spread, __VA_ARGS__)

#elif defined(DC_PATH)

/* The largest score. Eight running maxima on every path make even the sign of a zero the same. */
DC_LOOP float DC(dc_top)(const float *scores, ptrdiff_t width) {
    enum { n_vectors = 8 / DC_LANES };
    f32v tops[n_vectors];
    for (int v = 0; v < n_vectors; v++) tops[v] = f32_load(scores + DC_LANES * v);
    for (ptrdiff_t at = 8; at < width; at += 8)
        for (int v = 0; v < n_vectors; v++) tops[v] = f32_max(tops[v], f32_load(scores + at + DC_LANES * v));
    for (int v = 1; v < n_vectors; v++) tops[0] = f32_max(tops[0], tops[v]);
    return f32_largest(tops[0]);
}

/* The first lane that holds `score`, or 0. */
DC_LOOP ptrdiff_t DC(dc_lane_of)(const float *scores, ptrdiff_t width, float score) {
    for (ptrdiff_t first = 0; first < width; first += 64) { /* 64 lanes to a branch: it is unpredictable */
        uint64_t hits = 0;
        for (ptrdiff_t at = (width < first + 64 ? width : first + 64) - DC_LANES; at >= first; at -= DC_LANES)
            hits = hits << DC_LANES | f32_equal(f32_load(scores + at), f32_fill(score));
        if (hits) return first + dc_lowest_bit(hits);
    }
    return 0;
}

/* scores = scores * factor * scales + biases. Returns whether any score was not 0 before. */
DC_LOOP int DC(dc_rescale)(float *scores, float factor, const float *scales, const float *biases, ptrdiff_t width) {
    const unsigned all_lanes = (1u << DC_LANES) - 1;
    unsigned zeros = all_lanes;
    for (ptrdiff_t at = 0; at < width; at += DC_LANES) {
        const f32v old = f32_load(scores + at), scaled = f32_mul(old, f32_fill(factor));
        zeros &= f32_equal(old, f32_fill(0));
        f32_store(scores + at, f32_add_product(f32_load(biases + at), scaled, f32_load(scales + at)));
    }
    return zeros != all_lanes;
}

/* table[indices[i]][lane] += data[i] * shares[lane], for the first eight lanes. */
DC_LOOP void DC(dc_spread)(const float *data, const int32_t *indices, ptrdiff_t size, const float *shares,
                           float *table, ptrdiff_t width) {
    enum { n_vectors = 8 / DC_LANES };
    f32v own[n_vectors];
    for (int v = 0; v < n_vectors; v++) own[v] = f32_load(shares + DC_LANES * v);
    for (ptrdiff_t i = 0; i < size; i++) {
        float *line = table + indices[i] * width;
        const f32v value = f32_fill(data[i]);
        for (int v = 0; v < n_vectors; v++, line += DC_LANES)
            f32_store(line, f32_add_product(f32_load(line), value, own[v]));
    }
}
#endif

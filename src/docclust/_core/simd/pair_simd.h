/* Vector loops over a run of similarities. */
#ifndef DOCCLUST_PAIR_SIMD_H
#define DOCCLUST_PAIR_SIMD_H
#define DC_LOOPS "pair_simd.h"
#include "each_path.h"

#define dc_find_above(avx2, ...) DC_CHOOSE(avx2, dc_find_above, __VA_ARGS__)
#define dc_find_above_own(avx2, ...) DC_CHOOSE(avx2, dc_find_above_own, __VA_ARGS__)
#define dc_maximum(avx2, ...) DC_CHOOSE(avx2, dc_maximum, __VA_ARGS__)
#define dc_compact(avx2, ...) DC_CHOOSE(avx2, dc_compact, __VA_ARGS__)
#define dc_transpose(avx2, ...) DC_CHOOSE(avx2, dc_transpose, __VA_ARGS__)

#elif defined(DC_PATH)

/* A bit for each lane of four vectors that is above its threshold. Mostly there is none, which one test shows. */
DC_OP uint64_t DC(dc_four_above)(const f32v *four, f32v thresholds) {
    uint64_t found = 0;
    if (f32_greater(f32_max(f32_max(four[0], four[1]), f32_max(four[2], four[3])), thresholds))
        for (int v = 0; v < 4; v++) found |= (uint64_t)f32_greater(four[v], thresholds) << DC_LANES * v;
    return found;
}

/* The first position in [at, stop) whose value is above `threshold`, or `stop`. */
DC_LOOP ptrdiff_t DC(dc_find_above)(const float *values, ptrdiff_t at, ptrdiff_t stop, float threshold) {
    for (; at + 4 * DC_LANES <= stop; at += 4 * DC_LANES) {
        f32v four[4];
        for (int v = 0; v < 4; v++) four[v] = f32_load(values + at + DC_LANES * v);
        const uint64_t found = DC(dc_four_above)(four, f32_fill(threshold));
        if (found) return at + dc_lowest_bit(found);
    }
    while (at < stop && !(values[at] > threshold)) at++;
    return at;
}

/* The same, where each value has a threshold of its own. All are finite, so a difference has the sign that it should. */
DC_LOOP ptrdiff_t DC(dc_find_above_own)(const float *values, ptrdiff_t at, ptrdiff_t stop, const float *thresholds) {
    for (; at + 4 * DC_LANES <= stop; at += 4 * DC_LANES) {
        f32v four[4];
        for (int v = 0; v < 4; v++)
            four[v] = f32_sub(f32_load(values + at + DC_LANES * v), f32_load(thresholds + at + DC_LANES * v));
        const uint64_t found = DC(dc_four_above)(four, f32_fill(0));
        if (found) return at + dc_lowest_bit(found);
    }
    while (at < stop && !(values[at] > thresholds[at])) at++;
    return at;
}

/* maxima[j] = max(values[j], maxima[j]) */
DC_LOOP void DC(dc_maximum)(const float *values, ptrdiff_t size, float *maxima) {
    ptrdiff_t at = 0;
    for (; at + DC_LANES <= size; at += DC_LANES)
        f32_store(maxima + at, f32_max(f32_load(values + at), f32_load(maxima + at)));
    for (; at < size; at++) maxima[at] = values[at] > maxima[at] ? values[at] : maxima[at];
}

/* out[ranks[j]] = values[j] for the kept j in [at, stop). ranks[j] counts the kept positions below j, and
   `kept` lists them, with 8 spare entries. It works in place if no value moves to a higher address. */
DC_LOOP void DC(dc_compact)(const float *values, ptrdiff_t at, ptrdiff_t stop, const int32_t *ranks,
                            const int32_t *kept, float *out) {
    const ptrdiff_t rounded = (at + DC_LANES - 1) / DC_LANES * DC_LANES, aligned = rounded < stop ? rounded : stop;
    for (ptrdiff_t rank = ranks[at]; rank < ranks[aligned]; rank++) out[rank] = values[kept[rank]];
    /* The low bits of a kept position are its lane in an aligned vector. */
    for (at = aligned; at + DC_LANES <= stop; at += DC_LANES)
        f32_store(out + ranks[at], f32_permute(f32_load(values + at), i32_load(kept + ranks[at])));
    for (ptrdiff_t rank = ranks[at]; rank < ranks[stop]; rank++) out[rank] = values[kept[rank]];
}

/* out[column][row] = values[row][column] */
DC_LOOP void DC(dc_transpose)(const float *values, ptrdiff_t height, ptrdiff_t width, ptrdiff_t stride, float *out,
                              ptrdiff_t out_stride) {
    const ptrdiff_t rows = height / DC_LANES * DC_LANES, columns = width / 4 * 4;
    for (ptrdiff_t column = 0; column < columns; column += 4)
        for (ptrdiff_t row = 0; row < rows; row += DC_LANES) {
            f32v squares[4];
            for (int i = 0; i < 4; i++) squares[i] = f32_load_quads(values + (row + i) * stride + column, 4 * stride);
            f32_transpose_quads(squares);
            for (int i = 0; i < 4; i++) f32_store(out + (column + i) * out_stride + row, squares[i]);
        }
    for (ptrdiff_t column = 0; column < width; column++)
        for (ptrdiff_t row = column < columns ? rows : 0; row < height; row++)
            out[column * out_stride + row] = values[row * stride + column];
}
#endif

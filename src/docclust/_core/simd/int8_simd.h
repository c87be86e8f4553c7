/* Products of rows that are quantised to 8 bits. */
#ifndef DOCCLUST_INT8_SIMD_H
#define DOCCLUST_INT8_SIMD_H
#define DC_INT8 const int8_t *codes, const int64_t *ids, ptrdiff_t n_ids, ptrdiff_t n_groups, const uint8_t *table, \
                ptrdiff_t width, int32_t *out
#define DC_LOOPS "int8_simd.h"
#define DC_LOOPS_512 DC_VNNI
#include "each_path.h"

#define dc_quantize(avx2, vnni, ...) DC_CHOOSE_512(avx2, vnni, dc_quantize, __VA_ARGS__)
#define dc_multiply_int8(avx2, vnni, ...) DC_CHOOSE_512(avx2, vnni, dc_multiply_int8, __VA_ARGS__)

#elif defined(DC_PATH)

/* Rounds finite values to whole steps, from -limit to limit, and returns the step. `limit` is at most 127. */
DC_LOOP float DC(dc_quantize)(const float *__restrict values, ptrdiff_t size, int limit, int8_t *__restrict codes,
                              int32_t *code_sum) {
    /* Without their signs, floats are ordered as their bits are. Compilers vectorise a maximum only on integers. */
    int32_t largest_bits = 0, total = 0;
    for (ptrdiff_t i = 0; i < size; i++) {
        int32_t bits;
        memcpy(&bits, values + i, 4);
        bits &= INT32_MAX;
        largest_bits = bits > largest_bits ? bits : largest_bits;
    }
    float largest;
    memcpy(&largest, &largest_bits, 4);
    const float factor = limit / (largest > 1e-30f ? largest : 1e-30f);
    for (ptrdiff_t i = 0; i < size; i++) {
        /* The cast truncates, so it rounds to the nearest only on positive numbers. */
        const int32_t code = (int32_t)(values[i] * factor + 128.5f) - 128;
        codes[i] = (int8_t)code;
        total += code;
    }
    *code_sum = total;
    return 1 / factor;
}

/* The sums of `height` rows by `n_vectors` vectors of columns, from column j on, stay in registers. */
DC_OP void DC(dc_multiply_int8_group)(DC_INT8, ptrdiff_t j, const int n_vectors) {
    enum { height = DC_REGISTERS / 4 };
    for (ptrdiff_t top = 0; top < n_ids; top += height) {
        const uint8_t *columns = table + (j / 32 * n_groups * 32 + j % 32) * 4;
        const int8_t *rows[height];
        i32v sums[height][2], loaded[2];
        for (int r = 0; r < height; r++) {
            rows[r] = codes + ids[top + r] * n_groups * 4;
            for (int v = 0; v < n_vectors; v++) sums[r][v] = i32_fill(0);
        }
        for (ptrdiff_t group = 0; group < n_groups; group++, columns += 128) {
            for (int v = 0; v < n_vectors; v++) loaded[v] = i32_load(columns + DC_BYTES * v);
            for (int r = 0; r < height; r++) {
                int32_t four;
                memcpy(&four, rows[r] + 4 * group, 4);
                for (int v = 0; v < n_vectors; v++)
                    sums[r][v] = i32_add_byte_products(sums[r][v], loaded[v], i32_fill(four));
            }
        }
        for (int r = 0; r < height; r++)
            for (int v = 0; v < n_vectors; v++) i32_store(out + (top + r) * width + j + DC_LANES * v, sums[r][v]);
    }
}

/* out[i][j] = sum over g and b of codes[ids[i]][g][b] * table[j / 32][g][j % 32][b], where a group g holds four
   dimensions b. `n_ids` is a multiple of 8, and `width` of 16. The table's bytes are below 128, so that 16-bit sums
   of two products cannot overflow. */
DC_LOOP void DC(dc_multiply_int8)(DC_INT8) {
    ptrdiff_t j = 0;
    for (; j + 2 * DC_LANES <= width; j += 2 * DC_LANES)
        DC(dc_multiply_int8_group)(codes, ids, n_ids, n_groups, table, width, out, j, 2);
    if (DC_LANES == 16 && j < width) DC(dc_multiply_int8_group)(codes, ids, n_ids, n_groups, table, width, out, j, 1);
}
#endif

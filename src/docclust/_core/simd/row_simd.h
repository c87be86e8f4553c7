/* Vector loops over one sparse row. */
#ifndef DOCCLUST_ROW_SIMD_H
#define DOCCLUST_ROW_SIMD_H
#define DC_ROW const float *data, const int32_t *indices, ptrdiff_t size, const float *table, ptrdiff_t width
#define DC_ROWS const float *data, const int32_t *indices, const int32_t *indptr, ptrdiff_t n_rows, const float *table, \
                ptrdiff_t width
/* The nonzeros between the prefetch of a line and its use. */
#define DC_LOOKAHEAD 24
/* Runs DC_GROUP(n) on each group of n vectors of a line, which starts at lane `at`. */
#define DC_EACH_GROUP(at, width)                                                                    \
    for (ptrdiff_t at = 0; at < width; at += DC_LANES * 14)                                         \
        switch ((size_t)(width - at) / 8 * (8 / DC_LANES)) {                                        \
            case 1: DC_GROUP(1);   case 2: DC_GROUP(2);   case 3: DC_GROUP(3);   case 4: DC_GROUP(4);   \
            case 5: DC_GROUP(5);   case 6: DC_GROUP(6);   case 7: DC_GROUP(7);   case 8: DC_GROUP(8);   \
            case 9: DC_GROUP(9);   case 10: DC_GROUP(10); case 11: DC_GROUP(11); case 12: DC_GROUP(12); \
            case 13: DC_GROUP(13); default: DC_GROUP(14);                                           \
        }
#define DC_LOOPS "row_simd.h"
#include "each_path.h"

#define dc_score(avx2, ...) DC_CHOOSE(avx2, dc_score, __VA_ARGS__)
#define dc_score_ahead(avx2, ...) DC_CHOOSE(avx2, dc_score_ahead, __VA_ARGS__)
#define dc_add_scores(avx2, ...) DC_CHOOSE(avx2, dc_add_scores, __VA_ARGS__)
#define dc_squares(avx2, ...) DC_CHOOSE(avx2, dc_squares, __VA_ARGS__)
#define dc_dot(avx2, ...) DC_CHOOSE(avx2, dc_dot, __VA_ARGS__)
#define dc_add_scaled(avx2, ...) DC_CHOOSE(avx2, dc_add_scaled, __VA_ARGS__)
#define dc_add_to_doubles(avx2, ...) DC_CHOOSE(avx2, dc_add_to_doubles, __VA_ARGS__)
#define dc_ranks(avx2, ...) DC_CHOOSE(avx2, dc_ranks, __VA_ARGS__)

#elif defined(DC_PATH)

DC_OP void DC(dc_add_line)(f32v *sums, float value, const float *line, const int n_vectors) {
    for (int v = 0; v < n_vectors; v++)
        sums[v] = f32_add_product(sums[v], f32_fill(value), f32_load(line + DC_LANES * v));
}

/* A line starts on either half of a cache line. */
DC_OP void DC(dc_prefetch_line)(const float *line, const int n_vectors) {
    for (int at = 0; at < DC_LANES * n_vectors - 8; at += 16) dc_prefetch(line + at);
    dc_prefetch(line + DC_LANES * n_vectors - 1);
}

/* Adds the row's product with `n_vectors` vectors of each line to `sums`. That number is a compile-time constant, so the
   sums stay in registers. With a `lookahead`, it starts loading the line that many nonzeros later. */
DC_OP void DC(dc_add_lines)(DC_ROW, f32v *sums, const int n_vectors, const int lookahead) {
    for (ptrdiff_t i = 0; i < size; i++) {
        const float *line = table + indices[i] * width;
        DC_OPAQUE(line);
        if (lookahead) DC(dc_prefetch_line)(table + indices[i + lookahead] * width, n_vectors);
        DC(dc_add_line)(sums, data[i], line, n_vectors);
    }
}

DC_OP void DC(dc_score_group)(DC_ROW, float *scores, const int n_vectors, const int lookahead) {
    f32v sums[14];
    for (int v = 0; v < n_vectors; v++) sums[v] = f32_fill(0);
    DC(dc_add_lines)(data, indices, size, table, width, sums, n_vectors, lookahead);
    for (int v = 0; v < n_vectors; v++) f32_store(scores + DC_LANES * v, sums[v]);
}

/* A narrow table has too few sums to hide the latency of an addition, so even and odd non-zeros are summed apart. */
DC_OP void DC(dc_score_narrow)(DC_ROW, float *scores, const int lookahead) {
    const int n_vectors = (int)width / DC_LANES;
    f32v even[24 / DC_LANES], odd[24 / DC_LANES];
    for (int v = 0; v < n_vectors; v++) even[v] = odd[v] = f32_fill(0);
    for (ptrdiff_t i = 0; i + 1 < size; i += 2) {
        if (lookahead) {
            DC(dc_prefetch_line)(table + indices[i + lookahead] * width, n_vectors);
            DC(dc_prefetch_line)(table + indices[i + 1 + lookahead] * width, n_vectors);
        }
        DC(dc_add_line)(even, data[i], table + indices[i] * width, n_vectors);
        DC(dc_add_line)(odd, data[i + 1], table + indices[i + 1] * width, n_vectors);
    }
    /* Whether a non-zero is left is unpredictable, so the last is added anyway, perhaps times 0. */
    if (size) DC(dc_add_line)(even, data[size - 1] * (float)(size & 1), table + indices[size - 1] * width, n_vectors);
    for (int v = 0; v < n_vectors; v++) f32_store(scores + DC_LANES * v, f32_add(even[v], odd[v]));
}

DC_OP void DC(dc_score_groups)(DC_ROW, float *scores, const int lookahead) {
#define DC_GROUP(n) DC(dc_score_group)(data, indices, size, table + at, width, scores + at, n, lookahead); break
    if (width == 8) DC(dc_score_narrow)(data, indices, size, table, 8, scores, lookahead);
    else if (width == 16) DC(dc_score_narrow)(data, indices, size, table, 16, scores, lookahead);
    else if (width == 24) DC(dc_score_narrow)(data, indices, size, table, 24, scores, lookahead);
    else DC_EACH_GROUP(at, width)
#undef DC_GROUP
}

/* scores[lane] = sum of data[i] * table[indices[i]][lane]; `width` is a multiple of 8. */
DC_LOOP void DC(dc_score)(DC_ROW, float *scores) { DC(dc_score_groups)(data, indices, size, table, width, scores, 0); }

/* The same bits, with prefetching. DC_LOOKAHEAD more indices follow the row's: best those that are scored next. */
DC_LOOP void DC(dc_score_ahead)(DC_ROW, float *scores) {
    DC(dc_score_groups)(data, indices, size, table, width, scores, DC_LOOKAHEAD);
}

DC_OP void DC(dc_add_scores_group)(DC_ROWS, float *scores, const int n_vectors) {
    for (ptrdiff_t row = 0; row < n_rows; row++, scores += width) {
        const ptrdiff_t first = indptr[row], size = indptr[row + 1] - first;
        f32v sums[14];
        for (int v = 0; v < n_vectors; v++) sums[v] = f32_load(scores + DC_LANES * v);
        DC(dc_add_lines)(data + first, indices + first, size, table, width, sums, n_vectors, DC_LOOKAHEAD);
        for (int v = 0; v < n_vectors; v++) f32_store(scores + DC_LANES * v, sums[v]);
    }
}

/* Adds what dc_score gives for each row of a CSR matrix to that row of `scores`. All rows read one group of lanes before
   any reads the next, so a line that they share comes from memory once. `indices` has DC_LOOKAHEAD spare entries. */
DC_LOOP void DC(dc_add_scores)(DC_ROWS, float *scores) {
#define DC_GROUP(n) DC(dc_add_scores_group)(data, indices, indptr, n_rows, table + at, width, scores + at, n); break
    DC_EACH_GROUP(at, width)
#undef DC_GROUP
}

DC_OP void DC(dc_add_squares)(f64v *sums, f32v values) {
    const f64v lower = f64_lower(values), upper = f64_upper(values);
    sums[0] = f64_add_exact_product(sums[0], lower, lower);
    sums[1] = f64_add_exact_product(sums[1], upper, upper);
}

/* The sum of the squares, in 16 partial sums of double precision.
   Up to 16 values take no loop, whose last branch would cost more than their sum. */
DC_LOOP double DC(dc_squares)(const float *data, ptrdiff_t size) {
    enum { n_vectors = 16 / DC_LANES };
    f64v sums[2 * n_vectors];
    for (int v = 0; v < 2 * n_vectors; v++) sums[v] = f64_lower(f32_fill(0));
    for (; size > 16; size -= 16, data += 16)
        for (int v = 0; v < n_vectors; v++) DC(dc_add_squares)(sums + 2 * v, f32_load(data + DC_LANES * v));
    for (int v = 0; v < n_vectors; v++)
        DC(dc_add_squares)(sums + 2 * v, f32_load_first(data + DC_LANES * v, (int)size - DC_LANES * v));
    for (int half = n_vectors; half; half /= 2)
        for (int v = 0; v < half; v++) sums[v] = f64_add(sums[v], sums[v + half]);
    return f64_sum(sums[0]);
}

/* The dot product, in 16 partial sums. */
DC_LOOP float DC(dc_dot)(const float *first, const float *second, ptrdiff_t size) {
    enum { n_vectors = 16 / DC_LANES };
    f32v sums[n_vectors];
    for (int v = 0; v < n_vectors; v++) sums[v] = f32_fill(0);
    for (; size >= 16; size -= 16, first += 16, second += 16)
        for (int v = 0; v < n_vectors; v++)
            sums[v] = f32_add_product(sums[v], f32_load(first + DC_LANES * v), f32_load(second + DC_LANES * v));
    if (size)
        for (int v = 0, at = 0; v < n_vectors; v++, at += DC_LANES) {
            const int left = (int)size - at;
            sums[v] = f32_add_product(sums[v], f32_load_first(first + at, left), f32_load_first(second + at, left));
        }
    return f32_total(sums, 16);
}

/* totals += factor * values */
DC_LOOP void DC(dc_add_scaled)(const float *__restrict values, float factor, ptrdiff_t size, float *__restrict totals) {
    for (ptrdiff_t i = 0; i < size; i++) totals[i] += factor * values[i];
}

/* totals += factor * values, in double precision */
DC_LOOP void DC(dc_add_to_doubles)(const float *__restrict values, double factor, ptrdiff_t size,
                                   double *__restrict totals) {
    for (ptrdiff_t i = 0; i < size; i++) totals[i] += factor * values[i];
}

/* ranks[i] = how many keys are below keys[i]. Both arrays have room for `size` rounded up to 32. */
DC_LOOP void DC(dc_ranks)(const int32_t *keys, ptrdiff_t size, int32_t *ranks) {
    for (ptrdiff_t at = 0; at < size; at += 4 * DC_LANES) {
        i32v own[4], below[4];
        for (int v = 0; v < 4; v++) {
            own[v] = i32_load(keys + at + DC_LANES * v);
            below[v] = i32_fill(0);
        }
        for (const int32_t *key = keys; key < keys + size; key++) {
            DC_OPAQUE(key);
            for (int v = 0; v < 4; v++) below[v] = i32_count_greater(below[v], own[v], i32_fill(*key));
        }
        for (int v = 0; v < 4; v++) i32_store(ranks + at + DC_LANES * v, below[v]);
    }
}
#endif

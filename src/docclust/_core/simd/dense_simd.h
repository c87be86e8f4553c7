/* The product of several dense rows with a table. Each line that is loaded serves them all. */
#ifndef DOCCLUST_DENSE_SIMD_H
#define DOCCLUST_DENSE_SIMD_H
#define DC_DENSE const float *values, const int64_t *docs, ptrdiff_t n_docs, ptrdiff_t n_terms, \
                 const float *table, ptrdiff_t width, float *scores
#define DC_LOOPS "dense_simd.h"
#define DC_LOOPS_512 DC_AVX512 /* this loop waits on arithmetic alone, so wider vectors halve its time */
#include "each_path.h"

static inline void dc_score_dense(int avx2, int avx512, DC_DENSE) {
    DC_CHOOSE_512(avx2, avx512 && width >= 16, dc_score_dense, values, docs, n_docs, n_terms, table, width, scores);
}

#elif defined(DC_PATH)

/* Keeps the sums of `height` rows by up to three vectors in registers. A short last group repeats a row or some
   lanes, so every score is the same chain of additions wherever its row and lane fall. */
DC_OP void DC(dc_dense_group)(DC_DENSE, ptrdiff_t first, const int n_vectors) {
    enum { height = DC_REGISTERS / 4 };
    const ptrdiff_t end = first + DC_LANES * n_vectors, last = (end < width ? end : width) - DC_LANES;
    for (ptrdiff_t top = 0; top < n_docs; top += height) {
        const float *rows[height], *line = table;
        const float *later[height]; /* the next rows, which the first group of lanes starts to load */
        f32v sums[height][3], loaded[3];
        for (int r = 0; r < height; r++) {
            rows[r] = values + docs[top + r < n_docs ? top + r : top] * n_terms;
            later[r] = values + docs[top + height + r < n_docs ? top + height + r : top] * n_terms;
            for (int v = 0; v < n_vectors; v++) sums[r][v] = f32_fill(0);
        }
        for (ptrdiff_t term = 0; term < n_terms; term++, line += width) {
            if (first == 0) dc_prefetch(later[(size_t)term % height] + term);
            for (int v = 0; v < n_vectors; v++)
                loaded[v] = f32_load(line + (v + 1 < n_vectors ? first + DC_LANES * v : last));
            for (int r = 0; r < height; r++) {
                const f32v value = f32_fill(rows[r][term]);
                for (int v = 0; v < n_vectors; v++) sums[r][v] = f32_add_product(sums[r][v], value, loaded[v]);
            }
        }
        for (int r = 0; r < height; r++) {
            float *out = scores + (top + r < n_docs ? top + r : top) * width;
            for (int v = 0; v < n_vectors; v++)
                f32_store(out + (v + 1 < n_vectors ? first + DC_LANES * v : last), sums[r][v]);
        }
    }
}

/* scores[i][lane] = sum of values[docs[i]][term] * table[term][lane]; `width` is a multiple of 8. */
DC_LOOP void DC(dc_score_dense)(DC_DENSE) {
    for (ptrdiff_t first = 0; first < width;) {
        const ptrdiff_t left = (width - first + DC_LANES - 1) / DC_LANES;
        const int n_vectors = left == 4 ? 2 : left < 3 ? (int)left : 3; /* one alone is slow */
        if (n_vectors == 3) DC(dc_dense_group)(values, docs, n_docs, n_terms, table, width, scores, first, 3);
        else if (n_vectors == 2) DC(dc_dense_group)(values, docs, n_docs, n_terms, table, width, scores, first, 2);
        else DC(dc_dense_group)(values, docs, n_docs, n_terms, table, width, scores, first, 1);
        first += DC_LANES * n_vectors;
    }
}
#endif

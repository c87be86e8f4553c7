/* The product of several dense rows with a table. Each line that is loaded serves them all. */
#ifndef DOCCLUST_DENSE_SIMD_H
#define DOCCLUST_DENSE_SIMD_H
#include <string.h>
#include "cpu.h"

/* This takes the path of the loop that it is inlined in. */
DC_INLINE float dc_dot(const float *first, const float *second, ptrdiff_t size) {
    float sums[16] = {0};
    ptrdiff_t at = 0;
    for (; at + 16 <= size; at += 16) DC_EACH_LANE(lane, 16) sums[lane] += first[at + lane] * second[at + lane];
    for (; at < size; at++) sums[0] += first[at] * second[at];
    for (int half = 8; half; half /= 2)
        for (int lane = 0; lane < half; lane++) sums[lane] += sums[lane + half];
    return sums[0];
}

/* scores[i][lane] = sum of values[docs[i]][term] * table[term][lane]; `width` is a multiple of 8. */
#define DC_DENSE const float *values, const int64_t *docs, ptrdiff_t n_docs, ptrdiff_t n_terms, \
                 const float *table, ptrdiff_t width, float *scores

/* Defines dc_score_dense_<path> for vectors of `lanes` floats, whose instructions start with `prefix`.
   It keeps the sums of `height` rows by up to three vectors in registers. A short last group repeats a row or
   some lanes, so every score is the same chain of multiply-adds wherever its row and lane fall. */
#define DC_DEFINE_DENSE(path, target, vector, prefix, lanes, height)                                       \
    target DC_INLINE void dc_dense_group_##path(DC_DENSE, ptrdiff_t first, const int n_vectors) {          \
        const ptrdiff_t end = first + lanes * n_vectors, last = (end < width ? end : width) - lanes;       \
        for (ptrdiff_t top = 0; top < n_docs; top += height) {                                             \
            const float *rows[height], *line = table;                                                      \
            vector sums[height][3], loaded[3];                                                             \
            for (int r = 0; r < height; r++) {                                                             \
                rows[r] = values + docs[top + r < n_docs ? top + r : top] * n_terms;                       \
                for (int v = 0; v < n_vectors; v++) sums[r][v] = prefix##_set1_ps(0);                      \
            }                                                                                              \
            for (ptrdiff_t term = 0; term < n_terms; term++, line += width) {                              \
                DC_OPAQUE(line);                                                                           \
                for (int v = 0; v < n_vectors; v++)                                                        \
                    loaded[v] = prefix##_loadu_ps(line + (v + 1 < n_vectors ? first + lanes * v : last));  \
                for (int r = 0; r < height; r++) {                                                         \
                    const vector value = prefix##_set1_ps(rows[r][term]);                                  \
                    for (int v = 0; v < n_vectors; v++)                                                    \
                        sums[r][v] = prefix##_fmadd_ps(value, loaded[v], sums[r][v]);                      \
                }                                                                                          \
            }                                                                                              \
            for (int r = 0; r < height; r++) {                                                             \
                float *out = scores + (top + r < n_docs ? top + r : top) * width;                          \
                for (int v = 0; v < n_vectors; v++)                                                        \
                    prefix##_storeu_ps(out + (v + 1 < n_vectors ? first + lanes * v : last), sums[r][v]);  \
            }                                                                                              \
        }                                                                                                  \
    }                                                                                                      \
    target static inline void dc_score_dense_##path(DC_DENSE) {                                            \
        for (ptrdiff_t first = 0; first < width;) {                                                        \
            const ptrdiff_t left = (width - first + lanes - 1) / lanes;                                    \
            const int n_vectors = left == 4 ? 2 : left < 3 ? (int)left : 3; /* one alone is slow */        \
            if (n_vectors == 3) dc_dense_group_##path(values, docs, n_docs, n_terms, table, width, scores, first, 3);      \
            else if (n_vectors == 2) dc_dense_group_##path(values, docs, n_docs, n_terms, table, width, scores, first, 2); \
            else dc_dense_group_##path(values, docs, n_docs, n_terms, table, width, scores, first, 1);     \
            first += lanes * n_vectors;                                                                    \
        }                                                                                                  \
    }

/* Four floats, which compilers keep in one register of any processor. */
typedef struct { float lane[4]; } dc_four;
DC_INLINE dc_four dc_four_set1_ps(float value) { dc_four all = {{value, value, value, value}}; return all; }
DC_INLINE dc_four dc_four_loadu_ps(const float *from) { dc_four four; memcpy(&four, from, sizeof four); return four; }
DC_INLINE void dc_four_storeu_ps(float *to, dc_four four) { memcpy(to, &four, sizeof four); }
DC_INLINE dc_four dc_four_fmadd_ps(dc_four a, dc_four b, dc_four sum) {
    for (int lane = 0; lane < 4; lane++) sum.lane[lane] += a.lane[lane] * b.lane[lane];
    return sum;
}

DC_DEFINE_DENSE(portable, , dc_four, dc_four, 4, 4)
#ifdef DC_X86
DC_DEFINE_DENSE(avx2, DC_AVX2, __m256, _mm256, 8, 4)
/* This is the one loop that waits on arithmetic alone, so wider vectors halve its time. The bits are the same. */
DC_DEFINE_DENSE(avx512, DC_AVX512, __m512, _mm512, 16, 8)
#endif

static inline void dc_score_dense(int avx2, int avx512, DC_DENSE) {
#ifdef DC_X86
    if (avx512 && width >= 16) dc_score_dense_avx512(values, docs, n_docs, n_terms, table, width, scores);
    else
#endif
        DC_CHOOSE(avx2, dc_score_dense, values, docs, n_docs, n_terms, table, width, scores);
}
#endif

/* The transpose of dc_score: a sparse row's outer product with a dense vector. */
#ifndef DOCCLUST_SCATTER_SIMD_H
#define DOCCLUST_SCATTER_SIMD_H
#define DC_LOOPS "scatter_simd.h"
#include "each_path.h"

#define dc_scatter(avx2, ...) DC_CHOOSE(avx2, dc_scatter, __VA_ARGS__)

#elif defined(DC_PATH)

/* `n_vectors` is a compile-time constant, so the factors stay in registers. */
DC_OP void DC(dc_scatter_group)(const float *data, const int32_t *indices, ptrdiff_t size, const float *vector,
                                float *table, ptrdiff_t width, const int n_vectors) {
    f32v factors[14];
    for (int v = 0; v < n_vectors; v++) factors[v] = f32_load(vector + DC_LANES * v);
    for (ptrdiff_t i = 0; i < size; i++) {
        float *line = table + indices[i] * width;
        const f32v value = f32_fill(data[i]);
        for (int v = 0; v < n_vectors; v++, line += DC_LANES)
            f32_store(line, f32_add_product(f32_load(line), value, factors[v]));
    }
}

/* table[indices[i]][lane] += data[i] * vector[lane]; `width` is a multiple of 8. */
DC_LOOP void DC(dc_scatter)(const float *data, const int32_t *indices, ptrdiff_t size, const float *vector,
                            float *table, ptrdiff_t width) {
    for (ptrdiff_t at = 0; at < width; at += DC_LANES * 14) {
#define DC_GROUP(n) DC(dc_scatter_group)(data, indices, size, vector + at, table + at, width, n); break
        switch ((size_t)(width - at) / 8 * (8 / DC_LANES)) {
            case 1: DC_GROUP(1);   case 2: DC_GROUP(2);   case 3: DC_GROUP(3);   case 4: DC_GROUP(4);
            case 5: DC_GROUP(5);   case 6: DC_GROUP(6);   case 7: DC_GROUP(7);   case 8: DC_GROUP(8);
            case 9: DC_GROUP(9);   case 10: DC_GROUP(10); case 11: DC_GROUP(11); case 12: DC_GROUP(12);
            case 13: DC_GROUP(13); default: DC_GROUP(14);
        }
#undef DC_GROUP
    }
}
#endif

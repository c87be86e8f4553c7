/* The operations of vector.h that are the same on every path. vector.h includes this once for each. */

/* Adds the upper half of `n_sums` partial sums to the lower, until one vector is left. This overwrites them. */
DC_OP f32v f32_fold(f32v *sums, const int n_sums) {
    for (int half = n_sums / DC_LANES / 2; half; half /= 2)
        for (int v = 0; v < half; v++) sums[v] = f32_add(sums[v], sums[v + half]);
    return sums[0];
}

/* The total of `n_sums` partial sums, in the same order on every path. `n_sums` is a power of two. */
DC_OP float f32_total(f32v *sums, const int n_sums) { return f32_sum(f32_fold(sums, n_sums)); }

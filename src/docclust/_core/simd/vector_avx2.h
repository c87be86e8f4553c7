/* The operations of vector.h for AVX2 with FMA. */
enum { DC_LANES = 8, DC_REGISTERS = 16 };
typedef __m256 f32v;
typedef __m256d f64v;
typedef __m256i i32v, u8v;

DC_OP i32v i32_fill(int32_t value) { return _mm256_set1_epi32(value); }
DC_OP i32v i32_load(const void *from) { return _mm256_loadu_si256((const __m256i *)from); }
DC_OP void i32_store(int32_t *to, i32v a) { _mm256_storeu_si256((__m256i *)to, a); }
DC_OP i32v i32_count_greater(i32v counts, i32v a, i32v b) { return _mm256_sub_epi32(counts, _mm256_cmpgt_epi32(a, b)); }
DC_OP i32v i32_add_byte_products(i32v sum, i32v a, i32v b) {
    return _mm256_add_epi32(sum, _mm256_madd_epi16(_mm256_maddubs_epi16(a, b), _mm256_set1_epi16(1)));
}

DC_OP f32v f32_fill(float value) { return _mm256_set1_ps(value); }
DC_OP f32v f32_load(const float *from) { return _mm256_loadu_ps(from); }
DC_OP f32v f32_load_first(const float *from, int n) {
    return _mm256_maskload_ps(from, _mm256_cmpgt_epi32(i32_fill(n), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)));
}
DC_OP void f32_store(float *to, f32v a) { _mm256_storeu_ps(to, a); }
DC_OP f32v f32_add(f32v a, f32v b) { return _mm256_add_ps(a, b); }
DC_OP f32v f32_sub(f32v a, f32v b) { return _mm256_sub_ps(a, b); }
DC_OP f32v f32_mul(f32v a, f32v b) { return _mm256_mul_ps(a, b); }
DC_OP f32v f32_max(f32v a, f32v b) { return _mm256_max_ps(a, b); }
DC_OP f32v f32_add_exact_product(f32v sum, f32v a, f32v b) { return _mm256_fmadd_ps(a, b, sum); }
DC_OP unsigned f32_greater(f32v a, f32v b) { return (unsigned)_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_GT_OQ)); }
DC_OP unsigned f32_equal(f32v a, f32v b) { return (unsigned)_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_EQ_OQ)); }
DC_OP f32v f32_permute(f32v a, i32v indices) { return _mm256_permutevar8x32_ps(a, indices); }

DC_OP float f32_sum(f32v a) {
    __m128 half = _mm_add_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1));
    half = _mm_add_ps(half, _mm_movehl_ps(half, half));
    return _mm_cvtss_f32(_mm_add_ss(half, _mm_movehdup_ps(half)));
}

DC_OP float f32_largest(f32v a) {
    __m128 half = _mm_max_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1));
    half = _mm_max_ps(half, _mm_movehl_ps(half, half));
    return _mm_cvtss_f32(_mm_max_ss(half, _mm_movehdup_ps(half)));
}

DC_OP f32v f32_load_quads(const float *from, ptrdiff_t stride) {
    return _mm256_insertf128_ps(_mm256_castps128_ps256(_mm_loadu_ps(from)), _mm_loadu_ps(from + stride), 1);
}

DC_OP void f32_transpose_quads(f32v *rows) {
    const f32v a = _mm256_unpacklo_ps(rows[0], rows[1]), b = _mm256_unpacklo_ps(rows[2], rows[3]);
    const f32v c = _mm256_unpackhi_ps(rows[0], rows[1]), d = _mm256_unpackhi_ps(rows[2], rows[3]);
    rows[0] = _mm256_shuffle_ps(a, b, 0x44);
    rows[1] = _mm256_shuffle_ps(a, b, 0xEE);
    rows[2] = _mm256_shuffle_ps(c, d, 0x44);
    rows[3] = _mm256_shuffle_ps(c, d, 0xEE);
}

DC_OP void f32_store_four_sums(float *to, const f32v *rows) {
    /* The quads of `ac` are the folded halves of rows 0 and 2, and those of `bd` of rows 1 and 3. */
    const f32v ac = f32_add(_mm256_blend_ps(rows[0], rows[2], 0xF0), _mm256_permute2f128_ps(rows[0], rows[2], 0x21));
    const f32v bd = f32_add(_mm256_blend_ps(rows[1], rows[3], 0xF0), _mm256_permute2f128_ps(rows[1], rows[3], 0x21));
    const f32v pairs = f32_add(_mm256_unpacklo_ps(ac, bd), _mm256_unpackhi_ps(ac, bd));
    const __m128 ab = _mm256_castps256_ps128(pairs), cd = _mm256_extractf128_ps(pairs, 1);
    _mm_storeu_ps(to, _mm_add_ps(_mm_movelh_ps(ab, cd), _mm_movehl_ps(cd, ab)));
}

DC_OP f64v f64_lower(f32v a) { return _mm256_cvtps_pd(_mm256_castps256_ps128(a)); }
DC_OP f64v f64_upper(f32v a) { return _mm256_cvtps_pd(_mm256_extractf128_ps(a, 1)); }
DC_OP f64v f64_add(f64v a, f64v b) { return _mm256_add_pd(a, b); }
DC_OP f64v f64_add_exact_product(f64v sum, f64v a, f64v b) { return _mm256_fmadd_pd(a, b, sum); }
DC_OP double f64_sum(f64v a) {
    const __m128d half = _mm_add_pd(_mm256_castpd256_pd128(a), _mm256_extractf128_pd(a, 1));
    return _mm_cvtsd_f64(_mm_add_sd(half, _mm_unpackhi_pd(half, half)));
}

DC_OP u8v u8_fill(uint8_t byte) { return _mm256_set1_epi8((char)byte); }
DC_OP u8v u8_load(const uint8_t *from) { return _mm256_loadu_si256((const __m256i *)from); }
DC_OP u8v u8_and(u8v a, u8v b) { return _mm256_and_si256(a, b); }
DC_OP u8v u8_or(u8v a, u8v b) { return _mm256_or_si256(a, b); }
DC_OP u8v u8_is(u8v a, uint8_t byte) { return _mm256_cmpeq_epi8(a, u8_fill(byte)); }
DC_OP u8v u8_within(u8v a, uint8_t low, uint8_t high) {
    return u8_and(_mm256_cmpgt_epi8(a, u8_fill((uint8_t)(low - 1))), _mm256_cmpgt_epi8(u8_fill((uint8_t)(high + 1)), a));
}
DC_OP uint64_t u8_top_bits(const u8v *vectors) {
    return (uint32_t)_mm256_movemask_epi8(vectors[0]) | (uint64_t)(uint32_t)_mm256_movemask_epi8(vectors[1]) << 32;
}

/* The operations of vector.h for AVX-512. */
enum { DC_LANES = 16, DC_REGISTERS = 32 };
typedef __m512 f32v;
typedef __m512i i32v;

DC_OP i32v i32_fill(int32_t value) { return _mm512_set1_epi32(value); }
DC_OP i32v i32_load(const void *from) { return _mm512_loadu_si512(from); }
DC_OP void i32_store(int32_t *to, i32v a) { _mm512_storeu_si512(to, a); }
DC_VNNI DC_INLINE i32v i32_add_byte_products(i32v sum, i32v a, i32v b) { return _mm512_dpbusd_epi32(sum, a, b); }

DC_OP f32v f32_fill(float value) { return _mm512_set1_ps(value); }
DC_OP f32v f32_load(const float *from) { return _mm512_loadu_ps(from); }
DC_OP f32v f32_load_first(const float *from, int n) {
    return _mm512_maskz_loadu_ps((__mmask16)(n <= 0 ? 0 : n < 16 ? (1 << n) - 1 : 0xFFFF), from);
}
DC_OP void f32_store(float *to, f32v a) { _mm512_storeu_ps(to, a); }
DC_OP f32v f32_add(f32v a, f32v b) { return _mm512_add_ps(a, b); }
DC_OP f32v f32_sub(f32v a, f32v b) { return _mm512_sub_ps(a, b); }
DC_OP f32v f32_mul(f32v a, f32v b) { return _mm512_mul_ps(a, b); }
DC_OP f32v f32_max(f32v a, f32v b) { return _mm512_max_ps(a, b); }
DC_OP f32v f32_add_exact_product(f32v sum, f32v a, f32v b) { return _mm512_fmadd_ps(a, b, sum); }
DC_OP float f32_sum(f32v a) {
    return f32_sum_avx2(_mm256_add_ps(_mm512_castps512_ps256(a), _mm512_extractf32x8_ps(a, 1)));
}

/* The operations of vector.h for NEON on 64-bit ARM. */
enum { DC_LANES = 4, DC_REGISTERS = 32 };
typedef float32x4_t f32v;
typedef float64x2_t f64v;
typedef int32x4_t i32v;
typedef uint8x16_t u8v;

DC_OP i32v i32_fill(int32_t value) { return vdupq_n_s32(value); }
DC_OP i32v i32_load(const void *from) { return vreinterpretq_s32_u8(vld1q_u8((const uint8_t *)from)); }
DC_OP void i32_store(int32_t *to, i32v a) { vst1q_s32(to, a); }
DC_OP i32v i32_count_greater(i32v counts, i32v a, i32v b) {
    return vsubq_s32(counts, vreinterpretq_s32_u32(vcgtq_s32(a, b)));
}
DC_OP i32v i32_add_byte_products(i32v sum, i32v a, i32v b) {
    const int8x16_t left = vreinterpretq_s8_s32(a), right = vreinterpretq_s8_s32(b);
#ifdef __ARM_FEATURE_DOTPROD
    return vdotq_s32(sum, left, right);
#else
    return vpadalq_s16(sum, vpaddq_s16(vmull_s8(vget_low_s8(left), vget_low_s8(right)), vmull_high_s8(left, right)));
#endif
}

DC_OP f32v f32_fill(float value) { return vdupq_n_f32(value); }
DC_OP f32v f32_load(const float *from) { return vld1q_f32(from); }
DC_OP f32v f32_load_first(const float *from, int n) {
    f32v a = f32_fill(0);
    if (n >= 4) return f32_load(from);
    if (n > 0) a = vld1q_lane_f32(from, a, 0);
    if (n > 1) a = vld1q_lane_f32(from + 1, a, 1);
    if (n > 2) a = vld1q_lane_f32(from + 2, a, 2);
    return a;
}
DC_OP void f32_store(float *to, f32v a) { vst1q_f32(to, a); }
DC_OP f32v f32_add(f32v a, f32v b) { return vaddq_f32(a, b); }
DC_OP f32v f32_sub(f32v a, f32v b) { return vsubq_f32(a, b); }
DC_OP f32v f32_mul(f32v a, f32v b) { return vmulq_f32(a, b); }
/* vmaxq_f32 treats NaN and signed zeros differently from the other paths. */
DC_OP f32v f32_max(f32v a, f32v b) { return vbslq_f32(vcgtq_f32(a, b), a, b); }
DC_OP f32v f32_add_exact_product(f32v sum, f32v a, f32v b) { return vfmaq_f32(sum, a, b); }

DC_OP unsigned dc_lane_bits(uint32x4_t comparison) {
    static const uint32_t bits[4] = {1, 2, 4, 8};
    return vaddvq_u32(vandq_u32(comparison, vld1q_u32(bits)));
}
DC_OP unsigned f32_greater(f32v a, f32v b) { return dc_lane_bits(vcgtq_f32(a, b)); }
DC_OP unsigned f32_equal(f32v a, f32v b) { return dc_lane_bits(vceqq_f32(a, b)); }

DC_OP f32v f32_permute(f32v a, i32v indices) {
    /* Lane n consists of the bytes 4n to 4n + 3. */
    const i32v bytes = vmlaq_s32(i32_fill(0x03020100), vandq_s32(indices, i32_fill(3)), i32_fill(0x04040404));
    return vreinterpretq_f32_u8(vqtbl1q_u8(vreinterpretq_u8_f32(a), vreinterpretq_u8_s32(bytes)));
}

DC_OP float f32_sum(f32v a) { return vpadds_f32(vadd_f32(vget_low_f32(a), vget_high_f32(a))); }
DC_OP float f32_largest(f32v a) {
    a = f32_max(a, vextq_f32(a, a, 2));
    return vgetq_lane_f32(f32_max(a, vextq_f32(a, a, 1)), 0);
}

DC_OP f32v f32_load_quads(const float *from, ptrdiff_t stride) {
    (void)stride;
    return f32_load(from);
}

DC_OP void f32_transpose_quads(f32v *rows) {
    const f32v a = vzip1q_f32(rows[0], rows[2]), b = vzip1q_f32(rows[1], rows[3]);
    const f32v c = vzip2q_f32(rows[0], rows[2]), d = vzip2q_f32(rows[1], rows[3]);
    rows[0] = vzip1q_f32(a, b);
    rows[1] = vzip2q_f32(a, b);
    rows[2] = vzip1q_f32(c, d);
    rows[3] = vzip2q_f32(c, d);
}

DC_OP void f32_store_four_sums(float *to, const f32v *rows) {
    f32v columns[4];
    for (int j = 0; j < 4; j++) columns[j] = rows[j];
    f32_transpose_quads(columns);
    f32_store(to, f32_add(f32_add(columns[0], columns[2]), f32_add(columns[1], columns[3])));
}

DC_OP f64v f64_lower(f32v a) { return vcvt_f64_f32(vget_low_f32(a)); }
DC_OP f64v f64_upper(f32v a) { return vcvt_high_f64_f32(a); }
DC_OP f64v f64_add(f64v a, f64v b) { return vaddq_f64(a, b); }
DC_OP f64v f64_add_exact_product(f64v sum, f64v a, f64v b) { return vfmaq_f64(sum, a, b); }
DC_OP double f64_sum(f64v a) { return vaddvq_f64(a); }

DC_OP u8v u8_fill(uint8_t byte) { return vdupq_n_u8(byte); }
DC_OP u8v u8_load(const uint8_t *from) { return vld1q_u8(from); }
DC_OP u8v u8_and(u8v a, u8v b) { return vandq_u8(a, b); }
DC_OP u8v u8_or(u8v a, u8v b) { return vorrq_u8(a, b); }
DC_OP u8v u8_is(u8v a, uint8_t byte) { return vceqq_u8(a, u8_fill(byte)); }
DC_OP u8v u8_within(u8v a, uint8_t low, uint8_t high) {
    return vcleq_u8(vsubq_u8(a, u8_fill(low)), u8_fill((uint8_t)(high - low)));
}
DC_OP uint64_t u8_top_bits(const u8v *vectors) {
    /* Each byte keeps the bit of its position among eight, and three rounds of pairwise sums join the eight. */
    const u8v positions = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201ULL));
    u8v bits[4], fours;
    for (int v = 0; v < 4; v++) bits[v] = u8_and(vtstq_u8(vectors[v], u8_fill(128)), positions);
    fours = vpaddq_u8(vpaddq_u8(bits[0], bits[1]), vpaddq_u8(bits[2], bits[3]));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)), 0);
}

/* The operations of vector.h for any processor. A vector has 16 bytes, which fill one register wherever there are
   vector registers. GCC and Clang are given their generic vector types, because they vectorise short loops only
   some of the time. Other compilers, and DC_STANDARD_C, get arrays and loops with the same results. */
enum { DC_LANES = 4, DC_REGISTERS = 16 };

/* DC_LANEWISE, DC_BINARY, DC_COMPARE and DC_REINTERPRET are each the body of an operation that returns a `type`. */
#define DC_LANEWISE(type, value_of_lane_i)                                                              \
    type result = {0};                                                                                  \
    for (int i = 0; i < (int)(16 / sizeof DC_AT(result, 0)); i++) DC_AT(result, i) = (value_of_lane_i); \
    return result
#define DC_REINTERPRET(type, address) \
    type result;                      \
    memcpy(&result, address, 16);     \
    return result

#if defined(__GNUC__) && !defined(DC_STANDARD_C)
#define DC_VECTOR_OF(element, type) typedef element type __attribute__((vector_size(16)))
#define DC_AT(a, i) (a)[i]
#define DC_BINARY(type, a, operator, b) return a operator b
#define DC_COMPARE(type, a, operator, b) return (type)(a operator b)
#else
#define DC_VECTOR_OF(element, type) typedef struct { element lanes[16 / sizeof(element)]; } type
#define DC_AT(a, i) (a).lanes[i]
#define DC_BINARY(type, a, operator, b) DC_LANEWISE(type, DC_AT(a, i) operator DC_AT(b, i))
#define DC_COMPARE(type, a, operator, b) DC_LANEWISE(type, -(DC_AT(a, i) operator DC_AT(b, i)))
#endif

DC_VECTOR_OF(float, f32v);
DC_VECTOR_OF(double, f64v);
DC_VECTOR_OF(int32_t, i32v);
DC_VECTOR_OF(uint8_t, u8v);

DC_OP i32v i32_fill(int32_t value) {
    const i32v all = {value, value, value, value};
    return all;
}
DC_OP i32v i32_load(const void *from) { DC_REINTERPRET(i32v, from); }
DC_OP void i32_store(int32_t *to, i32v a) { memcpy(to, &a, sizeof a); }
DC_OP i32v dc_i32_greater(i32v a, i32v b) { DC_COMPARE(i32v, a, >, b); }
DC_OP i32v i32_count_greater(i32v counts, i32v a, i32v b) {
    const i32v greater = dc_i32_greater(a, b);
    DC_BINARY(i32v, counts, -, greater);
}

DC_OP i32v i32_add_byte_products(i32v sum, i32v a, i32v b) {
#if defined(__GNUC__) && !defined(DC_STANDARD_C)
    /* Few processors multiply bytes, but all multiply 16-bit lanes, and two products fit in one of those. */
    DC_VECTOR_OF(int16_t, i16v);
    DC_VECTOR_OF(uint16_t, u16v);
    DC_VECTOR_OF(uint32_t, u32v);
    const i16v low = ((i16v)a & 255) * ((i16v)((u16v)b << 8) >> 8), high = ((i16v)a >> 8) * ((i16v)b >> 8);
    const i32v pairs = (i32v)(low + high);
    return sum + (pairs >> 16) + ((i32v)((u32v)pairs << 16) >> 16);
#else
    int8_t left[16], right[16];
    memcpy(left, &a, sizeof a);
    memcpy(right, &b, sizeof b);
    for (int i = 0; i < 16; i++) DC_AT(sum, i / 4) += left[i] * right[i];
    return sum;
#endif
}

DC_OP f32v f32_fill(float value) {
    const f32v all = {value, value, value, value};
    return all;
}
DC_OP f32v f32_load(const float *from) { DC_REINTERPRET(f32v, from); }
DC_OP f32v f32_load_first(const float *from, int n) {
    if (n >= 4) return f32_load(from);
    DC_LANEWISE(f32v, i < n ? from[i] : 0);
}
DC_OP void f32_store(float *to, f32v a) { memcpy(to, &a, sizeof a); }
DC_OP f32v f32_add(f32v a, f32v b) { DC_BINARY(f32v, a, +, b); }
DC_OP f32v f32_sub(f32v a, f32v b) { DC_BINARY(f32v, a, -, b); }
DC_OP f32v f32_mul(f32v a, f32v b) { DC_BINARY(f32v, a, *, b); }
DC_OP f32v f32_add_exact_product(f32v sum, f32v a, f32v b) { return f32_add_product(sum, a, b); }
DC_OP f32v f32_permute(f32v a, i32v indices) { DC_LANEWISE(f32v, DC_AT(a, DC_AT(indices, i) & 3)); }

DC_OP i32v dc_f32_greater(f32v a, f32v b) { DC_COMPARE(i32v, a, >, b); }
DC_OP i32v dc_f32_equal(f32v a, f32v b) { DC_COMPARE(i32v, a, ==, b); }
DC_OP unsigned dc_lane_bits(i32v comparison) {
    unsigned bits = 0;
    for (int i = 0; i < 4; i++) bits |= DC_AT(comparison, i) & 1 << i;
    return bits;
}
DC_OP unsigned f32_greater(f32v a, f32v b) { return dc_lane_bits(dc_f32_greater(a, b)); }
DC_OP unsigned f32_equal(f32v a, f32v b) { return dc_lane_bits(dc_f32_equal(a, b)); }

DC_OP f32v f32_max(f32v a, f32v b) {
#if defined(__GNUC__) && !defined(DC_STANDARD_C)
    return (f32v)(((i32v)a & (a > b)) | ((i32v)b & ~(a > b)));
#else
    DC_LANEWISE(f32v, DC_AT(a, i) > DC_AT(b, i) ? DC_AT(a, i) : DC_AT(b, i));
#endif
}

DC_OP float f32_sum(f32v a) { return (DC_AT(a, 0) + DC_AT(a, 2)) + (DC_AT(a, 1) + DC_AT(a, 3)); }
DC_OP float f32_largest(f32v a) {
    const float even = DC_AT(a, 0) > DC_AT(a, 2) ? DC_AT(a, 0) : DC_AT(a, 2);
    const float odd = DC_AT(a, 1) > DC_AT(a, 3) ? DC_AT(a, 1) : DC_AT(a, 3);
    return even > odd ? even : odd;
}

DC_OP f32v f32_load_quads(const float *from, ptrdiff_t stride) {
    (void)stride;
    return f32_load(from);
}

DC_OP f32v dc_column(const f32v *rows, int j) { DC_LANEWISE(f32v, DC_AT(rows[i], j)); }
DC_OP void f32_transpose_quads(f32v *rows) {
    f32v columns[4];
    for (int j = 0; j < 4; j++) columns[j] = dc_column(rows, j);
    for (int j = 0; j < 4; j++) rows[j] = columns[j];
}

DC_OP void f32_store_four_sums(float *to, const f32v *rows) {
    for (int j = 0; j < 4; j++) to[j] = f32_sum(rows[j]);
}

DC_OP f64v f64_lower(f32v a) { DC_LANEWISE(f64v, DC_AT(a, i)); }
DC_OP f64v f64_upper(f32v a) { DC_LANEWISE(f64v, DC_AT(a, i + 2)); }
DC_OP f64v f64_add(f64v a, f64v b) { DC_BINARY(f64v, a, +, b); }
DC_OP f64v dc_f64_mul(f64v a, f64v b) { DC_BINARY(f64v, a, *, b); }
DC_OP f64v f64_add_exact_product(f64v sum, f64v a, f64v b) { return f64_add(sum, dc_f64_mul(a, b)); }
DC_OP double f64_sum(f64v a) { return DC_AT(a, 0) + DC_AT(a, 1); }

DC_OP u8v u8_fill(uint8_t byte) { DC_LANEWISE(u8v, byte); }
DC_OP u8v u8_load(const uint8_t *from) { DC_REINTERPRET(u8v, from); }
DC_OP u8v u8_and(u8v a, u8v b) { DC_BINARY(u8v, a, &, b); }
DC_OP u8v u8_or(u8v a, u8v b) { DC_BINARY(u8v, a, |, b); }
DC_OP u8v dc_u8_sub(u8v a, u8v b) { DC_BINARY(u8v, a, -, b); }
DC_OP u8v u8_is(u8v a, uint8_t byte) {
    const u8v b = u8_fill(byte);
    DC_COMPARE(u8v, a, ==, b);
}
DC_OP u8v u8_within(u8v a, uint8_t low, uint8_t high) {
    const u8v offset = dc_u8_sub(a, u8_fill(low)), range = u8_fill((uint8_t)(high - low));
    DC_COMPARE(u8v, offset, <=, range);
}
DC_OP uint64_t u8_top_bits(const u8v *vectors) {
    uint64_t bits = 0;
    for (int i = 0; i < 64; i += 8) {
        uint64_t eight;
        memcpy(&eight, (const uint8_t *)vectors + i, 8);
        /* The product gathers the top bits of eight little-endian bytes into its own top byte. */
        bits |= (eight & 0x8080808080808080ULL) * 0x0002040810204081ULL >> 56 << i;
    }
    return bits;
}

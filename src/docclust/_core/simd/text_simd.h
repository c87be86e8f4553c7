/* Classifies 64 bytes of text at once. */
#ifndef DOCCLUST_TEXT_SIMD_H
#define DOCCLUST_TEXT_SIMD_H
#include <string.h>
#include "cpu.h"

/* Bit i describes byte i. `plain`: an ASCII letter or digit. `special`: ' _ + # or part of a wider character. */
typedef struct { uint64_t plain, special; } dc_byte_classes;

/* One bit of each of 64 bytes. The product gathers the low bits of eight bytes into its top byte. */
static inline uint64_t dc_gather_bit(const uint8_t *bytes, int bit) {
    uint64_t bits = 0;
    for (int i = 0; i < 64; i += 8) {
        uint64_t eight;
        memcpy(&eight, bytes + i, 8);
        bits |= (eight >> bit & 0x0101010101010101ULL) * 0x0102040810204080ULL >> 56 << i;
    }
    return bits;
}

static inline dc_byte_classes dc_classify_portable(const uint8_t *text) {
    uint8_t kinds[64];
    dc_byte_classes classes = {0, 0};
    for (int i = 0; i < 64; i++) {
        const uint8_t c = text[i];
        const uint8_t plain = ((uint8_t)((c | 32) - 'a') < 26) | ((uint8_t)(c - '0') < 10);
        const uint8_t special = (c >= 128) | ((c | 4) == '\'') | (c == '_') | (c == '+');
        kinds[i] = (uint8_t)(plain | special << 1);
    }
    classes.plain = dc_gather_bit(kinds, 0);
    classes.special = dc_gather_bit(kinds, 1);
    return classes;
}

#ifdef DC_X86
#define DC_IS(bytes, c) _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(c))
#define DC_WITHIN(bytes, low, high) _mm256_and_si256( \
    _mm256_cmpgt_epi8(bytes, _mm256_set1_epi8(low - 1)), _mm256_cmpgt_epi8(_mm256_set1_epi8(high + 1), bytes))

DC_AVX2 static inline dc_byte_classes dc_classify_avx2(const uint8_t *text) {
    dc_byte_classes classes = {0, 0};
    for (int i = 0; i < 64; i += 32) {
        const __m256i c = _mm256_loadu_si256((const __m256i *)(text + i));
        const __m256i lower = _mm256_or_si256(c, _mm256_set1_epi8(32));
        const __m256i plain = _mm256_or_si256(DC_WITHIN(lower, 'a', 'z'), DC_WITHIN(c, '0', '9'));
        const __m256i special = _mm256_or_si256(_mm256_or_si256(DC_IS(c, '\''), DC_IS(c, '#')),
                                                _mm256_or_si256(DC_IS(c, '_'), DC_IS(c, '+')));
        classes.plain |= (uint64_t)(uint32_t)_mm256_movemask_epi8(plain) << i;
        classes.special |= (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_or_si256(special, c)) << i;
    }
    return classes;
}
#endif

#define dc_classify(avx2, ...) DC_CHOOSE(avx2, dc_classify, __VA_ARGS__)
#endif

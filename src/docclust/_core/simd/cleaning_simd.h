/* Finds, 64 bytes at once, the few places where cleaning may have work. Bit i describes byte i. */
#ifndef DOCCLUST_CLEANING_SIMD_H
#define DOCCLUST_CLEANING_SIMD_H
#include "text_simd.h"

/* `letters`: an ASCII letter, or part of a wider character. */
typedef struct { uint64_t letters, newlines; } dc_line_classes;

/* `words`: an ASCII letter or digit, or part of a wider character. `wide`: part of a wider character.
   `boundaries`: a newline, a tab, one of | [ ] { } < >, or one of . ! ? before a space or a control character. */
typedef struct { uint64_t words, wide, boundaries; } dc_word_classes;

/* The trigger bytes of markup: < ; @ and the first bytes of ":/" and "w.". It reads 65 bytes. */
static inline uint64_t dc_markup_triggers_portable(const uint8_t *text) {
    uint8_t triggers[64];
    for (int i = 0; i < 64; i++) {
        const uint8_t c = text[i], next = text[i + 1];
        triggers[i] = (uint8_t)((c == '<') | (c == ';') | (c == '@') | ((c == ':') & (next == '/')) |
                             (((c | 32) == 'w') & (next == '.')));
    }
    return dc_gather_bit(triggers, 0);
}

static inline dc_line_classes dc_classify_lines_portable(const uint8_t *text) {
    uint8_t kinds[64];
    dc_line_classes classes;
    for (int i = 0; i < 64; i++) {
        const uint8_t c = text[i];
        kinds[i] = (uint8_t)(((uint8_t)((c | 32) - 'a') < 26) | (c >= 128) | (c == '\n') << 1);
    }
    classes.letters = dc_gather_bit(kinds, 0);
    classes.newlines = dc_gather_bit(kinds, 1);
    return classes;
}

/* It reads 65 bytes. */
static inline dc_word_classes dc_classify_words_portable(const uint8_t *text) {
    uint8_t kinds[64];
    dc_word_classes classes;
    for (int i = 0; i < 64; i++) {
        const uint8_t c = text[i], wide = c >= 128;
        const uint8_t word = ((uint8_t)((c | 32) - 'a') < 26) | ((uint8_t)(c - '0') < 10) | wide;
        const uint8_t stop = ((c == '.') | (c == '!') | (c == '?')) & (text[i + 1] <= ' ');
        const uint8_t bracket = ((c | 32) == '{') | ((c | 32) == '}') | ((c | 2) == '>');
        const uint8_t end = stop | bracket | (c == '\n') | (c == '\t') | (c == '|');
        kinds[i] = (uint8_t)(word | wide << 1 | end << 2);
    }
    classes.words = dc_gather_bit(kinds, 0);
    classes.wide = dc_gather_bit(kinds, 1);
    classes.boundaries = dc_gather_bit(kinds, 2);
    return classes;
}

#ifdef DC_X86
DC_AVX2 static inline uint64_t dc_markup_triggers_avx2(const uint8_t *text) {
    uint64_t triggers = 0;
    for (int i = 0; i < 64; i += 32) {
        const __m256i c = _mm256_loadu_si256((const __m256i *)(text + i));
        const __m256i next = _mm256_loadu_si256((const __m256i *)(text + i + 1));
        const __m256i lower = _mm256_or_si256(c, _mm256_set1_epi8(32));
        const __m256i single = _mm256_or_si256(_mm256_or_si256(DC_IS(c, '<'), DC_IS(c, ';')), DC_IS(c, '@'));
        const __m256i paired = _mm256_or_si256(_mm256_and_si256(DC_IS(c, ':'), DC_IS(next, '/')),
                                               _mm256_and_si256(DC_IS(lower, 'w'), DC_IS(next, '.')));
        triggers |= (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_or_si256(single, paired)) << i;
    }
    return triggers;
}

DC_AVX2 static inline dc_line_classes dc_classify_lines_avx2(const uint8_t *text) {
    dc_line_classes classes = {0, 0};
    for (int i = 0; i < 64; i += 32) {
        const __m256i c = _mm256_loadu_si256((const __m256i *)(text + i));
        const __m256i lower = _mm256_or_si256(c, _mm256_set1_epi8(32));
        const __m256i letters = _mm256_or_si256(DC_WITHIN(lower, 'a', 'z'), c);
        classes.letters |= (uint64_t)(uint32_t)_mm256_movemask_epi8(letters) << i;
        classes.newlines |= (uint64_t)(uint32_t)_mm256_movemask_epi8(DC_IS(c, '\n')) << i;
    }
    return classes;
}

DC_AVX2 static inline dc_word_classes dc_classify_words_avx2(const uint8_t *text) {
    dc_word_classes classes = {0, 0, 0};
    for (int i = 0; i < 64; i += 32) {
        const __m256i c = _mm256_loadu_si256((const __m256i *)(text + i));
        const __m256i next = _mm256_loadu_si256((const __m256i *)(text + i + 1));
        const __m256i lower = _mm256_or_si256(c, _mm256_set1_epi8(32));
        const __m256i plain = _mm256_or_si256(DC_WITHIN(lower, 'a', 'z'), DC_WITHIN(c, '0', '9'));
        const __m256i marks = _mm256_or_si256(_mm256_or_si256(DC_IS(c, '.'), DC_IS(c, '!')), DC_IS(c, '?'));
        const __m256i stops = _mm256_and_si256(marks, DC_WITHIN(next, 0, ' '));
        const __m256i brackets = _mm256_or_si256(_mm256_or_si256(DC_IS(lower, '{'), DC_IS(lower, '}')),
                                                 DC_IS(_mm256_or_si256(c, _mm256_set1_epi8(2)), '>'));
        const __m256i rules = _mm256_or_si256(DC_WITHIN(c, '\t', '\n'), DC_IS(c, '|'));
        const __m256i ends = _mm256_or_si256(_mm256_or_si256(brackets, rules), stops);
        classes.words |= (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_or_si256(plain, c)) << i;
        classes.wide |= (uint64_t)(uint32_t)_mm256_movemask_epi8(c) << i;
        classes.boundaries |= (uint64_t)(uint32_t)_mm256_movemask_epi8(ends) << i;
    }
    return classes;
}
#endif

#define dc_classify_words(avx2, ...) DC_CHOOSE(avx2, dc_classify_words, __VA_ARGS__)
#define dc_markup_triggers(avx2, ...) DC_CHOOSE(avx2, dc_markup_triggers, __VA_ARGS__)
#define dc_classify_lines(avx2, ...) DC_CHOOSE(avx2, dc_classify_lines, __VA_ARGS__)
#endif

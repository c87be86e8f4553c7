/* Classifies 64 bytes of text at once. Bit i of a result describes byte i.
   u8_top_bits reads the top bit of each byte, which in the text itself marks a part of a wider character. */
#ifndef DOCCLUST_TEXT_SIMD_H
#define DOCCLUST_TEXT_SIMD_H
#include <stdint.h>

/* `plain`: an ASCII letter or digit. `special`: ' _ + # or part of a wider character. */
typedef struct { uint64_t plain, special; } dc_byte_classes;

/* `letters`: an ASCII letter, or part of a wider character. */
typedef struct { uint64_t letters, newlines; } dc_line_classes;

/* `words`: an ASCII letter or digit, or part of a wider character. `wide`: part of a wider character.
   `boundaries`: a newline, a tab, one of | [ ] { } < >, or one of . ! ? before a space or a control character. */
typedef struct { uint64_t words, wide, boundaries; } dc_word_classes;

#define DC_LOOPS "text_simd.h"
#include "each_path.h"

#define dc_classify(avx2, ...) DC_CHOOSE(avx2, dc_classify, __VA_ARGS__)
#define dc_classify_lines(avx2, ...) DC_CHOOSE(avx2, dc_classify_lines, __VA_ARGS__)
#define dc_classify_words(avx2, ...) DC_CHOOSE(avx2, dc_classify_words, __VA_ARGS__)
#define dc_markup_triggers(avx2, ...) DC_CHOOSE(avx2, dc_markup_triggers, __VA_ARGS__)

#elif defined(DC_PATH)

/* Setting this bit turns ASCII capitals into small letters, and [ ] into { }. */
DC_OP u8v DC(dc_lower)(u8v c) { return u8_or(c, u8_fill(32)); }
DC_OP u8v DC(dc_is_letter)(u8v c) { return u8_within(DC(dc_lower)(c), 'a', 'z'); }
DC_OP u8v DC(dc_is_alphanumeric)(u8v c) { return u8_or(DC(dc_is_letter)(c), u8_within(c, '0', '9')); }
DC_OP u8v DC(dc_is_either)(u8v c, uint8_t first, uint8_t second) { return u8_or(u8_is(c, first), u8_is(c, second)); }

DC_LOOP dc_byte_classes DC(dc_classify)(const uint8_t *text) {
    u8v plain[64 / DC_BYTES], special[64 / DC_BYTES];
    for (int v = 0; v < 64 / DC_BYTES; v++, text += DC_BYTES) {
        const u8v c = u8_load(text);
        plain[v] = DC(dc_is_alphanumeric)(c);
        special[v] = u8_or(u8_or(DC(dc_is_either)(c, '\'', '#'), DC(dc_is_either)(c, '_', '+')), c);
    }
    return (dc_byte_classes){u8_top_bits(plain), u8_top_bits(special)};
}

DC_LOOP dc_line_classes DC(dc_classify_lines)(const uint8_t *text) {
    u8v letters[64 / DC_BYTES], newlines[64 / DC_BYTES];
    for (int v = 0; v < 64 / DC_BYTES; v++, text += DC_BYTES) {
        const u8v c = u8_load(text);
        letters[v] = u8_or(DC(dc_is_letter)(c), c);
        newlines[v] = u8_is(c, '\n');
    }
    return (dc_line_classes){u8_top_bits(letters), u8_top_bits(newlines)};
}

/* It reads 65 bytes. */
DC_LOOP dc_word_classes DC(dc_classify_words)(const uint8_t *text) {
    u8v words[64 / DC_BYTES], wide[64 / DC_BYTES], boundaries[64 / DC_BYTES];
    for (int v = 0; v < 64 / DC_BYTES; v++, text += DC_BYTES) {
        const u8v c = u8_load(text), next = u8_load(text + 1);
        const u8v stops = u8_and(u8_or(DC(dc_is_either)(c, '.', '!'), u8_is(c, '?')), u8_within(next, 0, ' '));
        const u8v angles = u8_is(u8_or(c, u8_fill('<' ^ '>')), '>');
        const u8v brackets = u8_or(DC(dc_is_either)(DC(dc_lower)(c), '{', '}'), angles);
        const u8v separators = u8_or(u8_within(c, '\t', '\n'), u8_is(c, '|'));
        words[v] = u8_or(DC(dc_is_alphanumeric)(c), c);
        wide[v] = c;
        boundaries[v] = u8_or(u8_or(brackets, separators), stops);
    }
    return (dc_word_classes){u8_top_bits(words), u8_top_bits(wide), u8_top_bits(boundaries)};
}

/* The bytes at which markup may be found: < ; @ and the first bytes of ":/" and "w.". It reads 65 bytes. */
DC_LOOP uint64_t DC(dc_markup_triggers)(const uint8_t *text) {
    u8v triggers[64 / DC_BYTES];
    for (int v = 0; v < 64 / DC_BYTES; v++, text += DC_BYTES) {
        const u8v c = u8_load(text), next = u8_load(text + 1);
        const u8v scheme = u8_and(u8_is(c, ':'), u8_is(next, '/'));
        const u8v host = u8_and(u8_is(DC(dc_lower)(c), 'w'), u8_is(next, '.'));
        triggers[v] = u8_or(u8_or(DC(dc_is_either)(c, '<', ';'), u8_is(c, '@')), u8_or(scheme, host));
    }
    return u8_top_bits(triggers);
}
#endif

"""Cuts UTF-8 text into the tokens of shingles: words, with a boundary before and after each sentence.

A word is a run of letters and digits, or one character of a script without spaces. A *sentence* is whatever
lies between line breaks, tabs, vertical bars, brackets and the punctuation that ends a sentence.

Saved models hold hashes that are made from these tokens, so the rules must not change.
"""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from docclust._core.simd cimport cpu
from docclust._core.simd.cpu cimport lowest_bit
from docclust._core.text.spelling cimport first_bits, is_digit, is_plain, is_word_character


cdef extern from "text_simd.h" nogil:
    ctypedef struct WordClasses "dc_word_classes":
        uint64_t words
        uint64_t wide
        uint64_t boundaries
    WordClasses dc_classify_words(bint avx2, const uint8_t* text)

cdef enum:
    WORD = 4  # the width of a word; a character of a script without spaces is a half or a quarter as wide
    BOUNDARY = 0  # the hash of a boundary
    NUMBER = 1  # the hash of every word that starts with a digit


cdef struct Token:
    uint64_t hash
    int64_t start, end  # a word's bytes; not set for a boundary


cdef inline uint64_t mix(uint64_t state, uint64_t value) noexcept nogil:
    state = (state ^ value) * 0x9E3779B97F4A7C15ULL
    return state ^ (state >> 29)


cdef inline uint64_t _load(const uint8_t* text, Py_ssize_t size) noexcept nogil:
    """The first `size` bytes, or 8 if there are more, in the top of the result. `size` is positive."""
    cdef uint64_t eight
    memcpy(&eight, text, 8)
    return eight << (64 - 8 * min(size, 8))


cdef inline Token _ascii_word(const uint8_t* text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    """Its hash is of its length and its first 8 letters, in lower case."""
    cdef uint64_t word_hash = (_load(text + start, end - start) | 0x2020202020202020ULL) + (end - start)
    return Token(NUMBER if is_digit(text[start]) else word_hash, start, end)


cdef inline Token _word(const uint8_t* text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    cdef Py_ssize_t at = start
    cdef uint64_t state = 1
    while at < end and text[at] < 0x80:
        at += 1
    if at == end or is_digit(text[start]):
        return _ascii_word(text, start, end)
    at = start
    while at < end:
        state = mix(state, _load(text + at, end - at))
        at += 8
    return Token(state | 2, start, end)


cdef inline int _width(const uint8_t* text) noexcept nogil:
    """The width of the word that starts here."""
    cdef uint32_t code_point
    if not 0xE0 <= text[0] <= 0xE9:
        return WORD
    code_point = (text[0] & 15) << 12 | (text[1] & 63) << 6 | (text[2] & 63)
    if code_point >= 0x3400:  # Han
        return WORD // 2
    if (code_point >= 0x3040 or 0x0E00 <= code_point < 0x0F00  # kana; Thai and Lao
            or 0x1000 <= code_point < 0x10A0 or 0x1780 <= code_point < 0x1800):  # Myanmar; Khmer
        return WORD // 4
    return WORD


cdef inline int token_width(const uint8_t* text, Token token) noexcept nogil:
    return WORD if token.hash == BOUNDARY else _width(text + token.start)


cdef inline Py_ssize_t character_size(uint8_t lead) noexcept nogil:
    return 1 if lead < 0x80 else 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4


cdef inline bint is_wide_stop(const uint8_t* text, Py_ssize_t size) noexcept nogil:
    """Whether this character ends a sentence: the CJK 。！？｜, the danda, or the Arabic ؟ and ۔."""
    if size == 2:
        return text[0] == 0xD8 and text[1] == 0x9F or text[0] == 0xDB and text[1] == 0x94
    return size == 3 and (text[0] << 16 | text[1] << 8 | text[2]) in (
        0xE38082, 0xEFBC81, 0xEFBC9F, 0xEFBD9C, 0xE0A5A4
    )


cdef inline Token* _add_boundary(Token* out) noexcept nogil:
    """Append a boundary, unless the last token is one. Return the new end."""
    if (out - 1).hash == BOUNDARY:
        return out
    out.hash = BOUNDARY
    return out + 1


cdef inline Token* split_run(const uint8_t* text, Py_ssize_t at, Py_ssize_t stop,
                             Token* out) noexcept nogil:
    """Append the tokens of a run of letters, digits and characters outside ASCII. Return the new end."""
    cdef Py_ssize_t size, start = at
    cdef bint is_stop, is_letter
    while at < stop:
        size = min(character_size(text[at]), stop - at)
        is_stop = is_wide_stop(text + at, size)
        is_letter = is_word_character(text + at) and not is_stop
        if not is_letter or _width(text + at) < WORD:
            if start < at:
                out[0] = _word(text, start, at)
                out += 1
            if is_letter:
                out[0] = _word(text, at, at + size)
                out += 1
            elif is_stop:
                out = _add_boundary(out)
            start = at + size
        at += size
    if start < stop:
        out[0] = _word(text, start, stop)
        out += 1
    return out


cdef inline Py_ssize_t tokenize(const uint8_t* text, Py_ssize_t at, Py_ssize_t stop,
                                Token* tokens) noexcept nogil:
    """Write the tokens of text[at:stop], and return their number. There must be room for stop - at + 3."""
    cdef WordClasses classes
    cdef uint64_t words, firsts, lasts, gaps, after_boundary, boundaries
    cdef Py_ssize_t first, end, following
    cdef Token* out = tokens + 1
    tokens[0].hash = BOUNDARY
    while at < stop:
        classes = dc_classify_words(cpu.avx2, text + at)
        words = classes.words & first_bits(stop - at)
        boundaries = classes.boundaries & first_bits(stop - at)
        firsts = words & ~(words << 1)
        # A run that reaches the window's edge has no bit in `lasts`, and starts the next window.
        lasts = ~words & (words << 1)
        # Adding a boundary's bit carries through the gap after it, into the next run's first byte.
        gaps = ~words + boundaries
        after_boundary = gaps & words
        if (out - 1).hash == BOUNDARY:
            after_boundary &= firsts - 1  # The first word has its boundary already.
        if classes.wide:
            while lasts:
                first = lowest_bit(firsts)
                if (after_boundary >> first) & 1:
                    out = _add_boundary(out)
                out = split_run(text, at + first, at + lowest_bit(lasts), out)
                firsts &= firsts - 1
                lasts &= lasts - 1
        while lasts:
            # With ASCII alone, a boundary is always written, and the word overwrites it if there is none.
            first = lowest_bit(firsts)
            out.hash = BOUNDARY
            out += (after_boundary >> first) & 1
            out[0] = _ascii_word(text, at + first, at + lowest_bit(lasts))
            out += 1
            firsts &= firsts - 1
            lasts &= lasts - 1
        # A boundary after the window's last whole run has carried out of the sum, or into the cut run.
        if gaps < boundaries or after_boundary & firsts:
            out = _add_boundary(out)
        following = lowest_bit(firsts) if firsts else 64
        if following == 0:
            end = at + 64
            while end < stop and (text[end] >= 0x80 or is_plain(text[end])):
                end += 1
            out = split_run(text, at, end, out)
            following = end - at
        at += following
    return _add_boundary(out) - tokens

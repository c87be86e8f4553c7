"""Erases the boilerplate of models that were saved in format version 1: whole lines, and phrases at an edge.

Nothing learns such hashes any more, and they must not change. In each, one number is as good as another.

A *phrase* is read inwards from an edge. It is a seed of SEED words in a row, then more words; up to GAP
other words may come before the seed and before each later word. It has a key for the seed and one more for
each later word, each made from the one before, so a set of keys holds any number of phrases.
"""

cimport cython
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy, memset

from docclust._core.simd cimport cpu
from docclust._core.simd.cpu cimport lowest_bit
from docclust._core.text.spelling cimport (
    find_byte, first_bits, has_word, is_digit, is_letter, is_plain, is_word_character,
)
from docclust._core.text.strings cimport PADDING, Strings

import numpy as np


cdef extern from "text_simd.h" nogil:
    ctypedef struct LineClasses "dc_line_classes":
        uint64_t letters
        uint64_t newlines
    LineClasses dc_classify_lines(bint avx2, const uint8_t* text)

cdef enum:
    SEED = 3
    GAP = 3
    # The top bits of a line's key depend on its first 8 bytes alone, so most lines are passed over unread.
    FILTER_BITS = 16
    MAX_PHRASES = 8  # at one edge of a text


cdef extern from *:
    const uint64_t ONES "0x0101010101010101ULL"


cdef struct Lines:  # goes through the first letters of a text's lines
    Py_ssize_t window, stop
    uint64_t firsts
    uint64_t carry  # 1 if a line has begun whose first letter is still to come


cdef struct Words:  # goes through a text's words from one edge; [start, stop) is still unread
    const uint8_t* text
    Py_ssize_t start, stop
    bint backward


cdef struct Word:
    uint64_t hash  # 0 when there are no more
    Py_ssize_t start, end


cdef inline uint64_t _mix(uint64_t state, uint64_t value) noexcept nogil:
    state = (state ^ value) * 0x9E3779B97F4A7C15ULL
    return state ^ state >> 29


cdef inline Py_ssize_t _next_line(const uint8_t* text, Lines* lines) noexcept nogil:
    """The position of the next line's first letter, or -1."""
    cdef LineClasses classes
    cdef uint64_t total, begun
    cdef Py_ssize_t first
    while not lines.firsts:
        lines.window += 64
        if lines.window >= lines.stop:
            return -1
        classes = dc_classify_lines(cpu.avx2, text + lines.window)
        # Adding a newline's bit carries through the non-letters after it, into the first letter.
        begun = classes.newlines + lines.carry
        total = ~classes.letters + begun
        lines.carry = (total < begun) | (begun < lines.carry)
        lines.firsts = total & classes.letters & first_bits(lines.stop - lines.window)
    first = lines.window + lowest_bit(lines.firsts)
    lines.firsts &= lines.firsts - 1
    return first


cdef inline uint64_t _load(const uint8_t* text, Py_ssize_t size) noexcept nogil:
    cdef uint64_t eight
    memcpy(&eight, text, 8)
    return eight & first_bits(8 * min(size, 8))


cdef inline uint64_t _digits(uint64_t eight) noexcept nogil:
    """The top bit of each byte that is a digit."""
    eight ^= 0x30 * ONES
    return ~((eight & 127 * ONES) + 118 * ONES | eight) & 128 * ONES


cdef inline uint64_t _filter_slot(const uint8_t* text, Py_ssize_t size) noexcept nogil:
    """A hash of the letters and spaces with which the first 8 bytes begin."""
    cdef uint64_t eight = _load(text, size)
    cdef uint64_t others = ~(eight | eight << 1) & (eight & 31 * ONES) + 127 * ONES & 128 * ONES
    return (eight & ((others & 0 - others) >> 7) - 1) * 0x9E3779B97F4A7C15ULL >> 64 - FILTER_BITS


cdef inline uint64_t _line_key(const uint8_t* text, Py_ssize_t at, Py_ssize_t end) noexcept nogil:
    """The key of the line whose first letter is at `at`. What follows its last letter is left out."""
    cdef uint64_t eight, digits, state = 1, slot = _filter_slot(text + at, end - at)
    cdef Py_ssize_t size
    while text[end - 1] < 0x80 and not is_letter(text[end - 1]):
        end -= 1
    while at < end:
        eight = _load(text + at, end - at)
        digits = _digits(eight)
        if digits:
            size = lowest_bit(digits) >> 3
            eight, at = eight & first_bits(8 * size) | <uint64_t>c"0" << 8 * size, at + size
            while is_digit(text[at]):
                at += 1
        else:
            at += 8
        state = _mix(state, eight)
    return slot << 64 - FILTER_BITS | _mix(state, 0) >> FILTER_BITS


cdef inline Word _next_word(Words* words) noexcept nogil:
    """A word is a run of letters and digits, or one character of a script without spaces."""
    cdef const uint8_t* text = words.text
    cdef Py_ssize_t step = -1 if words.backward else 1
    cdef Py_ssize_t first, at = words.stop - 1 if words.backward else words.start
    cdef Py_ssize_t limit = words.start - 1 if words.backward else words.stop
    while at != limit and text[at] < 0x80 and not is_plain(text[at]):
        at += step
    first = at
    while at != limit and is_plain(text[at]):
        at += step
    if at != limit and text[at] >= 0x80:
        return _next_wide_word(words)
    if words.backward:
        words.stop = at + 1
        return _word(text, at + 1, first + 1)
    words.start = at
    return _word(text, first, at)


cdef Word _next_wide_word(Words* words) noexcept nogil:
    cdef Py_ssize_t start, end, word_start = words.stop, word_end = words.start
    cdef uint8_t lead
    cdef bint inside, alone
    while words.start < words.stop:
        start = words.stop - 1 if words.backward else words.start
        while words.text[start] & 0xC0 == 0x80:
            start -= 1
        lead, inside = words.text[start], is_word_character(words.text + start)
        end, alone = start + 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0), 0xE3 <= lead <= 0xE9
        if word_start < word_end and (alone or not inside):
            break
        if words.backward:
            words.stop = start
        else:
            words.start = end
        if inside:
            word_start, word_end = min(word_start, start), max(word_end, end)
            if alone:
                break
    return _word(words.text, word_start, word_end)


cdef inline Word _word(const uint8_t* text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    """Its hash ignores the case of ASCII letters, and is 1 if it has a digit."""
    cdef uint64_t eight, digits = 0, state = 1
    cdef Py_ssize_t at = start
    while at < end:
        eight = _load(text + at, end - at)
        digits |= _digits(eight)
        state = _mix(state, eight | (~eight & 128 * ONES) >> 2)
        at += 8
    return Word(0 if start >= end else 1 if digits else state | 1, start, end)


cdef inline uint64_t _seed_key(const Word* seed, bint backward) noexcept nogil:
    cdef Py_ssize_t at
    cdef uint64_t key = 2 + backward
    for at in range(SEED):
        key = _mix(key, seed[at].hash)
    return key if seed[SEED - 1].hash else 0


@cython.final
cdef class LineEraser:
    """Writes spaces over the lines and phrases that have these keys, which must be sorted.

    A text's first line is spared, as a line. A text that would be left with no word stays as it is.
    The words in a phrase's gaps stay too.
    """

    cdef const uint64_t[::1] line_keys, phrase_keys
    cdef uint8_t filter[1 << FILTER_BITS - 3]

    def __init__(self, const uint64_t[::1] line_keys, const uint64_t[::1] phrase_keys):
        cdef Py_ssize_t at
        cdef uint64_t slot
        self.line_keys, self.phrase_keys = line_keys, phrase_keys
        for at in range(line_keys.shape[0]):
            slot = line_keys[at] >> 64 - FILTER_BITS
            self.filter[slot >> 3] |= 1 << (slot & 7)

    def erase(self, Strings texts):
        """Return the texts without their boilerplate, or the input itself if there is none."""
        cdef Py_ssize_t doc, start, stop, found, count = 0, size = texts._offsets[texts.count]
        data = np.empty(size + PADDING, np.uint8)
        cdef uint8_t[::1] data_view = data
        cdef uint8_t* text = &data_view[0]
        with nogil:
            memcpy(text, texts._data, size + PADDING)
            for doc in range(texts.count):
                start, stop, found = texts._offsets[doc], texts._offsets[doc + 1], 0
                if self.line_keys.shape[0]:
                    found += self._erase_lines(text, start, stop)
                if self.phrase_keys.shape[0]:
                    found += self._erase_phrases(text, Words(text, start, stop, True))
                    found += self._erase_phrases(text, Words(text, start, stop, False))
                if found and not has_word(text, start, stop):
                    memcpy(text + start, texts._data + start, stop - start)
                else:
                    count += found
        return Strings(data, texts.offsets) if count else texts

    cdef Py_ssize_t _erase_lines(self, uint8_t* text, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef Lines lines = Lines(start - 64, stop, 0, 1)
        cdef Py_ssize_t end, at = _next_line(text, &lines), count = 0
        cdef uint64_t slot
        while at >= 0:
            at = _next_line(text, &lines)
            if at < 0:
                break
            slot = _filter_slot(text + at, stop - at)
            if self.filter[slot >> 3] >> (slot & 7) & 1:
                end = find_byte(text, at, stop, c"\n")
                if _holds(&self.line_keys[0], self.line_keys.shape[0], _line_key(text, at, end)):
                    while text[at - 1] != c"\n":
                        at -= 1
                    memset(text + at, c" ", end - at)
                    count += 1
        return count

    cdef Py_ssize_t _erase_phrases(self, uint8_t* text, Words words) noexcept nogil:
        cdef Py_ssize_t count = 0
        while count < MAX_PHRASES and self._erase_phrase(text, words):
            count += 1
        return count

    cdef bint _erase_phrase(self, uint8_t* text, Words words) noexcept nogil:
        """A seed alone is not enough."""
        cdef Word edge[GAP + SEED]
        cdef Py_ssize_t at, first
        cdef uint64_t key
        for at in range(GAP + SEED):
            edge[at] = _next_word(&words)
            first = at + 1 - SEED
            key = _seed_key(edge + first, words.backward) if first >= 0 else 0
            if self._is_phrase(key) and self._erase_rest(text, words, key):
                for first in range(first, at + 1):
                    _blank(text, edge[first])
                return True
        return False

    cdef bint _erase_rest(self, uint8_t* text, Words words, uint64_t key) noexcept nogil:
        cdef Py_ssize_t skipped = 0
        cdef bint found = False
        cdef Word word
        while skipped <= GAP:
            word = _next_word(&words)
            skipped += 1
            if word.hash and self._is_phrase(_mix(key, word.hash)):
                key, skipped, found = _mix(key, word.hash), 0, True
                _blank(text, word)
        return found

    cdef inline bint _is_phrase(self, uint64_t key) noexcept nogil:
        return key != 0 and _holds(&self.phrase_keys[0], self.phrase_keys.shape[0], key)


cdef inline void _blank(uint8_t* text, Word word) noexcept nogil:
    memset(text + word.start, c" ", word.end - word.start)


cdef inline bint _holds(const uint64_t* keys, Py_ssize_t count, uint64_t key) noexcept nogil:
    """Binary search without a branch, among one or more sorted keys."""
    cdef Py_ssize_t half
    while count > 1:
        half = count // 2
        keys += half * (keys[half] <= key)
        count -= half
    return keys[0] == key

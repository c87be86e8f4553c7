"""Approximate character classes of UTF-8 bytes. The scanner has the exact Unicode classes."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memchr


cdef inline bint is_letter(uint8_t byte) noexcept nogil:
    """Whether this is an ASCII letter. Setting bit 5 lower-cases it."""
    return <uint8_t>((byte | 32) - c"a") < 26


cdef inline bint is_digit(uint8_t byte) noexcept nogil:
    return <uint8_t>(byte - c"0") < 10


cdef inline bint is_plain(uint8_t byte) noexcept nogil:
    """Whether this is an ASCII letter or digit, as C's `isalnum`."""
    return is_letter(byte) | is_digit(byte)


cdef inline bint is_word_character(const uint8_t* text) noexcept nogil:
    """Whether a letter or digit starts here. From U+00C0 on, all count as letters but blocks of symbols."""
    cdef uint8_t lead = text[0]
    if lead < 0xC3:
        return is_plain(lead)
    return not (
        lead == 0xE2  # U+2000 to U+2FFF: punctuation and symbols
        or lead == 0xE3 and text[1] == 0x80  # U+3000 to U+303F: CJK punctuation
        or lead == 0xED and text[1] >= 0xA0  # surrogates
        or lead == 0xEF  # U+F000 to U+FFFF: private use and compatibility forms
        or lead == 0xF0 and text[1] == 0x9F  # U+1F000 to U+1FFFF: emoji
    )


cdef inline bint has_word(const uint8_t* text, Py_ssize_t at, Py_ssize_t stop) noexcept nogil:
    """Whether text[at:stop] holds two letters or digits in a row, or one letter outside ASCII."""
    while at + 1 < stop:
        if is_word_character(text + at) and (text[at] >= 0x80 or is_word_character(text + at + 1)):
            return True
        at += 1
    return False


cdef inline Py_ssize_t find_byte(const uint8_t* text, Py_ssize_t at, Py_ssize_t stop,
                                 uint8_t byte) noexcept nogil:
    """The byte's first position from `at`, or `stop`."""
    cdef const uint8_t* found = <const uint8_t*>memchr(text + at, byte, stop - at) if at < stop else NULL
    return found - text if found else stop


cdef inline uint64_t first_bits(Py_ssize_t count) noexcept nogil:
    """A mask of the lowest `count` bits."""
    return (<uint64_t>1 << count) - 1 if count < 64 else ~(<uint64_t>0)


cdef inline Py_ssize_t encode_utf8(uint32_t code_point, uint8_t* out) noexcept nogil:
    """Write the character as UTF-8, and return its size."""
    cdef Py_ssize_t at, size
    if code_point < 0x80:
        out[0] = <uint8_t>code_point
        return 1
    size = 2 if code_point < 0x800 else 3 if code_point < 0x10000 else 4
    for at in range(size - 1, 0, -1):
        out[at] = 0x80 | (code_point & 63)
        code_point >>= 6
    # The lead byte starts with `size` set bits.
    out[0] = <uint8_t>((0xF00 >> size) | code_point)
    return size

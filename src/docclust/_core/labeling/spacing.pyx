"""Makes typographic spaces and hyphens plain, so that no rule of wording has to know them."""

from libc.stdint cimport int64_t, uint8_t

from docclust._core.text.strings cimport PADDING, Strings

import numpy as np


def with_plain_spacing(Strings texts, spans):
    """Return the texts with ASCII spaces and hyphens, and where the byte `spans` now lie.

    Neither column of `spans` may descend. Both results are the input itself if nothing changes.
    """
    cdef const uint8_t* text = texts._data
    cdef Py_ssize_t at, size = texts._offsets[texts.count]
    cdef uint8_t found = 0
    with nogil:
        for at in range(size):
            found |= _is_space(text + at) | _is_hyphen(text + at)
    if not found:
        return texts, spans
    data, offsets, spans = np.zeros(size + PADDING, np.uint8), texts.offsets.copy(), spans.copy()
    dropped = _rewrite(text, size, data)
    for positions in (offsets, spans[:, 0], spans[:, 1]):
        _close_up(dropped, positions)
    return Strings(data, offsets), spans


# These two have no branch, so that the compiler tests many bytes at once.
cdef inline uint8_t _is_space(const uint8_t* text) noexcept nogil:
    """U+00A0, U+2000 to U+200A, U+202F, U+205F or U+3000: those whose compatibility form is a space."""
    cdef uint8_t first = text[0], second = text[1], third = text[2]
    return ((first == 0xC2) & (second == 0xA0)
            | (first == 0xE2) & (second == 0x80) & ((third <= 0x8A) | (third == 0xAF))
            | (first == 0xE2) & (second == 0x81) & (third == 0x9F)
            | (first == 0xE3) & (second == 0x80) & (third == 0x80))


cdef inline uint8_t _is_hyphen(const uint8_t* text) noexcept nogil:
    """U+2010, or its no-break form U+2011."""
    return (text[0] == 0xE2) & (text[1] == 0x80) & (text[2] | 1 == 0x91)


cdef _rewrite(const uint8_t* text, Py_ssize_t size, uint8_t[::1] text_out):
    """Return the positions of the bytes that went."""
    cdef int64_t[::1] dropped = np.empty(size, np.int64)
    cdef Py_ssize_t at, n_dropped = 0
    cdef bint replacing = False
    with nogil:
        for at in range(size):
            if replacing and text[at] & 0xC0 == 0x80:
                dropped[n_dropped] = at
                n_dropped += 1
            else:
                replacing = text[at] >= 0xC2 and _is_space(text + at) | _is_hyphen(text + at)
                text_out[at - n_dropped] = text[at]
                if replacing:
                    text_out[at - n_dropped] = c"-" if _is_hyphen(text + at) else c" "
    return dropped[:n_dropped]


cdef void _close_up(const int64_t[::1] dropped, int64_t[:] positions) noexcept:
    cdef Py_ssize_t at, n_before = 0
    with nogil:
        for at in range(positions.shape[0]):
            while n_before < dropped.shape[0] and dropped[n_before] < positions[at]:
                n_before += 1
            positions[at] -= n_before

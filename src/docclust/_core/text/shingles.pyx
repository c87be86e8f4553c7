"""Hashes the words of texts, and their shingles: the runs of three words (Broder, 1997)."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from docclust._core.simd.cpu cimport lowest_bit
from docclust._core.text.hashing cimport hash_bytes
from docclust._core.text.strings cimport Strings

import numpy as np

# The entries of a table of character hashes that are no hash, as in text/shingles.py.
cdef enum:
    UNKNOWN = 0
    SPACE = 1
    PUNCTUATION = 2


def hash_strings(Strings strings):
    """A 64-bit hash of each string, which is the same in every process."""
    hashes = np.empty(strings.count, np.uint64)
    cdef uint64_t[::1] out = hashes
    cdef const int64_t* offsets = strings._offsets
    cdef Py_ssize_t i
    with nogil:
        for i in range(strings.count):
            out[i] = hash_bytes(strings._data + offsets[i], offsets[i + 1] - offsets[i])
    return hashes


def hash_words(Strings texts, const uint64_t[::1] token_hashes, const int64_t[::1] offsets,
               const int64_t[:, ::1] spans, const uint64_t[::1] character_hashes, look_up,
               uint64_t[::1] hashes_out):
    """Write the hashes of each text's tokens and of the characters that the scanner skipped. Return indptr.

    A skipped character is a word unless `character_hashes` has SPACE or PUNCTUATION for it;
    `look_up(code_point)` must fill in an entry that is UNKNOWN. A text without words, such as ":-)", is one
    word, unless it is blank. `hashes_out` has more entries than the texts have bytes.
    """
    indptr = np.zeros(texts.count + 1, np.int64)
    cdef uint64_t* out = &hashes_out[0]
    cdef int64_t[::1] ends = indptr
    cdef Py_ssize_t doc, token, start, stop, at, count = 0
    cdef const uint8_t* text = texts._data
    cdef const uint64_t* table = &character_hashes[0]
    with nogil:
        for doc in range(texts.count):
            at = start = texts._offsets[doc]
            stop = texts._offsets[doc + 1]
            for token in range(offsets[doc], offsets[doc + 1]):
                if not _is_punctuation(text + at, spans[token, 0] - at):
                    count += _hash_characters(text, at, spans[token, 0], table, look_up, &out[count])
                out[count] = token_hashes[token]
                count += 1
                at = spans[token, 1]
            count += _hash_characters(text, at, stop, table, look_up, &out[count])
            if count == ends[doc]:
                count += _hash_stripped(text + start, stop - start, table, &out[count])
            ends[doc + 1] = count
    return indptr


cdef inline bint _is_punctuation(const uint8_t* text, Py_ssize_t size) noexcept nogil:
    """A shortcut without branches for most gaps between tokens: up to 7 bytes below "0", and no "$"."""
    cdef uint64_t eight, ones = 0x0101010101010101ULL
    memcpy(&eight, text, 8)
    # Each test sets bit 7 of a byte that may be a word. A carry comes only from such a byte.
    cdef uint64_t from_zero = eight | (eight + (128 - c"0") * ones)
    cdef uint64_t dollars = ~((eight ^ (c"$" * ones)) + 127 * ones)
    cdef uint64_t flags = (from_zero | dollars) & (128 * ones)
    return lowest_bit(flags | <uint64_t>1 << 63) >= 8 * size


cdef inline Py_ssize_t _hash_characters(const uint8_t* text, Py_ssize_t at, Py_ssize_t stop,
                                        const uint64_t* table, look_up, uint64_t* hashes_out) except -1 nogil:
    """Write the hashes of the characters in text[at:stop] that are words, and return their number."""
    cdef Py_ssize_t count = 0
    cdef uint32_t code
    while at < stop:
        at += _decode(text + at, &code)
        if table[code] == UNKNOWN:
            with gil:
                look_up(code)
        hashes_out[count] = table[code]
        count += table[code] > PUNCTUATION
    return count


cdef inline Py_ssize_t _decode(const uint8_t* text, uint32_t* code_out) noexcept nogil:
    """Decode one character of valid UTF-8, and return its size in bytes."""
    cdef Py_ssize_t at, size
    if text[0] < 0x80:
        code_out[0] = text[0]
        return 1
    size = 2 + (text[0] >= 0xE0) + (text[0] >= 0xF0)
    code_out[0] = text[0] & 0x7F >> size
    for at in range(1, size):
        code_out[0] = code_out[0] << 6 | text[at] & 63
    return size


cdef bint _hash_stripped(const uint8_t* text, Py_ssize_t size, const uint64_t* table,
                         uint64_t* hash_out) noexcept nogil:
    """Hash the text without the spaces around it, and return whether anything was left.

    Its characters must have been looked up in `table`.
    """
    cdef Py_ssize_t following, at = 0, start = size, stop = 0
    cdef uint32_t code
    while at < size:
        following = at + _decode(text + at, &code)
        if table[code] != SPACE:
            start, stop = min(start, at), following
        at = following
    if stop == 0:
        return False
    hash_out[0] = hash_bytes(text + start, stop - start)
    return True


def hash_shingles(const uint64_t[::1] words, const int64_t[::1] offsets):
    """Return (low, high, indptr): the two halves of a 64-bit hash of each shingle of each document.

    A document of one or two words has those words as its shingles.
    """
    cdef Py_ssize_t doc, at, first, size, n_docs = offsets.shape[0] - 1
    cdef uint64_t state
    sizes = np.diff(offsets)
    indptr = np.zeros(n_docs + 1, np.int64)
    np.cumsum(np.where(sizes < 3, sizes, sizes - 2), out=indptr[1:])
    cdef const int64_t[::1] starts = indptr
    low, high = np.empty(starts[n_docs], np.int32), np.empty(starts[n_docs], np.int32)
    cdef int32_t[::1] low_out = low, high_out = high
    with nogil:
        for doc in range(n_docs):
            first, size = offsets[doc], offsets[doc + 1] - offsets[doc]
            for at in range(starts[doc + 1] - starts[doc]):
                state = words[first + at]
                if size >= 3:
                    # The words' hashes are mixed already, so a polynomial in them is enough.
                    state = state * 0x9E3779B97F4A7C15ULL + words[first + at + 1]
                    state = state * 0xD6E8FEB86659FD93ULL + words[first + at + 2]
                low_out[starts[doc] + at] = <int32_t>state
                high_out[starts[doc] + at] = <int32_t>(state >> 32)
    return low, high, indptr

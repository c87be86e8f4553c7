"""Hashes the words of texts, and their shingles: the runs of three words (Broder, 1997)."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from docclust._core.text.hashing cimport hash_bytes
from docclust._core.text.strings cimport Strings

import numpy as np

# A table of characters has the hash of each that is a word. For the others it has a number below MIN_HASH:
# their code point in normal form, times N_KINDS, plus their kind. 0 marks one that has not been looked up.
cdef enum:
    UNKNOWN = 0
    SPACE = 0
    # This may be a sign before a digit.
    PUNCTUATION = 1
    # This may be a sign elsewhere too.
    AMBIGUOUS = 2
    SIGN = 3
    N_KINDS = 4
    MIN_HASH = 0x110000 * N_KINDS

cdef enum:
    # The start of a line is sought no further back than this, so that the time stays linear.
    MAX_QUOTE_BYTES = 32

# The bytes that never count among themselves, unless a digit follows.
cdef uint8_t[256] IS_PLAIN = [byte in b" \t\r\n!\"#&'()*,./?" for byte in range(256)]


def table_entry(uint32_t code_point, bint is_space, bint is_sign):
    """The entry of a character that is no word. Punctuation is neither a space nor always a sign."""
    if is_space:
        return ord(" ") * N_KINDS + SPACE
    if is_sign:
        return code_point * N_KINDS + SIGN
    return code_point * N_KINDS + (AMBIGUOUS if chr(code_point) in "-()!" else PUNCTUATION)


cdef struct Reader:
    # The document is text[start:stop].
    const uint8_t* text
    Py_ssize_t start, stop
    const uint64_t* table
    # The signs that have been hashed in this document.
    Py_ssize_t n_signs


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

    The skipped characters that count are words and signs. `look_up(code_point)` must fill in an entry of
    `character_hashes` that is UNKNOWN. A text without words, such as ":-)", is one word, unless it is blank.
    `hashes_out` has more entries than the texts have bytes.
    """
    indptr = np.zeros(texts.count + 1, np.int64)
    cdef uint64_t* out = &hashes_out[0]
    cdef int64_t[::1] ends = indptr
    cdef Py_ssize_t doc, token, at, count = 0
    cdef const uint8_t* text = texts._data
    cdef Reader reader = Reader(text, 0, 0, &character_hashes[0], 0)
    with nogil:
        for doc in range(texts.count):
            at = reader.start = texts._offsets[doc]
            reader.stop, reader.n_signs = texts._offsets[doc + 1], 0
            for token in range(offsets[doc], offsets[doc + 1]):
                if not _is_plain_gap(text + at, spans[token, 0] - at):
                    count += _hash_characters(&reader, at, spans[token, 0], look_up, &out[count])
                out[count] = token_hashes[token]
                count += 1
                at = spans[token, 1]
            count += _hash_characters(&reader, at, reader.stop, look_up, &out[count])
            if count - reader.n_signs == ends[doc]:
                count = ends[doc]
                count += _hash_stripped(&reader, &out[count])
            ends[doc + 1] = count
    return indptr


cdef inline bint _is_plain_gap(const uint8_t* text, Py_ssize_t size) noexcept nogil:
    """A shortcut without branches for most gaps between tokens: one to three plain bytes, before no digit."""
    cdef size_t last = size - 1
    cdef bint is_plain = IS_PLAIN[text[0]] & IS_PLAIN[text[size >> 1]] & IS_PLAIN[text[last & 3]]
    return (last < 3) & is_plain & (not _is_digit(text[size]))


cdef inline Py_ssize_t _hash_characters(Reader* reader, Py_ssize_t at, Py_ssize_t stop, look_up,
                                        uint64_t* hashes_out) except -1 nogil:
    """Write the hashes of the words and signs among the characters [at, stop), and return their number."""
    cdef const uint8_t* text = reader.text
    cdef const uint64_t* table = reader.table
    cdef Py_ssize_t first, count = 0
    cdef uint32_t code
    cdef uint64_t entry
    cdef uint8_t before, after
    while at < stop:
        first = at
        at += _decode(text + at, &code)
        if table[code] == UNKNOWN:
            with gil:
                look_up(code)
        entry = hashes_out[count] = table[code]
        count += entry >= MIN_HASH
        # One test, without branches, sets aside words, spaces, and punctuation that needs a digit after it.
        if (entry < MIN_HASH) & (entry % N_KINDS + _is_digit(text[at]) >= AMBIGUOUS):
            before = text[first - 1] if first > reader.start else c" "
            after = text[at] if at < reader.stop else c" "
            if _is_sign(entry, before, after) and not _is_quote_mark(reader, first, after):
                hashes_out[count] = entry // N_KINDS * 0xBF58476D1CE4E5B9ULL
                count += 1
                reader.n_signs += 1
    return count


cdef inline bint _is_quote_mark(Reader* reader, Py_ssize_t at, uint8_t after) noexcept nogil:
    """Whether this is one of the first few ">" of a line, which quote it in an email."""
    cdef Py_ssize_t limit = max(reader.start, at - MAX_QUOTE_BYTES)
    if reader.text[at] != c">" or _is_digit(after):
        return False
    while at > limit and (reader.text[at] == c">" or reader.text[at] == c" "):
        at -= 1
    return reader.text[at] == c"\n"


cdef inline bint _is_sign(uint64_t entry, uint8_t before, uint8_t after) noexcept nogil:
    """Whether a character that is no word can change the meaning, between these two bytes."""
    cdef uint64_t code = entry // N_KINDS
    if entry % N_KINDS == SIGN or (_is_digit(before) and _is_digit(after)):
        return True
    if code == c"-":  # -5 and A-, but no dash, and no hyphen within a word
        if before == c"-" or after == c"-":
            return False
        if not _is_word_byte(before):
            return after > c" "
        return not _is_word_byte(after) or (_is_digit(after) and before >= 0x80)
    if code == c".":  # .5
        return _is_digit(after) and before != c"." and not _is_word_byte(before)
    if code == c"(" or code == c")":  # the mouth of an emoticon
        return before == c":" or before == c";" or before == c"-"
    return code == c"!" and after == c"="


cdef inline bint _is_digit(uint8_t byte) noexcept nogil:
    return <uint8_t>(byte - c"0") < 10


cdef inline bint _is_word_byte(uint8_t byte) noexcept nogil:
    """An ASCII letter or digit, or part of a wider character."""
    return _is_digit(byte) or c"a" <= byte | 32 <= c"z" or byte >= 0x80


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


cdef bint _hash_stripped(Reader* reader, uint64_t* hash_out) noexcept nogil:
    """Hash a document without words, less the spaces around it, and return whether anything was left."""
    cdef Py_ssize_t following, at = reader.start, start = reader.stop, stop = 0
    cdef uint32_t code
    while at < reader.stop:
        following = at + _decode(reader.text + at, &code)
        if reader.table[code] % N_KINDS != SPACE:
            start, stop = min(start, at), following
        at = following
    if stop == 0:
        return False
    hash_out[0] = hash_bytes(reader.text + start, stop - start)
    return True


def hash_shingles(const uint64_t[::1] words, const int64_t[::1] offsets):
    """Return (low, high, indptr): the two halves of a 64-bit hash of each shingle of each document.

    A document of one or two words is one shingle.
    """
    cdef Py_ssize_t doc, at, size, n_docs = offsets.shape[0] - 1
    cdef uint64_t state
    cdef const uint64_t* first
    cdef int32_t* low_at
    cdef int32_t* high_at
    sizes = np.diff(offsets)
    indptr = np.zeros(n_docs + 1, np.int64)
    np.cumsum(np.where(sizes < 3, sizes > 0, sizes - 2), out=indptr[1:])
    cdef const int64_t[::1] starts = indptr
    low, high = np.empty(starts[n_docs], np.int32), np.empty(starts[n_docs], np.int32)
    cdef int32_t[::1] low_out = low, high_out = high
    with nogil:
        for doc in range(n_docs):
            size = offsets[doc + 1] - offsets[doc]
            if size == 0:
                continue
            first, low_at, high_at = &words[offsets[doc]], &low_out[starts[doc]], &high_out[starts[doc]]
            for at in range(starts[doc + 1] - starts[doc]):
                state = first[at]
                # The words' hashes are mixed already, so a polynomial in them is enough.
                if size >= 2:
                    state = state * 0x9E3779B97F4A7C15ULL + first[at + 1]
                if size >= 3:
                    state = state * 0xD6E8FEB86659FD93ULL + first[at + 2]
                low_at[at] = <int32_t>state
                high_at[at] = <int32_t>(state >> 32)
    return low, high, indptr

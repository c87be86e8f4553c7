"""From each document's sequence of ids to its counts."""

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy

from docclust._core.text.lexicon cimport SHORT, Lexicon, intern_key, key_of

import numpy as np


def translate(const int32_t[::1] new_ids, int32_t[::1] tokens, int64_t[::1] offsets):
    """Replace each token by its new id, in place, and close up those whose new id is negative."""
    cdef Py_ssize_t doc, at, first = 0, size = 0
    cdef int32_t term
    with nogil:
        for doc in range(1, offsets.shape[0]):
            for at in range(first, offsets[doc]):
                term = new_ids[tokens[at]]
                tokens[size] = term
                size += term >= 0
            first, offsets[doc] = offsets[doc], size


def ngrams(Lexicon terms, const int32_t[::1] tokens, const int64_t[::1] offsets,
           Py_ssize_t shortest, Py_ssize_t longest):
    """Return (tokens, offsets) of each document's n-grams, which join `terms` with spaces between."""
    cdef Py_ssize_t doc, first, at, size, word_size, room = 0, n_grams = 0, widest = 0, most = 0
    for doc in range(offsets.shape[0] - 1):
        size = offsets[doc + 1] - offsets[doc]
        most = max(most, min(longest, size))
        for at in range(shortest, min(longest, size) + 1):
            room += size - at + 1
    for at in range(offsets[offsets.shape[0] - 1]):
        widest = max(widest, terms._offsets[tokens[at] + 1] - terms._offsets[tokens[at]])
    grams, gram_offsets = np.empty(room, np.int32), np.zeros(offsets.shape[0], np.int64)
    cdef int32_t[::1] out = grams
    cdef int64_t[::1] ends = gram_offsets
    cdef uint8_t[::1] text = np.empty(most * (widest + 1) + SHORT, np.uint8)
    with nogil:
        for doc in range(offsets.shape[0] - 1):
            for first in range(offsets[doc], offsets[doc + 1]):
                size = 0
                for at in range(first, min(first + most, offsets[doc + 1])):
                    word_size = terms._offsets[tokens[at] + 1] - terms._offsets[tokens[at]]
                    memcpy(&text[size], terms._data + terms._offsets[tokens[at]], word_size)
                    size += word_size
                    if at - first + 1 >= shortest:
                        out[n_grams] = tokens[at] if at == first else intern_key(
                            terms, key_of(terms, &text[0], size), &text[0], size)
                        n_grams += 1
                    text[size] = c" "
                    size += 1
            ends[doc + 1] = n_grams
    return grams, gram_offsets


def count(const int32_t[::1] tokens, int64_t[::1] offsets, int32_t[:, ::1] tallies,
          float[::1] values_out, int32_t[::1] terms_out):
    """Write each document's terms, in order of first use, and their counts; `offsets` becomes theirs.

    tallies[term] is (0, documents that hold the term), before and after. The outputs have room for every
    token.
    """
    cdef Py_ssize_t doc, at, first_entry, first = 0, size = 0
    cdef int32_t term
    with nogil:
        for doc in range(1, offsets.shape[0]):
            first_entry = size
            for at in range(first, offsets[doc]):
                term = tokens[at]
                terms_out[size] = term
                size += tallies[term, 0] == 0
                tallies[term, 0] += 1
            for at in range(first_entry, size):
                term = terms_out[at]
                values_out[at] = tallies[term, 0]
                tallies[term, 0] = 0
                tallies[term, 1] += 1
            first, offsets[doc] = offsets[doc], size

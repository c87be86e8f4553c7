"""From each document's sequence of token ids to its row of term counts.

Document i has the tokens tokens[offsets[i]:offsets[i + 1]].
"""

from libc.stdint cimport INT32_MIN, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy

from docclust._core.text.lexicon cimport INLINE_BYTES, Lexicon, intern_key, key_of

import numpy as np

NO_TOKEN = INT32_MIN

# The columns of `count`'s table, which keeps both of a term's numbers in one cache line.
cdef enum:
    TERM_FREQUENCY = 0
    DOCUMENT_FREQUENCY = 1


def translate(const int32_t[::1] new_ids, int32_t[::1] tokens, int64_t[::1] offsets):
    """Replace each token by its new id, in place, and drop those whose new id is negative."""
    cdef Py_ssize_t doc, at, start = 0, n_kept = 0
    cdef int32_t term
    with nogil:
        for doc in range(1, offsets.shape[0]):
            for at in range(start, offsets[doc]):
                # Always store, and advance only to keep: a branch on stop words could not be predicted.
                term = new_ids[tokens[at]]
                tokens[n_kept] = term
                n_kept += term >= 0
            start = offsets[doc]
            offsets[doc] = n_kept


def ngrams(Lexicon terms, const int32_t[::1] tokens, const int64_t[::1] offsets,
           Py_ssize_t min_n, Py_ssize_t max_n):
    """Return (tokens, offsets) of each document's n-grams, which are added to `terms`, joined by spaces."""
    cdef Py_ssize_t doc, first, at, n, n_tokens, size, word_size
    cdef Py_ssize_t capacity = 0, n_grams = 0, longest_word = 0, largest_n = 0
    for doc in range(offsets.shape[0] - 1):
        n_tokens = offsets[doc + 1] - offsets[doc]
        largest_n = max(largest_n, min(max_n, n_tokens))
        for n in range(min_n, min(max_n, n_tokens) + 1):
            capacity += n_tokens - n + 1
    for at in range(offsets[offsets.shape[0] - 1]):
        longest_word = max(longest_word, terms._offsets[tokens[at] + 1] - terms._offsets[tokens[at]])
    grams, gram_offsets = np.empty(capacity, np.int32), np.zeros(offsets.shape[0], np.int64)
    cdef int32_t[::1] out = grams
    cdef int64_t[::1] ends = gram_offsets
    cdef uint8_t[::1] text = np.empty(largest_n * (longest_word + 1) + INLINE_BYTES, np.uint8)
    with nogil:
        for doc in range(offsets.shape[0] - 1):
            for first in range(offsets[doc], offsets[doc + 1]):
                size = 0
                for at in range(first, min(first + largest_n, offsets[doc + 1])):
                    word_size = terms._offsets[tokens[at] + 1] - terms._offsets[tokens[at]]
                    memcpy(&text[size], terms._data + terms._offsets[tokens[at]], word_size)
                    size += word_size
                    n = at - first + 1
                    if n >= min_n:
                        if n == 1:
                            out[n_grams] = tokens[at]
                        else:
                            out[n_grams] = intern_key(terms, key_of(terms, &text[0], size), &text[0], size)
                        n_grams += 1
                    text[size] = c" "
                    size += 1
            ends[doc + 1] = n_grams
    return grams, gram_offsets


def count(const int32_t[::1] tokens, int64_t[::1] offsets, int32_t[:, ::1] frequencies,
          float[::1] data_out, int32_t[::1] indices_out):
    """Write the counts as CSR rows, with terms in order of first use. `offsets` becomes their indptr.

    frequencies[term] is (0, the term's document frequency), before and after; the first is scratch space
    for the count in one document. The outputs must have room for every token.
    """
    cdef Py_ssize_t doc, at, row_start, start = 0, nnz = 0
    cdef int32_t term
    with nogil:
        for doc in range(1, offsets.shape[0]):
            row_start = nnz
            for at in range(start, offsets[doc]):
                # Always store, and advance only at a term's first use, to avoid a branch.
                term = tokens[at]
                indices_out[nnz] = term
                nnz += frequencies[term, TERM_FREQUENCY] == 0
                frequencies[term, TERM_FREQUENCY] += 1
            for at in range(row_start, nnz):
                term = indices_out[at]
                data_out[at] = frequencies[term, TERM_FREQUENCY]
                frequencies[term, TERM_FREQUENCY] = 0
                frequencies[term, DOCUMENT_FREQUENCY] += 1
            start = offsets[doc]
            offsets[doc] = nnz


def to_terms(const int32_t[::1] tokens, const int64_t[::1] offsets, const uint32_t[::1] languages,
             const uint32_t[::1] stop_languages, const int32_t[::1] term_of_word,
             const int64_t[::1] part_offsets, const int32_t[::1] part_terms):
    """Return (terms, offsets) of each document, without its stop words and the words whose term is -1.

    A word is a stop word if its `stop_languages` share a bit with the document's `languages`; the last
    entry answers for all later ids. A term of -2 - i stands for several, those of the i-th compound:
    part_terms[part_offsets[i]:part_offsets[i + 1]]. A token of -1 - t stands for term t itself, and
    NO_TOKEN for nothing.
    """
    cdef Py_ssize_t doc, at, part, n_kept = 0, capacity = offsets[offsets.shape[0] - 1] + 1
    cdef int32_t word, term, n_listed = stop_languages.shape[0] - 1
    cdef uint32_t language
    terms, term_offsets = np.empty(2 * capacity, np.int32), np.zeros(offsets.shape[0], np.int64)
    cdef int32_t[::1] out = terms
    cdef int64_t[::1] ends = term_offsets
    with nogil:
        for doc in range(offsets.shape[0] - 1):
            language = languages[doc]
            for at in range(offsets[doc], offsets[doc + 1]):
                word = tokens[at]
                if word < 0:
                    out[n_kept] = -1 - word
                    n_kept += word != INT32_MIN
                    continue
                term = term_of_word[word]
                if term >= -1:
                    out[n_kept] = term
                    n_kept += (term >= 0) & (stop_languages[min(word, n_listed)] & language == 0)
                    continue
                capacity += part_offsets[-1 - term] - part_offsets[-2 - term]
                if capacity > out.shape[0]:
                    with gil:
                        terms = np.concatenate([terms[:n_kept], np.empty(2 * capacity, np.int32)])
                        out = terms
                for part in range(part_offsets[-2 - term], part_offsets[-1 - term]):
                    out[n_kept] = part_terms[part]
                    n_kept += 1
            ends[doc + 1] = n_kept
    return terms[:n_kept], term_offsets


def content_lengths(const int32_t[::1] tokens, const int64_t[::1] offsets, const uint32_t[::1] languages,
                    const uint32_t[::1] stop_languages, const uint8_t[::1] is_word):
    """Return how many of each document's tokens are words and no stop words, as `to_terms` finds those."""
    cdef Py_ssize_t doc, at
    cdef int32_t word, length, n_listed = stop_languages.shape[0] - 1
    cdef uint32_t language
    lengths = np.empty(offsets.shape[0] - 1, np.int32)
    cdef int32_t[::1] out = lengths
    with nogil:
        for doc in range(offsets.shape[0] - 1):
            language = languages[doc]
            length = 0
            for at in range(offsets[doc], offsets[doc + 1]):
                word = tokens[at]
                length += is_word[word] & (stop_languages[min(word, n_listed)] & language == 0)
            out[doc] = length
    return lengths

"""From each document's sequence of token ids to its row of term counts.

Document i has the tokens tokens[offsets[i]:offsets[i + 1]].
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy

from docclust._core.sparse.rows cimport Rows
from docclust._core.text.lexicon cimport INLINE_BYTES, Lexicon, intern_key, key_of

import numpy as np

# What `to_terms` is told of a word that has no term of its own.
cdef enum:
    UNKNOWN = -1  # it is a content word all the same
    NOT_CONTENT = -2
    COMPOUND = -3  # the first compound; the i-th is COMPOUND - i

NO_CONTENT, FIRST_COMPOUND = NOT_CONTENT, COMPOUND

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


def to_terms(const int32_t[::1] tokens, const int64_t[::1] offsets, const int64_t[:, ::1] negations,
             const uint32_t[::1] languages, const uint32_t[::1] stop_languages,
             const uint32_t[::1] negator_languages, const int32_t[::1] term_of_word,
             const int32_t[::1] negation_of_term, const int64_t[::1] part_offsets,
             const int32_t[::1] part_terms):
    """Return (terms, offsets, lengths) of the documents. A length is a number of content words.

    A word is a stop word if its `stop_languages` share a bit with the document's `languages`; the last
    entry answers for all later ids. The i-th compound has the terms
    part_terms[part_offsets[i]:part_offsets[i + 1]]. A row of `negations` has the positions of a negator and
    of the word that it negates. In its own languages the negator takes the term of that negation, or none.
    """
    cdef Py_ssize_t doc, at, part, compound, n_kept = 0, capacity = offsets[offsets.shape[0] - 1] + 1
    cdef Py_ssize_t negation = 0, next_negator = negations[0, 0] if negations.shape[0] else -1
    cdef int32_t word, term, length, n_listed = stop_languages.shape[0] - 1
    cdef uint32_t language
    cdef bint is_content
    terms = np.empty(capacity + part_terms.shape[0], np.int32)
    term_offsets, lengths = np.zeros(offsets.shape[0], np.int64), np.empty(offsets.shape[0] - 1, np.int32)
    cdef int32_t[::1] out = terms, lengths_out = lengths
    cdef int64_t[::1] ends = term_offsets
    with nogil:
        for doc in range(offsets.shape[0] - 1):
            language, length = languages[doc], 0
            for at in range(offsets[doc], offsets[doc + 1]):
                word = tokens[at]
                term = term_of_word[word]
                is_content = stop_languages[min(word, n_listed)] & language == 0
                length += is_content & (term != NOT_CONTENT)
                if at == next_negator:
                    if negator_languages[word] & language:
                        term = term_of_word[tokens[negations[negation, 1]]]
                        term, is_content = negation_of_term[term] if term >= 0 else UNKNOWN, True
                    negation += 1
                    next_negator = negations[negation, 0] if negation < negations.shape[0] else -1
                if term > COMPOUND:
                    out[n_kept] = term
                    n_kept += is_content & (term >= 0)
                    continue
                compound = COMPOUND - term
                capacity += part_offsets[compound + 1] - part_offsets[compound]
                if capacity > out.shape[0]:
                    with gil:
                        terms = np.concatenate([terms[:n_kept], np.empty(2 * capacity, np.int32)])
                        out = terms
                for part in range(part_offsets[compound], part_offsets[compound + 1]):
                    out[n_kept] = part_terms[part]
                    n_kept += 1
            ends[doc + 1], lengths_out[doc] = n_kept, length
    return terms[:n_kept], term_offsets, lengths


def uncounted(Rows counts, const int32_t[::1] lengths, Py_ssize_t start, Py_ssize_t stop,
              int32_t[::1] excess_out):
    """Write by how much the `lengths` of rows [start, stop) exceed the sums of their whole counts, or 0."""
    cdef Py_ssize_t doc, entry
    cdef int32_t total
    with nogil:
        for doc in range(start, stop):
            total = 0
            for entry in range(counts._indptr[doc], counts._indptr[doc + 1]):
                total += <int32_t>counts._data[entry]
            excess_out[doc] = max(lengths[doc] - total, 0)

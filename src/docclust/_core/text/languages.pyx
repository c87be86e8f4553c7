"""Language identification by function words (Grefenstette, 1995), and the statistics of each word.

A set of languages is a bit mask.
"""

from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from docclust._core.simd.cpu cimport lowest_bit, prefetch

import numpy as np

cdef enum:
    # The bit of English, which wins when the evidence is thin.
    ENGLISH = 1
    MAX_LANGUAGES = 32
    # In a document of a language, at least one token in this many is on the language's list.
    TOKENS_PER_FUNCTION_WORD = 10
    # A document settles its language by itself if that leads English by this score,
    LEAD_OVER_ENGLISH = 3
    # and every other language by this.
    LEAD_OVER_OTHERS = 2
    # A word's statistics are prefetched this many tokens ahead.
    LOOKAHEAD = 48


# A row of the table that `count_words` fills.
cdef struct WordRow:
    uint32_t last_document, frequency
    uint64_t languages  # the certain ones in the low half, and the possible ones in the high half


def identify(const int32_t[::1] tokens, const int64_t[::1] offsets, const uint32_t[::1] lists,
             const uint8_t[::1] weights, const int8_t[::1] english_leads, const uint8_t[::1] hesitations):
    """Return, for each document, (the languages that tie for the best score, certain, spoken).

    The tables have an entry for each of the first word ids, and a last one for all others. A word adds its
    weight to the score of each language in its `lists`. A weight above 1 marks a word that cannot be
    English. `english_leads` has the least that a word adds to the lead of English over any other language,
    which spares most documents the scoring. A document with too few listed words has no language. One with a
    hesitation is spoken.
    """
    cdef Py_ssize_t doc, at, n_documents = offsets.shape[0] - 1
    cdef int32_t word, n_listed = lists.shape[0] - 1
    cdef int64_t english_lead
    cdef uint8_t hesitates
    candidates = np.zeros(n_documents, np.uint32)
    certain, spoken = np.zeros(n_documents, np.bool_), np.zeros(n_documents, np.bool_)
    cdef uint32_t[::1] candidates_out = candidates
    cdef uint8_t[::1] certain_out = certain.view(np.uint8), spoken_out = spoken.view(np.uint8)
    with nogil:
        for doc in range(n_documents):
            english_lead, hesitates = 0, 0
            for at in range(offsets[doc], offsets[doc + 1]):
                word = min(tokens[at], n_listed)
                english_lead += english_leads[word]
                hesitates |= hesitations[word]
            spoken_out[doc] = hesitates
            if english_lead > 0:
                candidates_out[doc], certain_out[doc] = ENGLISH, True
            else:
                candidates_out[doc] = _best_languages(
                    tokens, offsets[doc], offsets[doc + 1], lists, weights, &certain_out[doc])
    return candidates, certain, spoken


cdef uint32_t _best_languages(const int32_t[::1] tokens, Py_ssize_t start, Py_ssize_t stop,
                              const uint32_t[::1] lists, const uint8_t[::1] weights,
                              uint8_t* certain_out) noexcept nogil:
    cdef int64_t scores[MAX_LANGUAGES]
    cdef int64_t best = 0, second = 0
    cdef Py_ssize_t at, language
    cdef int32_t word, n_listed = lists.shape[0] - 1
    cdef uint32_t mask, winners = 0
    cdef bint foreign = False
    memset(scores, 0, sizeof(scores))
    for at in range(start, stop):
        word = min(tokens[at], n_listed)
        foreign |= weights[word] > 1
        mask = lists[word]
        while mask:
            scores[lowest_bit(mask)] += weights[word]
            mask &= mask - 1
    for language in range(MAX_LANGUAGES):
        second = max(second, min(best, scores[language]))
        best = max(best, scores[language])
    if best == 0 or (not foreign and best * TOKENS_PER_FUNCTION_WORD < stop - start and best > scores[0]):
        return 0
    for language in range(MAX_LANGUAGES):
        if scores[language] == best:
            winners |= <uint32_t>1 << language
    certain_out[0] = winners == ENGLISH or (
        best - scores[0] >= LEAD_OVER_ENGLISH and best - second >= LEAD_OVER_OTHERS)
    return winners


def count_words(const int32_t[::1] tokens, const int64_t[::1] offsets, const uint32_t[::1] certain,
                const uint32_t[::1] possible, uint32_t first_document, uint32_t[:, ::1] table):
    """Add documents, numbered from `first_document` > 0, to each word's row of the table.

    A row is (the last document that held the word, its document frequency, the union of those documents'
    `certain` languages, and that of their `possible` ones).
    """
    cdef Py_ssize_t doc, at, last = tokens.shape[0] - 1
    cdef uint32_t number
    cdef uint64_t languages
    cdef WordRow* rows = <WordRow*>&table[0, 0]
    cdef WordRow* row
    with nogil:
        for doc in range(offsets.shape[0] - 1):
            number = first_document + doc
            languages = certain[doc] | <uint64_t>possible[doc] << 32
            for at in range(offsets[doc], offsets[doc + 1]):
                prefetch(rows + tokens[min(at + LOOKAHEAD, last)])
                row = rows + tokens[at]
                row.frequency += row.last_document != number
                row.last_document = number
                row.languages |= languages

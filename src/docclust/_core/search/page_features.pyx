"""The features of search results: truncated stems, and the bigrams that they form with a query word."""

from libc.stdint cimport int32_t, int64_t, uint8_t

from docclust._core.text.lexicon cimport Lexicon, intern_key, key_of
from docclust._core.text.spelling cimport is_digit
from docclust._core.text.strings cimport Strings

import numpy as np

cdef enum:
    # A stem keeps this many characters.
    STEM_CHARACTERS = 5

# A term's role. Only content words become features.
cdef enum:
    CONTENT_WORD, IGNORED_WORD, QUERY_WORD
CONTENT, IGNORED, QUERY = CONTENT_WORD, IGNORED_WORD, QUERY_WORD

# The kinds of feature. A feature's id is N_KINDS * stem + kind.
cdef enum:
    UNIGRAM, AFTER_QUERY, BEFORE_QUERY, N_KINDS
FEATURES_PER_STEM = N_KINDS


def stem_ids(Strings terms):
    """Return an id for each term's stem. The ids are below the number of terms.

    This is truncation stemming: a plural s is dropped, and the first five characters are kept. Most
    languages inflect at the end, and a page has too few terms for many to collide. A term with a digit is
    its own stem.
    """
    result = np.empty(terms.count, np.int32)
    cdef int32_t[::1] stems = result
    cdef Lexicon lexicon = Lexicon(terms.count)
    cdef Py_ssize_t term, size
    cdef const uint8_t* text
    with nogil:
        for term in range(terms.count):
            text = terms._data + terms._offsets[term]
            size = _stem_size(text, terms._offsets[term + 1] - terms._offsets[term])
            stems[term] = intern_key(lexicon, key_of(lexicon, text, size), text, size)
    return result


cdef inline Py_ssize_t _stem_size(const uint8_t* text, Py_ssize_t size) noexcept nogil:
    """The length in bytes of the stem of a UTF-8 term."""
    cdef Py_ssize_t i, n_characters = 0, stem_size = 0, singular_size = size
    if size > 3 and text[size - 1] == c"s" and text[size - 2] != c"s":
        singular_size = size - 1
    for i in range(singular_size):
        if is_digit(text[i]):
            return size
        # Every byte but a continuation byte, 10xxxxxx, starts a character.
        if text[i] & 0xC0 != 0x80:
            n_characters += 1
        if n_characters <= STEM_CHARACTERS:
            stem_size += 1
    return stem_size


def extract_features(Strings texts, const int32_t[::1] words, const int64_t[::1] offsets,
                     const int64_t[:, ::1] spans, const int32_t[::1] stems, const uint8_t[::1] roles):
    """Return (feature ids, offsets): text i has the features `offsets[i]:offsets[i + 1]`.

    `words` has each token's term id, or -1 for a stop word. A content word gives its stem as a unigram. It
    also gives a bigram for a query word just before it on its line, and another for one just after it.
    """
    feature_array = np.empty(N_KINDS * words.shape[0], np.int32)
    offset_array = np.zeros(offsets.shape[0], np.int64)
    cdef int32_t[::1] features = feature_array
    cdef int64_t[::1] feature_offsets = offset_array
    cdef Py_ssize_t doc, token, n_features = 0
    cdef int role, previous_role
    with nogil:
        for doc in range(offsets.shape[0] - 1):
            previous_role = IGNORED_WORD
            for token in range(offsets[doc], offsets[doc + 1]):
                role = roles[words[token]] if words[token] >= 0 else IGNORED_WORD
                # No bigram spans a line break, such as the one between a title and its snippet.
                if previous_role != IGNORED_WORD and texts._data[spans[token, 0] - 1] == c"\n":
                    previous_role = IGNORED_WORD
                if role == CONTENT_WORD:
                    features[n_features] = N_KINDS * stems[words[token]] + UNIGRAM
                    n_features += 1
                    if previous_role == QUERY_WORD:
                        features[n_features] = N_KINDS * stems[words[token]] + AFTER_QUERY
                        n_features += 1
                elif role == QUERY_WORD and previous_role == CONTENT_WORD:
                    features[n_features] = N_KINDS * stems[words[token - 1]] + BEFORE_QUERY
                    n_features += 1
                previous_role = role
            feature_offsets[doc + 1] = n_features
    return feature_array[:n_features], offset_array

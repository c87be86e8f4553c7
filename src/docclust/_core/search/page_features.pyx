"""What search results are compared by: rough stems, and the stems that stand next to a word of the query."""

from libc.stdint cimport int32_t, int64_t, uint8_t

from docclust._core.text.lexicon cimport Lexicon, intern_key, key_of
from docclust._core.text.spelling cimport is_digit
from docclust._core.text.strings cimport Strings

import numpy as np

cdef enum:
    STEM_CHARACTERS = 5

# A word's role. Only content words become features.
cdef enum:
    CONTENT_WORD, IGNORED_WORD, QUERY_WORD
CONTENT, IGNORED, QUERY = CONTENT_WORD, IGNORED_WORD, QUERY_WORD


def number_stems(Strings words):
    """Return an id for each word's stem, which is below the number of words.

    A stem is the first five characters, after a plural s is dropped. Inflection is at the end in most
    languages, and a page has too few words for many to clash. A word with a digit is its own stem.
    """
    result = np.empty(words.count, np.int32)
    cdef int32_t[::1] stems = result
    cdef Lexicon lexicon = Lexicon(words.count)
    cdef Py_ssize_t word, size
    cdef const uint8_t* text
    with nogil:
        for word in range(words.count):
            text = words._data + words._offsets[word]
            size = _stem_size(text, words._offsets[word + 1] - words._offsets[word])
            stems[word] = intern_key(lexicon, key_of(lexicon, text, size), text, size)
    return result


cdef inline Py_ssize_t _stem_size(const uint8_t* text, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t at, n_characters = 0, end = 0
    cdef bint plural = size > 3 and text[size - 1] == c"s" and text[size - 2] != c"s"
    for at in range(size - plural):
        if is_digit(text[at]):
            return size
        n_characters += text[at] & 0xC0 != 0x80
        end += n_characters <= STEM_CHARACTERS
    return end


def list_features(Strings texts, const int32_t[::1] words, const int64_t[::1] offsets,
                  const int64_t[:, ::1] spans, const int32_t[::1] stems, const uint8_t[::1] roles):
    """Return (features, offsets) of each text. `words` has each token's word, or -1 for a stop word.

    A content word gives 3 x its stem; that plus 1 as well if a query word comes just before it on its line,
    and that plus 2 if one comes just after.
    """
    features, bounds = np.empty(3 * words.shape[0], np.int32), np.zeros(offsets.shape[0], np.int64)
    cdef int32_t[::1] out = features
    cdef int64_t[::1] ends = bounds
    cdef Py_ssize_t doc, token, size = 0
    cdef int role, last_role
    with nogil:
        for doc in range(offsets.shape[0] - 1):
            last_role = IGNORED_WORD
            for token in range(offsets[doc], offsets[doc + 1]):
                role = roles[words[token]] if words[token] >= 0 else IGNORED_WORD
                if last_role != IGNORED_WORD and texts._data[spans[token, 0] - 1] == c"\n":
                    last_role = IGNORED_WORD
                if role == CONTENT_WORD:
                    out[size] = 3 * stems[words[token]]
                    out[size + 1] = out[size] + 1
                    size += 1 + (last_role == QUERY_WORD)
                elif role == QUERY_WORD and last_role == CONTENT_WORD:
                    out[size] = 3 * stems[words[token - 1]] + 2
                    size += 1
                last_role = role
            ends[doc + 1] = size
    return features[:size], bounds

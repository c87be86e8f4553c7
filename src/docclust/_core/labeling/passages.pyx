"""Turns tokens into the sequences of symbols that phrases are mined from."""

cimport cython
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint8_t

from docclust._core.labeling.tokens cimport (
    BOUND_JOIN,
    BREAK_JOIN,
    CAPITAL_INITIAL,
    FREE_JOIN,
    LOWER_INITIAL,
    SENTENCE_INITIAL,
)
from docclust._core.text.lexicon cimport Lexicon, find, intern_key, key_of
from docclust._core.text.spelling cimport is_digit
from docclust._core.text.strings cimport Strings

import numpy as np

# The classes of words, which labeling/word_classes.txt explains.
cdef enum:
    OTHER_WORD, OMITTED_WORD, MODAL_WORD, CONNECTIVE_WORD, MODIFIER_WORD, NEGATOR_WORD, PARTICLE_WORD
    GENITIVE_WORD, UNCLASSIFIED
OTHER, OMITTED, MODAL, CONNECTIVE = OTHER_WORD, OMITTED_WORD, MODAL_WORD, CONNECTIVE_WORD
MODIFIER, NEGATOR, PARTICLE, GENITIVE = MODIFIER_WORD, NEGATOR_WORD, PARTICLE_WORD, GENITIVE_WORD

BREAK, FREE, BOUND = BREAK_JOIN, FREE_JOIN, BOUND_JOIN
LOWER_CASE, CAPITAL, SENTENCE_START = LOWER_INITIAL, CAPITAL_INITIAL, SENTENCE_INITIAL

cdef enum:
    # A typographic apostrophe has this many bytes more than the plain one in a word's spelling.
    APOSTROPHE_BYTES = 2


# What lies between two tokens.
cdef struct Gap:
    uint8_t join
    uint8_t ends_sentence
    uint8_t suffix  # how many of its first bytes belong to the token before it
    uint8_t prefix  # how many of its last bytes belong to the token after it


def symbolize(tokens, const int64_t[::1] members, int32_t n_terms, Lexicon listed,
              const uint8_t[::1] listed_classes, read_gap):
    """Read these texts of a `Tokens`, without the omitted words and the tokens that lie within others.

    The `listed` words have the `listed_classes`, whose last entry is for all other words. `read_gap` gives
    the fields of a `Gap` for a string. Return (the share of tokens without a term, omitted words included,
    the columns). These are, as in `Passages`: docs, terms, symbols, joins, starts_word, starts, stops and
    cases.
    """
    cdef Strings texts = tokens.texts, spellings = tokens.spellings
    cdef const int64_t[::1] offsets = tokens.offsets
    cdef const int64_t[:, :] spans = tokens.spans
    cdef const int32_t[::1] token_terms = tokens.terms, words = tokens.words
    cdef Py_ssize_t doc, at, first, last, capacity = 0
    for doc in range(members.shape[0]):
        capacity += offsets[members[doc] + 1] - offsets[members[doc]]
    numbers, flags = np.empty((3, capacity), np.int32), np.empty((3, capacity), np.uint8)
    bounds = np.empty((2, capacity), np.int64)
    cdef int32_t[::1] docs = numbers[0], terms = numbers[1], symbols = numbers[2]
    cdef uint8_t[::1] joins = flags[0], starts_word = flags[1], cases = flags[2]
    cdef int64_t[::1] starts = bounds[0], stops = bounds[1]
    cdef uint8_t[::1] classes = np.full(spellings.count, UNCLASSIFIED, np.uint8)
    cdef uint8_t[::1] is_inner = np.empty(words.shape[0], np.uint8)

    cdef _GapReader gaps = _GapReader(texts, read_gap, capacity + members.shape[0])
    cdef Gap gap
    cdef Py_ssize_t start, stop, shown_start, gap_start, size, n_shown = 0, n_read = 0, n_stopped = 0
    cdef Py_ssize_t modal_start  # where the last token starts if it is a modal verb; else -1
    cdef int32_t word, term
    cdef uint8_t word_class, previous_class
    cdef const uint8_t* spelling
    cdef bint is_first, follows_shown, follows_break, follows_binder, is_number, is_complex
    with nogil:
        for doc in range(members.shape[0]):
            first, last = offsets[members[doc]], offsets[members[doc] + 1]
            _mark_inner(spans, first, last, is_inner)
            gap_start = texts._offsets[members[doc]]
            is_first, follows_shown, follows_break, follows_binder = True, False, False, False
            modal_start, previous_class = -1, OTHER_WORD
            for at in range(first, last):
                if is_inner[at]:
                    continue
                start, stop = spans[at, 0], spans[at, 1]
                gaps.read(gap_start, start, &gap)
                gap_start = stop
                if follows_shown:
                    stops[n_shown - 1] += gap.suffix
                if is_first:
                    gap.join, gap.ends_sentence = BREAK_JOIN, True
                is_first = False

                word, term = words[at], token_terms[at]
                spelling = spellings._data + spellings._offsets[word]
                size = spellings._offsets[word + 1] - spellings._offsets[word]
                if classes[word] == UNCLASSIFIED:
                    classes[word] = _class_of(spelling, size, listed, listed_classes)
                word_class = classes[word]
                # A negator takes in the modal verb before it: "could not fault".
                shown_start = start - gap.prefix
                if word_class == NEGATOR_WORD and modal_start >= 0 and gap.join == FREE_JOIN:
                    shown_start = modal_start
                modal_start = -1
                if word_class == MODAL_WORD:
                    word_class, modal_start = OMITTED_WORD, start
                # A negation starts with a listed word ("not working"), and a term may be one ("IT").
                if stop - start > size + APOSTROPHE_BYTES or (term >= 0 and word_class == OMITTED_WORD):
                    word_class = OTHER_WORD
                if word_class != OTHER_WORD:
                    term = -1
                n_read += 1
                n_stopped += term < 0

                # A break before an omitted word also parts the words around it.
                follows_break |= gap.join == BREAK_JOIN
                follows_shown = word_class != OMITTED_WORD or gap.join == BOUND_JOIN
                if not follows_shown:
                    continue
                is_number = is_digit(texts._data[start]) and is_digit(texts._data[stop - 1])
                is_complex = word_class == GENITIVE_WORD and previous_class == PARTICLE_WORD  # "out of"
                if follows_break:
                    joins[n_shown] = BREAK_JOIN
                elif follows_binder or is_number or is_complex or word_class == PARTICLE_WORD:
                    joins[n_shown] = BOUND_JOIN
                else:
                    joins[n_shown] = gap.join
                follows_break = False
                follows_binder = is_complex or word_class == NEGATOR_WORD or word_class == MODIFIER_WORD
                previous_class = word_class

                if word_class == NEGATOR_WORD:
                    symbols[n_shown] = n_terms
                else:
                    symbols[n_shown] = term if term >= 0 else n_terms + 1 + word
                if _starts_alike(texts._data + start, spelling):
                    cases[n_shown] = LOWER_INITIAL
                else:
                    cases[n_shown] = SENTENCE_INITIAL if gap.ends_sentence else CAPITAL_INITIAL
                docs[n_shown], terms[n_shown] = <int32_t>doc, term
                starts_word[n_shown] = gap.join != BOUND_JOIN
                starts[n_shown], stops[n_shown] = shown_start, stop
                n_shown += 1
            if follows_shown:
                gaps.read(gap_start, texts._offsets[members[doc] + 1], &gap)
                stops[n_shown - 1] += gap.suffix

    columns = *numbers, flags[0], flags[1].view(np.bool_), *bounds, flags[2]
    return <double>n_stopped / max(n_read, 1), [column[:n_shown] for column in columns]


cdef void _mark_inner(const int64_t[:, :] spans, Py_ssize_t first, Py_ssize_t last,
                      uint8_t[::1] is_inner_out) noexcept nogil:
    """Mark the tokens of a text that lie within another, as "satisfied" does within "not satisfied"."""
    cdef Py_ssize_t at
    cdef int64_t latest_stop = -1, earliest_start = INT64_MAX
    for at in range(first, last):
        is_inner_out[at] = spans[at, 1] <= latest_stop
        latest_stop = max(latest_stop, spans[at, 1])
    for at in range(last - 1, first - 1, -1):
        if not is_inner_out[at]:
            is_inner_out[at] = spans[at, 0] >= earliest_start
            earliest_start = min(earliest_start, spans[at, 0])


cdef inline uint8_t _class_of(const uint8_t* word, Py_ssize_t size, Lexicon listed,
                              const uint8_t[::1] classes) noexcept nogil:
    cdef int32_t found = find(listed, key_of(listed, word, size), word, size)
    return classes[found if found >= 0 else classes.shape[0] - 1]


cdef inline bint _starts_alike(const uint8_t* written, const uint8_t* folded) noexcept nogil:
    """Whether a token starts as its case-folded spelling does. A letter with case has up to two bytes."""
    return written[0] == folded[0] and (written[0] < 0x80 or written[1] == folded[1])


@cython.final
cdef class _GapReader:
    """Calls `read_gap` once for each distinct gap, of which there are at most `capacity`."""

    cdef Strings texts
    cdef object read_gap
    cdef Lexicon distinct
    cdef uint8_t[:, ::1] table  # a `Gap` for each of them
    cdef Gap space

    def __init__(self, Strings texts, read_gap, Py_ssize_t capacity):
        self.texts, self.read_gap, self.distinct = texts, read_gap, Lexicon(64)
        self.table = np.empty((capacity + 1, sizeof(Gap)), np.uint8)
        self.space = _as_gap(read_gap(" "))

    cdef inline int read(self, Py_ssize_t start, Py_ssize_t stop, Gap* gap_out) except -1 nogil:
        """Most gaps are one space. Tokens that overlap have an empty one."""
        cdef const uint8_t* text = self.texts._data + start
        cdef Py_ssize_t size = max(stop - start, 0), n_known = self.distinct.count
        if size == 1 and text[0] == c" ":
            gap_out[0] = self.space
            return 0
        cdef int32_t found = intern_key(self.distinct, key_of(self.distinct, text, size), text, size)
        cdef Gap* gap = <Gap*>&self.table[found, 0]
        if found == n_known:
            self._learn(text, size, gap)
        gap_out[0] = gap[0]
        return 0

    cdef int _learn(self, const uint8_t* text, Py_ssize_t size, Gap* gap_out) except -1 with gil:
        gap_out[0] = _as_gap(self.read_gap(PyUnicode_DecodeUTF8(<const char*>text, size, "surrogatepass")))
        return 0


cdef Gap _as_gap(fields) except *:
    join, ends_sentence, suffix, prefix = fields
    return Gap(join, ends_sentence, suffix, prefix)

"""Token filters: the rules that need to see what is written around a word.

They rewrite the scanner's tokens in place. A token that is dropped becomes NO_WORD, so none moves.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcmp, memcpy

from docclust._core.text.lexicon cimport Lexicon, intern_key, key_of
from docclust._core.text.strings cimport Strings

import numpy as np

cdef enum:
    # The id of the empty word.
    NO_WORD = 0
    # Bits of a listed word's traits: a lone letter, and a word whose capitals are told apart.
    LETTER_BIT = 1
    CASED_BIT = 2
    # A trait that every token has: a sign beside it matters.
    SIGN_BIT = 4
    # The most tokens that are screened at once.
    BATCH = 256
    # A negation is a term only in a document with at most this many content words. In longer ones it would
    # split a subject by its wording: "card not working" from "card was declined".
    MAX_CONTENT_WORDS = 4
    # A negator reaches over this many function words: "not at all satisfied".
    MAX_SKIPPED = 3
    # Groups joined by hyphens or colons are a serial number if they are this many,
    SERIAL_GROUPS = 3
    # and hold this many digits.
    SERIAL_DIGITS = 5
    # A shorter hashtag cannot be two words, and is read as a plain word.
    MIN_HASHTAG = 6
    # Each side of AT&T or R&D has at most this many letters.
    MAX_INITIALS = 3
    # Room for two of the scanner's words, a sign, and the padding that a key reads.
    BUFFER_BYTES = 1024

# The columns of `variants`.
cdef enum:
    INITIAL  # a capital that may be due to the word's place: "Go home"
    TITLE  # a capital that is the word's own: "written in Go"
    UPPER  # capitals among small letters: "the IT team"

LETTER, CASED = LETTER_BIT, CASED_BIT

# By byte: the traits for which a token needs a closer look if that byte is its first, or the one before or
# after it. The signs are those that start a hashtag or join two tokens; 0xE2 begins the hyphen U+2010.
cdef uint8_t WATCHED[256]
cdef uint8_t BEFORE[256]
cdef uint8_t AFTER[256]
WATCHED = [CASED if c"A" <= byte <= c"Z" else 0 for byte in range(256)]
BEFORE = [0 if byte == c" " else LETTER | (SIGN_BIT if byte == c"#" else 0) for byte in range(256)]
AFTER = [0 if byte == c" " else LETTER | (SIGN_BIT if byte in b"-:&\xe2" else 0) for byte in range(256)]


@cython.final
cdef class TokenFilter:
    """Filters tokens whose ids are those of `words`, and adds the compound words that it finds there.

    The first ids are the listed words. Each table has a row for each of them, and a last row for all others:
    its `traits`, the ids of its `variants` in capitals, the languages for which it is a stop word, and the
    languages in which it negates.
    """

    cdef Lexicon words
    cdef const uint8_t[::1] traits
    cdef const int32_t[:, ::1] variants
    cdef const uint32_t[::1] stop_languages, negator_languages
    cdef int32_t n_listed
    cdef const uint8_t* text
    cdef int32_t* tokens
    cdef int64_t* starts  # token i spans starts[2 * i]:ends[2 * i]
    cdef int64_t* ends
    cdef Py_ssize_t first, stop  # the tokens of the document in hand
    cdef Py_ssize_t first_byte
    cdef Py_ssize_t chain_end  # the end of the last chain of groups that was tested for a serial number

    def __init__(self, Lexicon words, traits, variants, stop_languages, negator_languages):
        self.words, self.traits, self.variants = words, traits, variants
        self.stop_languages, self.negator_languages = stop_languages, negator_languages
        self.n_listed = len(traits) - 1

    def apply(self, Strings texts, int32_t[::1] tokens, const int64_t[::1] offsets, int64_t[:, ::1] spans):
        """Filter the tokens and widen the spans of compounds. Return the negations.

        A negation is a row of two positions in `tokens`: the negator, and the word that it negates.
        """
        negations = np.empty((tokens.shape[0], 2), np.int64)
        cdef int64_t[:, ::1] negations_out = negations
        cdef Py_ssize_t doc, n_negations = 0
        if tokens.shape[0] == 0:
            return negations
        self.text, self.tokens = texts._data, &tokens[0]
        self.starts, self.ends = &spans[0, 0], &spans[0, 1]
        with nogil:
            for doc in range(texts.count):
                self.first, self.stop = offsets[doc], offsets[doc + 1]
                self.first_byte = texts._offsets[doc]
                self._filter_document()
                n_negations += self._find_negations(&negations_out[0, 0] + 2 * n_negations)
        return negations[:n_negations].copy()

    cdef int _filter_document(self) except -1 nogil:
        cdef Py_ssize_t suspects[BATCH + 1]
        cdef Py_ssize_t i, first = self.first
        self.chain_end = 0
        while first < self.stop:
            for i in range(self._find_suspects(first, min(first + BATCH, self.stop), suspects)):
                self._filter_token(suspects[i])
            first += BATCH
        return 0

    cdef inline Py_ssize_t _find_suspects(self, Py_ssize_t first, Py_ssize_t stop,
                                          Py_ssize_t* suspects_out) noexcept nogil:
        """List the tokens that a rule may apply to, with no branch on any, and return their number."""
        cdef const uint8_t* text = self.text
        cdef const uint8_t* traits = &self.traits[0]
        cdef const int64_t* starts = self.starts
        cdef const int32_t* tokens = self.tokens
        cdef int32_t n_listed = self.n_listed
        cdef Py_ssize_t at, start, n_suspects = 0
        cdef uint8_t around
        for at in range(first, stop):
            start = starts[2 * at]
            around = BEFORE[text[max(start - 1, 0)]] | WATCHED[text[start]] | AFTER[text[starts[2 * at + 1]]]
            suspects_out[n_suspects] = at
            n_suspects += around & (traits[min(tokens[at], n_listed)] | SIGN_BIT) != 0
        return n_suspects

    cdef inline int _filter_token(self, Py_ssize_t at) except -1 nogil:
        cdef Py_ssize_t start = self.starts[2 * at]
        cdef uint8_t traits, following = self.text[self.ends[2 * at]]
        if AFTER[following] & SIGN_BIT and at + 1 < self.stop and self.tokens[at] != NO_WORD:
            if at >= self.chain_end:
                self.chain_end = self._drop_serial_number(at)
            self._join_next(at)
        if self.text[max(start - 1, 0)] == c"#":
            self._mark_hashtag(at)
        traits = self.traits[min(self.tokens[at], self.n_listed)]
        if traits & LETTER_BIT and not self._stands_alone(at):
            self.tokens[at] = NO_WORD
        elif traits & WATCHED[self.text[start]]:
            self._mark_capitals(at)
        return 0

    cdef Py_ssize_t _find_negations(self, int64_t* negations_out) noexcept nogil:
        """Return their number. There are none in a document that says much else."""
        cdef Py_ssize_t at, negated, n_content_words = 0, n_negations = 0
        for at in range(self.first, self.stop):
            n_content_words += self.tokens[at] >= self.n_listed
            if n_content_words > MAX_CONTENT_WORDS:
                return 0
        for at in range(self.first, self.stop):
            if self.negator_languages[min(self.tokens[at], self.n_listed)]:
                negated = self._negated(at, 1)
                if negated < 0:
                    negated = self._negated(at, -1)
                if negated >= 0:
                    negations_out[2 * n_negations], negations_out[2 * n_negations + 1] = at, negated
                    n_negations += 1
        return n_negations

    cdef Py_ssize_t _drop_serial_number(self, Py_ssize_t first) noexcept nogil:
        """Drop the groups of a UUID, a licence key or a timestamp. Return the end of the chain of groups."""
        cdef Py_ssize_t at, stop = first + 1, n_digits = 0
        while stop < self.stop and self._gap(stop - 1) == 1 and self.text[self.ends[2 * stop - 2]] in b"-:":
            stop += 1
        if stop - first < SERIAL_GROUPS:
            return stop
        for at in range(first, stop):
            n_digits += self._count_within(at, c"0", c"9")
        if n_digits >= SERIAL_DIGITS:
            for at in range(first, stop):
                if self._count_within(at, c"0", c"9") or self._is_hexadecimal(at):
                    self.tokens[at] = NO_WORD
        return stop

    cdef int _join_next(self, Py_ssize_t at) except -1 nogil:
        """Make one word of AT&T, and of the two halves of a word that is broken at a line's end."""
        cdef const uint8_t* gap = self.text + self.ends[2 * at]
        cdef uint8_t sign
        if self.tokens[at] == NO_WORD or self.tokens[at + 1] == NO_WORD:
            return 0
        if self._gap(at) == 1 and gap[0] == c"&" and max(self._size(at), self._size(at + 1)) <= MAX_INITIALS:
            sign = c"&"
        elif _is_line_break(gap, self._gap(at)) and self._could_be_halves(at):
            sign = c"-"
        else:
            return 0
        self.tokens[at] = self._compound(self.tokens[at], sign, self.tokens[at + 1])
        self.tokens[at + 1] = NO_WORD
        self.ends[2 * at] = self.ends[2 * at + 2]
        return 0

    cdef bint _could_be_halves(self, Py_ssize_t at) noexcept nogil:
        """Whether this token and the next are letters, and the next does not start a new sentence."""
        if self._size(at) < 2 or self._count_within(at, c"0", c"9") or self._count_within(at + 1, c"0", c"9"):
            return False
        return self._is_upper(at) or not self._is_capitalized(at + 1)

    cdef int _mark_hashtag(self, Py_ssize_t at) except -1 nogil:
        cdef Py_ssize_t sign = self.starts[2 * at] - 1
        if sign < self.first_byte or self.tokens[at] == NO_WORD or self._size(at) < MIN_HASHTAG:
            return 0
        if (sign == self.first_byte or self.text[sign - 1] <= c" ") and self.text[sign + 1] > c"9":
            self.tokens[at] = self._compound(NO_WORD, c"#", self.tokens[at])
            self.starts[2 * at] = sign
        return 0

    cdef int32_t _compound(self, int32_t left, uint8_t sign, int32_t right) except -1 nogil:
        """The id of two words with a sign between them. If that would be too long, the right one's."""
        cdef uint8_t joined[BUFFER_BYTES]
        cdef const int64_t* bounds = self.words._offsets
        cdef Py_ssize_t left_size = bounds[left + 1] - bounds[left]
        cdef Py_ssize_t right_size = bounds[right + 1] - bounds[right]
        cdef Py_ssize_t size = left_size + 1 + right_size
        if size > BUFFER_BYTES // 2:
            return right
        memcpy(joined, self.words._data + bounds[left], left_size)
        joined[left_size] = sign
        memcpy(joined + left_size + 1, self.words._data + bounds[right], right_size)
        return intern_key(self.words, key_of(self.words, joined, size), joined, size)

    cdef bint _stands_alone(self, Py_ssize_t at) noexcept nogil:
        """Whether a letter is a word, and no part of "U.S.", "e.g." or "n/a". A capital may be in a list."""
        cdef Py_ssize_t left
        for left in range(max(at - 1, self.first), min(at + 1, self.stop - 1)):
            if self._gap(left) != 1 or self.text[self.ends[2 * left]] == c" ":
                continue
            if self.text[self.ends[2 * left]] not in b",/" or not self._is_capitalized(at):
                return False
        return True

    cdef void _mark_capitals(self, Py_ssize_t at) noexcept nogil:
        """Replace a word that starts with a capital by the variant that says what the capital shows."""
        cdef int variant = INITIAL
        if self._is_upper(at):
            if self._is_shouted(at):
                return
            variant = UPPER
        elif self.stop - self.first == 1:
            variant = TITLE
        elif at > self.first and self._continues_sentence(at - 1):
            # In a headline, the next word has a capital too.
            if not (at + 1 < self.stop and self._gap(at) == 1 and self._is_capitalized(at + 1)):
                variant = TITLE
        self.tokens[at] = self.variants[self.tokens[at], variant]

    cdef bint _is_shouted(self, Py_ssize_t at) noexcept nogil:
        """Whether the words nearby have capitals and no small letter."""
        cdef Py_ssize_t other, n_capitals = 0
        for other in range(max(at - 2, self.first), min(at + 3, self.stop)):
            if self._count_within(other, c"a", c"z"):
                return False
            if other != at:
                n_capitals += self._count_within(other, c"A", c"Z")
        return n_capitals > 0

    cdef Py_ssize_t _negated(self, Py_ssize_t negator, Py_ssize_t step) noexcept nogil:
        """The nearest content word on one side, with only spaces and function words between; or -1."""
        cdef uint32_t languages = self.negator_languages[self.tokens[negator]]
        cdef Py_ssize_t at = negator
        for _ in range(MAX_SKIPPED + 1):
            at += step
            if not self.first <= at < self.stop or not self._is_spaced(min(at, at - step)):
                break
            if not self.stop_languages[min(self.tokens[at], self.n_listed)] & languages:
                # A noun with a capital, further off, is most often in a phrase: "not in the UK".
                if at != negator + step and self._is_capitalized(at) and not self._is_upper(negator):
                    break
                return at
        return -1

    cdef inline bint _is_spaced(self, Py_ssize_t left) noexcept nogil:
        return self._gap(left) == 1 and self.text[self.ends[2 * left]] == c" "

    cdef inline bint _continues_sentence(self, Py_ssize_t left) noexcept nogil:
        return self._is_spaced(left) or (self._gap(left) <= 2 and self.text[self.ends[2 * left]] in b",/")

    cdef inline Py_ssize_t _gap(self, Py_ssize_t left) noexcept nogil:
        """The number of bytes between this token and the next."""
        return self.starts[2 * left + 2] - self.ends[2 * left]

    cdef inline Py_ssize_t _size(self, Py_ssize_t at) noexcept nogil:
        return self.ends[2 * at] - self.starts[2 * at]

    cdef inline bint _is_capitalized(self, Py_ssize_t at) noexcept nogil:
        return c"A" <= self.text[self.starts[2 * at]] <= c"Z"

    cdef inline bint _is_upper(self, Py_ssize_t at) noexcept nogil:
        if self._size(at) < 2 or self.text[self.starts[2 * at] + 1] > c"Z":
            return False
        return self._count_within(at, c"A", c"Z") == self._size(at)

    cdef inline bint _is_hexadecimal(self, Py_ssize_t at) noexcept nogil:
        return self._count_within(at, c"a", c"f") + self._count_within(at, c"A", c"F") == self._size(at)

    cdef inline Py_ssize_t _count_within(self, Py_ssize_t at, uint8_t low, uint8_t high) noexcept nogil:
        """How many of the token's bytes lie in this range."""
        cdef Py_ssize_t byte, count = 0
        for byte in range(self.starts[2 * at], self.ends[2 * at]):
            count += low <= self.text[byte] <= high
        return count


cdef bint _is_line_break(const uint8_t* gap, Py_ssize_t size) noexcept nogil:
    """Whether these bytes are a hyphen and then white space. A PDF's lines are often joined by a space."""
    cdef Py_ssize_t at, hyphen_size
    if gap[0] == c"-":
        hyphen_size = 1
    elif memcmp(gap, b"\xe2\x80\x90", 3) == 0:
        hyphen_size = 3
    else:
        return False
    for at in range(hyphen_size, size):
        if gap[at] not in b" \t\r\n":
            return False
    return size > hyphen_size

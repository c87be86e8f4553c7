"""Cuts texts into word shingles (Broder, 1997), counts them, and erases the passages that given ones cover.

The *shingle* at a token of sentences.pxd is the shortest run of tokens from there that is SHINGLE_WIDTH wide,
or a whole sentence that is narrower. It may start or end with a boundary, but it crosses none. A *passage* is
a maximal run of words, within one sentence, that known shingles cover.

Saved models hold the shingles' hashes, so these must not change.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from docclust._core.text.sentences cimport (
    BOUNDARY, NUMBER, WORD, Token, character_size, is_wide_stop, mix, split_run, token_width, tokenize,
)
from docclust._core.text.spelling cimport find_byte, first_bits, is_plain, is_word_character
from docclust._core.text.strings cimport PADDING, Strings

import numpy as np


cdef enum:
    SHINGLE_WIDTH = 4 * WORD
    LONG_PASSAGE = 7 * WORD  # a passage this wide need not end where a clause does
    FILTER_BITS = 18  # the top bits of a shingle's hash, which depend on its first three tokens alone
    PIECE = 1 << 16  # the most bytes that are tokenized at once for erasing
    LONGEST_RUN = 128  # the most bytes in a row, with no space, that `made_of` reads

WORD_WIDTH, LONG_PASSAGE_WIDTH = WORD, LONG_PASSAGE

# What a token is: a word that starts with no capital, one that does, a number, or a boundary.
cpdef enum Case:
    LOWER, CAPITAL, NUMERIC, NO_WORD


cdef struct Span:  # of tokens
    Py_ssize_t first, stop


cdef inline Case _case(const uint8_t* text, Token token) noexcept nogil:
    """The capitals known are those of ASCII, Latin-1, Greek and Cyrillic."""
    cdef uint32_t code_point
    if token.hash == BOUNDARY:  # it has no start
        return NO_WORD
    cdef const uint8_t* word = text + token.start
    if token.hash == NUMBER:
        return NUMERIC
    if word[0] < 0x80 or word[0] >= 0xE0:
        return CAPITAL if c"A" <= word[0] <= c"Z" else LOWER
    code_point = (word[0] & 31) << 6 | (word[1] & 63)
    if code_point < 0xDF or 0x386 <= code_point < 0x3AA or 0x400 <= code_point < 0x430:
        return CAPITAL
    return LOWER


cdef inline uint64_t _filter_slot(const Token* tokens) noexcept nogil:
    return (
        tokens[0].hash * 0x9E3779B97F4A7C15ULL + tokens[1].hash * 0xC2B2AE3D27D4EB4FULL
        + tokens[2].hash * 0x165667B19E3779F9ULL
    ) >> (64 - FILTER_BITS)


cdef inline Py_ssize_t _shingle(const uint8_t* text, const Token* tokens, uint64_t* key_out) noexcept nogil:
    """Return the length of the shingle at the first of three or more tokens; 0 if there is none."""
    cdef Py_ssize_t length = 1
    cdef int width = token_width(text, tokens[0])
    cdef uint64_t state = mix(1, tokens[0].hash)
    while width < SHINGLE_WIDTH:
        state = mix(state, tokens[length].hash)
        width += token_width(text, tokens[length])
        length += 1
        if tokens[length - 1].hash == BOUNDARY:
            if width < SHINGLE_WIDTH and tokens[0].hash != BOUNDARY:
                return 0
            break
    key_out[0] = _filter_slot(tokens) << (64 - FILTER_BITS) | state >> FILTER_BITS | 1
    return length


@cython.final
cdef class Tokens:
    """The tokens of some texts, as arrays. Text i has the tokens indptr[i]:indptr[i + 1].

    `words` holds each token's hash, `widths` its width and `cases` its `Case`. A word's bytes in `texts.data`
    are from `starts` to `ends`. `shingles` and `lengths` describe the shingle at each token, or hold 0.
    """

    cdef readonly object indptr, words, starts, ends, widths, cases, shingles, lengths
    cdef readonly Strings texts
    cdef const Token* tokens

    def __init__(self, Strings texts):
        cdef Py_ssize_t doc, at, count = 0
        cdef Py_ssize_t room = texts._offsets[texts.count] - texts._offsets[0] + 3 * texts.count + 1
        table = np.empty((room, 3), np.int64)
        self.texts, self.indptr = texts, np.zeros(texts.count + 1, np.int64)
        cdef int64_t[:, ::1] table_view = table
        cdef int64_t[::1] indptr = self.indptr
        cdef Token* tokens = <Token*>&table_view[0, 0]
        with nogil:
            for doc in range(texts.count):
                count += tokenize(texts._data, texts._offsets[doc], texts._offsets[doc + 1], tokens + count)
                indptr[doc + 1] = count
        self.tokens = tokens
        self.words = table[:count, 0].view(np.uint64)
        self.starts, self.ends = table[:count, 1:].T
        self.shingles = np.zeros(count, np.uint64)
        self.widths, self.cases, self.lengths = np.zeros((3, count), np.uint8)
        cdef uint64_t[::1] shingles = self.shingles
        cdef uint8_t[::1] widths = self.widths, cases = self.cases, lengths = self.lengths
        with nogil:
            for at in range(count):
                widths[at] = token_width(texts._data, tokens[at])
                cases[at] = _case(texts._data, tokens[at])
            for doc in range(texts.count):
                for at in range(indptr[doc], indptr[doc + 1] - 2):
                    lengths[at] = _shingle(texts._data, tokens + at, &shingles[at])


def count_documents(const uint64_t[:] keys, const int64_t[::1] indptr):
    """Number the distinct keys in order of first use. Document i has the keys indptr[i]:indptr[i + 1].

    Return (each key's id, each id's document frequency, whether each key is its id's first in its document).
    """
    cdef Py_ssize_t doc, at, n_ids = 0, bits = int(2 * keys.shape[0] + 1).bit_length()
    cdef uint64_t slot
    cdef int32_t key_id
    ids, frequencies = np.empty(keys.shape[0], np.int32), np.zeros(keys.shape[0], np.int32)
    firsts = np.zeros(keys.shape[0], bool)
    cdef int32_t[::1] ids_out = ids, frequencies_out = frequencies
    cdef uint8_t[::1] firsts_out = firsts.view(np.uint8)
    # Open addressing. A slot holds 1 + the position of its key's last use, or 0.
    cdef int32_t[::1] table = np.zeros(1 << bits, np.int32)
    with nogil:
        for doc in range(indptr.shape[0] - 1):
            for at in range(indptr[doc], indptr[doc + 1]):
                slot = (keys[at] * 0x9E3779B97F4A7C15ULL) >> (64 - bits)
                while table[slot] and keys[table[slot] - 1] != keys[at]:
                    slot = (slot + 1) & first_bits(bits)
                if table[slot]:
                    key_id = ids_out[table[slot] - 1]
                else:
                    key_id = n_ids
                    n_ids += 1
                ids_out[at] = key_id
                firsts_out[at] = table[slot] <= indptr[doc]
                frequencies_out[key_id] += firsts_out[at]
                table[slot] = at + 1
    return ids, frequencies[:n_ids], firsts


@cython.final
cdef class Eraser:
    """Finds the passages of the shingles that have these hashes, which must be sorted.

    A short passage counts only if it ends a clause, since it may else be the subject of a longer sentence.
    In a long text, only the lines that come within `reach` bytes of an end are erased.
    """

    cdef const uint64_t[::1] keys
    cdef Py_ssize_t reach
    cdef uint8_t filter[1 << (FILTER_BITS - 3)]  # a bit for the top bits of each key

    def __init__(self, const uint64_t[::1] keys, Py_ssize_t reach=1 << 60):
        cdef Py_ssize_t at
        cdef uint64_t slot
        self.keys, self.reach = keys, reach
        for at in range(keys.shape[0]):
            slot = keys[at] >> (64 - FILTER_BITS)
            self.filter[slot >> 3] |= 1 << (slot & 7)

    def covered(self, Tokens tokens):
        """Whether each token is in a passage."""
        cdef const int64_t[::1] indptr = tokens.indptr
        cdef Py_ssize_t doc
        cdef Span passage
        covered = np.zeros(len(tokens.words), bool)
        cdef uint8_t[::1] out = covered.view(np.uint8)
        with nogil:
            for doc in range(indptr.shape[0] - 1):
                passage = self.next_passage(tokens.texts._data, tokens.tokens, indptr[doc], indptr[doc + 1])
                while passage.first < passage.stop:
                    memset(&out[passage.first], 1, passage.stop - passage.first)
                    passage = self.next_passage(
                        tokens.texts._data, tokens.tokens, passage.stop, indptr[doc + 1]
                    )
        return covered

    def erase(self, Strings texts):
        """Return the texts with spaces over their passages, or the input itself if there are none.

        A text that would be left with no word stays as it is.
        """
        cdef Py_ssize_t doc, start, stop, size = texts._offsets[texts.count]
        cdef bint changed = False
        data = np.empty(size + PADDING, np.uint8)
        cdef uint8_t[::1] out = data
        cdef int64_t[:, ::1] buffer = np.empty((min(size, PIECE) + 3, 3), np.int64)
        with nogil:
            memcpy(&out[0], texts._data, size + PADDING)
            for doc in range(texts.count):
                start, stop = texts._offsets[doc], texts._offsets[doc + 1]
                changed |= self.erase_text(texts._data, start, stop, <Token*>&buffer[0, 0], &out[0])
        return Strings(data, texts.offsets) if changed else texts

    cdef bint erase_text(self, const uint8_t* text, Py_ssize_t start, Py_ssize_t stop, Token* tokens,
                         uint8_t* out) noexcept nogil:
        cdef Py_ssize_t head_end = stop, tail_start = stop
        cdef bint erased
        if (stop - start) // 2 > self.reach:
            head_end = find_byte(text, start + self.reach, stop, c"\n")
            tail_start = max(stop - self.reach, head_end)
            while tail_start > head_end and text[tail_start] != c"\n":
                tail_start -= 1
        erased = self.erase_lines(text, start, head_end, tokens, out)
        erased |= self.erase_lines(text, tail_start, stop, tokens, out)
        if erased and not _says_something(out, start, stop):
            memcpy(out + start, text + start, stop - start)
            return False
        return erased

    cdef bint erase_lines(self, const uint8_t* text, Py_ssize_t at, Py_ssize_t stop, Token* tokens,
                          uint8_t* out) noexcept nogil:
        cdef Py_ssize_t count, end
        cdef bint erased = False
        cdef Span passage
        while at < stop:
            end = _end_of_piece(text, at, stop)
            count = tokenize(text, at, end, tokens)
            passage = self.next_passage(text, tokens, 0, count)
            while passage.first < passage.stop:
                _blank(out, tokens[passage.first].start, tokens[passage.stop - 1].end, end)
                erased = True
                passage = self.next_passage(text, tokens, passage.stop, count)
            at = end
        return erased

    cdef Span next_passage(self, const uint8_t* text, const Token* tokens, Py_ssize_t at,
                           Py_ssize_t stop) noexcept nogil:
        """The words of the first passage in tokens[at:stop], or an empty span."""
        cdef Py_ssize_t first, end
        while at < stop - 2:
            end = at + self.match(text, tokens + at)
            if end == at:
                at += 1
                continue
            first = at + 1 if tokens[at].hash == BOUNDARY else at
            at += 1
            # The passage grows by each shingle that overlaps or adjoins it.
            while at <= end and at < stop - 2 and tokens[at].hash != BOUNDARY:
                end = max(end, at + self.match(text, tokens + at))
                at += 1
            at = end - 1 if tokens[end - 1].hash == BOUNDARY else end
            if (_starts_word(tokens + first) and _ends_clause(text, tokens + at)
                    or _is_long(text, tokens, first, at)):
                return Span(first, at)
        return Span(stop, stop)

    cdef inline Py_ssize_t match(self, const uint8_t* text, const Token* tokens) noexcept nogil:
        """The length of the shingle at this token if it is known, or else 0."""
        cdef uint64_t key = 0, slot = _filter_slot(tokens)
        cdef Py_ssize_t length
        if not (self.filter[slot >> 3] >> (slot & 7)) & 1:
            return 0
        length = _shingle(text, tokens, &key)
        return length if _contains(self.keys, key) else 0


def hash_words(Strings texts):
    """The sorted, distinct hashes of the texts' words, as `made_of` takes them."""
    cdef Tokens tokens = Tokens(texts)
    words = tokens.words[tokens.cases != NO_WORD].tolist()
    return np.unique(np.array([mix(1, word) for word in words], np.uint64))


def made_of(Strings texts, const uint64_t[::1] words):
    """Whether each text has only words whose hashes are among the sorted `words`."""
    cdef Py_ssize_t doc
    found = np.zeros(texts.count, bool)
    cdef uint8_t[::1] out = found.view(np.uint8)
    with nogil:
        for doc in range(texts.count):
            out[doc] = _is_made_of(texts._data, texts._offsets[doc], texts._offsets[doc + 1], words)
    return found


cdef inline bint _is_made_of(const uint8_t* text, Py_ssize_t at, Py_ssize_t stop,
                             const uint64_t[::1] words) noexcept nogil:
    """It reads one run at a time, since most texts fail at their first."""
    cdef Token tokens[LONGEST_RUN + 1]
    cdef Token* token
    cdef Token* tokens_end
    cdef Py_ssize_t end
    tokens[0].hash = BOUNDARY
    while at < stop:
        end = at
        while end < stop and (text[end] >= 0x80 or is_plain(text[end])):
            end += 1
            if end - at > LONGEST_RUN:
                return False
        token = tokens + 1
        tokens_end = split_run(text, at, end, token)
        while token < tokens_end:
            if token.hash != BOUNDARY and not _contains(words, mix(1, token.hash)):
                return False
            token += 1
        at = end + 1
    return True


cdef inline bint _starts_word(const Token* token) noexcept nogil:
    """Whether there is a gap before this token, which a script without spaces seldom has."""
    return (token - 1).hash == BOUNDARY or (token - 1).end < token.start


cdef inline bint _ends_clause(const uint8_t* text, const Token* following) noexcept nogil:
    """Whether punctuation, a boundary, a capital or a number comes between this token and the one before."""
    if _case(text, following[0]) != LOWER:
        return True
    cdef Py_ssize_t gap = following.start - (following - 1).end
    # A script without spaces uses one to part clauses.
    return gap > 1 or gap == 1 and token_width(text, following[0]) < WORD


cdef inline bint _is_long(const uint8_t* text, const Token* tokens, Py_ssize_t first,
                          Py_ssize_t stop) noexcept nogil:
    cdef Py_ssize_t at, width = 0
    for at in range(first, stop):
        width += token_width(text, tokens[at])
    return width >= LONG_PASSAGE


cdef inline bint _says_something(const uint8_t* text, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """Whether the text holds a letter, a digit or a character of four bytes, as most emoji are."""
    cdef Py_ssize_t at
    for at in range(start, stop):
        if is_word_character(text + at) or text[at] >= 0xF0:
            return True
    return False


cdef inline void _blank(uint8_t* text, Py_ssize_t start, Py_ssize_t end, Py_ssize_t stop) noexcept nogil:
    """Write spaces over text[start:end], and over the punctuation that closes it."""
    while end < stop:
        if text[end] in b".,:;!?":
            end += 1
        elif is_wide_stop(text + end, min(character_size(text[end]), stop - end)):
            end += character_size(text[end])
        else:
            break
    memset(text + start, c" ", end - start)


cdef inline Py_ssize_t _end_of_piece(const uint8_t* text, Py_ssize_t at, Py_ssize_t stop) noexcept nogil:
    """The text's end if it is near; else the last newline within PIECE bytes, or a character's start."""
    cdef Py_ssize_t end = at + PIECE
    if stop <= end:
        return stop
    while end > at and text[end] != c"\n":
        end -= 1
    if end == at:
        end += PIECE
        while end > at + 1 and text[end] & 0xC0 == 0x80:
            end -= 1
    return end


cdef inline bint _contains(const uint64_t[::1] keys, uint64_t key) noexcept nogil:
    """Binary search among sorted keys."""
    cdef Py_ssize_t half, low = 0, count = keys.shape[0]
    while count > 1:
        half = count // 2
        low += half if keys[low + half] <= key else 0
        count -= half
    return count > 0 and keys[low] == key

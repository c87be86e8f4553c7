"""The tokenizer: cuts UTF-8 text into case-folded words, and numbers them.

`_scan_run` holds the rules. `_scan_text` finds all the runs of word bytes in a chunk, and takes a shortcut
for the common run: a short word of ASCII letters and digits.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memmove

from docclust._core.simd cimport cpu
from docclust._core.simd.cpu cimport lowest_bit, prefetch
from docclust._core.text.hashing cimport hash_bytes, hash_short
from docclust._core.text.lexicon cimport (
    INLINE_BYTES, LONG_STRING, MEDIUM_BYTES, Lexicon, Slot, first_slot, intern_key, key_of, short_key,
)
from docclust._core.text.spelling cimport first_bits
from docclust._core.text.strings cimport Strings

import numpy as np


cdef extern from "text_simd.h" nogil:
    ctypedef struct ByteClasses "dc_byte_classes":
        uint64_t plain
        uint64_t special
    ByteClasses dc_classify(bint avx2, const uint8_t* text)

# A character's entry in the table: its folded bytes (bits 0-47), their number (48-55), its kind (56-62),
# and whether a word that holds it must be normalised as a whole (63). 0 means not looked up yet.
cdef enum:
    SEPARATOR = 1
    IGNORED = 2
    APOSTROPHE = 3
    EMOJI = 4
    UNSPACED = 5  # of a script that puts no spaces between words
    LETTER = 6  # or digit
    MARK = 7

cdef enum:
    MAX_WORD_BYTES = 100  # bytes; the rest of a longer word is skipped
    WORD_CAPACITY = 256  # two unspaced characters of MAX_WORD_BYTES each, and padding
    BATCH = 128
    CHUNK_BYTES = 1024  # runs are found in this much text at a time; a multiple of 64


cdef struct Character:
    uint64_t entry
    int kind
    Py_ssize_t end


cdef struct Word:
    uint8_t text[WORD_CAPACITY]
    Py_ssize_t size
    bint unnormalized  # needs normalising as a whole


cdef struct PendingToken:
    Slot key  # its id holds the size
    Py_ssize_t token
    uint64_t slot  # where the search for the key starts


cdef struct PendingLongToken:
    PendingToken token
    uint8_t text[MEDIUM_BYTES]


cdef struct Runs:  # of word bytes, in one chunk
    uint16_t edges[CHUNK_BYTES + 8]  # each run's start, and then its end
    uint64_t special[CHUNK_BYTES >> 6]  # a bit for each word byte that is no ASCII letter or digit


# By byte: the positions of its set bits, and their number.
cdef uint16_t BIT_POSITIONS[256][8]
cdef uint8_t BIT_COUNTS[256]
BIT_POSITIONS = [sorted(range(8), key=lambda bit: not byte >> bit & 1) for byte in range(256)]
BIT_COUNTS = [byte.bit_count() for byte in range(256)]


@cython.final
cdef class Scanner:
    """Numbers the words of texts in `words`.

    `table` has an entry per code point; `look_up(code_point)` must fill that one in. With `symbols`, an
    emoji and a lone ASCII letter or digit are words too. With `ideographs`, so is each Han character, beside
    the bigrams. A word that follows another and an apostrophe starts with one, as it may be only an ending.
    """

    cdef Lexicon words
    cdef const uint64_t[::1] table
    cdef object look_up
    cdef bint symbols, ideographs
    cdef const uint8_t* text
    cdef int32_t* tokens
    cdef uint64_t* hashes
    cdef int64_t* spans
    cdef int64_t* unnormalized
    cdef Py_ssize_t n_unnormalized, n_tokens, n_pending
    cdef PendingToken pending[BATCH + (CHUNK_BYTES >> 1) + 1]  # short words whose slots are being fetched
    cdef PendingLongToken pending_long[BATCH]
    cdef Py_ssize_t n_pending_long
    cdef Runs runs

    def __init__(self, Lexicon words, const uint64_t[::1] table, look_up, bint symbols=False,
                 bint ideographs=False):
        self.words, self.table, self.look_up = words, table, look_up
        self.symbols, self.ideographs = symbols, ideographs

    def scan(self, Strings texts, bint with_spans=False, uint64_t[::1] hashes_out=None):
        """Return (tokens, offsets, unnormalized, spans).

        Text i has the word ids tokens[offsets[i]:offsets[i + 1]]. `unnormalized` holds the positions
        of the tokens whose words may need normalising. `spans` has each token's range in `texts.data`, if
        asked for.

        `hashes_out`, which has more entries than the texts have bytes, gets the hash of each token. Only the
        tokens in `unnormalized` are then numbered, which saves a look-up for each of the others.
        """
        cdef Py_ssize_t doc
        cdef Py_ssize_t capacity = texts._offsets[texts.count] - texts._offsets[0] + 1
        if not (self.symbols or self.ideographs):
            capacity = capacity // 2 + 1  # every word then takes two bytes of its text
        tokens = np.empty(capacity, np.int32)
        offsets = np.zeros(texts.count + 1, np.int64)
        spans = np.empty((capacity if with_spans else 1, 2), np.int64)
        unnormalized = np.empty(capacity, np.int64)
        cdef int32_t[::1] token_view = tokens
        cdef int64_t[::1] ends = offsets
        cdef int64_t[:, ::1] span_view = spans
        cdef int64_t[::1] unnormalized_view = unnormalized
        self.text, self.tokens, self.unnormalized = texts._data, &token_view[0], &unnormalized_view[0]
        self.spans = &span_view[0, 0] if with_spans else NULL
        self.hashes = NULL if hashes_out is None else &hashes_out[0]
        self.n_tokens = self.n_pending = self.n_pending_long = self.n_unnormalized = 0
        with nogil:
            for doc in range(texts.count):
                self._scan_text(texts._offsets[doc], texts._offsets[doc + 1])
                ends[doc + 1] = self.n_tokens
            self._flush()
            self._flush_long()
        spans = spans[:self.n_tokens if with_spans else 0]
        return tokens[:self.n_tokens], offsets, unnormalized[:self.n_unnormalized], spans

    cdef inline int _scan_text(self, Py_ssize_t at, Py_ssize_t stop) except -1 nogil:
        cdef Py_ssize_t n_edges, n_runs, run, end
        while at < stop:
            n_edges = _find_runs(self.text + at, stop - at, &self.runs)
            run, n_runs = 0, n_edges >> 1
            while run < n_runs:
                if self.text[at + self.runs.edges[2 * run]] < 0x80:
                    run = self._take_short_words(at, run, n_runs)
                if run < n_runs:
                    self._scan_run(at + self.runs.edges[2 * run], at + self.runs.edges[2 * run + 1])
                    run += 1
            if self.n_pending >= BATCH:
                self._flush()
            if n_edges % 2 == 0:
                at += CHUNK_BYTES
            else:  # the last run reaches the chunk's end
                end = self._end_of_run(at + CHUNK_BYTES, stop)
                self._scan_run(at + self.runs.edges[n_edges - 1], end)
                at = end
        return 0

    cdef inline Py_ssize_t _take_short_words(self, Py_ssize_t at, Py_ssize_t run,
                                             Py_ssize_t n_runs) noexcept nogil:
        """Queue the runs from this one on, up to the first that is no short ASCII word. Return that one."""
        cdef const uint8_t* text = self.text + at
        cdef PendingToken* pending = &self.pending[self.n_pending]
        cdef int64_t* spans = self.spans
        cdef Py_ssize_t first, end, token = self.n_tokens, min_size = 1 if self.symbols else 2
        cdef Py_ssize_t special = _next_special(&self.runs, run, n_runs)
        cdef bint keep
        while run < n_runs:
            first, end = self.runs.edges[2 * run], self.runs.edges[2 * run + 1]
            if end - first > INLINE_BYTES or end > special:
                break
            # Bit 5 lowers a letter and is already set in a digit. A word too short is overwritten.
            _enqueue(self.words, short_key(text + first, end - first, 0x2020202020202020ULL), end - first,
                     token, pending)
            if spans:
                spans[2 * token], spans[2 * token + 1] = at + first, at + end
            keep = end - first >= min_size
            pending += keep
            token += keep
            run += 1
        self.n_pending, self.n_tokens = pending - &self.pending[0], token
        return run

    cdef Py_ssize_t _end_of_run(self, Py_ssize_t at, Py_ssize_t stop) noexcept nogil:
        cdef ByteClasses classes
        while at < stop:
            classes = dc_classify(cpu.avx2, self.text + at)
            if ~(classes.plain | classes.special):
                return min(at + lowest_bit(~(classes.plain | classes.special)), stop)
            at += 64
        return stop

    cdef int _flush(self) except -1 nogil:
        """Number the pending tokens."""
        cdef PendingToken* pending = self.pending
        cdef int32_t* tokens = self.tokens
        cdef Py_ssize_t i, n_pending = self.n_pending
        cdef Slot* slots = self.words.slots
        cdef Slot* slot
        cdef Slot key
        self.n_pending = 0
        if self.hashes:
            for i in range(n_pending):
                self.hashes[pending[i].token] = hash_short(pending[i].key, pending[i].key.id)
            return 0
        for i in range(n_pending):
            # If the table has grown since, this is some other slot of it, and the full search follows.
            slot = slots + pending[i].slot
            if slot.head == pending[i].key.head and slot.tail == pending[i].key.tail:
                tokens[pending[i].token] = slot.id
            else:
                key = pending[i].key
                tokens[pending[i].token] = intern_key(self.words, key, self.text, key.id)
                slots = self.words.slots
        return 0

    cdef int _flush_long(self) except -1 nogil:
        """Number the pending long tokens. Each is compared with a stored string, which is prefetched too."""
        cdef PendingToken* pending
        cdef Py_ssize_t i
        for i in range(self.n_pending_long):
            pending = &self.pending_long[i].token
            prefetch(self.words._data + self.words._offsets[max(self.words.slots[pending.slot].id, 0)])
        for i in range(self.n_pending_long):
            pending = &self.pending_long[i].token
            self.tokens[pending.token] = intern_key(
                self.words, pending.key, self.pending_long[i].text, pending.key.id)
        self.n_pending_long = 0
        return 0

    cdef inline int _emit(self, Word* word, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
        return self._emit_bytes(word.text, word.size, word.unnormalized, start, end)

    cdef int _emit_bytes(self, const uint8_t* word, Py_ssize_t size, bint unnormalized, Py_ssize_t start,
                         Py_ssize_t end) except -1 nogil:
        cdef Slot key = key_of(self.words, word, size)
        if unnormalized:
            self.unnormalized[self.n_unnormalized] = self.n_tokens
            self.n_unnormalized += 1
        if self.hashes:
            self.hashes[self.n_tokens] = hash_bytes(word, size)
            if unnormalized:
                self.tokens[self.n_tokens] = intern_key(self.words, key, word, size)
        elif size > MEDIUM_BYTES:
            self.tokens[self.n_tokens] = intern_key(self.words, key, word, size)
        elif key.tail == LONG_STRING:
            memcpy(self.pending_long[self.n_pending_long].text, word, MEDIUM_BYTES)
            _enqueue(self.words, key, size, self.n_tokens, &self.pending_long[self.n_pending_long].token)
            self.n_pending_long += 1
            if self.n_pending_long == BATCH:
                self._flush_long()
        else:
            _enqueue(self.words, key, size, self.n_tokens, &self.pending[self.n_pending])
            self.n_pending += 1
        if self.spans:
            self.spans[2 * self.n_tokens], self.spans[2 * self.n_tokens + 1] = start, end
        self.n_tokens += 1
        if self.n_pending >= BATCH:
            self._flush()
        return 0

    cdef inline int _decode(self, Py_ssize_t at, Py_ssize_t stop, Character* out) except -1 nogil:
        """Decode the character at `at`. The end of the run, or broken UTF-8, reads as a separator."""
        cdef const uint8_t* text = self.text + at
        cdef uint32_t code = text[0]
        if code < 0xC0:
            out.end, code = at + 1, code if code < 0x80 else 0
        elif code < 0xE0:
            out.end, code = at + 2, (code & 31) << 6 | text[1] & 63
        elif code < 0xF0:
            out.end, code = at + 3, (code & 15) << 12 | (text[1] & 63) << 6 | text[2] & 63
        else:
            out.end = at + 4
            code = min((code & 7) << 18 | (text[1] & 63) << 12 | (text[2] & 63) << 6 | text[3] & 63, 0x10FFFF)
        if out.end > stop:
            code = 0
        if self.table[code] == 0:
            with gil:
                self.look_up(code)
        out.entry = self.table[code]
        out.kind = out.entry >> 56 & 127
        return 0

    cdef int _scan_run(self, Py_ssize_t at, Py_ssize_t stop) except -1 nogil:
        cdef Character character
        cdef Py_ssize_t start, word_end = -1, ending_start = -1
        if _is_folded_word(self.text + at, stop - at, &self.table[0]):
            return self._emit_bytes(self.text + at, stop - at, False, at, stop)
        while at < stop:
            self._decode(at, stop, &character)
            if character.kind == LETTER:
                start = at
                at = self._scan_word(start, stop, start == ending_start)
                # One letter before an apostrophe is an elided article, as in d'un, and takes no ending.
                if at - start > 1 or self.text[start] <= c"9":
                    word_end = at
            elif character.kind == UNSPACED:
                at = self._scan_bigrams(at, stop)
            elif character.kind == EMOJI and self.symbols:
                at = self._scan_emoji(at, stop)
            else:
                if character.kind == APOSTROPHE and at == word_end:
                    ending_start = character.end
                at = character.end
        return 0

    cdef Py_ssize_t _scan_emoji(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        """Emit the emoji at `start`, and return its end. A flag is two regional indicators."""
        cdef Character character
        self._decode(start, stop, &character)
        cdef Py_ssize_t end = character.end
        if end + 4 <= stop and _is_regional(self.text + start) and _is_regional(self.text + end):
            end += 4
        self._emit_bytes(self.text + start, end - start, False, start, end)
        return end

    cdef Py_ssize_t _scan_word(self, Py_ssize_t start, Py_ssize_t stop, bint is_ending) except -1 nogil:
        """Emit the word that begins at `start`, and return its end."""
        cdef Word word
        cdef Character character
        cdef Py_ssize_t at = start
        cdef uint8_t lead
        word.size, word.unnormalized = 0, False
        while True:
            at = _take_letters(self.text, at, stop, &self.table[0], &word)
            self._decode(at, stop, &character)
            if not (character.kind >= LETTER or character.kind == IGNORED
                    or at < stop and self._is_inside_word(&word, &character, stop)):
                break
            _append(&word, character.entry, MAX_WORD_BYTES)
            at = character.end
        at = self._take_suffix(&word, at, stop)
        # A lone letter is no word. From U+3000 on, one character is a whole syllable.
        lead = word.text[0]
        if lead >= 0xE3 or word.size > 1 + (lead >= 0xC0) + (lead >= 0xE0):
            if is_ending:
                memmove(word.text + 1, word.text, word.size)
                word.text[0] = c"'"
                word.size += 1
                word.unnormalized = True
            self._emit(&word, start, at)
        elif self.symbols and lead < 0x80 and not is_ending and character.kind != APOSTROPHE:
            self._emit(&word, start, at)
        return at

    cdef bint _is_inside_word(self, Word* word, Character* character, Py_ssize_t stop) except -1 nogil:
        """Whether this punctuation is inside the word: read_csv, isn't, O'Brien, м'ясо; not l'eau, Ann's."""
        cdef Character following
        cdef uint8_t lead
        self._decode(character.end, stop, &following)
        if following.kind != LETTER:
            return False
        if character.kind != APOSTROPHE:
            return <uint8_t>character.entry == c"_"
        lead = <uint8_t>following.entry
        if lead == c"t" and word.text[word.size - 1] == c"n":
            self._decode(following.end, stop, &following)
            return following.kind < LETTER
        return (word.size == 1 and word.text[0] == c"o" and lead != c"s") or 0xD0 <= lead <= 0xD3

    cdef Py_ssize_t _take_suffix(self, Word* word, Py_ssize_t at, Py_ssize_t stop) except -1 nogil:
        """Append the end of C++ or C#, if it is there, and return the word's end."""
        cdef Character first, second
        if at == stop or not c"a" <= word.text[word.size - 1] <= c"z":
            return at
        self._decode(at, stop, &first)
        if <uint8_t>first.entry == c"#" and word.size == 1:
            _append(word, first.entry, MAX_WORD_BYTES)
            return first.end
        if <uint8_t>first.entry == c"+":
            self._decode(first.end, stop, &second)
            if <uint8_t>second.entry == c"+":
                _append(word, first.entry, MAX_WORD_BYTES)
                _append(word, second.entry, MAX_WORD_BYTES)
                return second.end
        return at

    cdef Py_ssize_t _scan_bigrams(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        """Emit the overlapping bigrams of unspaced characters from `start`, each with its marks."""
        cdef Word bigram
        cdef Character character
        cdef Py_ssize_t at = start, second_start, first_size, n_read = 0
        cdef bint first_unnormalized, second_unnormalized, emitted = False
        bigram.size, bigram.unnormalized = 0, False
        self._decode(at, stop, &character)
        while character.kind == UNSPACED:
            second_start, first_size, first_unnormalized = at, bigram.size, bigram.unnormalized
            bigram.unnormalized = False
            while at == second_start or character.kind == MARK or character.kind == IGNORED:
                _append(&bigram, character.entry, first_size + MAX_WORD_BYTES)
                at = character.end
                self._decode(at, stop, &character)
            n_read += 1
            emitted = self.ideographs and 0xE4 <= bigram.text[first_size] <= 0xE9  # U+4000 to U+9FFF
            if emitted:
                self._emit_bytes(bigram.text + first_size, bigram.size - first_size, bigram.unnormalized,
                                 second_start, at)
            if n_read > 1:
                second_unnormalized = bigram.unnormalized
                bigram.unnormalized |= first_unnormalized
                self._emit(&bigram, start, at)
                bigram.size -= first_size
                bigram.unnormalized = second_unnormalized
                start = second_start
                memmove(bigram.text, bigram.text + first_size, bigram.size)
        if n_read == 1 and not emitted:
            self._emit(&bigram, start, at)
        return at


cdef inline Py_ssize_t _find_runs(const uint8_t* text, Py_ssize_t size, Runs* out) noexcept nogil:
    """Find the runs in the first chunk of `size` bytes, and return the number of their edges.

    As in simdjson (Langdale and Lemire, 2019), positions are decoded from bit masks with no branch on them.
    """
    cdef ByteClasses classes
    cdef uint64_t inside, edges, carry = 0
    cdef Py_ssize_t window, eighth, bit, n_edges = 0
    cdef uint16_t positions[8]
    for window in range(min(size // 64 + 1, CHUNK_BYTES // 64)):
        classes = dc_classify(cpu.avx2, text + 64 * window)
        out.special[window] = classes.special
        inside = (classes.plain | classes.special) & first_bits(size - 64 * window)
        edges = inside ^ (inside << 1 | carry)
        carry = inside >> 63
        for eighth in range(8):
            for bit in range(8):
                positions[bit] = BIT_POSITIONS[edges & 255][bit] + <uint16_t>(64 * window + 8 * eighth)
            memcpy(&out.edges[n_edges], positions, sizeof(positions))
            n_edges += BIT_COUNTS[edges & 255]
            edges >>= 8
    return n_edges


cdef inline Py_ssize_t _next_special(const Runs* runs, Py_ssize_t run, Py_ssize_t n_runs) noexcept nogil:
    """The position of the first special byte from this run on; CHUNK_BYTES if the whole runs have none."""
    cdef Py_ssize_t window = runs.edges[2 * run] >> 6, last_window = runs.edges[2 * n_runs - 1] >> 6
    cdef uint64_t special = runs.special[window] & ~first_bits(runs.edges[2 * run] & 63)
    while not special and window < last_window:
        window += 1
        special = runs.special[window]
    return 64 * window + lowest_bit(special) if special else CHUNK_BYTES


cdef inline void _enqueue(Lexicon words, Slot key, Py_ssize_t size, Py_ssize_t token,
                          PendingToken* out) noexcept nogil:
    cdef uint64_t slot = first_slot(words, key)
    prefetch(words.slots + slot)
    key.id = <int32_t>size
    out.key, out.token, out.slot = key, token, slot


cdef inline bint _is_regional(const uint8_t* text) noexcept nogil:
    return memcmp(text, b"\xf0\x9f\x87", 3) == 0


cdef inline bint _is_folded_word(const uint8_t* text, Py_ssize_t size, const uint64_t* table) noexcept nogil:
    """Whether these are known two-byte letters that fold to themselves, like most Russian words."""
    cdef Py_ssize_t at
    cdef uint64_t both, wrong = 0
    if size % 2 or not 4 <= size <= MAX_WORD_BYTES or text[0] >> 5 != 6:
        return False
    for at in range(0, size, 2):
        both = text[at] | text[at + 1] << 8
        wrong |= table[(both & 31) << 6 | both >> 8 & 63] ^ (<uint64_t>LETTER << 56 | 2ULL << 48 | both)
        wrong |= both & 0xE0 ^ 0xC0
    return wrong == 0


cdef inline Py_ssize_t _take_letters(const uint8_t* text, Py_ssize_t at, Py_ssize_t stop,
                                     const uint64_t* table, Word* word) noexcept nogil:
    """A shortcut over known letters of one or two bytes, with its state in registers. Return their end."""
    cdef Py_ssize_t size = word.size
    cdef uint64_t entry
    cdef bint wide
    while size < MAX_WORD_BYTES:
        wide = <uint8_t>(text[at] - 0xC0) < 0x20
        if at + wide >= stop or (text[at] >= 0x80 and not wide):
            break
        entry = table[(text[at] & 31) << 6 | text[at + 1] & 63] if wide else table[text[at]]
        if entry >> 56 != LETTER:
            break
        memcpy(word.text + size, &entry, 8)
        size += entry >> 48 & 255
        at += 1 + wide
    word.size = size
    return at


cdef inline void _append(Word* word, uint64_t entry, Py_ssize_t limit) noexcept nogil:
    if word.size < limit:
        memcpy(word.text + word.size, &entry, 8)
        word.size += entry >> 48 & 255
        word.unnormalized |= entry >> 63

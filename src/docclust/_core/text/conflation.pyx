"""What term conflation asks of each distinct word: its kind, its stem, and the word that it misspells."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

from docclust._core.text.lexicon cimport Lexicon, find, intern_key, key_of
from docclust._core.text.strings cimport Strings

import numpy as np

cdef enum Kind:
    KIND_OTHER  # a number, a code, an emoji, a word in capitals, or characters of a script without letters
    KIND_ASCII  # small ASCII letters
    KIND_ACCENTED  # letters, with a Latin one from beyond ASCII
    KIND_ALPHABETIC  # letters, with one of another alphabet
    KIND_IDENTIFIER  # a hash, an address or a serial number; also a lone digit
    KIND_COMPOUND  # a hashtag, or a word that was broken at a line's end

OTHER, ASCII, ACCENTED, ALPHABETIC = KIND_OTHER, KIND_ASCII, KIND_ACCENTED, KIND_ALPHABETIC
IDENTIFIER, COMPOUND = KIND_IDENTIFIER, KIND_COMPOUND

cdef enum:
    # A word with this many digits is a serial number. Error codes, years and postcodes have fewer.
    SERIAL_DIGITS = 6
    # A word of this size is a hash if it turns from letters to digits or back HASH_TURNS times,
    HASH_SIZE = 7
    # or if it is hexadecimal.
    HASH_TURNS = 4
    # 0x80070005 is an error code; a longer number is an address.
    MAX_CODE_SIZE = 10
    # Longer words are not stemmed.
    MAX_WORD_BYTES = 128
    # Longer words have no misspellings.
    MAX_LETTERS = 32
    # A shorter word has no misspellings, since most strings near it are other words.
    MIN_LETTERS = 5
    # Nor is a wrong letter a misspelling of a word shorter than this: "horse" is not "house".
    MIN_LETTERS_TO_SUBSTITUTE = 6

cdef uint64_t HASH_BASE = 0x9E3779B97F4A7C15ULL


def classify(Strings words):
    """The kind of each folded word."""
    kinds = np.empty(words.count, np.uint8)
    cdef uint8_t[::1] out = kinds
    cdef Py_ssize_t i
    with nogil:
        for i in range(words.count):
            out[i] = _kind(words._data + words._offsets[i], words._offsets[i + 1] - words._offsets[i])
    return kinds


cdef Kind _kind(const uint8_t* word, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t at, n_small = 0, n_digits = 0, n_hexadecimal = 0, n_turns = 0, n_wide = 0
    cdef bint is_digit, after_digit = False, accented = False, unspaced = False, hyphen = False
    cdef uint8_t byte
    for at in range(size):
        n_small += <uint8_t>(word[at] - c"a") < 26
    if n_small == size:
        return KIND_ASCII if size else KIND_OTHER
    for at in range(size):
        byte = word[at]
        is_digit = <uint8_t>(byte - c"0") < 10
        n_digits += is_digit
        n_hexadecimal += is_digit | (<uint8_t>(byte - c"a") < 6)
        n_turns += (at > 0) & (is_digit != after_digit)
        after_digit = is_digit
        n_wide += byte >= 0x80
        hyphen |= byte == c"-"
        accented |= (<uint8_t>(byte - 0xC3) <= 0xC9 - 0xC3) | (byte == 0xE1)
        unspaced |= byte >= 0xE2
    if word[0] == c"#" or hyphen:
        return KIND_COMPOUND
    if n_small + n_wide == size:
        if unspaced:
            return KIND_OTHER
        return KIND_ACCENTED if accented else KIND_ALPHABETIC
    if size > 2 and word[0] == c"0" and word[1] == c"x":
        return KIND_IDENTIFIER if size > MAX_CODE_SIZE else KIND_OTHER
    if n_digits >= SERIAL_DIGITS or n_digits == size == 1:
        return KIND_IDENTIFIER
    if size >= HASH_SIZE and (n_turns >= HASH_TURNS or n_hexadecimal == size):
        return KIND_IDENTIFIER
    return KIND_OTHER


def learn_rules(Strings words, Strings stems, Py_ssize_t max_ending):
    """Return {(ending, replacement): the least root in bytes} for the rules that turn words into their stems.

    The root is the common prefix of a word and its stem. A word gives no rule if its root is empty, or if its
    ending has more than `max_ending` letters. No string may hold a zero byte.
    """
    cdef Lexicon rules = Lexicon(words.count)
    cdef int64_t[::1] min_roots = np.full(words.count, np.iinfo(np.int64).max, np.int64)
    cdef Py_ssize_t i, at, root, word_size, stem_size, n_letters, n_removed, n_added
    cdef int32_t rule
    cdef const uint8_t* word
    cdef const uint8_t* stem
    cdef uint8_t text[3 * MAX_WORD_BYTES]  # the ending, a zero byte, and the replacement
    with nogil:
        for i in range(words.count):
            word, word_size = words._data + words._offsets[i], words._offsets[i + 1] - words._offsets[i]
            stem, stem_size = stems._data + stems._offsets[i], stems._offsets[i + 1] - stems._offsets[i]
            root = 0
            while root < min(word_size, stem_size) and word[root] == stem[root]:
                root += 1
            while 0 < root < word_size and _is_continuation(word[root]):
                root -= 1
            n_letters = 0
            for at in range(root, word_size):
                n_letters += not _is_continuation(word[at])
            n_removed, n_added = word_size - root, stem_size - root
            if root == 0 or n_letters > max_ending or max(n_removed, n_added) > MAX_WORD_BYTES:
                continue
            memcpy(text, word + root, n_removed)
            text[n_removed] = 0
            memcpy(text + n_removed + 1, stem + root, n_added)
            at = n_removed + 1 + n_added
            rule = intern_key(rules, key_of(rules, text, at), text, at)
            min_roots[rule] = min(min_roots[rule], root)
    return {tuple(pair.split("\0")): min_roots[i] for i, pair in enumerate(rules.strings().tolist())}


cdef inline bint _is_continuation(uint8_t byte) noexcept nogil:
    """Whether this UTF-8 byte is not the first of its character."""
    return byte & 0xC0 == 0x80


def find_stems(Strings words, Lexicon endings, const int64_t[::1] first_rules, Strings replacements,
               const int32_t[::1] min_roots, Lexicon stems):
    """For each word, the id in `stems` of the first stem that a suffix rule gives; -1 if none is there.

    The ending with id e has the rules first_rules[e]:first_rules[e + 1]. A rule replaces the ending, if at
    least min_roots[rule] bytes stand before it. Shorter endings are tried first.
    """
    found = np.full(words.count, -1, np.int32)
    cdef int32_t[::1] out = found
    cdef Py_ssize_t i, rule, size, root, n_added, longest = 0
    cdef int32_t ending
    cdef const uint8_t* word
    cdef uint8_t stem[3 * MAX_WORD_BYTES]
    for i in range(endings.count):
        longest = max(longest, endings._offsets[i + 1] - endings._offsets[i])
    with nogil:
        for i in range(words.count):
            word = words._data + words._offsets[i]
            size = words._offsets[i + 1] - words._offsets[i]
            if size > MAX_WORD_BYTES:
                continue
            root = size
            while out[i] < 0 and root >= max(size - longest, 1):
                ending = find(endings, key_of(endings, word + root, size - root), word + root, size - root)
                if ending >= 0:
                    for rule in range(first_rules[ending], first_rules[ending + 1]):
                        n_added = replacements._offsets[rule + 1] - replacements._offsets[rule]
                        if root < min_roots[rule] or n_added > MAX_WORD_BYTES:
                            continue
                        memcpy(stem, word, root)
                        memcpy(stem + root, replacements._data + replacements._offsets[rule], n_added)
                        out[i] = find(stems, key_of(stems, stem, root + n_added), stem, root + n_added)
                        if out[i] >= 0:
                            break
                root -= 1
    return found


cdef struct Letters:
    int size
    uint32_t each[MAX_LETTERS]  # a character's UTF-8 bytes as one number
    uint64_t hashes[MAX_LETTERS]  # of the whole word, and then of the word without its i-th letter


@cython.final
cdef class SpellingIndex:
    """Finds which of the `targets` a word misspells.

    A misspelling has the same first letter, and a Damerau-Levenshtein distance of at most 1. Two such words
    are equal once each has lost at most one letter, so those deletions are indexed (Mor and Fraenkel, 1982).
    """

    cdef Strings targets
    cdef int bits
    # Open addressing. A check is the hash's low bits, and never 0, which marks a free slot.
    cdef uint8_t[::1] checks
    cdef int32_t[::1] owners

    def __init__(self, Strings targets):
        cdef int bits = int(4 * (targets._offsets[targets.count] - targets._offsets[0]) + 1).bit_length()
        cdef uint64_t slot, mask = (<uint64_t>1 << bits) - 1
        cdef uint8_t[::1] checks = np.zeros(mask + 1, np.uint8)
        cdef int32_t[::1] owners = np.empty(mask + 1, np.int32)
        cdef Letters target
        cdef Py_ssize_t i, deleted
        with nogil:
            for i in range(targets.count):
                if _read_letters(targets, i, &target) and target.size >= MIN_LETTERS:
                    _hash_deletions(&target)
                    for deleted in range(target.size):
                        slot = target.hashes[deleted] >> 64 - bits
                        while checks[slot]:
                            slot = slot + 1 & mask
                        checks[slot], owners[slot] = _check(target.hashes[deleted]), i
        self.targets, self.bits, self.checks, self.owners = targets, bits, checks, owners

    def find(self, Strings words):
        """For each word, the first of the targets that it misspells, or -1."""
        found = np.full(words.count, -1, np.int32)
        cdef int32_t[::1] out = found, owners = self.owners
        cdef uint8_t[::1] checks = self.checks
        cdef uint64_t slot, mask = checks.shape[0] - 1
        cdef Letters word, target
        cdef Py_ssize_t i, deleted
        with nogil:
            for i in range(words.count):
                if not _read_letters(words, i, &word) or word.size < MIN_LETTERS:
                    continue
                _hash_deletions(&word)
                for deleted in range(word.size):
                    slot = word.hashes[deleted] >> 64 - self.bits
                    while checks[slot]:
                        if checks[slot] == _check(word.hashes[deleted]) and not 0 <= out[i] <= owners[slot]:
                            _read_letters(self.targets, owners[slot], &target)
                            if _misspells(&word, &target):
                                out[i] = owners[slot]
                        slot = slot + 1 & mask
        return found


cdef inline uint8_t _check(uint64_t hashed) noexcept nogil:
    return <uint8_t>(hashed >> 24) | 1


cdef inline bint _read_letters(Strings words, Py_ssize_t i, Letters* out) noexcept nogil:
    """Return False if the word is too long."""
    cdef Py_ssize_t at
    cdef int size = 0
    cdef uint8_t byte
    for at in range(words._offsets[i], words._offsets[i + 1]):
        byte = words._data[at]
        if _is_continuation(byte) and size:
            out.each[size - 1] = out.each[size - 1] << 8 | byte
        elif size == MAX_LETTERS:
            return False
        else:
            out.each[size] = byte
            size += 1
    out.size = size
    return True


cdef inline void _hash_deletions(Letters* word) noexcept nogil:
    """Polynomial hashes, each the sum of a part for the letters before the deletion and one for the rest."""
    cdef uint64_t prefix = 0, suffix = 0, power = HASH_BASE
    cdef uint64_t powers[MAX_LETTERS]
    cdef int at
    for at in range(word.size - 1, -1, -1):
        word.hashes[at], powers[at] = suffix, power
        suffix += word.each[at] * power
        power *= HASH_BASE
    word.hashes[0] = suffix
    for at in range(1, word.size):
        prefix = prefix * HASH_BASE + word.each[at - 1]
        word.hashes[at] += prefix * powers[at]


cdef bint _misspells(const Letters* word, const Letters* target) noexcept nogil:
    cdef int shared = 0, size = min(word.size, target.size)
    while shared < size and word.each[shared] == target.each[shared]:
        shared += 1
    if shared == 0:
        return False
    if word.size != target.size:
        if word.size > target.size:
            return _same_rest(word, shared + 1, target, shared)
        return _same_rest(word, shared, target, shared + 1)
    if shared == size:
        return True
    if _same_rest(word, shared + 1, target, shared + 1):
        return size >= MIN_LETTERS_TO_SUBSTITUTE
    if word.each[shared] != target.each[shared + 1] or word.each[shared + 1] != target.each[shared]:
        return False
    return _same_rest(word, shared + 2, target, shared + 2)


cdef inline bint _same_rest(const Letters* one, int start, const Letters* other,
                            int other_start) noexcept nogil:
    cdef int size = one.size - start
    return size == other.size - other_start and 0 == memcmp(
        &one.each[0] + start, &other.each[0] + other_start, size * sizeof(uint32_t))


def components(Py_ssize_t n_nodes, const int64_t[::1] left, const int64_t[::1] right):
    """For each node, the lowest node of its connected component, by union-find with path halving."""
    roots = np.arange(n_nodes, dtype=np.int64)
    cdef int64_t[::1] parents = roots
    cdef int64_t one, other
    cdef Py_ssize_t i
    with nogil:
        for i in range(left.shape[0]):
            one, other = _root(&parents[0], left[i]), _root(&parents[0], right[i])
            parents[max(one, other)] = min(one, other)
        for i in range(n_nodes):
            parents[i] = parents[parents[i]]
    return roots


cdef inline int64_t _root(int64_t* parents, int64_t node) noexcept nogil:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node

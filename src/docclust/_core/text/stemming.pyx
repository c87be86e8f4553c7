"""The English stemmer of Snowball 3.1, also called Porter2 (Porter, 2001), for words of letters alone.

PyStemmer gives the same stems, and serves the other languages. It needs a Python string for each word and
holds the GIL, which made stemming the longest serial step of reading. The steps have the algorithm's numbers.
"""

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcmp, memcpy, strlen

from docclust._core.text.strings cimport PADDING, Strings

import numpy as np

cdef enum:
    # Stands for a letter from beyond ASCII, which is a consonant to every rule.
    WIDE = 0x80
    MAX_RULES = 25


cdef struct Word:
    uint8_t* letters  # a byte each, with Y for a y that is a consonant; eight zeros stand before them
    Py_ssize_t size
    Py_ssize_t r1, r2  # where the regions R1 and R2 start


cdef struct Rule:
    uint64_t suffix, mask  # in the last bytes of eight
    uint64_t replacement  # in the first bytes
    int size, replacement_size
    uint64_t preceding  # the letters of which one must stand before the suffix, as `_bit` gives them


cdef struct Rules:
    int count
    Rule each[MAX_RULES]  # the longest suffix first


cdef inline uint64_t _bit(uint8_t letter) noexcept nogil:
    return <uint64_t>1 << (letter & 63)


cdef uint64_t _bits(bytes letters):
    return sum([_bit(letter) for letter in letters])


cdef Rules _rules(bytes text):
    """A rule is written "suffix>replacement", or "suffix>replacement/the letters that may precede it"."""
    cdef Rules rules
    parsed = [(rule.replace(b"/", b">") + b">>").split(b">")[:3] for rule in text.split()]
    rules.count = 0
    for suffix, replacement, preceding in sorted(parsed, key=lambda rule: -len(rule[0])):
        rules.each[rules.count] = Rule(
            int.from_bytes(suffix.rjust(8, b"\0"), "little"),
            int.from_bytes((b"\xff" * len(suffix)).rjust(8, b"\0"), "little"),
            int.from_bytes(replacement, "little"),
            len(suffix),
            len(replacement),
            _bits(preceding) or ~<uint64_t>0,
        )
        rules.count += 1
    return rules


cdef uint64_t VOWELS = _bits(b"aeiouy"), DOUBLES = _bits(b"bdfgmnprt"), SEMIVOWELS = _bits(b"wxY")
cdef Rules EXCEPTIONS = _rules(b"""
    skis>ski skies>sky idly>idl gently>gentl ugly>ugli early>earli only>onli singly>singl
    sky>sky news>news howe>howe atlas>atlas cosmos>cosmos bias>bias andes>andes
""")
cdef Rules STEP_1B = _rules(b"eed>ee eedly>ee ed edly ing ingly")
# Step 1b leaves these words as they are.
cdef Rules INVARIANTS = _rules(b"succeed proceed exceed evening canning inning earring herring outing")
cdef Rules STEP_2 = _rules(b"""
    tional>tion enci>ence anci>ance abli>able entli>ent izer>ize ization>ize ational>ate ation>ate ator>ate
    alism>al aliti>al alli>al fulness>ful ousli>ous ousness>ous iveness>ive iviti>ive biliti>ble bli>ble
    ogist>og ogi>og/l fulli>ful lessli>less li>/cdeghkmnrt
""")
cdef Rules STEP_3 = _rules(b"tional>tion ational>ate alize>al icate>ic iciti>ic ical>ic ful ness ative")
cdef Rules STEP_4 = _rules(b"al ance ence er ic able ible ant ement ment ent ism ate iti ous ive ize ion>/st")
# R1 starts after these prefixes.
cdef const char* PREFIXES[9]
PREFIXES = [b"arsen", b"commun", b"emerg", b"gener", b"inter", b"later", b"organ", b"past", b"univers"]


def stem_english(Strings words, uint8_t tag):
    """Return the stem of each word in small letters, with the byte `tag` after it."""
    cdef Py_ssize_t i, at, size, n_bytes = words._offsets[words.count] - words._offsets[0]
    data, offsets = np.zeros(n_bytes + words.count + PADDING, np.uint8), np.zeros(words.count + 1, np.int64)
    cdef uint8_t[::1] out = data, buffer = np.zeros(n_bytes + 16, np.uint8)
    cdef int64_t[::1] ends = offsets
    cdef const uint8_t* text
    cdef Word word
    word.letters = &buffer[8]
    with nogil:
        for i in range(words.count):
            text, word.size = words._data + words._offsets[i], 0
            for at in range(words._offsets[i + 1] - words._offsets[i]):
                word.letters[word.size] = min(text[at], WIDE)
                word.size += text[at] & 0xC0 != 0x80
            _stem(&word)
            size = ends[i]
            for at in range(word.size):
                if word.letters[at] != WIDE:
                    out[size] = word.letters[at] | 32
                    size, text = size + 1, text + 1
                    continue
                # No rule changes a word before its last wide letter, so `text` is still in step.
                while True:
                    out[size] = text[0]
                    size, text = size + 1, text + 1
                    if text[0] & 0xC0 != 0x80:
                        break
            out[size] = tag
            ends[i + 1] = size + 1
    return Strings(data, offsets)


cdef void _stem(Word* word) noexcept nogil:
    cdef const Rule* rule = _longest_match(word, word.size, &EXCEPTIONS)
    cdef Py_ssize_t at
    if rule and rule.size == word.size:
        _replace(word, rule)
        return
    if word.size < 3:
        return
    for at in range(word.size):
        if word.letters[at] == c"y" and (at == 0 or _is_vowel(word, at - 1)):
            word.letters[at] = c"Y"
    word.r1 = _prefix_size(word) or _region_after(word, 0)
    word.r2 = _region_after(word, word.r1)
    _step_1a(word)
    _step_1b(word)
    if word.size > 2 and word.letters[word.size - 1] | 32 == c"y" and not _is_vowel(word, word.size - 2):
        word.letters[word.size - 1] = c"i"
    _apply(word, &STEP_2, word.r1)
    _apply(word, &STEP_3, word.r2 if _ends_with(word, word.size, b"ative") else word.r1)
    _apply(word, &STEP_4, word.r2)
    _step_5(word)


cdef inline void _step_1a(Word* word) noexcept nogil:
    if _ends_with(word, word.size, b"sses"):
        word.size -= 2
    elif _ends_with(word, word.size, b"ied") or _ends_with(word, word.size, b"ies"):
        word.size -= 2 if word.size > 4 else 1
    elif word.letters[word.size - 1] == c"s" and word.letters[word.size - 2] not in b"us":
        if _has_vowel(word, word.size - 2):
            word.size -= 1


cdef inline void _step_1b(Word* word) noexcept nogil:
    cdef const Rule* rule = _longest_match(word, word.size, &STEP_1B)
    if not rule:
        return
    cdef Py_ssize_t root = word.size - rule.size
    cdef const Rule* invariant = _longest_match(word, root + 3, &INVARIANTS)
    if rule.replacement_size:
        if root >= word.r1 and not (invariant and invariant.size == root + 3):
            _replace(word, rule)
    elif invariant and invariant.size == word.size:
        return
    elif word.size == 5 and _ends_with(word, 5, b"ying") and not _is_vowel(word, 0):
        memcpy(word.letters + 1, b"ie", 2)
        word.size = 3
    elif _has_vowel(word, root):
        word.size = root
        _mend_root(word)


cdef inline void _mend_root(Word* word) noexcept nogil:
    """Give back the e of "hoping", and take the second p from "hopping"."""
    cdef Py_ssize_t size = word.size
    cdef uint8_t last = word.letters[size - 1]
    if last == word.letters[size - 2] and _bit(last) & DOUBLES:
        if size != 3 or word.letters[0] not in b"aeo":
            word.size -= 1
    elif (_ends_with(word, size, b"at") or _ends_with(word, size, b"bl") or _ends_with(word, size, b"iz")
          or size == word.r1 and _ends_in_short_syllable(word, size)):
        word.letters[size] = c"e"
        word.size += 1


cdef inline void _step_5(Word* word) noexcept nogil:
    cdef Py_ssize_t last = word.size - 1
    if word.letters[last] == c"e":
        if last >= word.r2 or last >= word.r1 and not _ends_in_short_syllable(word, last):
            word.size -= 1
    elif last >= word.r2 and _ends_with(word, word.size, b"ll"):
        word.size -= 1


cdef inline void _apply(Word* word, const Rules* rules, Py_ssize_t region) noexcept nogil:
    """Apply the rule with the longest suffix, if that lies in the region."""
    cdef const Rule* rule = _longest_match(word, word.size, rules) if word.size - 2 >= region else NULL
    if rule and word.size - rule.size >= region:
        if _bit(word.letters[word.size - rule.size - 1]) & rule.preceding:
            _replace(word, rule)


cdef inline const Rule* _longest_match(const Word* word, Py_ssize_t end, const Rules* rules) noexcept nogil:
    cdef uint64_t last_letters
    cdef int i
    memcpy(&last_letters, word.letters + end - 8, 8)
    for i in range(rules.count):
        if last_letters & rules.each[i].mask == rules.each[i].suffix:
            return &rules.each[i]
    return NULL


cdef inline void _replace(Word* word, const Rule* rule) noexcept nogil:
    word.size -= rule.size
    memcpy(word.letters + word.size, &rule.replacement, 8)
    word.size += rule.replacement_size


cdef inline bint _ends_with(const Word* word, Py_ssize_t end, const char* suffix) noexcept nogil:
    return memcmp(word.letters + end - strlen(suffix), suffix, strlen(suffix)) == 0


cdef inline bint _is_vowel(const Word* word, Py_ssize_t at) noexcept nogil:
    return _bit(word.letters[at]) & VOWELS != 0


cdef inline bint _has_vowel(const Word* word, Py_ssize_t end) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(end):
        if _is_vowel(word, at):
            return True
    return False


cdef inline bint _ends_in_short_syllable(const Word* word, Py_ssize_t end) noexcept nogil:
    if end < 2 or _is_vowel(word, end - 1) or not _is_vowel(word, end - 2):
        return _ends_with(word, end, b"past")
    return end == 2 or not (_is_vowel(word, end - 3) or _bit(word.letters[end - 1]) & SEMIVOWELS)


cdef inline Py_ssize_t _prefix_size(const Word* word) noexcept nogil:
    cdef Py_ssize_t i, size
    for i in range(9):
        if word.letters[0] == PREFIXES[i][0]:
            size = strlen(PREFIXES[i])
            if size <= word.size and memcmp(word.letters, PREFIXES[i], size) == 0:
                return size
    return 0


cdef inline Py_ssize_t _region_after(const Word* word, Py_ssize_t start) noexcept nogil:
    """The position after the first consonant that follows a vowel from `start` on, or the word's end."""
    cdef Py_ssize_t at
    for at in range(start + 1, word.size):
        if _is_vowel(word, at - 1) & ~_is_vowel(word, at):
            return at + 1
    return word.size

"""What naming needs to know of each term: its spelling, its document frequency, and if it may be shown."""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memcmp, strlen

from docclust._core.text.strings cimport Strings

VAGUE, AVOIDED, BARRED = <uint64_t>1 << VAGUE_BIT, <uint64_t>1 << AVOIDED_BIT, <uint64_t>1 << BARRED_BIT
IS_DIGIT, IS_CAPITAL, IS_PARTICLE = DIGIT, CAPITAL, PARTICLE
CANDIDATES, FREQUENT, LISTED = N_CANDIDATES, N_FREQUENT, N_LISTED


@cython.final
cdef class Glossary:
    """`terms` are folded. `flags` comes with the bits that lists give, and gains those that spelling gives.

    `traits` has an entry for each code point up to some limit.
    """

    def __init__(self, Strings terms, flags, frequencies, Py_ssize_t n_documents, const uint8_t[::1] traits):
        cdef uint64_t[::1] flags_out = flags
        cdef Py_ssize_t term
        self.terms, self.flags, self.frequencies = terms, flags, frequencies
        self._flags, self._frequencies, self.traits = flags, frequencies, traits
        self.n_documents = n_documents
        with nogil:
            for term in range(terms.count):
                flags_out[term] |= _spelling_flags(self, spelling_of(self, term))

    cdef bint twins(self, int32_t first, int32_t second) noexcept nogil:
        """Whether two terms look like forms of one word: car, cars; Israel, Israeli; книга, книги."""
        cdef Spelling shorter = spelling_of(self, first), longer = spelling_of(self, second)
        cdef Py_ssize_t at, shared = 0
        if shorter.size > longer.size:
            shorter, longer = longer, shorter
        while shared < shorter.size and shorter.text[shared] == longer.text[shared]:
            shared += 1
        if shared == longer.size:
            return True
        if shared and (_end_in(shorter, b"man", longer, b"men", shared - 1)
                       or _end_in(shorter, b"men", longer, b"man", shared - 1)):
            return True
        if shared < 2:
            return False
        if (_end_in(shorter, b"", longer, b"s", shared) or _end_in(shorter, b"", longer, b"es", shared)
                or _end_in(shorter, b"y", longer, b"ies", shared)):
            return True
        for at in range(shared, longer.size):
            if longer.text[at] <= c"9":  # a digit, or the sign that tells C++ from C
                return False
        cdef Py_ssize_t stem = _n_characters(longer.text, shared)
        cdef Py_ssize_t ending = _n_characters(longer.text, longer.size) - stem
        if stem < 4:  # enough in the scripts of wider characters, whose words are much inflected
            return shared >= 6 and ending <= 2
        if ending == 4 and shorter.size <= shared + 2 and _rest_is(longer, longer.size - 3, b"ing"):
            return True
        return ending <= (3 if stem > 4 or shared == shorter.size else 2)


cdef inline bint _end_in(Spelling one, const char* ending, Spelling other, const char* other_ending,
                         Py_ssize_t stem) noexcept nogil:
    return _rest_is(one, stem, ending) and _rest_is(other, stem, other_ending)


cdef inline bint _rest_is(Spelling word, Py_ssize_t start, const char* ending) noexcept nogil:
    cdef Py_ssize_t size = strlen(ending)
    return word.size - start == size and memcmp(word.text + start, ending, size) == 0


cdef inline Py_ssize_t _n_characters(const uint8_t* text, Py_ssize_t size) noexcept nogil:
    """The characters that end within `size` bytes."""
    cdef Py_ssize_t at, count = 0
    for at in range(size):
        count += text[at + 1] & 0xC0 != 0x80
    return count


cdef uint64_t _spelling_flags(Glossary glossary, Spelling word) noexcept nogil:
    cdef const uint8_t* text = word.text
    cdef Py_ssize_t size = word.size, at = 0, n_digits = 0, n_letters = 0
    cdef bint is_letter, numeric = False, particle = False
    cdef uint8_t traits
    while at < size:
        is_letter = text[at] >= 0x80 or c"a" <= text[at] | 32 <= c"z"
        traits = read_traits(glossary, text, &at)
        if traits & DIGIT:
            n_digits += 1
            numeric |= n_letters == 0
        else:
            n_letters += is_letter
        particle |= traits & PARTICLE
    # 2nd, 1990s and 50m are numbers; 3D and 0x80070005 are names.
    if n_letters == 0 or (numeric and n_letters <= 2 and size > 2 and text[1] != c"x"):
        return <uint64_t>1 << BARRED_BIT
    # One ideograph alone is most often a unit or a tag.
    return <uint64_t>(particle or n_letters + n_digits == 1 and text[0] >= 0xE0) << FEEBLE_BIT

"""What naming needs to know of each term: its spelling, how many documents hold it, and if it may be shown."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from docclust._core.strings cimport Strings

AVOIDED, FEEBLE, BARRED = (1 << int(bit) for bit in (AVOIDED_BIT, FEEBLE_BIT, BARRED_BIT))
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
                flags_out[term] |= _spelling_flags(self, terms._data + terms._offsets[term],
                                                   terms._offsets[term + 1] - terms._offsets[term])

    def are_twins(self, int32_t first, int32_t second):
        return self.twins(first, second)

    cdef bint twins(self, int32_t first, int32_t second) noexcept nogil:
        """Whether two terms look like forms of one word: car and cars, Israel and Israeli, книга and книги."""
        cdef const int64_t* offsets = self.terms._offsets
        if offsets[first + 1] - offsets[first] > offsets[second + 1] - offsets[second]:
            first, second = second, first
        cdef const uint8_t* shorter = self.terms._data + offsets[first]
        cdef const uint8_t* longer = self.terms._data + offsets[second]
        cdef Py_ssize_t n_short = offsets[first + 1] - offsets[first]
        cdef Py_ssize_t n_long = offsets[second + 1] - offsets[second]
        cdef Py_ssize_t at, shared = 0
        while shared < n_short and shorter[shared] == longer[shared]:
            shared += 1
        if shared == n_long:
            return True
        if shared < 2:
            return _ends(shorter, n_short, b"man", 3) and _ends(longer, n_long, b"men", 3) and n_long == 3
        for at in range(shared, n_long):
            if longer[at] <= c"9":  # a digit, or the sign that tells C++ from C
                return False
        if shared == n_short and n_long == shared + 1 and longer[shared] == c"s":
            return True
        if shared == n_short and n_long == shared + 2 and _ends(longer, n_long, b"es", 2):
            return shared > 2
        if n_short == shared + 1 and n_long == shared + 3 and shorter[shared] == c"y":
            return _ends(longer, n_long, b"ies", 3) or _ends(longer, n_long, b"ied", 3) or shared > 3
        if n_long == shared + 2 and n_short == n_long and longer[shared - 1] == c"m":
            if longer[shared + 1] == shorter[shared + 1] == c"n":
                return True
        cdef Py_ssize_t stem = _n_characters(longer, shared), ending = _n_characters(longer, n_long) - stem
        return stem >= 4 and ending <= (3 if stem > 4 or shared == n_short else 2)


cdef inline bint _ends(const uint8_t* text, Py_ssize_t size, const char* ending, int length) noexcept nogil:
    cdef int at
    for at in range(length):
        if size < length or text[size - length + at] != <uint8_t>ending[at]:
            return False
    return True


cdef inline Py_ssize_t _n_characters(const uint8_t* text, Py_ssize_t size) noexcept nogil:
    """The characters that end within `size` bytes."""
    cdef Py_ssize_t at, count = 0
    for at in range(size):
        count += text[at + 1] & 0xC0 != 0x80
    return count


cdef uint64_t _spelling_flags(Glossary glossary, const uint8_t* text, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t at = 0, n_digits = 0, n_letters = 0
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
    return <uint64_t>(particle != 0) << FEEBLE_BIT

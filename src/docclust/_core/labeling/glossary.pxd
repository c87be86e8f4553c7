cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from docclust._core.text.strings cimport Strings

# A term's flags. The first N_LANGUAGES bits say in which languages it is a function word.
cdef enum:
    N_LANGUAGES = 60
    VAGUE_BIT = 60  # a last resort, unless it all but defines the cluster
    AVOIDED_BIT = 61  # may stand only inside a phrase
    FEEBLE_BIT = 62  # a last resort
    BARRED_BIT = 63

# A character's traits.
cdef enum:
    DIGIT = 1
    CAPITAL = 2
    PARTICLE = 4  # grammar, in a script without spaces

# A cluster's shortlist: its distinguishing terms, then its frequent ones, then its heavy ones.
cdef enum:
    N_CANDIDATES = 40
    N_FREQUENT = 10
    N_HEAVY = 20
    N_LISTED = N_CANDIDATES + N_FREQUENT + N_HEAVY

cdef enum:
    MAX_RUN = 10  # terms in a phrase, or in a word stitched from pairs of characters
    MAX_WORDS = 4  # in a name


cdef struct Spelling:
    const uint8_t* text
    Py_ssize_t size


@cython.final
cdef class Glossary:
    cdef readonly Strings terms
    cdef readonly object flags, frequencies
    cdef readonly Py_ssize_t n_documents
    cdef const uint64_t[::1] _flags
    cdef const int64_t[::1] _frequencies
    cdef const uint8_t[::1] traits

    cdef bint twins(self, int32_t first, int32_t second) noexcept nogil


cdef inline Spelling spelling_of(Glossary glossary, int32_t term) noexcept nogil:
    cdef int64_t start = glossary.terms._offsets[term]
    return Spelling(glossary.terms._data + start, glossary.terms._offsets[term + 1] - start)


cdef inline bint has_flag(Glossary glossary, int32_t term, int bit) noexcept nogil:
    return glossary._flags[term] >> bit & 1


cdef inline bint is_feeble(Glossary glossary, int32_t term, int64_t inside, int64_t size) noexcept nogil:
    """Whether a term that `inside` of a cluster's `size` members hold says next to nothing about it."""
    cdef int64_t n_others = glossary.n_documents - size, frequency = glossary._frequencies[term]
    if has_flag(glossary, term, VAGUE_BIT) and 2 * inside * inside <= size * frequency:
        return True
    return (has_flag(glossary, term, FEEBLE_BIT) or (inside == 1 and size > 3)
            or (n_others > 0 and inside * n_others <= (frequency - inside) * size))


cdef inline uint8_t read_traits(Glossary glossary, const uint8_t* text, Py_ssize_t* at) noexcept nogil:
    """The traits of the UTF-8 character at `at`, which moves past it."""
    cdef uint32_t code = text[at[0]]
    cdef int _following, size = 1 + (code >= 0xC0) + (code >= 0xE0) + (code >= 0xF0)
    at[0] += 1
    if size > 1:
        code &= 0x7F >> size
        for _following in range(size - 1):
            code = code << 6 | text[at[0]] & 63
            at[0] += 1
    return glossary.traits[code] if code < glossary.traits.shape[0] else 0


cdef inline int64_t spread(int64_t step, int64_t n_steps, int64_t size) noexcept nogil:
    """The position of a step in an even sample of `n_steps` out of `size`."""
    return step * size // n_steps

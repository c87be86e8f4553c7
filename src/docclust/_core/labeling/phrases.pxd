cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t

from docclust._core.text.strings cimport Strings


cdef struct Phrase:
    int64_t offset  # of its first occurrence in `occurrences`
    int32_t n_occurrences
    int32_t frequency  # the number of texts that hold it
    int32_t length  # in tokens
    int32_t n_words
    int32_t is_fragment
    int32_t first  # the token at which it first occurs


cdef struct SymbolTally:
    int32_t n_occurrences
    int32_t n_documents
    int32_t last_doc
    int32_t phrase


@cython.final
cdef class PhraseIndex:
    # The columns of `Passages`.
    cdef Strings texts
    cdef const int64_t[::1] bounds, n_texts, starts, stops
    cdef const int32_t[::1] docs, terms, symbols
    cdef const uint8_t[::1] joins, starts_word, cases, is_aside

    cdef object memory  # owns `phrases` and `tallies`
    cdef int64_t[::1] indptr  # group g has the phrases indptr[g]:indptr[g + 1], shortest first
    cdef Phrase* phrases
    cdef int32_t[::1] occurrences  # for each phrase, the tokens at which it starts, ascending
    cdef Py_ssize_t n_phrases, n_occurrences
    cdef SymbolTally* tallies  # by symbol; all zeros between calls
    cdef uint8_t[::1] is_ever_lower  # by symbol: whether some token starts with a small letter
    cdef int32_t[::1] met  # the symbols whose tallies are in use

    cdef void _mine(self, Py_ssize_t group, const int32_t* tokens, Py_ssize_t min_documents) noexcept nogil
    cdef void _grow(self, const int32_t* starts, Py_ssize_t n_starts, Py_ssize_t length,
                    Py_ssize_t min_documents) noexcept nogil
    cdef Py_ssize_t _most_bound(self, Phrase* phrase, Py_ssize_t join, Py_ssize_t neighbor) noexcept nogil
    cdef bint is_bound(self, Py_ssize_t token) noexcept nogil
    cdef bint _continues(self, Py_ssize_t token) noexcept nogil
    cdef bint _is_word_boundary(self, Py_ssize_t token) noexcept nogil
    cdef tuple _commonest_form(self, const int32_t* starts, Py_ssize_t n_starts, Py_ssize_t length)
    cdef tuple _commonest_symbol(self, const int32_t* tokens, Py_ssize_t n_tokens)
    cdef str _text(self, Py_ssize_t start, Py_ssize_t stop)
    cpdef tuple quote(self, Py_ssize_t phrase)

cimport cython
from libc.stdint cimport int32_t, int64_t


cdef struct Posting:
    int32_t doc
    float weight


@cython.final
cdef class InvertedIndex:
    cdef readonly Py_ssize_t n_docs, panel_width
    # Each frequent term's row in the panels; -1 for the other terms.
    cdef const int32_t[::1] panel_rows
    # The weights of the frequent terms, by (panel, panel row, document within the panel).
    cdef float[:, :, ::1] panels
    # A term's postings start at indptr[term], ascend by document, and end with a sentinel at INT32_MAX.
    cdef int64_t[::1] indptr, posting_buffer
    cdef Posting* postings

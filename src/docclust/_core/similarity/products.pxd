cimport cython
from libc.stdint cimport int32_t, int64_t


cdef struct Posting:
    int32_t doc
    float value


@cython.final
cdef class Index:
    cdef readonly Py_ssize_t n_docs, n_lines, width
    # The line of each frequent term in a panel; -1 for the others.
    cdef const int32_t[::1] lines
    # (panel, line, doc within the panel)
    cdef float[:, :, ::1] panels
    # A rare term's postings start here, ascend by doc, and end with one whose doc is INT32_MAX.
    cdef int64_t[::1] starts
    cdef Posting* postings
    cdef object _memory

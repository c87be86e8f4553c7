cimport cython
from libc.stdint cimport int32_t, int64_t


cdef struct Posting:
    int32_t doc
    float weight


@cython.final
cdef class InvertedIndex:
    cdef readonly Py_ssize_t n_docs
    # A term's postings start at indptr[term], ascend by document, and end with a sentinel at INT32_MAX.
    cdef int64_t[::1] indptr, posting_buffer
    cdef Posting* postings


cdef void clip_cosines(const float* cosines, Py_ssize_t size, float* out) noexcept nogil

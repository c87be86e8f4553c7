cimport cython
from libc.stdint cimport int32_t, int64_t, uint16_t

from docclust._core.sparse.rows cimport Rows


cdef enum:
    CHUNK_SIZE = 8


cdef struct Chunk:
    # Padding has a weight of 0.
    float weights[CHUNK_SIZE]
    uint16_t columns[CHUNK_SIZE]


cdef struct PostingList:
    # The postings of one term in one panel. A frequent term has no chunks.
    int32_t panel, first_chunk, n_chunks


@cython.final
cdef class PanelIndex:
    cdef readonly Py_ssize_t n_docs, n_panels, panel_width
    cdef Rows rows
    # Each frequent term's dense row; -1 for the other terms.
    cdef const int32_t[::1] dense_rows
    # The weights of the frequent terms, by (panel, dense row, document within the panel).
    cdef float[:, :, ::1] dense
    # A term's lists start at indptr[term], ascend by panel, and end with a sentinel at INT32_MAX.
    cdef int64_t[::1] indptr
    cdef PostingList* lists
    cdef int32_t[:, ::1] list_buffer
    # Each panel's chunks, and until `link` its (terms, first chunks).
    cdef size_t[::1] chunk_addresses
    cdef list chunk_buffers, directories


@cython.final
cdef class PanelMultiplier:
    cdef PanelIndex index
    # The current panel has the documents [start, stop).
    cdef Py_ssize_t n_queries, panel, start, stop
    # The queries as two CSR matrices. A frequent term has its dense row, and a rare one a number of its own.
    cdef int64_t[::1] frequent_indptr, rare_indptr
    cdef int32_t[::1] dense_rows, rare_terms
    cdef float[::1] frequent_data, rare_data
    # By that number: the position of the term's next list, and (first chunk, chunks) in the current panel.
    cdef int64_t[::1] cursors
    cdef int32_t[:, ::1] chunk_ranges
    cdef float[::1] scores

    cdef void advance(self) noexcept nogil
    cdef float* score(self, Py_ssize_t query) noexcept nogil

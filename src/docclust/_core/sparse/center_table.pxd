cimport cython
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t

from docclust._core.sparse.rows cimport Row, Rows, score_row


cdef enum:
    # Rows that are worth scoring in one call.
    BATCH = 128


cdef struct Posting:
    float value
    uint16_t cluster
    uint16_t n_rows  # that were added into `value`; at 0 the posting goes


cdef struct Slot:
    uint32_t start  # the term's dense row, or its first posting
    int32_t size  # its postings; -1 if it has a dense row


@cython.final
cdef class Table:
    cdef readonly Py_ssize_t n_terms, n_clusters, width
    cdef object owners
    cdef float* dense
    cdef Slot* slots  # NULL when every term has a dense row
    cdef Posting* postings

    cdef void _score_by_slots(self, const Row* rows, Py_ssize_t n_rows, float* scores_out) noexcept nogil
    cdef void score_batch(self, Rows rows, const int64_t* docs, Py_ssize_t n_docs,
                          float* scores_out) noexcept nogil
    cdef double add(self, Row row, Py_ssize_t cluster, int sign) noexcept nogil


cdef inline void score(Table table, Row row, float* scores_out) noexcept nogil:
    """Write the row's product with each cluster, and 0 in the spare lanes."""
    if table.slots == NULL:
        score_row(row, table.dense, table.width, scores_out)
    else:
        table._score_by_slots(&row, 1, scores_out)

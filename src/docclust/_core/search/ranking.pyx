"""The largest few entries in each row of a product of sparse matrices. All values are positive."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memset

from docclust._core.sparse.rows cimport Row, Rows, row_of
from docclust._core.simd.top cimport id_of, key_of, offer, sort_best_first, value_of

import numpy as np


cdef enum:
    # Totals are tested against the heap's floor this many at a time, which compilers vectorise.
    STRETCH = 64
    # Reading back one posting's total costs about as much as sweeping this many totals.
    SWEEP_GAIN = 5


cdef struct Heap:
    uint64_t* keys
    Py_ssize_t size
    float floor  # nothing lower can enter


cdef inline void _offer(Heap* heap, float value, int32_t column) noexcept nogil:
    offer(heap.keys, heap.size, key_of(value, column), &heap.floor)


@cython.final
cdef class Accumulator:
    """Scores the columns of `postings` for one query after another, on one thread at a time.

    A query's total for a column is their product. If that is not 0, the column scores its total plus its
    bias times the sum of the query's values. Between queries, every total is 0.
    """

    cdef Rows postings
    cdef const float[::1] biases
    cdef float[::1] totals

    def __init__(self, Rows postings, const float[::1] biases):
        if postings.dense or biases.shape[0] != postings.n_columns:
            raise ValueError(f"There are {biases.shape[0]} biases for {postings.n_columns} sparse columns.")
        self.postings, self.biases, self.totals = postings, biases, np.zeros(postings.n_columns, np.float32)

    def best(self, Rows queries, const int32_t[::1] lists, Py_ssize_t start, Py_ssize_t stop, bint ordered,
             float[:, ::1] scores_out, int32_t[:, ::1] columns_out):
        """Write the best columns of queries [start, stop) from row 0 on; best first, if `ordered`.

        A query's term t stands for row lists[t] of the postings, or for nothing if that is -1.
        The lower column wins a tie. Places left over hold minus infinity and -1.
        """
        cdef Py_ssize_t at, entry, n_postings
        cdef float length
        cdef Row query, found
        cdef uint64_t[::1] keys = np.zeros(scores_out.shape[1], np.uint64)
        cdef Heap heap = Heap(&keys[0], keys.shape[0], -INFINITY)
        with nogil:
            for at in range(stop - start):
                query, n_postings, length = row_of(queries, start + at), 0, 0
                for entry in range(query.size):
                    if lists[query.indices[entry]] >= 0:
                        found = row_of(self.postings, lists[query.indices[entry]])
                        _add(found, query.data[entry], &self.totals[0])
                        n_postings += found.size
                        length += query.data[entry]
                if SWEEP_GAIN * n_postings > self.totals.shape[0]:
                    self._sweep(length, &heap)
                else:
                    for entry in range(query.size):
                        if lists[query.indices[entry]] >= 0:
                            self._collect(row_of(self.postings, lists[query.indices[entry]]), length, &heap)
                if ordered:
                    sort_best_first(heap.keys, heap.size)
                for entry in range(heap.size):
                    scores_out[at, entry] = value_of(keys[entry]) if keys[entry] else -INFINITY
                    columns_out[at, entry], keys[entry] = id_of(keys[entry]), 0
                heap.floor = -INFINITY

    cdef void _collect(self, Row found, float length, Heap* heap) noexcept nogil:
        """Offer and clear the totals of these columns."""
        cdef float* totals = &self.totals[0]
        cdef const float* biases = &self.biases[0]
        cdef Py_ssize_t entry
        cdef int32_t column
        cdef float total, score
        for entry in range(found.size):
            column = found.indices[entry]
            total, totals[column] = totals[column], 0
            score = total + length * biases[column]
            if score >= heap.floor and total > 0:
                _offer(heap, score, column)

    cdef void _sweep(self, float length, Heap* heap) noexcept nogil:
        """Offer and clear every total."""
        cdef float* totals = &self.totals[0]
        cdef const float* biases = &self.biases[0]
        cdef Py_ssize_t column, first = 0, n_columns = self.totals.shape[0]
        cdef float score
        while first < n_columns:
            if (first + STRETCH > n_columns
                    or _n_above(totals + first, biases + first, length, heap.floor)):
                for column in range(first, min(first + STRETCH, n_columns)):
                    score = totals[column] + length * biases[column]
                    if score > heap.floor and totals[column] > 0:
                        _offer(heap, score, <int32_t>column)
            first += STRETCH
        memset(totals, 0, n_columns * sizeof(float))


cdef inline void _add(Row row, float factor, float* totals) noexcept nogil:
    cdef Py_ssize_t entry, _block, at = 0
    # Four at a time, since the loop's own counting costs nearly as much as its body.
    for _block in range(row.size // 4):
        for entry in range(4):
            totals[row.indices[at + entry]] += factor * row.data[at + entry]
        at += 4
    for entry in range(at, row.size):
        totals[row.indices[entry]] += factor * row.data[entry]


cdef inline int _n_above(const float* totals, const float* biases, float length, float floor) noexcept nogil:
    cdef Py_ssize_t at
    cdef int count = 0
    for at in range(STRETCH):
        count += totals[at] + length * biases[at] > floor
    return count

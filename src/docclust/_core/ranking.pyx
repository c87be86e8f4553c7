"""The largest few entries of sparse rows, and of products of sparse matrices. All values are positive."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from docclust._core.rows cimport Row, Rows, row_of

import numpy as np


cdef enum:
    # Totals are tested against the heap's floor this many at a time, which compilers vectorise.
    STRETCH = 64
    # Reading back one posting's total costs about as much as sweeping this many totals.
    SWEEP_GAIN = 5


cdef struct Heap:
    # The worst entry is on top. Free places hold (minus infinity, -1).
    float* values
    int32_t* ids
    Py_ssize_t size


cdef inline Heap _empty_heap(float* values, int32_t* ids, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(size):
        values[at], ids[at] = -INFINITY, -1
    return Heap(values, ids, size)


cdef inline bint _beats(float value, int32_t key, Heap heap, Py_ssize_t at) noexcept nogil:
    """The lower id wins a tie."""
    return (value > heap.values[at]) | ((value == heap.values[at]) & (key < heap.ids[at]))


cdef void _replace_worst(Heap heap, float value, int32_t key) noexcept nogil:
    cdef Py_ssize_t at = 0, child = 1
    while child < heap.size:
        child += _beats(heap.values[child], heap.ids[child], heap, min(child + 1, heap.size - 1))
        if not _beats(value, key, heap, child):
            break
        heap.values[at], heap.ids[at] = heap.values[child], heap.ids[child]
        at, child = child, 2 * child + 1
    heap.values[at], heap.ids[at] = value, key


cdef inline void _offer(Heap heap, float value, int32_t key) noexcept nogil:
    if value >= heap.values[0] and _beats(value, key, heap, 0):
        _replace_worst(heap, value, key)


cdef void _sort_best_first(Heap heap) noexcept nogil:
    cdef float value
    cdef int32_t key
    while heap.size > 1:
        heap.size -= 1
        value, key = heap.values[heap.size], heap.ids[heap.size]
        heap.values[heap.size], heap.ids[heap.size] = heap.values[0], heap.ids[0]
        _replace_worst(heap, value, key)


def keep_largest(Rows rows, const int64_t[::1] offsets, Py_ssize_t start, Py_ssize_t stop,
                 float[::1] values_out, int32_t[::1] terms_out):
    """Write as many of each row's largest entries as `offsets` leaves room for, in no fixed order."""
    cdef Py_ssize_t doc, entry, first, room
    cdef Row row
    cdef Heap heap
    with nogil:
        for doc in range(start, stop):
            row, first, room = row_of(rows, doc), offsets[doc], offsets[doc + 1] - offsets[doc]
            if room == row.size:
                for entry in range(room):
                    values_out[first + entry], terms_out[first + entry] = row.values[entry], row.terms[entry]
            else:
                heap = _empty_heap(&values_out[first], &terms_out[first], room)
                for entry in range(row.size):
                    _offer(heap, row.values[entry], row.terms[entry])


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
        if postings.dense or biases.shape[0] != postings.n_terms:
            raise ValueError(f"There are {biases.shape[0]} biases for {postings.n_terms} sparse columns.")
        self.postings, self.biases, self.totals = postings, biases, np.zeros(postings.n_terms, np.float32)

    def best(self, Rows queries, const int32_t[::1] lists, Py_ssize_t start, Py_ssize_t stop, bint ordered,
             float[:, ::1] scores_out, int32_t[:, ::1] columns_out):
        """Write the best columns of queries [start, stop) from row 0 on; best first, if `ordered`.

        A query's term t stands for row lists[t] of the postings, or for nothing if that is -1.
        The lower column wins a tie. Places left over hold minus infinity and -1.
        """
        cdef Py_ssize_t at, entry, n_postings
        cdef float length
        cdef Row query, found
        cdef Heap heap
        with nogil:
            for at in range(stop - start):
                query, n_postings, length = row_of(queries, start + at), 0, 0
                for entry in range(query.size):
                    if lists[query.terms[entry]] >= 0:
                        found = row_of(self.postings, lists[query.terms[entry]])
                        _add(found, query.values[entry], &self.totals[0])
                        n_postings += found.size
                        length += query.values[entry]
                heap = _empty_heap(&scores_out[at, 0], &columns_out[at, 0], scores_out.shape[1])
                if SWEEP_GAIN * n_postings > self.totals.shape[0]:
                    self._sweep(length, heap)
                else:
                    for entry in range(query.size):
                        if lists[query.terms[entry]] >= 0:
                            self._collect(row_of(self.postings, lists[query.terms[entry]]), length, heap)
                if ordered:
                    _sort_best_first(heap)

    cdef void _collect(self, Row found, float length, Heap heap) noexcept nogil:
        """Offer and clear the totals of these columns."""
        cdef float* totals = &self.totals[0]
        cdef const float* biases = &self.biases[0]
        cdef Py_ssize_t entry
        cdef int32_t column
        cdef float total, score
        for entry in range(found.size):
            column = found.terms[entry]
            total, totals[column] = totals[column], 0
            score = total + length * biases[column]
            if score >= heap.values[0] and total > 0:
                _offer(heap, score, column)

    cdef void _sweep(self, float length, Heap heap) noexcept nogil:
        """Offer and clear every total."""
        cdef float* totals = &self.totals[0]
        cdef const float* biases = &self.biases[0]
        cdef Py_ssize_t column, first = 0, n_columns = self.totals.shape[0]
        cdef float score
        while first < n_columns:
            if (first + STRETCH > n_columns
                    or _n_above(totals + first, biases + first, length, heap.values[0])):
                for column in range(first, min(first + STRETCH, n_columns)):
                    score = totals[column] + length * biases[column]
                    if score > heap.values[0] and totals[column] > 0:
                        _replace_worst(heap, score, <int32_t>column)
            first += STRETCH
        memset(totals, 0, n_columns * sizeof(float))


cdef inline void _add(Row row, float factor, float* totals) noexcept nogil:
    cdef Py_ssize_t entry, _block, at = 0
    # Four at a time, since the loop's own counting costs nearly as much as its body.
    for _block in range(row.size // 4):
        for entry in range(4):
            totals[row.terms[at + entry]] += factor * row.values[at + entry]
        at += 4
    for entry in range(at, row.size):
        totals[row.terms[entry]] += factor * row.values[entry]


cdef inline int _n_above(const float* totals, const float* biases, float length, float floor) noexcept nogil:
    cdef Py_ssize_t at
    cdef int count = 0
    for at in range(STRETCH):
        count += totals[at] + length * biases[at] > floor
    return count

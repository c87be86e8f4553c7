"""Scores documents against fixed clusters: (row . cluster) / norm(row) * scale + bias.

`norm` is 0 for none, 1 for the sum of the row, or 2 for its length. `scales` and `biases` are as wide as the
table; a bias of minus infinity bars a lane.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from docclust._core cimport cpu
from docclust._core.lanes cimport dc_best, dc_rescale
from docclust._core.rows cimport Row, Rows, row_of, squared_length
from docclust._core.table cimport BATCH, Table

import numpy as np


cdef void _score_shrunk(Row row, double size, Table table, float* scores, float* spare) noexcept nogil:
    """Score row / size an entry at a time, for a row whose own products could leave the range of float."""
    cdef Py_ssize_t entry, lane
    cdef float value
    memset(scores, 0, table.width * sizeof(float))
    for entry in range(row.size):
        value = <float>(row.values[entry] / size)
        table.score(Row(&value, row.terms + entry, 1), spare)
        for lane in range(table.width):
            scores[lane] += spare[lane]


cdef inline bint _finish(Row row, Table table, const float* scales, const float* biases, int norm,
                         float* scores, float* spare) noexcept nogil:
    """Turn the row's products into scores; return whether any product is not 0."""
    cdef Py_ssize_t at
    cdef double size = 0
    if norm == 2:
        size = sqrt(squared_length(row))
    elif norm == 1:
        for at in range(row.size):
            size += row.values[at]
    cdef float shrink = 1
    if size > 1e30 or 0 < size < 1e-25:
        _score_shrunk(row, size, table, scores, spare)
    elif size > 0:
        shrink = <float>(1 / size)
    return dc_rescale(cpu.avx2, scores, shrink, scales, biases, table.width)


cdef inline Py_ssize_t _multiply(Rows rows, Table table, Py_ssize_t first, Py_ssize_t stop,
                                 float* products_out) noexcept nogil:
    """Write the products of one batch of rows, from `first` on; return how many it has."""
    cdef int64_t docs[BATCH]
    cdef Py_ssize_t at, count = min(stop - first, <Py_ssize_t>BATCH)
    for at in range(count):
        docs[at] = first + at
    table.score_batch(rows, docs, count, products_out)
    return count


def best(Rows rows, Table table, const float[::1] scales, const float[::1] biases, int norm, bint lenient,
         Py_ssize_t start, Py_ssize_t stop, int32_t[::1] labels_out, float[::1] scores_out):
    """Write the best cluster of rows [start, stop), the lowest on a tie, and its score.

    Unless `lenient`, a row whose products are all 0 gets -1 and 0.
    """
    cdef Py_ssize_t at, lane, doc = start
    cdef float[:, ::1] lanes = np.empty((min(stop - start, <Py_ssize_t>BATCH) + 1, table.width), np.float32)
    cdef float* spare = &lanes[lanes.shape[0] - 1, 0]
    cdef float* scores
    with nogil:
        while doc < stop:
            for at in range(_multiply(rows, table, doc, stop, &lanes[0, 0])):
                scores = &lanes[at, 0]
                if _finish(row_of(rows, doc), table, &scales[0], &biases[0], norm, scores, spare) or lenient:
                    lane = dc_best(cpu.avx2, scores, table.width)
                    labels_out[doc], scores_out[doc] = <int32_t>lane, scores[lane]
                else:
                    labels_out[doc], scores_out[doc] = -1, 0
                doc += 1


def scores(Rows rows, Table table, const float[::1] scales, const float[::1] biases, int norm,
           Py_ssize_t start, Py_ssize_t stop):
    """Return every lane's score for rows [start, stop), and whether each row has a product that is not 0."""
    lanes, touched = np.empty((stop - start, table.width), np.float32), np.empty(stop - start, np.bool_)
    cdef float[:, ::1] lanes_out = lanes
    cdef unsigned char[::1] touched_out = touched.view(np.uint8)
    cdef float[::1] spare = np.empty(table.width, np.float32)
    cdef Py_ssize_t at = 0
    with nogil:
        while start + at < stop:
            for _ in range(_multiply(rows, table, start + at, stop, &lanes_out[at, 0])):
                touched_out[at] = _finish(row_of(rows, start + at), table, &scales[0], &biases[0], norm,
                                          &lanes_out[at, 0], &spare[0])
                at += 1
    return lanes, touched

"""Scores documents against fixed clusters: (row . cluster) / norm(row) * scale + bias.

`norm` is 0 for none, 1 for the sum of the row, or 2 for its length. `scales` and `biases` are as wide as the
table; a bias of minus infinity bars a lane.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t

from docclust._core cimport cpu
from docclust._core.lanes cimport dc_best
from docclust._core.rows cimport Row, Rows, row_of, squared_length
from docclust._core.table cimport Table

import numpy as np


cdef inline bint _score(Row row, Table table, const float* scales, const float* biases, int norm,
                        float* scores) noexcept nogil:
    """Return whether any product is not 0."""
    cdef Py_ssize_t at
    cdef double size = 0
    cdef int touched = 0
    if norm == 2:
        size = sqrt(squared_length(row))
    elif norm == 1:
        for at in range(row.size):
            size += row.values[at]
    cdef float shrink = <float>(1 / size) if size > 1e-37 else 1
    table.score(row, scores)
    for at in range(table.width):
        touched |= scores[at] != 0
        scores[at] = scores[at] * shrink * scales[at] + biases[at]
    return touched


def best(Rows rows, Table table, const float[::1] scales, const float[::1] biases, int norm, bint lenient,
         Py_ssize_t start, Py_ssize_t stop, int32_t[::1] labels_out, float[::1] scores_out):
    """Write the best cluster of rows [start, stop), the lowest on a tie, and its score.

    Unless `lenient`, a row whose products are all 0 gets -1 and 0.
    """
    cdef Py_ssize_t doc, lane
    cdef float[::1] scores = np.empty(table.width, np.float32)
    with nogil:
        for doc in range(start, stop):
            if _score(row_of(rows, doc), table, &scales[0], &biases[0], norm, &scores[0]) or lenient:
                lane = dc_best(cpu.avx2, &scores[0], table.width)
                labels_out[doc], scores_out[doc] = <int32_t>lane, scores[lane]
            else:
                labels_out[doc], scores_out[doc] = -1, 0


def scores(Rows rows, Table table, const float[::1] scales, const float[::1] biases, int norm,
           Py_ssize_t start, Py_ssize_t stop):
    """Return every lane's score for rows [start, stop), and whether each row has a product that is not 0."""
    lanes, touched = np.empty((stop - start, table.width), np.float32), np.empty(stop - start, np.bool_)
    cdef float[:, ::1] lanes_out = lanes
    cdef unsigned char[::1] touched_out = touched.view(np.uint8)
    cdef Py_ssize_t at
    with nogil:
        for at in range(stop - start):
            touched_out[at] = _score(row_of(rows, start + at), table, &scales[0], &biases[0], norm,
                                     &lanes_out[at, 0])
    return lanes, touched

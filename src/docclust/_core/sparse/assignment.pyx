"""Scores documents against fixed clusters: (row . cluster) / norm(row) * scale + bias.

`norm` is 0 for none, 1 for the sum of the row, or 2 for its length. `scales` and `biases` are as wide as the
table; a bias of minus infinity bars a lane.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from docclust._core.simd cimport cpu
from docclust._core.simd.lanes cimport dc_lane_of, dc_rescale, dc_top
from docclust._core.sparse.rows cimport Row, Rows, row_of, squared_norm
from docclust._core.sparse.center_table cimport BATCH, Table, score

import numpy as np


cdef struct Rule:
    const float* scales
    const float* biases
    int norm
    bint assign_all
    float* spare  # one line


cdef void _score_shrunk(Row row, double size, Table table, float* scores, float* spare) noexcept nogil:
    """Score row / size an entry at a time, for a row whose own products could leave the range of float."""
    cdef Py_ssize_t entry, lane
    cdef float value
    memset(scores, 0, table.width * sizeof(float))
    for entry in range(row.size):
        value = <float>(row.data[entry] / size)
        score(table, Row(&value, row.indices + entry, 1), spare)
        for lane in range(table.width):
            scores[lane] += spare[lane]


cdef inline double _norm(Row row, int norm) noexcept nogil:
    cdef Py_ssize_t entry
    cdef double total = 0
    if norm == 2:
        return sqrt(squared_norm(row))
    if norm == 1:
        for entry in range(row.size):
            total += row.data[entry]
    return total


cdef void _assign(Rows rows, Table table, Rule* rule, Py_ssize_t first, Py_ssize_t count, float* scores_out,
                  int32_t* labels_out, float* best_out) noexcept nogil:
    """Score one batch. Each step has a loop of its own, so that no row waits for the one before."""
    cdef int64_t docs[BATCH]
    cdef float shrinks[BATCH]
    cdef bint assigned[BATCH]
    cdef Py_ssize_t at, width = table.width
    cdef double size
    cdef float top
    cdef float* scores
    for at in range(BATCH):
        docs[at] = first + at
    table.score_batch(rows, docs, count, scores_out)
    for at in range(count):
        size = _norm(row_of(rows, first + at), rule.norm)
        if size > 1e30 or 0 < size < 1e-25:
            _score_shrunk(row_of(rows, first + at), size, table, scores_out + at * width, rule.spare)
            size = 1
        shrinks[at] = <float>(1 / size) if size > 0 else 1
    for at in range(count):
        scores = scores_out + at * width
        assigned[at] = rule.assign_all | dc_rescale(cpu.avx2, scores, shrinks[at], rule.scales, rule.biases,
                                                    width)
    for at in range(count):
        scores = scores_out + at * width
        top = dc_top(cpu.avx2, scores, width)
        labels_out[at] = <int32_t>dc_lane_of(cpu.avx2, scores, width, top) if assigned[at] else -1
        best_out[at] = top if assigned[at] else 0


cdef cpu.void_avx2 _assign_avx2(Rows rows, Table table, Rule* rule, Py_ssize_t first, Py_ssize_t count,
                                float* scores_out, int32_t* labels_out, float* best_out) noexcept nogil:
    _assign(rows, table, rule, first, count, scores_out, labels_out, best_out)


def assign(Rows rows, Table table, const float[::1] scales, const float[::1] biases, int norm,
           bint assign_all,
           Py_ssize_t start, Py_ssize_t stop, int32_t[::1] labels_out, float[::1] best_out, bint keep=False):
    """Write the best cluster of rows [start, stop), the lowest on a tie, and its score, from entry 0 on.

    Unless `assign_all`, a row whose products are all 0 gets -1 and 0. With `keep`, return every lane's score.
    """
    cdef Py_ssize_t count, at = 0, n_rows = stop - start
    lines = np.empty((1 + (n_rows if keep else min(n_rows, <Py_ssize_t>BATCH)), table.width), np.float32)
    cdef float[:, ::1] lanes = lines
    cdef Rule rule = Rule(&scales[0], &biases[0], norm, assign_all, &lanes[0, 0])
    cdef float* scores
    with nogil:
        while at < n_rows:
            count, scores = min(n_rows - at, <Py_ssize_t>BATCH), &lanes[1 + (at if keep else 0), 0]
            if cpu.avx2:
                _assign_avx2(rows, table, &rule, start + at, count, scores, &labels_out[at], &best_out[at])
            else:
                _assign(rows, table, &rule, start + at, count, scores, &labels_out[at], &best_out[at])
            at += count
    return lines[1:] if keep else None
